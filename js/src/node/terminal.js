// The standard streams that crates/wasm/src/command.rs calls.

import { isatty } from 'node:tty';
import { stripVTControlCharacters } from 'node:util';

import { readAll, withNativeErrors, writeAll } from './system.js';

const [INPUT, OUTPUT, ERROR] = [0, 1, 2];
const CLEAR_LINE = '\r\x1b[2K';
/** Between these, a line that is too long is cut off and does not wrap. */
const [NO_WRAP, WRAP] = ['\x1b[?7l', '\x1b[?7h'];

/** @param {number} descriptor */
function takesEscapes(descriptor) {
  return isatty(descriptor) && process.env.TERM !== 'dumb';
}

/** @param {number} descriptor */
function showsColour(descriptor) {
  const { NO_COLOR, CLICOLOR, CLICOLOR_FORCE } = process.env;
  return !NO_COLOR && (Boolean(CLICOLOR_FORCE) || (CLICOLOR !== '0' && takesEscapes(descriptor)));
}

export const terminal = withNativeErrors({
  readInput: () => readAll(INPUT),

  /** @param {Uint8Array} bytes */
  writeOutput: (bytes) => writeAll(OUTPUT, bytes),

  /**
   * @param {number} descriptor
   * @param {string} text
   */
  writeText(descriptor, text) {
    writeAll(descriptor, Buffer.from(showsColour(descriptor) ? text : stripVTControlCharacters(text)));
  },

  isOutputATerminal: () => isatty(OUTPUT),

  /** @param {string} [line] */
  showProgress(line) {
    if (takesEscapes(ERROR)) writeAll(ERROR, Buffer.from(CLEAR_LINE + (line ? NO_WRAP + line + WRAP : '')));
  },
});
