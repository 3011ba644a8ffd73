// The package's main entry. Each function runs in a worker, in Node.js and in a browser alike.

import { call } from './call.js';

export { MeshtwinError } from './error.js';

/** @typedef {import('./types.js').Model} Model */
/** @typedef {import('./types.js').Options} Options */
/** @typedef {import('./types.js').OptimizeOptions} OptimizeOptions */
/** @typedef {import('./types.js').Progress} Progress */
/** @typedef {import('./types.js').Result} Result */
/** @typedef {import('./types.js').Report} Report */
/** @typedef {import('./types.js').Comparison} Comparison */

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
 * Compares what two models draw. Give it the options that `after` was made with.
 * @param {Model} before
 * @param {Model} after
 * @param {Options} [options]
 * @returns {Promise<Comparison>}
 */
export async function verify(before, after, options = {}) {
  return JSON.parse((await call('verify', { before, after }, options)).json);
}
