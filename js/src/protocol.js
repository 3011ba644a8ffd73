// The messages between a call and its worker.

/** @import { ErrorCode } from './error.js' */
/** @import { Progress } from './types.js' */

/** @typedef {Uint8Array | Blob} Bytes */

/**
 * @typedef {object} SentModel
 * @property {string} name Without `data`, the path of its file.
 * @property {Bytes} [data]
 * @property {Map<string, Bytes>} files
 */

/**
 * @typedef {object} Request
 * @property {'optimize' | 'inspect' | 'verify' | 'tile' | 'verifyTileset'} name
 * @property {WebAssembly.Module} module
 * @property {SentModel[]} models
 * @property {string} options The library's options, as JSON.
 * @property {string} [output] The name of the result, or the folder of a tileset.
 * @property {boolean} [html]
 */

/**
 * @typedef {object} Answer
 * @property {string} json The report or the comparison.
 * @property {Uint8Array<ArrayBuffer>} data
 * @property {Map<string, Uint8Array<ArrayBuffer>>} files
 * @property {string} [html]
 * @property {string[]} pathsUsed The files on disk that it looked for.
 */

/** @typedef {{ code: ErrorCode, message: string }} Failure */

/** @typedef {{ progress: Progress } | { answer: Answer } | { failure: Failure }} Message */

export {};
