// The worker's side: starts the WebAssembly, and turns what it returns or throws into messages.

import { LARGEST_FILE, TOO_LARGE } from './error.js';
import * as wasm from './meshtwin/meshtwin.js';

/** @import { Answer, Bytes, Failure, Message, Request } from './protocol.js' */

/** @type {string | undefined} */
let panicMessage;

/**
 * Gives crates/wasm/src/imports.rs what it declares. The global object is this worker's own.
 * @param {WebAssembly.Module} module
 * @param {{ call?: object, files: object, terminal?: object }} host
 */
export function start(module, host) {
  const call = {
    ...host.call,
    seconds: () => performance.now() / 1000,
    panicked: (/** @type {string} */ message) => (panicMessage = message),
  };
  Object.assign(globalThis, { meshtwinHost: { ...host, call } });
  wasm.initSync({ module });
  return wasm;
}

/**
 * Explains an exception that ended the instance.
 * @param {unknown} error
 * @returns {Failure}
 */
export function explainCrash(error) {
  if (panicMessage) return { code: 'internal', message: panicMessage };
  // Rust stops without a panic only when it cannot get memory.
  const isAbort = error instanceof WebAssembly.RuntimeError && /unreachable/i.test(error.message);
  const isRefusedBuffer = error instanceof RangeError && /allocat|memory/i.test(error.message);
  if (isAbort || isRefusedBuffer) return { code: 'too-large', message: TOO_LARGE };
  return { code: 'internal', message: `the WebAssembly stopped: ${error}` };
}

/**
 * @typedef {object} Surroundings
 * @property {(message: Message, transfer: ArrayBuffer[]) => void} post
 * @property {(bytes: Bytes) => Uint8Array} read
 * @property {object} files The file system.
 * @property {Set<string>} pathsUsed The file system adds to it.
 */

/**
 * Answers a request with messages of progress, and then an answer or a failure.
 * @param {Request} request
 * @param {Surroundings} surroundings
 */
export function serve(request, { post, read, files, pathsUsed }) {
  /** @type {Pick<Answer, 'data' | 'files'>} */
  const result = { data: new Uint8Array(), files: new Map() };
  const call = {
    /** @type {(stage: import('./types.js').Stage, done: number) => void} */
    progress: (stage, done) => post({ progress: { stage, done } }, []),
    /** @type {(model: number, path: string) => Uint8Array} */
    givenFile(model, path) {
      const file = request.models[model].files.get(path);
      if (!file) throw new Error('it is not among the files that were given');
      if (file instanceof Blob && file.size > LARGEST_FILE) throw new Error(TOO_LARGE);
      return read(file);
    },
    /** @type {(name: string | undefined, bytes: Uint8Array) => void} */
    keepFile(name, bytes) {
      if (name === undefined) result.data = bytes.slice();
      else result.files.set(name, bytes.slice());
    },
  };
  try {
    start(request.module, { call, files });
    const answer = { ...dispatch(request, read), ...result, pathsUsed: [...pathsUsed] };
    const buffers = [result.data, ...result.files.values()].map((bytes) => bytes.buffer);
    post({ answer }, buffers);
  } catch (error) {
    post({ failure: explain(error, request) }, []);
  }
}

/**
 * @param {Request} request
 * @param {Surroundings['read']} read
 * @returns {Pick<Answer, 'json' | 'html'>}
 */
function dispatch({ name, models, options, output, html: wantsHtml }, read) {
  const all = models.map((model, position) => new wasm.Model(position, model.name, model.data && read(model.data)));
  const [first, second] = all;
  if (name === 'tile') return { json: wasm.tile(all, options, output) };
  if (name === 'verifyTileset') return { json: wasm.verifyTileset(all.slice(1), first, options) };
  if (name === 'verify') return { json: wasm.verify(first, second, options) };
  if (name === 'inspect') return { json: wasm.inspect(first, options) };
  // A report may be sent on, so its title leaves out the folders.
  const title = wantsHtml ? models[0].name.split('/').at(-1) : undefined;
  const { json, html } = wasm.optimize(first, options, output, title);
  return { json, html };
}

/**
 * @param {unknown} error
 * @param {Request} request
 * @returns {Failure}
 */
function explain(error, { models }) {
  if (error instanceof wasm.Failure) {
    return { code: error.message.includes(TOO_LARGE) ? 'too-large' : error.code, message: error.message };
  }
  const { code, message } = explainCrash(error);
  return { code, message: `${models.map((model) => model.name).join(' and ')}: ${message}` };
}
