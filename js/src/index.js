// The package's main entry. Each function runs in a worker, in Node.js and in a browser alike.

import { pathOf } from '#platform';

import { call } from './call.js';

export { MeshtwinError } from './error.js';

/** @typedef {import('./types.js').Model} Model */
/** @typedef {import('./types.js').Options} Options */
/** @typedef {import('./types.js').OptimizeOptions} OptimizeOptions */
/** @typedef {import('./types.js').Progress} Progress */
/** @typedef {import('./types.js').Result} Result */
/** @typedef {import('./types.js').Report} Report */
/** @typedef {import('./types.js').Comparison} Comparison */
/** @typedef {import('./types.js').TileOptions} TileOptions */
/** @typedef {import('./types.js').Tileset} Tileset */
/** @typedef {import('./types.js').TileReport} TileReport */

const TILESET = 'tileset.json';

/**
 * Makes a smaller model that looks the same.
 * @param {Model} model
 * @param {OptimizeOptions} [options]
 * @returns {Promise<Result>}
 */
export async function optimize(model, options = {}) {
  const { json, data, files, html } = await call('optimize', { model }, options);
  return { data, files, report: JSON.parse(json), ...(html && { html }) };
}

/**
 * Says what optimizing would gain, and why not more.
 * @param {Model} model
 * @param {Options} [options]
 * @returns {Promise<Report>}
 */
export async function inspect(model, options = {}) {
  return JSON.parse((await call('inspect', { model }, options)).json);
}

/**
 * Cuts one model, or several, into a 3D Tiles tileset.
 * @param {Model | Model[]} models
 * @param {TileOptions} [options]
 * @returns {Promise<Tileset>}
 */
export async function tile(models, { outDir, ...options } = {}) {
  const output = outDir === undefined ? undefined : pathOf(outDir);
  const { json, files } = await call('tile', numbered(models), { ...options, output });
  return { files, report: JSON.parse(json) };
}

/**
 * Compares what two models draw. Give it the options that `after` was made with.
 * @param {Model | Model[]} before Several models only for a tileset.
 * @param {Model | Tileset} after A model, what `tile` returned, or the path of a `tileset.json`.
 * @param {Omit<TileOptions, 'outDir'>} [options]
 * @returns {Promise<Comparison>}
 */
export async function verify(before, after, options = {}) {
  const result = asModel(after);
  const name = typeof result === 'string' || result instanceof URL ? result : /** @type {File} */ (result)?.name;
  const { json } = await (Array.isArray(before) || String(name).endsWith(TILESET)
    ? call('verifyTileset', { [TILESET]: result, ...numbered(before) }, options)
    : call('verify', { before, after: result }, options));
  return JSON.parse(json);
}

/**
 * @param {Model | Model[]} models
 * @returns {Record<string, Model>}
 */
function numbered(models) {
  return Object.fromEntries([models].flat().map((model, index) => [`input ${index + 1}`, model]));
}

/**
 * @param {Model | Tileset} result
 * @returns {Model}
 */
function asModel(result) {
  if (typeof result !== 'object' || !result || !('report' in result) || 'data' in result) return /** @type {Model} */ (result);
  const data = result.files.get(TILESET);
  if (!data) throw new TypeError(`the tileset went into a folder, so give the path of its ${TILESET}`);
  return { data, name: TILESET, files: result.files };
}
