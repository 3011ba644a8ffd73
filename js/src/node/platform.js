// Workers and WebAssembly in Node.js.

import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';

import { WORKER, readWasm } from '#node-runtime';

import { withSlashes } from './system.js';

/** @import { Bytes, Message, Request } from '../protocol.js' */

export const cores = availableParallelism();

export async function compile() {
  return WebAssembly.compile(await readWasm());
}

/**
 * @param {Request} request
 * @param {(message: Message) => void} receive
 * @param {(error: Error) => void} fail
 * @returns {() => void} Ends the worker.
 */
export function startWorker(request, receive, fail) {
  // The caller's flags, such as --input-type or a test runner's loader, are not meant for it.
  const worker = new Worker(WORKER, { workerData: request, execArgv: [] });
  worker.on('message', receive).on('error', fail);
  return () => void worker.terminate();
}

/** @param {string | URL} path */
export function pathOf(path) {
  return withSlashes(typeof path === 'string' ? path : fileURLToPath(path));
}

/**
 * A worker of Node.js cannot wait for a blob in the middle of a call.
 * @param {Bytes} bytes
 * @returns {Promise<Bytes>}
 */
export async function sendable(bytes) {
  return bytes instanceof Blob ? new Uint8Array(await bytes.arrayBuffer()) : bytes;
}
