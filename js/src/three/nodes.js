// Reads the node tree, and hands each object that draws something to its node or its rows.

import { InstancedMesh } from 'three';
import { Batch, Merged, Whole } from './drawables.js';
import { Entry } from './tree.js';

/** @import { BufferGeometry, Material, Object3D } from 'three' */
/** @import { GLTF } from 'three/addons/loaders/GLTFLoader.js' */
/** @import { Drawable, Primitive } from './drawables.js' */
/** @import { Table } from './tables.js' */

/**
 * @param {GLTF} gltf
 * @param {Map<number, Table>} tables
 */
export async function readNodes(gltf, tables) {
  const { parser } = gltf;
  const { roots, entries } = readTree(parser.json, tables);
  const nodesOfObjects = await findObjects(gltf, [...entries.keys()]);

  /** @type {Map<Object3D, Drawable>} */
  const drawables = new Map();
  for (const [nodeObject, index] of nodesOfObjects) {
    const node = parser.json.nodes[index];
    /** @type {any[]} */
    const primitives = parser.json.meshes?.[node.mesh]?.primitives ?? [];
    const objects = primitivesOf(nodeObject, nodesOfObjects).slice(0, primitives.length);
    for (const [position, object] of objects.entries()) {
      const features = featuresOf(node, primitives[position], tables);
      if (!features) {
        drawables.set(object, new Whole(object, /** @type {Entry} */ (entries.get(index))));
        continue;
      }
      // From the accessor, since three.js misreads an instance attribute that has a stride.
      const ids = await parser.getDependency('accessor', features.accessor);
      const batch = /** @type {InstancedMesh<BufferGeometry, Material>} */ (object);
      const { rows } = features.table;
      drawables.set(object, object instanceof InstancedMesh ? new Batch(batch, ids, rows) : new Merged(object, ids, rows));
    }
  }
  return { roots, entries, drawables };
}

/**
 * An entry for every node that a scene shows. Batches and merged meshes are no parts themselves,
 * so theirs stay out of the tree.
 * @param {any} json
 * @param {Map<number, Table>} tables
 */
function readTree(json, tables) {
  /** @type {Map<number, Entry>} */
  const entries = new Map();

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
      const entry = new Entry({
        name: node.name || inheritedName || meshName,
        meshName,
        extras: node.extras,
        meshExtras: mesh && extrasOfMesh(mesh),
        extensions: node.extensions,
      });
      entry.nodes.push(index);
      entry.children = readAll(node.children ?? [], node.name || inheritedName);
      entries.set(index, entry);
      const onlyCarriesRows = !node.children && mesh?.primitives.every((/** @type {any} */ it) => featuresOf(node, it, tables));
      if (!onlyCarriesRows) siblings.push(entry);
    }
    return siblings;
  }

  return { roots: readAll([...new Set(rootsOfScenes(json).flat())], ''), entries };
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
 * The feature IDs by which a node's primitive refers to an identity table, if it does.
 * @param {any} node
 * @param {any} primitive
 * @param {Map<number, Table>} tables
 * @returns {{ table: Table, accessor: number } | undefined}
 */
function featuresOf(node, primitive, tables) {
  const instancing = node.extensions?.EXT_mesh_gpu_instancing;
  const extension = instancing ? node.extensions.EXT_instance_features : primitive.extensions?.EXT_mesh_features;
  for (const { propertyTable, attribute } of extension?.featureIds ?? []) {
    const table = tables.get(propertyTable);
    const accessor = (instancing ?? primitive).attributes[`_FEATURE_ID_${attribute}`];
    if (table && accessor !== undefined) return { table, accessor };
  }
  return undefined;
}

/**
 * The node that each object stands for. `parser.associations` would know only one scene.
 * @param {GLTF} gltf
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
  root.traverse((object) => all.push(object));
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
