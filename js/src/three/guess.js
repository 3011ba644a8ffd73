// Finds the nodes of rows in a table that does not state them. Names repeat, so equal names are
// not enough: a wall that was batched and one that was left may both be called "Wall".

import { Vector3 } from 'three';
import { GUID } from './keys.js';

/** @import { Box3 } from 'three' */
/** @import { Entry } from './tree.js' */

/** The share of the smaller box, along each axis, that must lie in the other. */
const LEAST_OVERLAP = 0.5;
/** Boxes grow by this share of their diagonal, so that flat ones overlap too. */
const MARGIN = 0.01;

/**
 * @param {Entry[]} rows
 * @param {Entry[]} nodes Their siblings in the tree.
 * @returns {Map<Entry, Entry>} The node of each row that seems to have one.
 */
export function guessPairs(rows, nodes) {
  const pairs = new Map();
  if (nodes.length === 0) return pairs;
  const nodesByLabel = groupByLabel(nodes);
  for (const [label, alikeRows] of groupByLabel(rows)) {
    const alikeNodes = nodesByLabel.get(label);
    if (!alikeNodes) continue;
    if (alikeRows.length === 1 && alikeNodes.length === 1) {
      if (mayBeOnePart(alikeRows[0], alikeNodes[0])) pairs.set(alikeRows[0], alikeNodes[0]);
    } else {
      pairByPlace(alikeRows, alikeNodes, pairs);
    }
  }
  return pairs;
}

/** @param {Entry[]} entries */
function groupByLabel(entries) {
  /** @type {Map<string, Entry[]>} */
  const groups = new Map();
  for (const entry of entries) {
    const label = JSON.stringify([entry.name, entry.extras]);
    const group = groups.get(label) ?? [];
    groups.set(label, group);
    group.push(entry);
  }
  return groups;
}

/**
 * For the only row and node of a label. A group's children may stand anywhere.
 * @param {Entry} row
 * @param {Entry} node
 */
function mayBeOnePart(row, node) {
  const isIdentified = row.extras !== undefined || GUID.test(row.name);
  return isIdentified || row.drawings.length === 0 || paddedBox(row).intersectsBox(paddedBox(node));
}

/**
 * Pairs the boxes that overlap most. A sweep along x spares comparing each with each.
 * @param {Entry[]} rows
 * @param {Entry[]} nodes
 * @param {Map<Entry, Entry>} pairs
 */
function pairByPlace(rows, nodes, pairs) {
  const items = [...rows, ...nodes]
    .map((entry, index) => ({ entry, isRow: index < rows.length, box: paddedBox(entry), isTaken: false }))
    .filter(({ box }) => !box.isEmpty())
    .sort((a, b) => a.box.min.x - b.box.min.x);
  const candidates = [];
  for (const [index, first] of items.entries()) {
    for (let next = index + 1; next < items.length && items[next].box.min.x <= first.box.max.x; next++) {
      const second = items[next];
      if (first.isRow === second.isRow || !first.box.intersectsBox(second.box)) continue;
      const score = overlap(first.box, second.box);
      if (score > 0) candidates.push({ score, row: first.isRow ? first : second, node: first.isRow ? second : first });
    }
  }
  for (const { row, node } of candidates.sort((a, b) => b.score - a.score)) {
    if (row.isTaken || node.isTaken) continue;
    row.isTaken = node.isTaken = true;
    pairs.set(row.entry, node.entry);
  }
}

/** @param {Entry} entry */
function paddedBox(entry) {
  const box = entry.box();
  return box.isEmpty() ? box : box.expandByScalar(MARGIN * box.min.distanceTo(box.max));
}

/**
 * From 1 for equal boxes, down to 0 for those that only touch or cross.
 * @param {Box3} a
 * @param {Box3} b
 */
function overlap(a, b) {
  const [common, first, second] = [a.clone().intersect(b), a, b].map((box) => box.getSize(new Vector3()));
  const ofSmaller = common.clone().divide(first.clone().min(second));
  if (!(Math.min(...ofSmaller) >= LEAST_OVERLAP)) return 0;
  const ofLarger = common.divide(first.max(second));
  return ofLarger.x * ofLarger.y * ofLarger.z;
}
