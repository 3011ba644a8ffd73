import { Box3, Color } from 'three';
import { Detachment } from './detachment.js';
import { PLAIN, styleOf } from './style.js';

/** @import { ColorRepresentation, Object3D } from 'three' */
/** @import { Model } from './detachment.js' */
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

/** @param {string} reason */
export function checkReason(reason) {
  if (typeof reason !== 'string') throw new TypeError(`A reason to hide must be a string, such as 'storey', not ${reason}`);
}

/**
 * An element of a model, or a group of them. Setting `visible`, `color` or `opacity` sets it on
 * all descendants too, and each of those can be set again afterwards.
 */
export class Part {
  #entry;
  #model;
  #visible = true;
  /**
   * Most parts are never hidden for a reason, and so need no set.
   * @type {Set<string> | undefined}
   */
  #reasons;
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
   * @param {Model} model
   * @param {Part[]} all Receives this part, and then its descendants.
   */
  constructor(entry, parent, model, all) {
    all.push(this);
    this.#entry = entry;
    this.#model = model;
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
    this.children = entry.children.map((child) => new Part(child, this, model, all));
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
    const wasShown = this.shown;
    this.#visible = Boolean(visible);
    if (this.shown !== wasShown) this.#showDrawings(this.shown);
    for (const child of this.children) child.visible = visible;
  }

  /** Whether it is drawn: it is `visible`, and not hidden for any reason. */
  get shown() {
    return this.#visible && !this.#reasons?.size;
  }

  /**
   * Hides it and its descendants until {@link show} is called with the same reason. Reasons are
   * independent of each other and of `visible`, so each of an app's filters can have its own.
   * @param {string} reason Any name, such as `'storey'`.
   */
  hide(reason) {
    checkReason(reason);
    if (this.shown) this.#showDrawings(false);
    (this.#reasons ??= new Set()).add(reason);
    for (const child of this.children) child.hide(reason);
  }

  /**
   * Takes one reason to be hidden from it and its descendants.
   * @param {string} reason
   */
  show(reason) {
    checkReason(reason);
    if (this.#reasons?.delete(reason) && this.shown) this.#showDrawings(true);
    for (const child of this.children) child.show(reason);
  }

  /** @param {boolean} shown */
  #showDrawings(shown) {
    for (const { drawable, start, end } of this.#entry.drawings) drawable.show(shown, start, end);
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
    this.#paintDrawings(style, previous);
  }

  /**
   * @param {number} style
   * @param {number} previous
   */
  #paintDrawings(style, previous) {
    if (style === previous) return;
    for (const { drawable, start, end } of this.#entry.drawings) drawable.paint(style, previous, start, end);
  }

  /**
   * Gives it an ordinary object that can be moved, in its place in the model. The object's origin is
   * the middle of the part's box, and its axes are the model's. It holds a mesh for each piece, and
   * the objects of the part's children, which are detached with it. A second call gives the same object.
   * @returns {Object3D}
   */
  detach() {
    const entry = this.#entry;
    return (entry.detachment ?? this.#changeDrawings(() => Detachment.create(entry, this.#model))).object;
  }

  /** Puts it and its descendants back. If its parent is detached, it returns to its place in the parent's object. */
  attach() {
    const { detachment } = this.#entry;
    const ofParent = this.parent && this.parent.#entry.detachment;
    if (!detachment) for (const child of this.children) child.attach();
    else if (ofParent) detachment.returnTo(ofParent);
    else this.#changeDrawings(() => detachment.end());
  }

  /** Whether it or one of its ancestors has been detached. */
  get detached() {
    return this.#entry.detachment !== undefined;
  }

  /**
   * Carries hiding and styles over from the objects that draw it and its descendants now to those
   * that draw them after a change.
   * @template T
   * @param {() => T} change
   */
  #changeDrawings(change) {
    this.#applyLooks(false);
    const result = change();
    this.#applyLooks(true);
    return result;
  }

  /** @param {boolean} isApplied False takes them off. */
  #applyLooks(isApplied) {
    const style = styleOf(this.#hex, this.opacity);
    if (!this.shown) this.#showDrawings(!isApplied);
    if (isApplied) this.#paintDrawings(style, PLAIN);
    else this.#paintDrawings(PLAIN, style);
    for (const child of this.children) child.#applyLooks(isApplied);
  }
}
