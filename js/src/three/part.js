import { Box3, Color } from 'three';
import { styleOf } from './style.js';

/** @import { ColorRepresentation } from 'three' */
/** @import { Entry } from './tree.js' */

const parsed = new Color();

/**
 * An app tends to give thousands of parts the same few strings, which are slow to parse.
 * @type {Map<ColorRepresentation, number>}
 */
const hexOfString = new Map();
const MOST_STRINGS = 1024;

/** @param {ColorRepresentation} color */
export function hexOf(color) {
  const known = hexOfString.get(color);
  if (known !== undefined) return known;
  const hex = parseHex(color);
  if (typeof color === 'string' && hexOfString.size < MOST_STRINGS) hexOfString.set(color, hex);
  return hex;
}

/** @param {ColorRepresentation} color */
function parseHex(color) {
  // three.js leaves a colour as it was when it cannot read the new one.
  parsed.r = NaN;
  if (Number.isNaN(parsed.set(color).r)) throw new TypeError(`${JSON.stringify(color)} is not a colour`);
  return parsed.getHex();
}

/** @param {number} opacity */
export function checkOpacity(opacity) {
  if (!(opacity >= 0 && opacity <= 1)) throw new RangeError(`An opacity must be from 0 to 1, not ${opacity}`);
}

/**
 * An element of a model, or a group of them. Setting `visible`, `color` or `opacity` sets it on
 * all descendants too, and each of those can be set again afterwards.
 */
export class Part {
  #entry;
  #drawings;
  #visible = true;
  /** @type {number | null} */
  #hex = null;
  /**
   * It starts unset, since V8 rebuilds each object whose field turns from a whole number to a fraction.
   * @type {number | undefined}
   */
  #opacity;

  /**
   * Parts come from `Parts.of`.
   * @param {Entry} entry
   * @param {Part | undefined} parent
   * @param {Part[]} all Receives this part, and then its descendants.
   */
  constructor(entry, parent, all) {
    all.push(this);
    this.#entry = entry;
    this.#drawings = entry.drawings;
    entry.ownPart = this;
    /**
     * The node's name, else its nearest named ancestor's, else its mesh's.
     * @readonly
     */
    this.name = entry.name;
    /**
     * The node's extras, or an empty object.
     * @readonly
     * @type {any}
     */
    this.extras = entry.extras ?? {};
    /** @readonly */
    this.parent = parent;
    /**
     * @readonly
     * @type {readonly Part[]}
     */
    this.children = entry.children.map((child) => new Part(child, this, all));
  }

  /** The name of its mesh, if its node has none of its own. Otherwise it is empty. */
  get meshName() {
    return this.#entry.meshName;
  }

  /** The extras of its mesh and of that mesh's primitives. */
  get meshExtras() {
    return this.#entry.meshExtras ?? {};
  }

  /** Its node's extensions, such as `HYPAR_info`. */
  get extensions() {
    return this.#entry.extensions ?? {};
  }

  /**
   * The indices of its nodes in this file. A part that has left the node tree has none.
   * @returns {readonly number[]}
   */
  get nodes() {
    return this.#entry.nodes;
  }

  /**
   * The box in world space around it and its descendants, hidden ones included.
   * @param {Box3} [target]
   */
  box(target = new Box3()) {
    return this.#entry.box(target.makeEmpty());
  }

  /** A hidden part is not picked, and casts no shadow. */
  get visible() {
    return this.#visible;
  }

  set visible(visible) {
    if (Boolean(visible) !== this.#visible) {
      this.#visible = !this.#visible;
      for (const { drawable, start, end } of this.#drawings) drawable.show(this.#visible, start, end);
    }
    for (const child of this.children) child.visible = visible;
  }

  /**
   * Replaces the base colour, with its texture and vertex colours. `null` brings those back.
   * @returns {Readonly<Color> | null}
   */
  get color() {
    return this.#hex === null ? null : Object.freeze(new Color(this.#hex));
  }

  /** @param {ColorRepresentation | null | undefined} color */
  set color(color) {
    this.#setHex(color === null || color === undefined ? null : hexOf(color));
  }

  /** @param {number | null} hex */
  #setHex(hex) {
    this.#restyle(hex, this.opacity);
    for (const child of this.children) child.#setHex(hex);
  }

  /** From 0 to 1. It multiplies the material's own, so at 1 glass is still glass. */
  get opacity() {
    return this.#opacity ?? 1;
  }

  set opacity(opacity) {
    checkOpacity(opacity);
    this.#restyle(this.#hex, opacity);
    for (const child of this.children) child.opacity = opacity;
  }

  /**
   * @param {number | null} hex
   * @param {number} opacity
   */
  #restyle(hex, opacity) {
    const previous = styleOf(this.#hex, this.opacity);
    const style = styleOf(hex, opacity);
    this.#hex = hex;
    this.#opacity = opacity;
    if (style === previous) return;
    for (const { drawable, start, end } of this.#drawings) drawable.paint(style, previous, start, end);
  }
}
