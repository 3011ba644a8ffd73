/**
 * - `options`: an option is unknown, or its value makes no sense.
 * - `model`: a model cannot be read.
 * - `different`: with `verify: true`, the result does not draw the same as the input.
 * - `too-large`: the model needs more memory than WebAssembly has.
 * - `over-budget`: in the Vite plugin, the result is past `maxBytes`, `maxDrawCalls` or `maxTriangles`.
 * - `internal`: meshtwin has a bug.
 * @typedef {'options' | 'model' | 'different' | 'too-large' | 'over-budget' | 'internal'} ErrorCode
 */

/** A failure, with the message that the command would print. */
export class MeshtwinError extends Error {
  name = 'MeshtwinError';

  /**
   * @param {ErrorCode} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const TOO_LARGE =
  'the model needs more memory than WebAssembly has, which is 4 GiB at most; use the native `meshtwin` command, ' +
  'which cargo and pip install';

/** No single block of WebAssembly's memory can be larger. */
export const LARGEST_FILE = 2 ** 31 - 1;
