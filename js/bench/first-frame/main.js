// Times what a visitor waits for: from the request for a model to its first frame in three.js.
//
//     npm run bench:first-frame -- [--rounds N] MODEL...
//
// It needs `chromium`, `meshtwin` (or `$MESHTWIN`), `gltfpack` and `gltf-transform` on the PATH.
// Chromium draws in software, so only the time until the model is loaded carries over to a graphics card.

import { basename, extname, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { launchChromium } from '../../test/support/chromium.js';
import { serve } from './server.js';
import { TOOLS, smallestOutput } from './tools.js';

/**
 * One tool's file for one model, and the visits to it so far.
 * @typedef {object} Entry
 * @property {string} model
 * @property {import('./tools.js').Tool} tool
 * @property {import('./tools.js').Output} output
 * @property {string} path Where the site has the file.
 * @property {import('./page.js').Visit[]} visits
 */

const BITS_PER_SECOND = 10e6;
const NETWORK = { offline: false, latency: 0, downloadThroughput: BITS_PER_SECOND / 8, uploadThroughput: BITS_PER_SECOND / 8 };
/** Pages share the browser's graphics process, which must not remember their compiled shaders. */
const NO_SHADER_CACHE = ['--disable-gpu-program-cache', '--disable-gpu-shader-disk-cache'];

const HEADER = [
  '| Model | Tool | Names | Wire | Decoder | Draw calls | Programs | Loaded | First frame | Its range |',
  '|---|---|---|--:|--:|--:|--:|--:|--:|--:|',
];

/**
 * Visits an entry in a new context, which starts with an empty cache.
 * @param {import('playwright-core').Browser} browser
 * @param {string} origin
 * @param {Entry} entry
 * @returns {Promise<import('./page.js').Visit>}
 */
async function visit(browser, origin, { path, output }) {
  const page = await browser.newPage();
  // three.js logs a shader or an image that fails and draws on without it, which would pass for speed.
  const errors = [];
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  await page.goto(`${origin}/bench/first-frame/index.html`);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Network.enable');
  await devtools.send('Network.emulateNetworkConditions', NETWORK);
  const result = await page.evaluate(async (args) => (await import('./page.js')).visit(...args), [path, output.extensions]);
  await page.close();
  if (errors.length > 0) throw new Error(`${path} (${output.flags}): ${errors.join('\n')}`);
  return result;
}

/**
 * @param {number[]} values
 * @returns {number}
 */
function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/**
 * @param {Entry} entry
 * @returns {string}
 */
function row({ model, tool, output, visits }) {
  const whole = (number) => Math.round(number).toLocaleString('en');
  const [{ decoderBytes, drawCalls, programs }] = visits;
  const firstFrames = visits.map(({ firstFrame }) => firstFrame);
  const cells = [
    model,
    `\`${tool.program} ${output.flags}\``,
    tool.keepsNames ? 'kept' : 'dropped',
    `${whole(output.body.length / 1000)} kB`,
    `${whole(decoderBytes / 1000)} kB`,
    whole(drawCalls),
    programs,
    `${whole(median(visits.map(({ loaded }) => loaded)))} ms`,
    `${whole(median(firstFrames))} ms`,
    `${whole(Math.min(...firstFrames))} to ${whole(Math.max(...firstFrames))}`,
  ];
  return `| ${cells.join(' | ')} |`;
}

const { values, positionals } = parseArgs({ allowPositionals: true, options: { rounds: { type: 'string', default: '5' } } });
const rounds = Number(values.rounds);
if (positionals.length === 0 || !Number.isInteger(rounds) || rounds < 1) {
  console.error('usage: npm run bench:first-frame -- [--rounds N] MODEL...');
  process.exit(2);
}

/** @type {Entry[]} */
const entries = [];
for (const argument of positionals) {
  // npm runs scripts in the package's folder, and says where it was called from.
  const input = resolve(process.env.INIT_CWD ?? '', argument);
  const model = basename(input, extname(input));
  const outputs = await Promise.all(TOOLS.map((tool) => smallestOutput(tool, input)));
  for (const [index, output] of outputs.entries()) {
    entries.push({ model, tool: TOOLS[index], output, path: `/models/${entries.length}.glb`, visits: [] });
  }
}

const server = await serve(new Map(entries.map(({ path, output }) => [path, output.body])));
const browser = await launchChromium(...NO_SHADER_CACHE);
try {
  // The browser is still starting during its first visit, so that one does not count.
  await visit(browser, server.origin, entries[0]);
  for (let round = 1; round <= rounds; round++) {
    console.error(`Round ${round} of ${rounds}`);
    for (const entry of entries) entry.visits.push(await visit(browser, server.origin, entry));
  }
  console.log([...HEADER, ...entries.map(row)].join('\n'));
} finally {
  await browser.close();
  server.close();
}
