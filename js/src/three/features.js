// Reads the feature IDs by which primitives refer to the rows of identity tables.

/** @import { GLTFParser } from 'three/addons/loaders/GLTFLoader.js' */
/** @import { Attribute } from './drawables.js' */
/** @import { Table } from './tables.js' */
/** @import { Entry } from './tree.js' */

/**
 * @typedef {object} Features
 * @property {Attribute} ids The row of each instance or vertex.
 * @property {Entry[]} rows
 * @property {boolean} isOnePart Whether all of the primitive is one drawing of one part.
 */

/**
 * @param {GLTFParser} parser
 * @param {Map<number, Table>} tables
 * @returns {Promise<(Features | undefined)[][]>} For each node, those of each of its primitives.
 */
export async function readFeatures(parser, tables) {
  /** @type {{ nodes?: any[], meshes?: { primitives: any[] }[] }} */
  const { nodes = [], meshes } = parser.json;
  const features = [];
  for (const node of nodes) {
    const primitives = meshes?.[node.mesh]?.primitives ?? [];
    features.push(await Promise.all(primitives.map((primitive) => featuresOf(parser, node, primitive, tables))));
  }
  return features;
}

/**
 * @param {GLTFParser} parser
 * @param {any} node
 * @param {any} primitive
 * @param {Map<number, Table>} tables
 * @returns {Promise<Features | undefined>}
 */
async function featuresOf(parser, node, primitive, tables) {
  const instancing = node.extensions?.EXT_mesh_gpu_instancing;
  const extension = instancing ? node.extensions.EXT_instance_features : primitive.extensions?.EXT_mesh_features;
  for (const { propertyTable, attribute, featureCount, nullFeatureId } of extension?.featureIds ?? []) {
    const table = tables.get(propertyTable);
    const accessor = (instancing ?? primitive).attributes[`_FEATURE_ID_${attribute}`];
    // meshtwin writes no null ID, so a set that has one is the input's own.
    if (!table || accessor === undefined || nullFeatureId !== undefined) continue;
    // From the accessor, since three.js misreads an instance attribute that has a stride.
    const ids = await parser.getDependency('accessor', accessor);
    if (ids.getX(0) < table.firstRow) continue;
    return { ids, rows: table.rows, isOnePart: (instancing ? ids.count : featureCount) === 1 };
  }
  return undefined;
}
