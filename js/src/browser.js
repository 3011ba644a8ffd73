// Workers and WebAssembly in a browser. Bundlers find both files by the `new URL` expressions.
//
// Their paths are right in two ways: relative to this module, and as exports of the package. That is
// why the folder has the package's name, and the paths have no `./`. Under `vite dev`, Vite 5 to 7
// copy this module into their cache, find no such files beside it, and then look for a package.

/** @import { Bytes, Message, Request } from './protocol.js' */

const RETRY = 'Check your connection, and try again.';

export const cores = globalThis.navigator?.hardwareConcurrency ?? 1;

/** It is not compiled as a stream, which fails on servers that do not know WebAssembly's type. */
export async function compile() {
  const address = new URL('meshtwin/meshtwin_bg.wasm', import.meta.url);
  /** @param {unknown} cause */
  const failToDownload = (cause) => Promise.reject(new Error(`meshtwin's WebAssembly could not be downloaded. ${RETRY}`, { cause }));
  const response = await fetch(address).catch(failToDownload);
  if (!response.ok) throw new Error(`cannot load ${response.url}: status ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer().catch(failToDownload));
}

/**
 * @param {Request} request
 * @param {(message: Message) => void} receive
 * @param {(error: Error) => void} fail
 * @returns {() => void} Ends the worker.
 */
export function startWorker(request, receive, fail) {
  const worker = new Worker(new URL('meshtwin/worker.js', import.meta.url), { type: 'module' });
  worker.onmessage = (event) => receive(event.data);
  worker.onerror = (event) => fail(new Error(event.message ?? `meshtwin's worker could not be loaded. ${RETRY}`));
  worker.postMessage(request);
  return () => worker.terminate();
}

/**
 * @param {string | URL} path
 * @returns {string}
 */
export function pathOf(path) {
  throw new TypeError(`${path}: a browser has no paths; fetch the model, and pass its bytes`);
}

/**
 * A blob stays one, so that it is read only if the model names it.
 * @param {Bytes} bytes
 * @returns {Promise<Bytes>}
 */
export async function sendable(bytes) {
  return bytes;
}
