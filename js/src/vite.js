// `import url from './plant.glb?meshtwin'` gives the address of the optimized model.

import path from 'node:path';

import { optimizeCached } from './node/cache.js';
import { MeshtwinError } from './error.js';

/**
 * @typedef {object} Budget
 * @property {number} [maxBytes] A larger result fails the build.
 * @property {number} [maxDrawCalls] So does one that needs more draw calls.
 */

/** @typedef {import('./types.js').LibraryOptions & Budget} PluginOptions */

const QUERY = /[?&]meshtwin(&|=|$)/;

/**
 * @param {PluginOptions} [pluginOptions] For every model. `?preset=share&meshtwin` overrides the preset for one.
 * @returns {import('vite').Plugin}
 */
export default function meshtwin({ maxBytes, maxDrawCalls, ...options } = {}) {
  for (const [name, limit] of Object.entries({ maxBytes, maxDrawCalls })) {
    if (limit !== undefined && !(typeof limit === 'number' && limit >= 0)) {
      throw new MeshtwinError('options', `${name} must be a number of 0 or more`);
    }
  }
  let cacheFolder = '';
  return {
    name: 'meshtwin',
    enforce: 'pre',

    configResolved(config) {
      cacheFolder = path.join(config.cacheDir, 'meshtwin');
    },

    async load(id) {
      if (!QUERY.test(id) || id.startsWith('\0')) return null;
      const [model, query] = id.split('?');
      const preset = /** @type {PluginOptions['preset']} */ (new URLSearchParams(query).get('preset') ?? options.preset);
      this.addWatchFile(model);
      const result = await optimizeCached(cacheFolder, model, { ...options, preset });
      for (const file of result.usedFiles) this.addWatchFile(file);
      for (const warning of result.warnings) this.warn(`${model}: ${warning}`);
      checkBudget(model, result.after.bytes, 'bytes', 'maxBytes', maxBytes);
      checkBudget(model, result.after.drawCalls, 'draw calls', 'maxDrawCalls', maxDrawCalls);
      // From here it is an asset like any other: Vite serves it, names it and applies `base`.
      return `export { default } from ${JSON.stringify(`${result.file}?url&no-inline`)};`;
    },
  };
}

/**
 * @param {string} model
 * @param {number} found
 * @param {string} unit
 * @param {string} option
 * @param {number} [limit]
 */
function checkBudget(model, found, unit, option, limit = Infinity) {
  if (found <= limit) return;
  const [has, allowed] = [found, limit].map((count) => count.toLocaleString('en'));
  const message = `${model}: over budget: the result has ${has} ${unit}, and ${option} allows ${allowed}`;
  throw new MeshtwinError('over-budget', message);
}
