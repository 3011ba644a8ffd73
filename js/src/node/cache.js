// Keeps optimized models on disk, by their content, their options and the version of meshtwin.

import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';

import { call } from '../call.js';
import { WASM } from './runtime.js';
import { withSlashes } from './system.js';

/** @import { LibraryOptions, Report } from '../types.js' */

/**
 * What is kept about a result.
 * @typedef {object} Entry
 * @property {string} result The hash of the result, which names its folder.
 * @property {Record<string, string | null>} uses The hash of each other file of the model, by its relative path.
 * @property {Summary} summary
 */

/** @typedef {Pick<Report, 'before' | 'after' | 'notes' | 'neededExtensions' | 'viewers' | 'warnings'>} Summary */

/**
 * The WebAssembly's hash stands for the version, and also tells two builds of one version apart.
 * @type {Promise<string | null> | undefined}
 */
let version;

/**
 * @param {string} folder The cache.
 * @param {string} model
 * @param {LibraryOptions} options
 * @returns {Promise<Summary & { file: string, usedFiles: string[] }>}
 */
export async function optimizeCached(folder, model, options) {
  version ??= hashOfFile(WASM);
  const key = hashOf(JSON.stringify([await version, await hashOfFile(model), options]));
  const entryFile = path.join(folder, `${key}.json`);
  // The built asset takes its name from this one.
  const fileOf = (/** @type {Entry} */ { result }) => path.join(folder, result, `${path.parse(model).name}.glb`);
  const beside = (/** @type {string} */ name) => path.resolve(path.dirname(model), name);

  let entry = await readEntry(entryFile);
  if (!entry?.summary || !existsSync(fileOf(entry)) || !(await isCurrent(entry, beside))) {
    const answer = await call('optimize', { model }, { detail: 'summary', ...options, output: 'model.glb' });
    const { before, after, notes, neededExtensions, viewers, warnings } = /** @type {Report} */ (JSON.parse(answer.json));
    const summary = { before, after, notes, neededExtensions, viewers, warnings };
    entry = { result: hashOf(answer.data), uses: await hashesOf(answer.pathsUsed, model), summary };
    await writeWhole(fileOf(entry), answer.data);
    await writeWhole(entryFile, JSON.stringify(entry));
  }
  return { ...entry.summary, file: withSlashes(fileOf(entry)), usedFiles: Object.keys(entry.uses).map(beside) };
}

/**
 * An entry that is missing or damaged is made again.
 * @param {string} file
 * @returns {Promise<Entry | undefined>}
 */
function readEntry(file) {
  return fs
    .readFile(file, 'utf8')
    .then(JSON.parse)
    .catch(() => undefined);
}

/**
 * @param {Entry} entry
 * @param {(name: string) => string} beside
 */
async function isCurrent({ uses }, beside) {
  for (const [name, hash] of Object.entries(uses)) {
    if ((await hashOfFile(beside(name))) !== hash) return false;
  }
  return true;
}

/**
 * A file that was looked for and not found counts too, since the result changes once it is there.
 * @param {string[]} paths
 * @param {string} model
 * @returns {Promise<Entry['uses']>}
 */
async function hashesOf(paths, model) {
  const folder = await fs.realpath(path.dirname(model));
  /** @type {Entry['uses']} */
  const hashes = {};
  for (const used of paths.filter((it) => it !== model)) {
    const status = await fs.stat(used).catch(() => undefined);
    if (!status?.isDirectory()) hashes[path.relative(folder, used)] = await hashOfFile(used);
  }
  return hashes;
}

/** @param {string | Uint8Array} data */
function hashOf(data) {
  return createHash('sha256').update(data).digest('hex');
}

/**
 * @param {string | URL} file
 * @returns {Promise<string | null>} Null if it cannot be read.
 */
function hashOfFile(file) {
  const hash = createHash('sha256');
  return pipeline(createReadStream(file), hash).then(
    () => hash.digest('hex'),
    () => null,
  );
}

/**
 * Two builds may share the cache, so neither may see half a file.
 * @param {string} file
 * @param {string | Uint8Array} data
 */
async function writeWhole(file, data) {
  const temporary = `${file}.${randomUUID()}.tmp`;
  await fs.mkdir(path.dirname(file), { recursive: true });
  await fs.writeFile(temporary, data);
  await fs.rename(temporary, file);
}
