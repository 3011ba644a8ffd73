// Describes the selected part: its data, what became of it, and why.

import { byId, counted, create } from './dom.js';
import { labelOf } from './tree.js';

/** @import { Report } from 'meshtwin' */
/** @import { Part } from 'meshtwin/three' */
/** @import { Comparison } from './comparison.js' */

/** @typedef {Report['parts'][number]} Fate */

const OUTCOMES = {
  left: 'left unchanged',
  shared: 'drawn from a shared mesh',
  batched: 'drawn as a GPU instance',
  merged: 'merged with other parts',
};

/**
 * @param {Part | undefined} part
 * @param {Comparison | undefined} comparison
 */
export function showCard(part, comparison) {
  byId('card').hidden = !part;
  byId('hint').hidden = Boolean(part);
  if (!part || !comparison) return;
  const ancestors = [];
  for (let above = part.parent; above; above = above.parent) ancestors.unshift(above.name);
  byId('path').textContent = ancestors.filter(Boolean).join(' › ');
  byId('name').textContent = labelOf(part);
  byId('hide').textContent = part.visible ? 'Hide' : 'Show';

  const lines = part.children.length > 0 ? describeGroup(part, comparison) : describe(comparison.fatesOf(part), comparison.report);
  byId('fate').replaceChildren(...lines.map((line) => create('li', '', line)));

  const data = [part.extras, part.meshExtras, part.extensions].flatMap((it) => entriesIn(it, ''));
  byId('data-column').hidden = data.length === 0;
  byId('data').replaceChildren(...data.flatMap(([key, value]) => [create('dt', '', key), create('dd', '', value)]));
}

/**
 * @param {Fate[]} fates
 * @param {Report} report
 */
function describe(fates, report) {
  const outcomes = [...new Set(fates.flatMap((fate) => fate.outcomes))].map((it) => OUTCOMES[it]);
  if (outcomes.length === 0) return ['It draws nothing.'];
  const shapes = [...new Set(fates.flatMap((fate) => fate.shapes))].map((index) => report.shapes[index]);
  const reasons = new Set(fates.map((fate) => report.reasons.find((it) => it.reason === fate.reason)?.description));
  return [
    outcomes.length === 1 ? `It is ${outcomes[0]}.` : `Its pieces are ${new Intl.ListFormat('en', { type: 'disjunction' }).format(outcomes)}.`,
    ...(shapes.length > 0 ? [describeShapes(shapes)] : []),
    ...[...reasons].filter(Boolean).map((reason) => `Why not more: ${reason}.`),
  ];
}

/** @param {Report['shapes']} shapes */
function describeShapes(shapes) {
  const times = counted(shapes.reduce((most, { copies }) => Math.max(most, copies), 0), 'time');
  if (shapes.length > 1) return `It has ${counted(shapes.length, 'shape')} that are stored once, and drawn up to ${times}.`;
  return `A shape of ${counted(shapes[0].triangles, 'triangle')} is stored once, and drawn ${times}.`;
}

/**
 * @param {Part} group
 * @param {Comparison} comparison
 */
function describeGroup(group, comparison) {
  /** @type {(part: Part) => Fate[]} */
  const fatesBelow = (part) => [...comparison.fatesOf(part), ...part.children.flatMap(fatesBelow)];
  const fates = fatesBelow(group);
  const lines = Object.entries(OUTCOMES).flatMap(([outcome, text]) => {
    const count = fates.filter((fate) => fate.outcomes.some((it) => it === outcome)).length;
    return count > 0 ? [`${counted(count, 'part')}: ${text}.`] : [];
  });
  return lines.length > 0 ? lines : ['It draws nothing.'];
}

/**
 * Nested data as a flat list, with keys such as `fire.rating`.
 * @param {unknown} value
 * @param {string} path
 * @returns {[string, string][]}
 */
function entriesIn(value, path) {
  if (typeof value !== 'object' || value === null) return [[path, String(value)]];
  if (Array.isArray(value)) return [[path, JSON.stringify(value)]];
  return Object.entries(value).flatMap(([key, member]) => entriesIn(member, path ? `${path}.${key}` : key));
}
