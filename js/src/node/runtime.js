// The WebAssembly and the worker, as files of the package.
//
// A bundler would move this module away from both. It sets the condition `module`, which Node.js
// does not, and so gets in its place the module that scripts/inline-runtime.js writes.

import { readFile } from 'node:fs/promises';

export const WASM = new URL('../meshtwin/meshtwin_bg.wasm', import.meta.url);
export const WORKER = new URL('./worker.js', import.meta.url);

export function readWasm() {
  return readFile(WASM);
}
