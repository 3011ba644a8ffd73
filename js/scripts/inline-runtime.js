// Writes what a server's bundler gets in place of src/node/runtime.js: one module that holds the
// WebAssembly and the worker, and so works wherever the bundle is deployed.

import { writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'vite';

import { WORKER, readWasm } from '../src/node/runtime.js';

const bundle = await build({ configFile: false, logLevel: 'warn', build: { ssr: fileURLToPath(WORKER), write: false } });
const [{ code }] = /** @type {import('vite').Rolldown.RolldownOutput} */ (bundle).output;

await writeFile(
  new URL('../src/meshtwin/inlined.js', import.meta.url),
  `// Written by scripts/inline-runtime.js.
export const WORKER = new URL('data:text/javascript;base64,${Buffer.from(code).toString('base64')}');
export const readWasm = async () => Buffer.from('${(await readWasm()).toString('base64')}', 'base64');
`,
);
