// The programs that `npm ci` installs in test/tools.

import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

export const requireTool = createRequire(new URL('../tools/', import.meta.url));

/** The path of a file or a package among the tools. */
export function toolPath(name) {
  return fileURLToPath(new URL(`../tools/node_modules/${name}`, import.meta.url));
}
