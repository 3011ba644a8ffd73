// The site that browsers are given: the repository, and the scratch folder.

import { join, relative, sep } from 'node:path';
import { ROOT, folder } from './models.js';

const SCRATCH = '/scratch/';

/** The address of a file in the repository or in the scratch folder. */
export function address(path) {
  const [prefix, base] = path.startsWith(folder) ? [SCRATCH, folder] : ['/', ROOT];
  return prefix + relative(base, path).replaceAll(sep, '/');
}

/** The path of the file at a URL of the site. */
export function pathAt(url) {
  const name = decodeURIComponent(url.pathname);
  return name.startsWith(SCRATCH) ? join(folder, name.slice(SCRATCH.length)) : join(ROOT, name);
}
