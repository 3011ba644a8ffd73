// Shows the report's totals.

import { byId, create } from './dom.js';
import { withControls, withoutForeignFlags } from './messages.js';

/** @import { Report } from 'meshtwin' */

/** @param {number} count */
const number = (count) => count.toLocaleString('en');

/** @param {number} bytes */
function size(bytes) {
  const units = ['B', 'kB', 'MB', 'GB'];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${units[power]}`;
}

const TOTALS = /** @type {const} */ ([
  { key: 'bytes', label: 'File size', format: size },
  { key: 'drawCalls', label: 'Draw calls', format: number },
  { key: 'drawnTriangles', label: 'Drawn triangles', format: number },
  { key: 'storedTriangles', label: 'Stored triangles', format: number },
]);

const percent = new Intl.NumberFormat('en', { style: 'percent', signDisplay: 'exceptZero', roundingMode: 'trunc', maximumFractionDigits: 1 });

/**
 * @param {string} name
 * @param {Report} report
 */
export function showSummary(name, report) {
  byId('title').textContent = name;
  byId('totals').replaceChildren(...TOTALS.map(({ key, label, format }) => {
    const [before, after] = [report.before[key], report.after[key]];
    const share = before === 0 ? 1 : after / before;
    const change = percent.format(before === 0 ? 0 : (after - before) / before);
    const total = create(
      'div',
      change.startsWith('-') ? '' : 'no-gain',
      create('dt', '', label),
      create('dd', 'values', `${format(before)} → `, create('strong', '', format(after))),
      create('dd', 'change', change.replace('-', '−')),
      create('dd', 'bar'),
    );
    total.style.setProperty('--share', `${100 * Math.min(share, 1)}%`);
    return total;
  }));

  const notes = [
    ...report.notes.map(({ topic, text }) => withoutForeignFlags(topic === 'needs' ? `Needs: ${text}` : text)),
    ...report.warnings.map((warning) => `Warning: ${warning}`),
  ];
  byId('notes').replaceChildren(...notes.filter(Boolean).map((note) => create('li', '', ...withControls(note))));
}
