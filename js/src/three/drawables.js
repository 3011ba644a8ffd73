// The three kinds of object that draw parts. Each can hide, style, measure and name a range of
// what it draws. Hiding changes the data and not the shader, so that it also holds for shadows,
// rays and materials that the app puts in.

import { BufferAttribute, InstancedBufferAttribute, Matrix4, Vector3 } from 'three';
import { keepChangesFromClones, markAsAddition } from './clones.js';
import { STYLE_ATTRIBUTE, fadedCopyOf, originalOf, singleStyles, teach } from './materials.js';
import { standInForFaces, standInForInstance, standInForWhole } from './stand-ins.js';
import { isFaded } from './style.js';

/** @import { Box3, BufferGeometry, InstancedMesh, InterleavedBufferAttribute, Intersection, Line, Material, Mesh, Points, TypedArray } from 'three' */
/** @import { Entry } from './tree.js' */

/**
 * @typedef {Mesh<BufferGeometry, Material> | Line<BufferGeometry, Material> | Points<BufferGeometry, Material>} Primitive
 * @typedef {BufferAttribute | InterleavedBufferAttribute} Attribute
 * @typedef {InstancedMesh<BufferGeometry, Material>} Instances
 * @typedef {object} Drawable
 * @property {Primitive} object
 * @property {(visible: boolean, start: number, end: number) => void} show
 * @property {(style: number, previous: number, start: number, end: number) => void} paint
 * @property {(box: Box3, start: number, end: number) => void} expand Grows a box in world space.
 * @property {(hit: Intersection) => Entry | undefined} entryAt
 * @property {(start: number, end: number) => Primitive[]} standIns Ordinary objects that draw a range that is not hidden.
 * @property {(clone: Primitive) => void} undoIn Takes all hiding and styling out of a clone of the object.
 */

const MATRIX_SIZE = 16;
/** A matrix's elements before its translation. */
const AXES_SIZE = 12;
const point = new Vector3();
const matrix = new Matrix4();

/**
 * By its flag, since an app may hold two copies of three.js, each with a class of its own.
 * @param {Primitive} object
 * @returns {object is Instances}
 */
export function isInstanced(object) {
  return 'isInstancedMesh' in object;
}

/**
 * An object that belongs to one part altogether.
 * @implements {Drawable}
 */
export class Whole {
  /** @type {number | undefined} */
  style;
  #entry;
  #layers = 0;

  /**
   * @param {Primitive} object
   * @param {Entry} entry
   */
  constructor(object, entry) {
    this.object = object;
    this.#entry = entry;
    singleStyles.set(object, this);
    entry.drawings.push({ drawable: this, start: 0, end: 0 });
  }

  /**
   * By its layers, since `visible` would also hide the child nodes and would not stop a ray.
   * @param {boolean} visible
   */
  show(visible) {
    keepChangesFromClones(this);
    const { layers } = this.object;
    if (!visible) this.#layers = layers.mask;
    layers.mask = visible ? this.#layers : 0;
  }

  /** @param {number} style */
  paint(style) {
    keepChangesFromClones(this);
    this.style = style;
    const material = originalOf(this.object.material);
    teach(material);
    this.object.material = isFaded(style) && !material.transparent ? fadedCopyOf(material) : material;
  }

  /** @param {Box3} box */
  expand(box) {
    const { object } = this;
    const { index, attributes } = object.geometry;
    if (!attributes.position) return;
    const vertices = index?.array ?? countTo(attributes.position.count);
    if (isInstanced(object)) expandByInstances(box, object, vertices, object.instanceMatrix.array);
    else expandByVertices(box, object, vertices, worldMatrixOf(object));
  }

  entryAt() {
    return this.#entry;
  }

  standIns() {
    return [standInForWhole(this.object)];
  }

  /** @param {Primitive} clone */
  undoIn(clone) {
    clone.material = originalOf(clone.material);
    if (clone.layers.mask === 0) clone.layers.mask = this.#layers;
  }
}

/** An object that draws many parts, and tells them apart by feature IDs. */
class Shared {
  /** @type {Primitive | undefined} */
  #fadedTwin;
  #fadedRanges = 0;
  /**
   * Two views of the same bytes.
   * @type {{ packed: Int32Array, attribute: BufferAttribute } | undefined}
   */
  #styles;
  /** @type {Material | undefined} */
  #taughtMaterial;
  #loadedIndex;

  /**
   * @param {Primitive} object
   * @param {Attribute} ids
   * @param {Entry[]} rows
   */
  constructor(object, ids, rows) {
    // Other objects may draw the same geometry.
    object.geometry = ownCopyOf(object.geometry);
    this.#loadedIndex = object.geometry.index;
    this.object = object;
    this.ids = ids;
    this.rows = rows;
  }

  /** @param {Primitive} clone */
  undoIn(clone) {
    clone.geometry = ownCopyOf(this.object.geometry).deleteAttribute(STYLE_ATTRIBUTE).setIndex(this.#loadedIndex);
  }

  /**
   * Gives each row the ranges in which it occurs.
   * @this {Shared & Drawable}
   * @param {number} length
   * @param {(position: number) => number} rowAt
   */
  addDrawings(length, rowAt) {
    for (let start = 0, end = 0; start < length; start = end) {
      const row = rowAt(start);
      do end++;
      while (end < length && rowAt(end) === row);
      this.rows[row]?.drawings.push({ drawable: this, start, end });
    }
  }

  /**
   * Prepares for one range to change its style, and returns the styles to write into.
   * @param {number} style
   * @param {number} previous
   */
  beginPaint(style, previous) {
    const { object } = this;
    const styles = (this.#styles ??= this.#addStyles());
    styles.attribute.needsUpdate = true;
    const hadFaded = this.#fadedRanges > 0;
    this.#fadedRanges += Number(isFaded(style)) - Number(isFaded(previous));
    const hasFaded = this.#fadedRanges > 0;
    if (object.material !== this.#taughtMaterial || hasFaded !== hadFaded) {
      this.#taughtMaterial = object.material;
      teach(object.material);
      if (hasFaded && !object.material.transparent) this.#showFadedTwin();
      else this.#fadedTwin?.removeFromParent();
    }
    return styles.packed;
  }

  #addStyles() {
    const { object } = this;
    const packed = new Int32Array(this.ids.count);
    const Kind = isInstanced(object) ? InstancedBufferAttribute : BufferAttribute;
    const attribute = new Kind(new Uint8Array(packed.buffer), 4, true);
    object.geometry.setAttribute(STYLE_ATTRIBUTE, attribute);
    return { packed, attribute };
  }

  /** Blended parts must be drawn after opaque ones, so they take a second object over the same data. */
  #showFadedTwin() {
    const { object } = this;
    const material = fadedCopyOf(object.material);
    this.#fadedTwin ??= twinOf(object);
    this.#fadedTwin.material = material;
    if (this.#fadedTwin.parent) return;
    object.add(Object.assign(this.#fadedTwin, { receiveShadow: object.receiveShadow }));
    // A tileset does not update the matrices of tiles that have not moved.
    this.#fadedTwin.updateWorldMatrix(false, false);
  }
}

/**
 * Its ranges are of instances.
 * @implements {Drawable}
 */
export class Batch extends Shared {
  #instances;
  /**
   * The matrices as they were before any was hidden.
   * @type {TypedArray | undefined}
   */
  #placed;

  /**
   * @param {Instances} object
   * @param {Attribute} ids
   * @param {Entry[]} rows
   */
  constructor(object, ids, rows) {
    super(object, ids, rows);
    this.#instances = object;
    // three.js computes bounds once, and would leave out whatever is hidden at that moment.
    object.computeBoundingSphere();
    object.computeBoundingBox();
    this.addDrawings(object.count, (instance) => ids.getX(instance));
    keepChangesFromClones(this);
  }

  /**
   * A hidden instance shrinks to a point.
   * @type {Drawable['show']}
   */
  show(visible, start, end) {
    const { instanceMatrix } = this.#instances;
    const { array } = instanceMatrix;
    const placed = (this.#placed ??= array.slice());
    for (let first = start * MATRIX_SIZE; first < end * MATRIX_SIZE; first += MATRIX_SIZE) {
      for (let k = first; k < first + AXES_SIZE; k++) array[k] = visible ? placed[k] : 0;
    }
    instanceMatrix.needsUpdate = true;
  }

  /** @type {Drawable['paint']} */
  paint(style, previous, start, end) {
    const styles = this.beginPaint(style, previous);
    for (let instance = start; instance < end; instance++) styles[instance] = style;
  }

  /** @type {Drawable['expand']} */
  expand(box, start, end) {
    const { geometry, instanceMatrix } = this.#instances;
    const vertices = geometry.index?.array ?? countTo(geometry.attributes.position.count);
    const matrices = (this.#placed ?? instanceMatrix.array).subarray(start * MATRIX_SIZE, end * MATRIX_SIZE);
    expandByInstances(box, this.#instances, vertices, matrices);
  }

  /** @param {Intersection} hit */
  entryAt({ instanceId }) {
    return instanceId === undefined ? undefined : this.rows[this.ids.getX(instanceId)];
  }

  /** @type {Drawable['standIns']} */
  standIns(start, end) {
    return Array.from({ length: end - start }, (_, offset) => standInForInstance(this.#instances, start + offset));
  }

  /** @param {Primitive} clone */
  undoIn(clone) {
    super.undoIn(clone);
    if (this.#placed && isInstanced(clone)) clone.instanceMatrix.set(this.#placed).needsUpdate = true;
  }
}

/**
 * Its ranges are of indices.
 * @implements {Drawable}
 */
export class Merged extends Shared {
  /** The indices as the file has them. */
  #vertices;
  /** The indices that are drawn. */
  #index;

  /**
   * @param {Primitive} object
   * @param {Attribute} ids
   * @param {Entry[]} rows
   */
  constructor(object, ids, rows) {
    super(object, ids, rows);
    const vertices = object.geometry.index?.array ?? countTo(ids.count);
    this.#vertices = vertices;
    this.addDrawings(vertices.length, (position) => ids.getX(vertices[position]));
    this.#index = new BufferAttribute(vertices.slice(), 1);
    object.geometry.setIndex(this.#index);
    keepChangesFromClones(this);
  }

  /**
   * Hidden triangles and lines shrink to one vertex. That would still draw a point, so points get
   * the largest index, which WebGL skips.
   * @type {Drawable['show']}
   */
  show(visible, start, end) {
    const { array } = this.#index;
    const vertices = this.#vertices;
    if (visible) for (let k = start; k < end; k++) array[k] = vertices[k];
    else array.fill('isPoints' in this.object ? -1 : vertices[start], start, end);
    this.#index.needsUpdate = true;
  }

  /** @type {Drawable['paint']} */
  paint(style, previous, start, end) {
    const styles = this.beginPaint(style, previous);
    const vertices = this.#vertices;
    for (let k = start; k < end; k++) styles[vertices[k]] = style;
  }

  /** @type {Drawable['expand']} */
  expand(box, start, end) {
    expandByVertices(box, this.object, this.#vertices.subarray(start, end), worldMatrixOf(this.object));
  }

  /** @param {Intersection} hit */
  entryAt({ face, index = NaN }) {
    // `index` is a vertex for points, but a position among the indices for lines.
    const vertex = face?.a ?? ('isPoints' in this.object ? index : this.#vertices[index]);
    return this.rows[this.ids.getX(vertex)];
  }

  /** @type {Drawable['standIns']} */
  standIns(start, end) {
    return [standInForFaces(this.object, this.#vertices.subarray(start, end))];
  }
}

/**
 * A geometry whose attributes and index can be replaced, over the same data.
 * @param {BufferGeometry} geometry
 */
function ownCopyOf(geometry) {
  /** @type {BufferGeometry} */
  const copy = Reflect.construct(geometry.constructor, []);
  return Object.assign(copy, geometry, { uuid: copy.uuid, attributes: { ...geometry.attributes } });
}

/**
 * An object that draws the same data, and that rays pass through.
 * @param {Primitive} object
 */
function twinOf(object) {
  /** @type {Primitive} */
  const twin = Reflect.construct(object.constructor, [object.geometry, object.material, 0]);
  if (isInstanced(object)) {
    const { count, instanceMatrix, instanceColor } = object;
    Object.assign(twin, { count, instanceMatrix, instanceColor, boundingSphere: object.boundingSphere });
  }
  return markAsAddition(Object.assign(twin, { layers: object.layers, raycast() {} }));
}

/** @param {number} count */
function countTo(count) {
  return new Uint32Array(count).map((_, index) => index);
}

/** @param {Primitive} object */
function worldMatrixOf(object) {
  object.updateWorldMatrix(true, false);
  return object.matrixWorld;
}

/**
 * @param {Box3} box
 * @param {Primitive} object
 * @param {ArrayLike<number>} vertices
 * @param {Matrix4} toWorld
 */
function expandByVertices(box, object, vertices, toWorld) {
  const { position } = object.geometry.attributes;
  for (let k = 0; k < vertices.length; k++) {
    // A mesh's own method follows skins and morph targets.
    if ('isMesh' in object) object.getVertexPosition(vertices[k], point);
    else point.fromBufferAttribute(position, vertices[k]);
    box.expandByPoint(point.applyMatrix4(toWorld));
  }
}

/**
 * @param {Box3} box
 * @param {Primitive} object
 * @param {ArrayLike<number>} vertices
 * @param {ArrayLike<number>} matrices
 */
function expandByInstances(box, object, vertices, matrices) {
  const toWorld = worldMatrixOf(object);
  for (let first = 0; first < matrices.length; first += MATRIX_SIZE) {
    expandByVertices(box, object, vertices, matrix.fromArray(matrices, first).premultiply(toWorld));
  }
}
