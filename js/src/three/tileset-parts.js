import { checkOpacity, checkReason, hexOf } from './part.js';
import { Parts } from './parts.js';

/** @import { ColorRepresentation, Intersection, Object3D } from 'three' */
/** @import { Part } from './part.js' */
/** @import { Clipping } from './parts.js' */

/**
 * What to set on some parts. A member that is left out stays as it is.
 * @typedef {object} PartChanges
 * @property {boolean} [visible]
 * @property {ColorRepresentation | null} [color] `null` brings back the part's own.
 * @property {number} [opacity]
 */

/**
 * What is used of a `TilesRenderer`, so that these types need no `3d-tiles-renderer`.
 * @typedef {{
 *   addEventListener(type: any, listener: (event: any) => void): void,
 *   dispatchEvent(event: any): void,
 *   forEachLoadedModel(callback: (scene: Object3D, tile: any) => void): void,
 * }} Tiles
 */

/**
 * Two `TilesetParts` of one tileset would undo each other's changes.
 * @type {WeakMap<Tiles, TilesetParts>}
 */
const known = new WeakMap();

/** Stands in the place of a key for every part. */
const EVERY_PART = Symbol('every part');

/** The parts of a tileset in `3d-tiles-renderer`. What is set on them holds for tiles that load later. */
export class TilesetParts {
  /**
   * The same tileset always gives the same object. Its tiles need not have loaded.
   * @param {Tiles} tiles A `TilesRenderer`.
   * @returns {TilesetParts}
   */
  static of(tiles) {
    const parts = known.get(tiles) ?? new TilesetParts(tiles);
    known.set(tiles, parts);
    return parts;
  }

  #tiles;
  /**
   * For each property of a part and each reason to hide, the latest change of each key, in the order in
   * which they were made.
   * @type {Map<string, Map<string | typeof EVERY_PART, (part: Part) => void>>}
   */
  #settings = new Map();
  /**
   * The parts of each loaded tile, by its scene.
   * @type {Map<Object3D, Parts>}
   */
  #loaded = new Map();
  /**
   * The tiles whose parts are still being read.
   * @type {Map<Object3D, Promise<void>>}
   */
  #reading = new Map();

  /**
   * @private
   * @param {Tiles} tiles
   */
  constructor(tiles) {
    this.#tiles = tiles;
    tiles.forEachLoadedModel((scene, tile) => this.#add(scene, tile));
    tiles.addEventListener('load-model', ({ scene, tile }) => this.#add(scene, tile));
    tiles.addEventListener('dispose-model', ({ scene }) => {
      this.#loaded.delete(scene);
      this.#reading.delete(scene);
    });
  }

  /**
   * Changes every part that has this key, with its descendants, in all tiles. The last setting wins.
   * @param {string | number} key As for `Parts.getAll`.
   * @param {PartChanges} changes
   */
  set(key, changes) {
    this.#set(String(key), changes);
  }

  /**
   * Changes every part, and so replaces all earlier settings of the same members.
   * @param {PartChanges} changes
   */
  setAll(changes) {
    this.#set(EVERY_PART, changes);
  }

  /**
   * As `Part.hide`, for every part that has this key, in all tiles.
   * @param {string | number} key
   * @param {string} reason
   */
  hide(key, reason) {
    checkReason(reason);
    this.#change(String(key), `reason ${reason}`, (part) => part.hide(reason));
  }

  /**
   * As `Part.show`, for every part that has this key, in all tiles.
   * @param {string | number} key
   * @param {string} reason
   */
  show(key, reason) {
    checkReason(reason);
    this.#change(String(key), `reason ${reason}`, (part) => part.show(reason));
  }

  /**
   * The parts with this key in the tiles that are loaded now. A storey has one in each of its tiles.
   * @param {string | number} key
   * @returns {Part[]}
   */
  getAll(key) {
    return [...this.#loaded.values()].flatMap((parts) => parts.getAll(key));
  }

  /**
   * The part that a ray hit or, given all its hits, the nearest part that is not hidden.
   * @param {Intersection | readonly Intersection[] | null | undefined} hits
   * @param {Clipping} [renderer] As for `Parts.pick`.
   * @returns {Part | undefined}
   */
  pick(hits, renderer) {
    for (const hit of [hits ?? []].flat()) {
      const part = this.#loaded.get(hit.object.userData.tile?.engineData.scene)?.pick(hit, renderer);
      if (part) return part;
    }
    return undefined;
  }

  /** Resolves once the parts of the tiles that have loaded so far are read and changed. */
  async ready() {
    await Promise.all(this.#reading.values());
  }

  /**
   * @param {string | typeof EVERY_PART} key
   * @param {PartChanges} changes
   */
  #set(key, changes) {
    for (const [property, value] of Object.entries(checked(changes))) {
      if (value !== undefined) this.#change(key, property, (part) => Reflect.set(part, property, value));
    }
  }

  /**
   * @param {string | typeof EVERY_PART} key
   * @param {string} setting What the change sets. It replaces the key's last change of the same setting.
   * @param {(part: Part) => void} change
   */
  #change(key, setting, change) {
    const changes = this.#settings.get(setting) ?? new Map();
    if (key === EVERY_PART) changes.clear();
    changes.delete(key);
    this.#settings.set(setting, changes.set(key, change));
    for (const parts of this.#loaded.values()) apply(parts, key, change);
    this.#tiles.dispatchEvent({ type: 'needs-render' });
  }

  /**
   * @param {Object3D} scene
   * @param {any} tile
   */
  #add(scene, tile) {
    // Content that is no glTF, such as a point cloud, has no parts.
    const gltf = tile.engineData.metadata;
    if (!gltf?.parser) return;

    // Reading may outlast a frame, in which a hidden part must not show. The scene's own `visible` is the app's.
    const heldBack = this.#settings.size > 0 ? scene.children.filter((child) => child.visible) : [];
    for (const child of heldBack) child.visible = false;
    const reading = Parts.of(gltf)
      .then((parts) => {
        if (!this.#reading.has(scene)) return;
        this.#loaded.set(scene, parts);
        for (const changes of this.#settings.values()) {
          for (const [key, change] of changes) apply(parts, key, change);
        }
      })
      .catch((error) => this.#tiles.dispatchEvent({ type: 'load-error', tile, error, url: tile.content.uri }))
      .finally(() => {
        this.#reading.delete(scene);
        for (const child of heldBack) child.visible = true;
        this.#tiles.dispatchEvent({ type: 'needs-render' });
      });
    this.#reading.set(scene, reading);
  }
}

/**
 * Throws for a wrong change now, and not when some tile loads. A colour is copied, since the app may reuse its own.
 * @param {PartChanges} changes
 * @returns {PartChanges}
 */
function checked({ visible, color, opacity, ...others }) {
  const [unknown] = Object.keys(others);
  if (unknown !== undefined) throw new TypeError(`Only visible, color and opacity can be set, not ${unknown}`);
  if (opacity !== undefined) checkOpacity(opacity);
  return { visible, color: color === null || color === undefined ? color : hexOf(color), opacity };
}

/**
 * @param {Parts} parts
 * @param {string | typeof EVERY_PART} key
 * @param {(part: Part) => void} change
 */
function apply(parts, key, change) {
  for (const part of key === EVERY_PART ? parts.roots : parts.getAll(key)) change(part);
}
