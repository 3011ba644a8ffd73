// Finds each part of the input in the output. Both have the same tree, but in any order.

import { Vector3 } from 'three';

/** @import { Part } from 'meshtwin/three' */

/**
 * @param {readonly Part[]} before
 * @param {readonly Part[]} after
 * @param {Map<Part, Part>} pairs Receives the other side's part for each part of either side.
 */
export function pairParts(before, after, pairs = new Map()) {
  const afterByLabel = groupByLabel(after);
  for (const [label, parts] of groupByLabel(before)) {
    const others = afterByLabel.get(label);
    if (!others) continue;
    const otherOf = others.length === 1 ? () => others[0] : nearestAmong(others);
    for (const part of parts) {
      const other = otherOf(part);
      pairs.set(part, other).set(other, part);
      if (part.children.length > 0) pairParts(part.children, other.children, pairs);
    }
  }
  return pairs;
}

/** @param {readonly Part[]} parts */
function groupByLabel(parts) {
  return Map.groupBy(parts, (part) => JSON.stringify([part.name, part.extras]));
}

/**
 * For parts that only their places tell apart.
 * @param {Part[]} parts
 * @returns {(part: Part) => Part}
 */
function nearestAmong(parts) {
  const sorted = parts.map(placeOf).sort((a, b) => a.key - b.key);
  return (part) => {
    const place = placeOf(part);
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (sorted[middle].key < place.key) low = middle + 1;
      else high = middle;
    }
    // Two keys differ by no more than their boxes do, so the search can stop early on each side.
    let best = { part: sorted[0].part, gap: Infinity };
    for (const [start, step] of [[low, 1], [low - 1, -1]]) {
      for (let k = start; sorted[k] && Math.abs(sorted[k].key - place.key) < best.gap; k += step) {
        const gap = sorted[k].min.distanceTo(place.min) + sorted[k].max.distanceTo(place.max);
        if (gap < best.gap) best = { part: sorted[k].part, gap };
      }
    }
    return best.part;
  };
}

/** Along no row or column of a building, so that few parts have the same key. */
const SORT_DIRECTION = new Vector3(1, Math.SQRT2, Math.PI).normalize();

/** @param {Part} part */
function placeOf(part) {
  const box = part.box();
  const { min, max } = box.isEmpty() ? box.set(new Vector3(), new Vector3()) : box;
  return { part, min, max, key: min.dot(SORT_DIRECTION) };
}
