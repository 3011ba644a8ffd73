// Describes the selected part: its data, what became of it, and why.

import { byId, counted, create } from './dom.js';
import { ancestorsOf, labelOf } from './tree.js';

/** @import { Part } from 'meshtwin/three' */
/** @import { Comparison } from './comparison.js' */
/** @import { Placement, StoredShape } from './storage.js' */

/** @type {Record<Placement, string>} */
const PLACEMENTS = {
  own: 'drawn from a mesh of its own',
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
  byId('path').textContent = ancestorsOf(part).join(' › ');
  byId('name').textContent = labelOf(part);
  byId('hide').textContent = part.visible ? 'Hide' : 'Show';

  const lines = part.children.length > 0 ? describeGroup(part, comparison) : describe(part, comparison);
  byId('fate').replaceChildren(...lines.map((line) => create('li', '', line)));

  const data = [part.extras, part.meshExtras, part.extensions].flatMap((it) => entriesIn(it, ''));
  byId('data-column').hidden = data.length === 0;
  byId('data').replaceChildren(...data.flatMap(([key, value]) => [create('dt', '', key), create('dd', '', value)]));
}

/**
 * @param {Part} part
 * @param {Comparison} comparison
 */
function describe(part, comparison) {
  const pieces = comparison.piecesOf(part);
  if (!pieces) return ['The page cannot tell it from the other parts of the result.'];
  if (pieces.length === 0) return ['It draws nothing.'];
  const placements = Object.entries(PLACEMENTS).filter(([key]) => pieces.some(({ placement }) => placement === key)).map(([, text]) => text);
  const repeated = new Set(pieces.filter(({ placement, shape }) => placement !== 'merged' && shape.copies > 1).map(({ shape }) => shape));
  const [fates, { reasons, mergeReasons }] = [comparison.fatesOf(part), comparison.report];
  const whyNotMore = reasons.filter(({ reason }) => fates.some((fate) => fate.reason === reason));
  const whyMerged = mergeReasons.filter(({ reason }) => fates.some((fate) => fate.mergeReason === reason));
  return [
    placements.length === 1 ? `It is ${placements[0]}.` : `Its pieces are ${new Intl.ListFormat('en', { type: 'disjunction' }).format(placements)}.`,
    ...(repeated.size > 0 ? [describeShapes([...repeated])] : []),
    ...new Set(whyNotMore.map(({ description }) => `Why not more: ${description}.`)),
    ...whyMerged.map(({ description }) => `Why merged: ${description}.`),
  ];
}

/** @param {StoredShape[]} shapes */
function describeShapes(shapes) {
  const times = counted(shapes.reduce((most, { copies }) => Math.max(most, copies), 0), 'time');
  if (shapes.length > 1) return `It uses ${counted(shapes.length, 'stored shape')} that are drawn up to ${times}.`;
  const [{ triangles }] = shapes;
  return `It uses a stored shape ${triangles > 0 ? `of ${counted(triangles, 'triangle')} ` : ''}that is drawn ${times}.`;
}

/**
 * @param {Part} group
 * @param {Comparison} comparison
 */
function describeGroup(group, comparison) {
  /** @type {(part: Part) => Part[]} */
  const withDescendants = (part) => [part, ...part.children.flatMap(withDescendants)];
  const piecesOfParts = withDescendants(group).map((part) => comparison.piecesOf(part));
  const counts = Object.entries(PLACEMENTS).map(([key, text]) => ({
    text,
    count: piecesOfParts.filter((pieces) => pieces?.some(({ placement }) => placement === key)).length,
  }));
  counts.push({ text: 'not told from the other parts of the result', count: piecesOfParts.filter((pieces) => !pieces).length });
  const lines = counts.filter(({ count }) => count > 0).map(({ text, count }) => `${counted(count, 'part')}: ${text}.`);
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
