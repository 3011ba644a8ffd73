// Runs one call in a worker of its own. Ending the worker cancels the call and returns all of its
// memory, which WebAssembly otherwise never does, and no failure can reach the next call.

import * as platform from '#platform';

import { LARGEST_FILE, MeshtwinError, TOO_LARGE } from './error.js';

/** @import { Answer, Bytes, Message, Request, SentModel } from './protocol.js' */
/** @import { Model, OptimizeOptions } from './types.js' */

/** Each worker may take up to 4 GiB, so further calls wait for their turn. */
const MOST_WORKERS = Math.min(platform.cores, 4);

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;
let running = 0;
/** @type {Set<() => void>} */
const waiting = new Set();

/**
 * @param {Request['name']} name
 * @param {Record<string, Model>} models Each by what to call it if it has no name.
 * @param {OptimizeOptions} options
 * @returns {Promise<Answer>}
 */
export async function call(name, models, { signal, onProgress, output, html, ...options }) {
  await takeTurn(signal);
  try {
    const sent = await Promise.all(Object.entries(models).map(([role, model]) => describe(model, role)));
    const request = { name, module: await compile(), models: sent, options: toJson(options), output, html };
    signal?.throwIfAborted();
    return await run(request, { signal, onProgress });
  } finally {
    endTurn();
  }
}

/** A download that failed is tried again by the next call. */
function compile() {
  compiled ??= platform.compile().catch((error) => {
    compiled = undefined;
    throw error;
  });
  return compiled;
}

/**
 * @param {Request} request
 * @param {Pick<OptimizeOptions, 'signal' | 'onProgress'>} listeners
 * @returns {Promise<Answer>}
 */
function run(request, { signal, onProgress }) {
  return new Promise((resolve, reject) => {
    let hasEnded = false;
    const end = () => {
      hasEnded = true;
      signal?.removeEventListener('abort', abort);
      stop();
    };
    /** @param {unknown} error */
    const fail = (error) => {
      end();
      reject(error);
    };
    const abort = () => fail(signal?.reason);
    /** @param {Message} message */
    const receive = (message) => {
      if (hasEnded) return;
      if ('failure' in message) return fail(new MeshtwinError(message.failure.code, message.failure.message));
      if ('answer' in message) {
        end();
        return resolve(message.answer);
      }
      try {
        onProgress?.(message.progress);
      } catch (error) {
        fail(error);
      }
    };
    const stop = platform.startWorker(request, receive, fail);
    signal?.addEventListener('abort', abort);
  });
}

/**
 * @param {AbortSignal} [signal]
 * @returns {Promise<void>}
 */
function takeTurn(signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => {
      waiting.delete(start);
      reject(signal?.reason);
    };
    const start = () => {
      waiting.delete(start);
      signal?.removeEventListener('abort', abort);
      running += 1;
      resolve();
    };
    if (running < MOST_WORKERS) return start();
    waiting.add(start);
    signal?.addEventListener('abort', abort);
  });
}

function endTurn() {
  running -= 1;
  const [next] = waiting;
  next?.();
}

/**
 * JSON would turn a NaN or an infinity into `null`, which means that the option is not set.
 * @param {object} options
 */
function toJson(options) {
  return JSON.stringify(options, (_, value) =>
    typeof value === 'number' && !Number.isFinite(value) ? String(value) : value,
  );
}

/**
 * @param {Model} model
 * @param {string} role
 * @returns {Promise<SentModel>}
 */
async function describe(model, role) {
  if (typeof model === 'string' || model instanceof URL) return { name: platform.pathOf(model), files: new Map() };
  const { data, files = {}, name: givenName } = model && 'data' in model ? model : { data: model };
  const name = givenName ?? (data instanceof File ? data.name : role);
  /** @type {Map<string, Bytes>} */
  const sentFiles = new Map();
  for (const [path, file] of files instanceof Map ? files : Object.entries(files)) {
    sentFiles.set(path, await platform.sendable(toBytes(file, path)));
  }
  const bytes = toBytes(data, name);
  if ((bytes instanceof Blob ? bytes.size : bytes.byteLength) > LARGEST_FILE) {
    throw new MeshtwinError('too-large', `${name}: ${TOO_LARGE}`);
  }
  return { name, data: await platform.sendable(bytes), files: sentFiles };
}

/**
 * @param {unknown} data
 * @param {string} name
 * @returns {Bytes}
 */
function toBytes(data, name) {
  if (data instanceof Blob) return data;
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  throw new TypeError(`${name}: expected a Uint8Array, an ArrayBuffer or a Blob`);
}
