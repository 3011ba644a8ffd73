// Names temporary files, and tells whether their writer is still going. The native command must
// understand these names too: see crates/document/src/files/temporary.rs.

import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { hostname } from 'node:os';
import { basename, join } from 'node:path';

/** A file whose writer cannot be asked for, as on another machine, is abandoned at this age. */
const LONGEST_RUN_MILLISECONDS = 24 * 60 * 60 * 1000;
const PROCESS_NAMESPACE = '/proc/self/ns/pid';

const namespace = fs.existsSync(PROCESS_NAMESPACE) ? fs.readlinkSync(PROCESS_NAMESPACE) : '';
const machine = createHash('md5').update(`${hostname()}${namespace}`).digest('hex').slice(0, 8);
const machinePrefix = `.meshtwin-${machine}-`;
const ownPrefix = `${machinePrefix}${process.pid}-`;

export function temporaryName() {
  return `${ownPrefix}${randomUUID()}.tmp`;
}

/** @param {string} path */
export function isAbandoned(path) {
  const name = basename(path);
  if (!name.startsWith(machinePrefix)) return Date.now() - fs.statSync(path).mtimeMs > LONGEST_RUN_MILLISECONDS;
  try {
    // Signal 0 is not sent. It only asks whether the process exists.
    process.kill(Number.parseInt(name.slice(machinePrefix.length), 10), 0);
    return false;
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code === 'ESRCH';
  }
}

/**
 * Removes the temporary files of every thread of this process.
 * @param {Iterable<string>} folders
 */
export function removeTemporaryFiles(folders) {
  for (const folder of folders) {
    try {
      const names = fs.readdirSync(folder).filter((name) => name.startsWith(ownPrefix));
      for (const name of names) fs.rmSync(join(folder, name), { force: true });
    } catch {
      // The folder may never have been made, and the next run clears a file that stays.
    }
  }
}
