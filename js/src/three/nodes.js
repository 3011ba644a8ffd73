// Reads the node tree, and hands each object that draws something to its node or its rows.

import { adoptClone, isAddition } from './clones.js';
import { Batch, Merged, Whole, isInstanced } from './drawables.js';
import { readFeatures } from './features.js';
import { Entry } from './tree.js';

/** @import { Object3D } from 'three' */
/** @import { Model } from './detachment.js' */
/** @import { Drawable, Primitive } from './drawables.js' */
/** @import { Features } from './features.js' */
/** @import { LoadedModel } from './parts.js' */
/** @import { Table } from './tables.js' */

/**
 * @param {LoadedModel} gltf
 * @param {Map<number, Table>} tables
 * @param {Object3D} [clone] Its objects are read in place of the model's.
 */
export async function readNodes(gltf, tables, clone) {
  const { parser } = gltf;
  const features = await readFeatures(parser, tables);
  const { roots, entries } = readTree(parser.json, tables, features);
  const loaded = await findObjects(gltf, [...entries.keys()]);
  const nodesOfObjects = clone ? adoptClone(clone, gltf.scenes, loaded) : loaded;

  /** @type {Model} */
  const model = { scenes: clone ? [clone] : [gltf.scene, ...gltf.scenes], nodes: new Map(), drawables: new Map() };
  for (const [nodeObject, index] of nodesOfObjects) {
    const entry = /** @type {Entry} */ (entries.get(index));
    model.nodes.set(nodeObject, entry);
    const objects = primitivesOf(nodeObject, nodesOfObjects).slice(0, features[index].length);
    for (const [position, object] of objects.entries()) model.drawables.set(object, drawableOf(object, features[index][position], entry));
  }
  return { roots, entries, model };
}

/**
 * @param {Primitive} object
 * @param {Features | undefined} features
 * @param {Entry} entryOfNode
 * @returns {Drawable}
 */
function drawableOf(object, features, entryOfNode) {
  if (!features) return new Whole(object, entryOfNode);
  const { ids, rows, isOnePart } = features;
  if (isOnePart) return new Whole(object, rows[ids.getX(0)]);
  if (isInstanced(object)) return new Batch(object, ids, rows);
  return new Merged(object, ids, rows);
}

/**
 * An entry for every node that a scene shows. Batches and merged meshes are no parts themselves,
 * so theirs stay out of the tree, unless a table says that the node is a part's own.
 * @param {any} json
 * @param {Map<number, Table>} tables
 * @param {(Features | undefined)[][]} features
 */
function readTree(json, tables, features) {
  /** @type {Map<number, Entry>} */
  const entries = new Map();
  const nodesOfRows = new Set([...tables.values()].flatMap((table) => Object.values(table.nodes ?? {})));

  /**
   * @param {number[]} indices
   * @param {string} inheritedName
   */
  function readAll(indices, inheritedName) {
    /** @type {Entry[]} */
    const siblings = [];
    for (const index of indices) {
      const node = json.nodes[index];
      const mesh = json.meshes?.[node.mesh];
      const meshName = (!node.name && mesh?.name) || '';
      const carriesRows = mesh !== undefined && features[index].every(Boolean);
      const entry = new Entry({
        name: node.name || inheritedName || meshName,
        meshName,
        extras: node.extras,
        meshExtras: mesh && extrasOfMesh(mesh),
        extensions: carriesRows ? withoutInstances(node.extensions) : node.extensions,
      });
      entry.nodes.push(index);
      entry.children = readAll(node.children ?? [], node.name || inheritedName);
      entries.set(index, entry);
      if (!carriesRows || node.children || nodesOfRows.has(index)) siblings.push(entry);
    }
    return siblings;
  }

  return { roots: readAll([...new Set(rootsOfScenes(json).flat())], ''), entries };
}

/**
 * A part's own node may refer to its row as a batch of one, which says nothing about the part.
 * @param {Record<string, unknown>} [extensions]
 */
function withoutInstances(extensions = {}) {
  const kept = Object.entries(extensions).filter(([name]) => name !== 'EXT_mesh_gpu_instancing' && name !== 'EXT_instance_features');
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/**
 * @param {{ scenes?: { nodes?: number[] }[] }} json
 */
function rootsOfScenes({ scenes = [] }) {
  return scenes.map((scene) => scene.nodes ?? []);
}

/**
 * In the form of the table's column.
 * @param {{ extras?: unknown, primitives: { extras?: unknown }[] }} mesh
 */
function extrasOfMesh({ extras, primitives }) {
  const ofPrimitives = primitives.some((it) => it.extras !== undefined) && primitives.map((it) => it.extras ?? null);
  if (extras === undefined && !ofPrimitives) return undefined;
  return { ...(extras !== undefined && { mesh: extras }), ...(ofPrimitives && { primitives: ofPrimitives }) };
}

/**
 * The node that each object stands for. `parser.associations` would know only one scene.
 * @param {LoadedModel} gltf
 * @param {number[]} indices
 */
async function findObjects({ parser, scenes }, indices) {
  /** @type {Object3D[]} */
  const objects = await Promise.all(indices.map((index) => parser.getDependency('node', index)));
  const nodesOfObjects = new Map(objects.map((object, position) => [object, indices[position]]));

  // A root that several scenes show is cloned for all but one of them.
  for (const [scene, roots] of rootsOfScenes(parser.json).entries()) {
    for (const [position, root] of roots.entries()) {
      const clone = scenes[scene].children[position];
      if (!clone || nodesOfObjects.has(clone)) continue;
      const [originals, clones] = [await parser.getDependency('node', root), clone].map(withDescendants);
      if (originals.length !== clones.length) continue;
      for (const [k, original] of originals.entries()) {
        const index = nodesOfObjects.get(original);
        if (index !== undefined) nodesOfObjects.set(clones[k], index);
      }
    }
  }
  return nodesOfObjects;
}

/** @param {Object3D} root */
function withDescendants(root) {
  /** @type {Object3D[]} */
  const all = [];
  const add = (/** @type {Object3D} */ object) => {
    all.push(object);
    object.children.filter((child) => !isAddition(child)).forEach(add);
  };
  add(root);
  return all;
}

/**
 * What a node's object draws, in the order of its primitives, without its child nodes.
 * @param {Object3D} object
 * @param {Map<Object3D, number>} nodesOfObjects
 * @returns {Primitive[]}
 */
function primitivesOf(object, nodesOfObjects) {
  if ('geometry' in object) return [/** @type {Primitive} */ (object)];
  return object.children.flatMap((child) => (nodesOfObjects.has(child) ? [] : primitivesOf(child, nodesOfObjects)));
}
