// The file system that crates/wasm/src/files.rs calls.

import fs from 'node:fs';

import { readAll, wait, withNativeErrors, withSlashes, writeAll } from './system.js';
import { isAbandoned, temporaryName } from './temporary.js';

const PERMISSION_BITS = 0o7777;

/**
 * The paths that have been followed, which tells the Vite plugin what a result depends on.
 * @type {Set<string>}
 */
export const pathsUsed = new Set();

export const files = withNativeErrors({
  /** @param {string} path */
  kind(path) {
    const status = fs.statSync(path);
    if (status.isFile()) return 'file';
    return status.isDirectory() ? 'folder' : 'special';
  },

  /** @param {string} path */
  realPath(path) {
    pathsUsed.add(path);
    return withSlashes(fs.realpathSync.native(path));
  },

  /** @param {string} link */
  linkTarget(link) {
    return withSlashes(fs.readlinkSync(link));
  },

  /** @param {string} folder */
  list(folder) {
    return fs.readdirSync(folder, { withFileTypes: true }).map((it) => (it.isDirectory() ? `${it.name}/` : it.name));
  },

  read,
  readStart: read,

  /**
   * @param {string} folder
   * @param {string[]} predecessors
   */
  openTemporary(folder, predecessors) {
    const existing = predecessors.filter((path) => fs.existsSync(path)).map((path) => fs.statSync(path));
    const last = existing.at(-1);
    const mode = last && existing.reduce((bits, it) => bits & it.mode, PERMISSION_BITS);
    fs.mkdirSync(folder, { recursive: true });
    const path = `${folder}/${temporaryName()}`;
    const descriptor = fs.openSync(path, 'wx', mode);
    if (last) inheritOwner(descriptor, last);
    return openFile(path, descriptor, mode);
  },

  /** @param {string} path */
  openDevice(path) {
    return openFile(path, fs.openSync(path, 'w'));
  },

  /**
   * @param {string} from
   * @param {string} to
   */
  rename(from, to) {
    fs.renameSync(from, to);
  },

  /** @param {string} path */
  remove(path) {
    fs.unlinkSync(path);
  },

  isAbandoned,
  wait,
});

/**
 * @param {string} path
 * @param {number} [limit]
 */
function read(path, limit) {
  const descriptor = fs.openSync(path, 'r');
  try {
    return readAll(descriptor, limit);
  } finally {
    fs.closeSync(descriptor);
  }
}

/**
 * A build that runs as root must not take a private file from its owner.
 * @param {number} descriptor
 * @param {fs.Stats} predecessor
 */
function inheritOwner(descriptor, { uid, gid }) {
  const UNCHANGED = -1;
  try {
    fs.fchownSync(descriptor, UNCHANGED, gid);
    fs.fchownSync(descriptor, uid, UNCHANGED);
  } catch {
    // Other users may only pass on the group, and not always that.
  }
}

/**
 * @param {string} path
 * @param {number} descriptor
 * @param {number} [mode] That of the files that it replaces, if it replaces any.
 */
function openFile(path, descriptor, mode) {
  return withNativeErrors({
    path,
    write: (/** @type {Uint8Array} */ bytes) => writeAll(descriptor, bytes),
    close() {
      try {
        if (mode === undefined) return;
        fs.fchmodSync(descriptor, mode);
        fs.fdatasyncSync(descriptor);
      } finally {
        fs.closeSync(descriptor);
      }
    },
  });
}
