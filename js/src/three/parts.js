import { indexByKey } from './keys.js';
import { readNodes } from './nodes.js';
import { Part } from './part.js';
import { readTables } from './tables.js';
import { foldAnonymous, graft } from './tree.js';

/** @import { Intersection, Material, Object3D, Plane } from 'three' */
/** @import { Model } from './detachment.js' */
/** @import { Entry } from './tree.js' */

/**
 * What is used of a loaded model, so that the loaders of three.js and of three-stdlib both fit.
 * @typedef {{ parser: any, scene: Object3D, scenes: Object3D[] }} LoadedModel
 */

/**
 * What is used of a renderer.
 * @typedef {{ clippingPlanes?: readonly Plane[], localClippingEnabled?: boolean }} Clipping
 */

/**
 * Two `Parts` of one model would undo each other's changes. The key is a model's parser, or a clone.
 * @type {WeakMap<object, Promise<Parts>>}
 */
const known = new WeakMap();

/** All the parts of one model, whether or not meshtwin has optimized it. */
export class Parts {
  /**
   * Reads the parts of every scene in a model, or those of a clone of one scene. The same model or
   * clone always gives the same `Parts`.
   * @param {LoadedModel} gltf What `GLTFLoader` returned.
   * @param {Object3D} [clone] Such as `gltf.scene.clone()`, or the group of drei's `<Gltf>`.
   * @returns {Promise<Parts>}
   */
  static of(gltf, clone) {
    // `models.map(Parts.of)` passes an index, which is no clone.
    const root = typeof clone === 'number' || gltf.scenes.some((scene) => scene === clone) ? undefined : clone;
    if (root !== undefined && !root?.isObject3D) return Promise.reject(new TypeError('A clone must be an Object3D'));
    const key = root ?? gltf.parser;
    const parts = known.get(key) ?? Parts.#read(gltf, root);
    known.set(key, parts);
    return parts;
  }

  /**
   * @param {LoadedModel} gltf
   * @param {Object3D | undefined} clone
   */
  static async #read(gltf, clone) {
    const tables = await readTables(gltf.parser);
    const { roots, entries, model } = await readNodes(gltf, tables, clone);
    // A later table was made from the nodes that an earlier one left, so it is nearer to the tree.
    for (const table of [...tables.values()].reverse()) graft(roots, table, entries);
    foldAnonymous(roots);
    return new Parts(roots, model);
  }

  /** @type {Part[]} */
  #all = [];
  #drawables;
  /** @type {Map<string, Set<Part>> | undefined} */
  #byKey;

  /**
   * @private
   * @param {Entry[]} roots
   * @param {Model} model
   */
  constructor(roots, model) {
    this.#drawables = model.drawables;
    /**
     * The parts without a parent.
     * @readonly
     * @type {readonly Part[]}
     */
    this.roots = roots.map((entry) => new Part(entry, undefined, model, this.#all));
  }

  /** The number of parts, groups such as storeys included. */
  get size() {
    return this.#all.length;
  }

  /**
   * Every part, each before its children.
   * @returns {IterableIterator<Part>}
   */
  [Symbol.iterator]() {
    return this.#all.values();
  }

  /**
   * The first part that {@link getAll} finds.
   * @param {string | number} key
   * @returns {Part | undefined}
   */
  get(key) {
    const [first] = this.#find(key);
    return first;
  }

  /**
   * The parts with this name or this ID in their extras, then those with a mesh of this name, then
   * those whose extras mention this GUID in any other way.
   * @param {string | number} key
   * @returns {Part[]}
   */
  getAll(key) {
    return [...this.#find(key)];
  }

  /** @param {string | number} key */
  #find(key) {
    this.#byKey ??= indexByKey(this.#all);
    return this.#byKey.get(String(key)) ?? [];
  }

  /**
   * The part that a ray hit or, given all its hits, the nearest part. There is none for a miss, a
   * hidden part, a point that is clipped away, or an object of another model.
   * @param {Intersection | readonly Intersection[] | null | undefined} hits
   * @param {Clipping} [renderer] Without it, only the clipping planes of materials count.
   * @returns {Part | undefined}
   */
  pick(hits, renderer) {
    for (const hit of [hits ?? []].flat()) {
      const drawable = this.#drawables.get(hit.object);
      const entry = drawable?.entryAt(hit)?.owner;
      if (!drawable || !entry?.part?.shown || entry.detachment?.replaces(drawable)) continue;
      if (!isClipped(hit, drawable.object.material, renderer)) return entry.part;
    }
    return undefined;
  }
}

/**
 * @param {Intersection} hit
 * @param {Material} material
 * @param {Clipping} [renderer]
 */
function isClipped({ point }, { clippingPlanes, clipIntersection }, renderer) {
  const cuts = (/** @type {Plane} */ plane) => plane.distanceToPoint(point) < 0;
  if (renderer?.clippingPlanes?.some(cuts)) return true;
  if (!clippingPlanes?.length || renderer?.localClippingEnabled === false) return false;
  return clipIntersection ? clippingPlanes.every(cuts) : clippingPlanes.some(cuts);
}
