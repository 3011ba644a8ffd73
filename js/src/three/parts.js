import { indexByKey } from './keys.js';
import { readNodes } from './nodes.js';
import { Part } from './part.js';
import { readTables } from './tables.js';
import { foldAnonymous, graft } from './tree.js';

/** @import { Intersection, Object3D } from 'three' */
/** @import { GLTF } from 'three/addons/loaders/GLTFLoader.js' */
/** @import { Drawable } from './drawables.js' */
/** @import { Entry } from './tree.js' */

/**
 * Two `Parts` of one model would undo each other's changes.
 * @type {WeakMap<GLTF['parser'], Promise<Parts>>}
 */
const known = new WeakMap();

/** All the parts of one model, whether or not meshtwin has optimized it. */
export class Parts {
  /**
   * Reads the parts of every scene in a model. The same model always gives the same `Parts`.
   * @param {GLTF} gltf What `GLTFLoader` returned.
   * @returns {Promise<Parts>}
   */
  static of(gltf) {
    const parts = known.get(gltf.parser) ?? Parts.#read(gltf);
    known.set(gltf.parser, parts);
    return parts;
  }

  /** @param {GLTF} gltf */
  static async #read(gltf) {
    const tables = await readTables(gltf.parser);
    const { roots, entries, drawables } = await readNodes(gltf, tables);
    // A later table was made from the nodes that an earlier one left, so it is nearer to the tree.
    for (const table of [...tables.values()].reverse()) graft(roots, table, entries);
    foldAnonymous(roots);
    return new Parts(roots, drawables);
  }

  /** @type {Part[]} */
  #all = [];
  #drawables;
  /** @type {Map<string, Set<Part>> | undefined} */
  #byKey;

  /**
   * @private
   * @param {Entry[]} roots
   * @param {Map<Object3D, Drawable>} drawables
   */
  constructor(roots, drawables) {
    this.#drawables = drawables;
    /**
     * The parts without a parent.
     * @readonly
     * @type {readonly Part[]}
     */
    this.roots = roots.map((entry) => new Part(entry, undefined, this.#all));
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
   * hidden part or an object of another model.
   * @param {Intersection | readonly Intersection[] | null | undefined} hits
   * @returns {Part | undefined}
   */
  pick(hits) {
    for (const hit of [hits ?? []].flat()) {
      const part = this.#drawables.get(hit.object)?.entryAt(hit)?.part;
      if (part?.visible) return part;
    }
    return undefined;
  }
}
