// Keeps a model and its clones apart. A clone starts as the file has it, whatever has been done to
// the parts of the model, and can then be given parts of its own.

import { Object3D } from 'three';

/** @import { Drawable, Instances, Primitive } from './drawables.js' */

/** The key in `userData` that marks what this library has added to a model. Every way of cloning copies it. */
const ADDITION = 'meshtwinAddition';

/** @type {WeakMap<Object3D, Drawable>} */
const changedObjects = new WeakMap();

/**
 * Makes `clone()` on a drawable's object leave out the changes to its parts.
 * @param {Drawable} drawable
 */
export function keepChangesFromClones(drawable) {
  if (drawable.object.clone === cloneUnchanged) return;
  changedObjects.set(drawable.object, drawable);
  /** @type {Object3D} */ (drawable.object).clone = cloneUnchanged;
}

/**
 * @this {Object3D}
 * @param {boolean} [recursive]
 */
function cloneUnchanged(recursive) {
  const clone = Object.getPrototypeOf(this).clone.call(this, recursive);
  changedObjects.get(this)?.undoIn(clone);
  return clone;
}

/**
 * Marks an object that is no part of the file, so that clones of the model do not draw it.
 * @template {Object3D} T
 * @param {T} object
 * @returns {T}
 */
export function markAsAddition(object) {
  object.userData[ADDITION] = true;
  return Object.assign(object, { clone: () => emptyTreeLike(object) });
}

/**
 * `SkeletonUtils.clone` needs a clone to have as many descendants as its source.
 * @param {Object3D} object
 */
function emptyTreeLike(object) {
  const empty = markAsAddition(new Object3D());
  for (const child of object.children) empty.add(emptyTreeLike(child));
  return empty;
}

/**
 * Finds the scene that was cloned, and makes the clone draw what the file does.
 * @param {Object3D} clone
 * @param {Object3D[]} scenes
 * @param {Map<Object3D, number>} nodesOfObjects The index of the node that each of the model's objects stands for.
 * @returns {Map<Object3D, number>} The same for the clone's objects.
 */
export function adoptClone(clone, scenes, nodesOfObjects) {
  // One scene's nodes may all be in a larger scene too, so the fullest match is the right one.
  const matches = scenes.map((scene) => pairTrees(scene, clone, nodesOfObjects, new Map()) ?? new Map());
  const pairs = matches.reduce((best, match) => (match.size > best.size ? match : best), new Map());
  if (pairs.size === 0) throw new TypeError("The object is not a clone of one of this model's scenes");

  const nodesOfClones = new Map();
  for (const [original, copy] of pairs) {
    // drei's <Clone> and <Gltf> build new objects from the old ones' properties, and never call `clone()`.
    if ('isInstancedMesh' in original && !('isInstancedMesh' in copy)) restoreInstances(copy, original);
    changedObjects.get(original)?.undoIn(/** @type {Primitive} */ (copy));
    for (const addition of copy.children.filter(isAddition)) addition.removeFromParent();
    if (nodesOfObjects.has(original)) nodesOfClones.set(copy, nodesOfObjects.get(original));
  }
  return nodesOfClones;
}

/** @param {Object3D} object */
export function isAddition(object) {
  return ADDITION in object.userData;
}

/**
 * Pairs children by their names, and children of one name by their order. So the app may have added
 * objects of its own to either tree.
 * @param {Object3D} original
 * @param {Object3D} copy
 * @param {Map<Object3D, number>} nodesOfObjects
 * @param {Map<Object3D, Object3D>} pairs
 * @returns {Map<Object3D, Object3D> | undefined} Undefined if the copy lacks one of the nodes.
 */
function pairTrees(original, copy, nodesOfObjects, pairs) {
  if ('geometry' in original !== 'geometry' in copy) return undefined;
  pairs.set(original, copy);
  /** @type {Map<string, Object3D[]>} */
  const unpaired = new Map();
  for (const child of copy.children.filter((child) => !isAddition(child)).reverse()) {
    const namesakes = unpaired.get(child.name) ?? [];
    unpaired.set(child.name, namesakes);
    namesakes.push(child);
  }
  for (const child of original.children.filter((child) => !isAddition(child))) {
    const other = unpaired.get(child.name)?.pop();
    const isPaired = other && pairTrees(child, other, nodesOfObjects, pairs);
    if (!isPaired && nodesOfObjects.has(child)) return undefined;
  }
  return pairs;
}

/**
 * drei turns a batch into a plain mesh, which draws one copy in the wrong place. React holds on to
 * that mesh, so it becomes a batch again where it is.
 * @param {Object3D} mesh
 * @param {Object3D} original
 */
function restoreInstances(mesh, original) {
  const { geometry, material, count, instanceMatrix, instanceColor } = /** @type {Instances} */ (original);
  const batch = Reflect.construct(original.constructor, [geometry, material, 0]);
  for (const [key, value] of Object.entries(batch)) if (!(key in mesh)) Reflect.set(mesh, key, value);
  Object.setPrototypeOf(mesh, Object.getPrototypeOf(batch));
  Object.assign(mesh, { count, instanceMatrix: instanceMatrix.clone(), instanceColor: instanceColor?.clone() ?? null });
}
