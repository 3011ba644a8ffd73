// Makes the system calls of Node.js behave as the Rust side expects.

import fs from 'node:fs';
import { sep } from 'node:path';
import { getSystemErrorMap } from 'node:util';

import { LARGEST_FILE, TOO_LARGE } from '../error.js';

const CHUNK_BYTES = 1 << 20;
const RETRY_MILLISECONDS = 2;

/**
 * Rust's paths in WebAssembly know only `/`, which Windows accepts too.
 * @param {string} path
 */
export function withSlashes(path) {
  return path.replaceAll(sep, '/');
}

/**
 * The same functions, whose errors read as the native command's: `No such file or directory (os error 2)`.
 * @template {Record<string, unknown>} T
 * @param {T} functions
 * @returns {T}
 */
export function withNativeErrors(functions) {
  /** @type {(original: Function) => Function} */
  const wrap =
    (original) =>
    (/** @type {unknown[]} */ ...args) => {
      try {
        return original(...args);
      } catch (error) {
        throw reworded(/** @type {NodeJS.ErrnoException} */ (error));
      }
    };
  const entries = Object.entries(functions).map(([name, it]) => [name, typeof it === 'function' ? wrap(it) : it]);
  return Object.fromEntries(entries);
}

/** @param {NodeJS.ErrnoException} error */
function reworded(error) {
  const { errno = 0, code } = error;
  const [, text] = getSystemErrorMap().get(errno) ?? [];
  if (!text) return error;
  return Object.assign(new Error(`${text[0].toUpperCase()}${text.slice(1)} (os error ${-errno})`), { code });
}

/**
 * Reads to the end, or to `limit` bytes.
 * @param {number} descriptor
 */
export function readAll(descriptor, limit = Infinity) {
  const size = Math.min(fs.fstatSync(descriptor).size, limit);
  if (size > LARGEST_FILE) throw new Error(TOO_LARGE);
  const chunks = [];
  let total = 0;
  while (total < limit) {
    // A file comes in one chunk. A pipe has no size.
    const chunk = Buffer.allocUnsafe(Math.min(total < size ? size - total : CHUNK_BYTES, limit - total));
    const length = whenReady(() => fs.readSync(descriptor, chunk));
    if (length === 0) break;
    chunks.push(length === chunk.length ? chunk : Buffer.from(chunk.subarray(0, length)));
    total += length;
    if (total > LARGEST_FILE) throw new Error(TOO_LARGE);
  }
  return chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
}

/**
 * @param {number} descriptor
 * @param {Uint8Array} bytes
 */
export function writeAll(descriptor, bytes) {
  for (let written = 0; written < bytes.length; ) {
    written += whenReady(() => fs.writeSync(descriptor, bytes.subarray(written)));
  }
}

/**
 * Node.js and npm may leave a standard stream in the mode in which it refuses to wait.
 * @param {() => number} transfer
 */
function whenReady(transfer) {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      const { code } = /** @type {NodeJS.ErrnoException} */ (error);
      // This is how Windows ends a pipe.
      if (code === 'EOF') return 0;
      if (code !== 'EAGAIN') throw error;
      wait(RETRY_MILLISECONDS);
    }
  }
}

/**
 * Blocks this thread.
 * @param {number} milliseconds
 */
export function wait(milliseconds) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}
