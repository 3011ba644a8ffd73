// Takes a part out of the model, and puts it back. What drew the part stays where it is, hidden,
// and stand-ins draw it meanwhile. So detaching works alike for nodes, batches and merged meshes.

import { Box3, Group, Matrix4, Vector3 } from 'three';
import { markAsAddition } from './clones.js';
import { Whole } from './drawables.js';

/** @import { Object3D } from 'three' */
/** @import { Drawable, Primitive } from './drawables.js' */
/** @import { Drawing, Entry } from './tree.js' */

/**
 * The objects of a loaded model, or of one clone.
 * @typedef {object} Model
 * @property {Object3D[]} scenes The default scene comes first.
 * @property {Map<Object3D, Entry>} nodes The entry of each object that stands for a node.
 * @property {Map<Object3D, Drawable>} drawables
 */

/**
 * Where a part is detached to.
 * @typedef {object} Site
 * @property {Object3D} scene Positions are in its coordinates.
 * @property {Object3D} anchor The node that the part goes on moving with, or the scene.
 */

/** A transform counts as free of shear if its parts give it back to within this share of its scale. */
const SHEAR_TOLERANCE = 1e-6;

/** The state of one detached part. All its descendants have one too. */
export class Detachment {
  object = new Group();
  /** Around the part and its descendants as they stood in the scene. */
  #box = new Box3();
  /** The middle of that box, and the origin of the object. */
  #origin = new Vector3();
  /**
   * Holds the object of a part whose parent is not detached.
   * @type {Object3D | undefined}
   */
  #holder;
  /** @type {Primitive[]} */
  #standIns = [];
  /** @type {Drawing[]} */
  #hiddenDrawings = [];
  #ownDrawings;
  #entry;
  #model;

  /**
   * Detaches a part with its descendants. None of them may be hidden or styled at that moment.
   * @param {Entry} entry
   * @param {Model} model
   */
  static create(entry, model) {
    const { scene, anchor } = siteOf(entry, model);
    const detachment = new Detachment(entry, model, { scene, anchor });
    // The holder undoes the anchor's transform, which differs from one preset to the next.
    const holder = (detachment.#holder = markAsAddition(new Group()));
    setTransform(holder, transformBetween(scene, anchor));
    anchor.add(holder.add(detachment.object));
    holder.updateWorldMatrix(true, true);
    return detachment;
  }

  /**
   * @private
   * @param {Entry} entry
   * @param {Model} model
   * @param {Site} site
   */
  constructor(entry, model, site) {
    this.#entry = entry;
    this.#model = model;
    this.#ownDrawings = entry.drawings;
    this.object.name = entry.name;
    entry.detachment = this;
    entry.drawings = [];
    for (const drawing of this.#ownDrawings) {
      if (sceneOf(drawing.drawable.object, model) === site.scene) this.#replace(drawing, site);
      else entry.drawings.push(drawing);
    }

    const earlier = new Set(entry.children.map((child) => child.detachment));
    const children = entry.children.map((child) => child.detachment ?? new Detachment(child, model, site));
    for (const child of children) this.#box.union(child.#box);
    this.object.position.copy(this.#box.getCenter(this.#origin));
    const toOwnSpace = new Matrix4().makeTranslation(this.#origin.clone().negate());
    for (const standIn of this.#standIns) this.object.add(setTransform(standIn, toOwnSpace.clone().multiply(standIn.matrix)));
    for (const child of children) {
      // A child that the app has hung somewhere else stays there.
      if (!earlier.has(child) || child.object.parent === child.#holder) {
        child.object.position.sub(this.#origin);
        this.object.add(child.object);
      }
      child.#holder?.removeFromParent();
    }
  }

  /**
   * @param {Drawing} drawing
   * @param {Site} site
   */
  #replace(drawing, { scene, anchor }) {
    const { drawable, start, end } = drawing;
    const toScene = transformBetween(drawable.object, scene);
    const ancestry = ancestryOf(drawable.object);
    const visible = ancestry.slice(0, ancestry.indexOf(anchor)).every((object) => object.visible);
    for (const standIn of drawable.standIns(start, end)) {
      standIn.visible = visible;
      this.#box.expandByObject(setTransform(standIn, toScene.clone().multiply(standIn.matrix)), true);
      this.#model.drawables.set(standIn, new Whole(standIn, this.#entry));
      this.#standIns.push(standIn);
    }
    drawable.show(false, start, end);
    this.#hiddenDrawings.push(drawing);
  }

  /**
   * Whether stand-ins draw the part in place of this. A ray can still hit a hidden line.
   * @param {Drawable} drawable
   */
  replaces(drawable) {
    return this.#hiddenDrawings.some((drawing) => drawing.drawable === drawable);
  }

  /**
   * Puts the object and those of its descendants back in their places within a detached parent.
   * @param {Detachment} parent
   */
  returnTo(parent) {
    parent.object.add(setTransform(this.object, new Matrix4().makeTranslation(this.#origin.clone().sub(parent.#origin))));
    for (const child of this.#entry.children) child.detachment?.returnTo(this);
  }

  /** Gives the part and its descendants back to what drew them. None may be hidden or styled at that moment. */
  end() {
    for (const child of this.#entry.children) child.detachment?.end();
    for (const standIn of this.#standIns) {
      this.#model.drawables.delete(standIn);
      standIn.removeFromParent().geometry.dispose();
    }
    for (const { drawable, start, end } of this.#hiddenDrawings) drawable.show(true, start, end);
    this.object.removeFromParent();
    this.#holder?.removeFromParent();
    this.#entry.drawings = this.#ownDrawings;
    this.#entry.detachment = undefined;
  }

  /** What drew the part before it was detached. */
  get ownDrawings() {
    return this.#ownDrawings;
  }
}

/**
 * A part that several scenes show is detached in the first of them.
 * @param {Entry} entry
 * @param {Model} model
 * @returns {Site}
 */
function siteOf(entry, model) {
  const scenesOfObjects = new Map(sourcesOf(entry).map((object) => [object, sceneOf(object, model)]));
  const scenes = new Set(scenesOfObjects.values());
  const scene = model.scenes.find((candidate) => scenes.has(candidate)) ?? [...scenes][0] ?? model.scenes[0];
  const ancestries = [...scenesOfObjects.keys()].filter((object) => scenesOfObjects.get(object) === scene).map(ancestryOf);

  const partsAbove = new Set();
  for (let part = entry.part?.parent; part; part = part.parent) partsAbove.add(part);
  const anchor = ancestries[0]?.slice(1).find(
    (object) => partsAbove.has(model.nodes.get(object)?.part) && ancestries.every((ancestry) => ancestry.includes(object)),
  );
  return { scene, anchor: anchor ?? scene };
}

/**
 * The model's objects that draw a part or its descendants.
 * @param {Entry} entry
 * @returns {Object3D[]}
 */
function sourcesOf({ detachment, drawings, children }) {
  return [...(detachment?.ownDrawings ?? drawings).map(({ drawable }) => drawable.object), ...children.flatMap(sourcesOf)];
}

/**
 * An object that the app has taken out of the model's scenes gives the top of its new tree.
 * @param {Object3D} object
 * @param {Model} model
 */
function sceneOf(object, model) {
  while (object.parent && !model.scenes.includes(object)) object = object.parent;
  return object;
}

/**
 * The object, and then its ancestors.
 * @param {Object3D} object
 */
function ancestryOf(object) {
  const ancestry = [object];
  object.traverseAncestors((ancestor) => ancestry.push(ancestor));
  return ancestry;
}

/**
 * From an object's space into that of one of its ancestors, or the other way round. It leaves out
 * what lies above both, so it also holds for a model that is scaled to nothing at the moment.
 * @param {Object3D} from
 * @param {Object3D} to
 * @returns {Matrix4}
 */
function transformBetween(from, to) {
  const ancestry = ancestryOf(from);
  if (!ancestry.includes(to)) return transformBetween(to, from).invert();
  const transform = new Matrix4();
  for (const object of ancestry.slice(0, ancestry.indexOf(to))) {
    if (object.matrixAutoUpdate) object.updateMatrix();
    transform.premultiply(object.matrix);
  }
  return transform;
}

/**
 * Sets position, rotation and scale. A transform with shear, which they cannot hold, stays a matrix.
 * @template {Object3D} T
 * @param {T} object
 * @param {Matrix4} transform
 */
function setTransform(object, transform) {
  transform.decompose(object.position, object.quaternion, object.scale);
  object.updateMatrix();
  const tolerance = SHEAR_TOLERANCE * transform.getMaxScaleOnAxis();
  object.matrixAutoUpdate = transform.elements.every((element, index) => Math.abs(element - object.matrix.elements[index]) <= tolerance);
  object.matrix.copy(transform);
  return object;
}
