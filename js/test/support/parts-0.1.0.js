// Finds the part under a click in three.js, whether meshtwin left it a node, batched it or merged
// it. Copy this file: it imports nothing.

/**
 * @typedef {object} Part
 * @property {string} name
 * @property {unknown} extras
 * @property {Part} [parent] Only for a part that has left the node tree.
 * @typedef {{ object: import('three').Object3D, instanceId?: number, face?: { a: number } | null }} Hit
 * @typedef {(hit: Hit) => { part: Part, kind: 'node' | 'instance' | 'merged' }} FindPart
 */

/**
 * Every piece of one part gives the same `Part` object.
 * @param {import('three/addons/loaders/GLTFLoader.js').GLTF} gltf
 * @returns {Promise<FindPart>}
 */
export async function readParts({ parser }) {
  /** @type {{ nodes?: any[], meshes: any[], extensions?: any }} */
  const { nodes = [], meshes, extensions } = parser.json;
  /** @type {any[]} */
  const tables = extensions?.EXT_structural_metadata?.propertyTables ?? [];
  const rows = await Promise.all(tables.map((table) => readTable(parser, table)));

  const entries = await Promise.all(nodes.map(async (node) => {
    const batch = node.extensions?.EXT_mesh_gpu_instancing;
    const holder = batch ? node : meshes?.[node.mesh]?.primitives[0];
    const set = holder?.extensions?.[batch ? 'EXT_instance_features' : 'EXT_mesh_features']?.featureIds[0];
    // From the accessor, since three.js puts instance data on geometry that batches may share.
    const accessor = set && (batch ?? holder).attributes[`_FEATURE_ID_${set.attribute}`];
    const ids = accessor === undefined ? undefined : await parser.getDependency('accessor', accessor);
    return { ids, table: rows[set?.propertyTable], part: { name: node.name ?? '', extras: node.extras } };
  }));

  return ({ object, instanceId, face }) => {
    /** @type {typeof entries} */
    const path = [];
    for (let above = /** @type {typeof object | null} */ (object); above; above = above.parent) {
      const node = parser.associations.get(above)?.nodes;
      if (node !== undefined) path.push(entries[node]);
    }
    const { ids, table, part } = path[0];
    const row = table?.[ids?.getX(instanceId ?? face?.a)];
    if (row) return { part: row, kind: instanceId === undefined ? 'merged' : 'instance' };
    // A shared mesh may hang on an unnamed child of its part's node.
    return { part: path.find((entry) => entry.part.name)?.part ?? part, kind: 'node' };
  };
}

/**
 * @param {import('three/addons/loaders/GLTFLoader.js').GLTFParser} parser
 * @param {{ class: string, count: number, properties: Record<string, any> }} table
 * @returns {Promise<Part[]>}
 */
async function readTable(parser, { class: className, count, properties }) {
  if (className !== 'meshtwin_part') return [];
  const view = (/** @type {number} */ index) => parser.getDependency('bufferView', index);
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  const [name, extras] = await Promise.all([properties.name, properties.extras].map(async (column) => {
    if (!column) return () => '';
    const Offsets = column.stringOffsetType === 'UINT16' ? Uint16Array : Uint32Array;
    const [bytes, ends] = [new Uint8Array(await view(column.values)), new Offsets(await view(column.stringOffsets))];
    return (/** @type {number} */ row) => decoder.decode(bytes.subarray(ends[row], ends[row + 1]));
  }));
  /** @type {Part[]} */
  const parts = Array.from({ length: count }, (_, row) => ({
    name: name(row),
    extras: extras(row) ? JSON.parse(extras(row)) : undefined,
  }));
  new Uint32Array(await view(properties.parent.values), 0, count).forEach((parent, row) => {
    if (parent !== row) parts[row].parent = parts[parent];
  });
  return parts;
}
