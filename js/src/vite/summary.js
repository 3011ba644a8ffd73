// What the plugin prints about each model: the lines of the command's summary that an app's developer acts on.

/** @import { Report } from '../types.js' */

const UNITS = ['B', 'kB', 'MB', 'GB'];
const LABEL_WIDTH = 14;

/** The call that gives three.js's `GLTFLoader` the decoder for each extension. */
const DECODERS = new Map([
  ['EXT_meshopt_compression', 'setMeshoptDecoder(MeshoptDecoder)'],
  ['KHR_meshopt_compression', 'setMeshoptDecoder(MeshoptDecoder)'],
  ['KHR_draco_mesh_compression', 'setDRACOLoader(dracoLoader)'],
  ['KHR_texture_basisu', 'setKTX2Loader(ktx2Loader)'],
]);

/**
 * @param {string} name
 * @param {Pick<Report, 'before' | 'after' | 'notes' | 'neededExtensions' | 'viewers'>} report
 */
export function summaryOf(name, { before, after, notes, neededExtensions, viewers }) {
  const decoders = new Set(viewers.includes('three') ? neededExtensions.flatMap((extension) => DECODERS.get(extension) ?? []) : []);
  const rows = [
    ['bytes', figures(size, before.bytes, after.bytes)],
    ['draw calls', figures(count, before.drawCalls, after.drawCalls)],
    ...notes.map(({ topic, text }) => [topic.replace('-', ' '), withOptionsForFlags(text)]),
    ...[...decoders].map((call) => ['in three.js', `loader.${call}`]),
  ];
  return [`meshtwin: ${name}`, ...rows.map(([label, text]) => `  ${label.padEnd(LABEL_WIDTH)}${text}`)].join('\n');
}

/**
 * Turns `--preset share` into `preset: 'share'`, and `--draw-call-cost` into `drawCallCost`.
 * @param {string} text
 */
function withOptionsForFlags(text) {
  return text
    .replace(/--(preset|textures) (\w+)( (?=--))?/g, (_, option, value, space) => `${option}: '${value}'${space ? ', ' : ''}`)
    .replace(/--([a-z][a-z-]+)/g, (_, flag) => flag.replace(/-./g, (/** @type {string} */ pair) => pair[1].toUpperCase()));
}

/**
 * @param {(figure: number) => string} format
 * @param {number} before
 * @param {number} after
 */
function figures(format, before, after) {
  // It is rounded towards zero, so that only nothing at all is 100% less.
  const percent = Math.floor((1000 * Math.abs(after - before)) / Math.max(before, 1)) / 10;
  const change = percent === 0 ? '' : `  ${after < before ? '−' : '+'}${percent.toFixed(1)}%`;
  return `${format(before)} → ${format(after)}${change}`;
}

/** @param {number} number */
function count(number) {
  return number.toLocaleString('en');
}

/** @param {number} bytes */
function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), UNITS.length - 1);
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${UNITS[power]}`;
}
