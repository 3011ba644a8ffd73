// One model before and after, with a single selection. Everything that changes how the parts look
// is here, and goes through `meshtwin/three`.

import { Color, SRGBColorSpace } from 'three';
import { pairParts } from './pairs.js';

/** @import { Intersection } from 'three' */
/** @import { Report } from 'meshtwin' */
/** @import { Part } from 'meshtwin/three' */
/** @import { Loaded } from './loader.js' */

const SELECTED = '#ff2d78';
const NO_COPY = '#b8bdc7';
const FADED = 0.2;
/** Hues run from orange to violet, well away from the selection's pink. */
const [LEAST_HUE, HUE_RANGE] = [0.05, 0.7];
/** The first shape is teal. Steps of the golden ratio keep the later ones apart. */
const [FIRST_STEP, GOLDEN_RATIO] = [0.58, 0.618034];

/** Its methods take and give parts of the input. */
export class Comparison {
  #before;
  #after;
  #pairs;
  #fatesOfNodes;
  #piecesBefore;
  #piecesAfter;

  /**
   * @param {Loaded} before
   * @param {Loaded} after
   * @param {Report} report
   */
  constructor(before, after, report) {
    this.report = report;
    this.#before = before.parts;
    this.#after = after.parts;
    this.#piecesBefore = before.pieces;
    this.#piecesAfter = after.pieces;
    this.#pairs = pairParts(before.parts.roots, after.parts.roots);
    this.#fatesOfNodes = new Map(report.parts.map((fate) => [fate.node, fate]));
    for (const part of before.parts) Object.assign(this.#pairs.get(part) ?? {}, { visible: part.visible });
  }

  /**
   * How the result draws the part's own meshes. It is undefined if the part has meshes, but was not found in the result.
   * @param {Part} part
   */
  piecesOf(part) {
    const other = this.#pairs.get(part);
    return (other && this.#piecesAfter.get(other)) ?? (this.#piecesBefore.has(part) ? undefined : []);
  }

  /**
   * What the report says of the part's own nodes. A part that the input had batched or merged already has none.
   * @param {Part} part
   */
  fatesOf(part) {
    return part.nodes.flatMap((node) => this.#fatesOfNodes.get(node) ?? []);
  }

  /**
   * @param {import('./stage.js').Side} side
   * @param {Intersection[]} hits
   */
  pick(side, hits) {
    if (side === 'before') return this.#before.pick(hits);
    let part = this.#after.pick(hits);
    while (part && !this.#pairs.has(part)) part = part.parent;
    return part && this.#pairs.get(part);
  }

  /** @param {Part} part */
  toggle(part) {
    this.#setOnBoth(part, { visible: !part.visible });
  }

  showAll() {
    this.#setOnAll({ visible: true });
  }

  get hidesAny() {
    return [...this.#before].some((part) => !part.visible);
  }

  /**
   * @param {object} look
   * @param {Part | undefined} look.selected
   * @param {boolean} look.fadesTheRest
   * @param {boolean} look.coloursByShape
   */
  paint({ selected, fadesTheRest, coloursByShape }) {
    this.#setOnAll({ color: null, opacity: selected && fadesTheRest ? FADED : 1 });
    // Parents come first, so each child's own colour replaces its parent's.
    if (coloursByShape) for (const part of this.#before) this.#setOnBoth(part, { color: this.#colourOfShape(part) });
    if (selected) this.#setOnBoth(selected, { color: SELECTED, opacity: 1 });
  }

  /** @param {Part} part */
  #colourOfShape(part) {
    const [found] = this.fatesOf(part).flatMap((fate) => fate.shapes);
    // The report lists no shape that the input had batched already.
    const stored = this.piecesOf(part)?.find((piece) => piece.shape.copies > 1)?.shape;
    const shape = found ?? (stored && this.report.shapes.length + stored.id);
    if (shape === undefined) return NO_COPY;
    const hue = LEAST_HUE + HUE_RANGE * ((FIRST_STEP + shape * GOLDEN_RATIO) % 1);
    return new Color().setHSL(hue, 0.65, 0.62, SRGBColorSpace);
  }

  /** @typedef {{ visible?: boolean, color?: Color | string | null, opacity?: number }} Properties */

  /**
   * @param {Part} part
   * @param {Properties} properties
   */
  #setOnBoth(part, properties) {
    Object.assign(part, properties);
    Object.assign(this.#pairs.get(part) ?? {}, properties);
  }

  /** @param {Properties} properties */
  #setOnAll(properties) {
    for (const root of [...this.#before.roots, ...this.#after.roots]) Object.assign(root, properties);
  }
}
