// `import url from './plant.glb?meshtwin'` gives the address of the optimized model, and so does
// `new URL('./plant.glb?meshtwin', import.meta.url)`.

import { Buffer } from 'node:buffer';
import { existsSync } from 'node:fs';
import path from 'node:path';

import { optimizeCached } from './node/cache.js';
import { withSlashes } from './node/system.js';
import { MeshtwinError } from './error.js';
import { QUERY, findAddresses } from './vite/addresses.js';
import { summaryOf } from './vite/summary.js';

/** @import { Plugin, ResolvedConfig, Rollup } from 'vite' */

/**
 * @typedef {object} Budget
 * @property {number} [maxBytes] A larger result fails the build.
 * @property {number} [maxDrawCalls] So does one that needs more draw calls.
 * @property {number} [maxTriangles] So does one that draws more triangles.
 */

/** @typedef {import('./types.js').LibraryOptions & Budget} PluginOptions */

/**
 * @param {PluginOptions} [pluginOptions] For every model. `?preset=share&meshtwin` overrides the preset for one.
 * @returns {Plugin}
 */
export default function meshtwin({ maxBytes, maxDrawCalls, maxTriangles, ...options } = {}) {
  for (const [name, limit] of Object.entries({ maxBytes, maxDrawCalls, maxTriangles })) {
    if (limit !== undefined && !(typeof limit === 'number' && limit >= 0)) {
      throw new MeshtwinError('options', `${name} must be a number of 0 or more`);
    }
  }
  const printed = new Set();
  const create = () => createPlugin(options, { maxBytes, maxDrawCalls, maxTriangles }, printed);
  // A build bundles each worker with plugins of its own.
  return { ...create(), config: () => ({ worker: { plugins: () => [create()] } }) };
}

/**
 * @param {import('./types.js').LibraryOptions} options
 * @param {Budget} budget
 * @param {Set<string>} printed The summaries so far. A model that several modules name gets only one.
 * @returns {Plugin}
 */
function createPlugin(options, { maxBytes, maxDrawCalls, maxTriangles }, printed) {
  /** @type {ResolvedConfig} */
  let config;

  /**
   * Returns the path of the result. From there it is an asset like any other: Vite serves it, names it
   * and applies `base`.
   * @param {Rollup.PluginContext} context
   * @param {string} model
   * @param {string} query
   */
  async function optimize(context, model, query) {
    const preset = /** @type {PluginOptions['preset']} */ (new URLSearchParams(query).get('preset') ?? options.preset);
    context.addWatchFile(model);
    const result = await optimizeCached(path.join(config.cacheDir, 'meshtwin'), model, { ...options, preset });
    const summary = summaryOf(withSlashes(path.relative(config.root, model)), result);
    if (!printed.has(summary)) config.logger.info(summary);
    printed.add(summary);
    for (const file of result.usedFiles) context.addWatchFile(file);
    for (const warning of result.warnings) context.warn(`${model}: ${warning}`);
    checkBudget(model, result.after.bytes, 'bytes', 'maxBytes', maxBytes);
    checkBudget(model, result.after.drawCalls, 'draw calls', 'maxDrawCalls', maxDrawCalls);
    checkBudget(model, result.after.drawnTriangles, 'drawn triangles', 'maxTriangles', maxTriangles);
    return result.file;
  }

  return {
    name: 'meshtwin',

    configResolved(resolved) {
      config = resolved;
    },

    load: {
      order: 'pre',
      async handler(id) {
        if (!QUERY.test(id) || id.startsWith('\0')) return null;
        const [model, query] = id.split('?');
        return `export { default } from ${JSON.stringify(`${await optimize(this, model, query)}?url&no-inline`)};`;
      },
    },

    // Vite reads the file of a `new URL` without asking any plugin, so the expression must name the result.
    async transform(code, id) {
      if (!QUERY.test(code)) return null;
      const [importer] = id.split('?');
      let changed = code;
      for (const { start, end, source, value } of findAddresses(code, (text) => this.parse(text)).reverse()) {
        if (value === undefined) return this.error(`${source} cannot be optimized, since its path is computed`, start);
        const [name, query] = value.split('?');
        const model = await resolveModel(this, name, importer);
        if (!model) return this.error(`${source} cannot be optimized, since there is no such file among the sources`, start);
        const result = withSlashes(path.relative(path.dirname(importer), await optimize(this, model, query)));
        changed = changed.slice(0, start) + JSON.stringify(`./${result}?no-inline`) + changed.slice(end);
      }
      return changed === code ? null : { code: changed, map: null };
    },

    generateBundle: {
      order: 'post',
      handler: (_, bundle) => refuseUnoptimized(bundle),
    },
  };
}

/**
 * As Vite finds the file of a `new URL`: beside the module, or else as an alias or in a package.
 * @param {Rollup.PluginContext} context
 * @param {string} name
 * @param {string} importer
 */
async function resolveModel(context, name, importer) {
  const beside = withSlashes(path.join(path.dirname(importer), name));
  const model = existsSync(beside) ? beside : (await context.resolve(name, importer))?.id;
  return model && existsSync(model) ? model : undefined;
}

/**
 * Vite also copies the assets of HTML and CSS without asking any plugin. Their addresses keep the query.
 * @param {Rollup.OutputBundle} bundle
 */
function refuseUnoptimized(bundle) {
  for (const file of Object.values(bundle)) {
    if (file.type !== 'asset' || !/\.(html|css)$/.test(file.fileName)) continue;
    const addresses = Buffer.from(file.source).toString().match(/(?<=\w=["']|url\(["']?)[^"'()<>\s]+\.gl(b|tf)\?[^"'()<>\s]+/gi);
    const address = addresses?.find((candidate) => QUERY.test(candidate));
    if (address) throw new MeshtwinError('options', `${file.fileName}: ${address} was not optimized, since ?meshtwin works only in a script`);
  }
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
