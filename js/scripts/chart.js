// Draws the README's chart from the table of geometric means in docs/benchmark.md: `npm run chart`.

import { readFileSync, writeFileSync } from 'node:fs';

/**
 * @typedef {{ flags: string, percent: number }} Bar
 * @typedef {{ models: string, peer: string, bars: Bar[] }} Group
 */

const DOCS = new URL('../../docs/', import.meta.url);
const TABLE_HEADER = '| Models | Peer | `web` | Tuned | Tuned with |';
/** @type {Record<string, string | undefined>} */
const PEER_CAPTIONS = {
  Nameless: 'The peers drop the names',
  Named: 'gltfpack, keeping the names',
  WebP: 'glTF Transform, with WebP',
};

const WIDTH = 760;
const MARGIN = 20;
const TOP = 64;
const BARS_LEFT = 210;
const PIXELS_PER_PERCENT = 4.9;
const BAR_HEIGHT = 20;
const BAR_STEP = 23;
const GROUP_STEP = 58;
const TEXT_BASELINE = 14;

// The chart has a background of its own, so it also reads where a page's theme is not the system's.
const STYLE = `
  text { font: 13px system-ui, sans-serif; fill: #1f2328 }
  .card { fill: #fff; stroke: #d1d9e0 }
  .title { font-size: 16px; font-weight: 600 }
  .strong { font-weight: 600 }
  .caption { font-size: 12px; fill: #59636e }
  .flags { font: 12px ui-monospace, monospace; fill: #fff }
  .bar-0 { fill: #1660cf }
  .bar-1 { fill: #0e7a6b }
  .peer { stroke: #818b98; stroke-dasharray: 4 3 }
  @media (prefers-color-scheme: dark) {
    text { fill: #f0f6fc }
    .card { fill: #0d1117; stroke: #3d444d }
    .caption { fill: #9198a1 }
  }`;

/**
 * @param {string} markdown
 * @returns {Group[]}
 */
function readGroups(markdown) {
  const table = markdown.split('\n\n').find((block) => block.startsWith(TABLE_HEADER));
  if (!table) throw new Error(`benchmark.md has no table that starts with ${TABLE_HEADER}`);
  return table.split('\n').slice(2).map((row) => {
    const [models, peerName, web, tuned, flags] = row.replaceAll('`', '').split('|').slice(1).map((cell) => cell.trim());
    const peer = PEER_CAPTIONS[peerName];
    const bars = [
      { flags: '--preset web', percent: parseFloat(web) },
      { flags: `+ ${flags}`, percent: parseFloat(tuned) },
    ];
    if (!peer || !bars.every((bar) => bar.percent > 0)) throw new Error(`benchmark.md has a row that cannot be drawn: ${row}`);
    return { models, peer, bars };
  });
}

/** @param {number} percent */
const widthOf = (percent) => Math.round(percent * PIXELS_PER_PERCENT);

/**
 * @param {string} classes
 * @param {number} x
 * @param {number} y
 * @param {string} words
 */
const text = (classes, x, y, words) => `<text class="${classes}" x="${x}" y="${y}">${words}</text>`;

/**
 * @param {Group} group
 * @param {number} groupIndex
 * @returns {string[]}
 */
function drawGroup({ models, peer, bars }, groupIndex) {
  const top = TOP + groupIndex * GROUP_STEP;
  const drawnBars = bars.flatMap(({ flags, percent }, barIndex) => {
    const y = top + barIndex * BAR_STEP;
    return [
      `<rect class="bar-${barIndex}" x="${BARS_LEFT}" y="${y}" width="${widthOf(percent)}" height="${BAR_HEIGHT}" rx="3"/>`,
      text('flags', BARS_LEFT + 8, y + TEXT_BASELINE, flags),
      text('strong', WIDTH - MARGIN - 30, y + TEXT_BASELINE, `${percent}%`),
    ];
  });
  return [
    text('strong', MARGIN, top + TEXT_BASELINE, models),
    text('caption', MARGIN, top + BAR_STEP + TEXT_BASELINE - 3, peer),
    ...drawnBars,
  ];
}

const groups = readGroups(readFileSync(new URL('benchmark.md', DOCS), 'utf8'));
const height = TOP + groups.length * GROUP_STEP + 4;
const peerX = BARS_LEFT + widthOf(100);
const lines = [
  `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}">`,
  `<style>${STYLE}\n</style>`,
  `<rect class="card" x="0.5" y="0.5" width="${WIDTH - 1}" height="${height - 1}" rx="8"/>`,
  text('title', MARGIN, 30, 'Download size against gltfpack and glTF Transform'),
  text('caption', MARGIN, 48, 'After Brotli, with every name kept. Shorter is better.'),
  `<text class="caption" x="${peerX}" y="48" text-anchor="middle">Peer: 100%</text>`,
  `<path class="peer" d="M${peerX} ${TOP - 10}V${height - 12}"/>`,
  ...groups.flatMap(drawGroup),
  '</svg>',
];
writeFileSync(new URL('images/downloads.svg', DOCS), `${lines.join('\n')}\n`);
