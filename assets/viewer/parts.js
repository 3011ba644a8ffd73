// Finds the part under a click in three.js, whether meshtwin left it a node, batched it or merged
// it. Copy this file: it imports nothing. To hide or colour parts too, use `meshtwin/three`.

/**
 * @typedef {object} Part
 * @property {string} name
 * @property {unknown} extras
 * @property {Part} [parent]
 * @typedef {import('three').Object3D} Object3D
 * @typedef {import('three/addons/loaders/GLTFLoader.js').GLTF} GLTF
 * @typedef {{ object: Object3D, instanceId?: number, face?: { a: number } | null, index?: number }} Hit
 * @typedef {(hit: Hit | undefined) => { part: Part, kind: 'node' | 'instance' | 'merged' } | undefined} FindPart
 */

/**
 * Every piece of one part gives the same `Part` object. A miss, or another model's object, gives nothing.
 * @param {GLTF} gltf
 * @returns {Promise<FindPart>}
 */
export async function readParts(gltf) {
  const { parser } = gltf;
  /** @type {{ nodes: any[], meshes?: any[], extensions?: any }} */
  const { nodes, meshes, extensions } = parser.json;
  /** @type {any[]} */
  const tables = extensions?.EXT_structural_metadata?.propertyTables ?? [];
  const rows = await Promise.all(tables.map((table) => readTable(parser, table)));
  const partsOfNodes = readNodes(parser.json);
  const nodesOfObjects = await findObjects(gltf, [...partsOfNodes.keys()]);
  // A later table holds nodes that an earlier one left in the tree.
  for (let index = tables.length - 1; index >= 0; index--) {
    /** @type {Record<string, number> | undefined} */
    const stated = tables[index].extras?.meshtwinNodes;
    const namesakeOf = namesakes(rows[index], new Set([...(stated ? [] : partsOfNodes.values()), ...rows.slice(index + 1).flat()]));
    unite(rows[index], (row) => partsOfNodes.get(stated?.[row] ?? -1) ?? namesakeOf(row));
  }

  /** @type {Map<number, { ids: import('three').BufferAttribute, table: Part[] }>} */
  const features = new Map();
  for (const index of partsOfNodes.keys()) {
    const batch = nodes[index].extensions?.EXT_mesh_gpu_instancing;
    const holder = batch ? nodes[index] : meshes?.[nodes[index].mesh]?.primitives[0];
    const set = holder?.extensions?.[batch ? 'EXT_instance_features' : 'EXT_mesh_features']?.featureIds[0];
    // From the accessor, since three.js puts instance data on geometry that batches may share.
    const accessor = set && (batch ?? holder).attributes[`_FEATURE_ID_${set.attribute}`];
    if (accessor === undefined || set.nullFeatureId !== undefined) continue;
    const [ids, table] = [await parser.getDependency('accessor', accessor), rows[set.propertyTable] ?? []];
    // The first rows may be features of the input's own table, which are no parts.
    if (ids.getX(0) < (tables[set.propertyTable]?.extras?.meshtwinInputRows ?? 0)) continue;
    // A part that stayed a node may have a row too, for CesiumJS.
    const isOwnRow = (batch ? ids.count : set.featureCount) === 1 && table[ids.getX(0)] === partsOfNodes.get(index);
    if (!isOwnRow) features.set(index, { ids, table });
  }

  return (hit) => {
    let object = hit?.object ?? null;
    while (object && !nodesOfObjects.has(object)) object = object.parent;
    const node = object && nodesOfObjects.get(object);
    if (!hit || typeof node !== 'number') return undefined;
    const drawn = features.get(node);
    const row = drawn?.table[drawn.ids.getX(hit.instanceId ?? vertexOf(hit))];
    if (row) return { part: row, kind: hit.instanceId === undefined ? 'merged' : 'instance' };
    return { part: /** @type {Part} */ (partsOfNodes.get(node)), kind: 'node' };
  };
}

/** @param {Hit} hit */
function vertexOf({ object, face, index = 0 }) {
  if (face) return face.a;
  // For lines, `index` is a position among the indices.
  return ('isLine' in object ? /** @type {import('three').Line} */ (object).geometry.index?.getX(index) : index) ?? index;
}

/**
 * The part of each node that a scene shows.
 * @param {{ scenes?: { nodes?: number[] }[], nodes: any[], meshes?: any[] }} json
 */
function readNodes({ scenes = [], nodes, meshes }) {
  /** @type {Map<number, Part>} */
  const parts = new Map();
  /** @type {(index: number, parent: Part | undefined, inheritedName: string) => void} */
  const read = (index, parent, inheritedName) => {
    const { name, extras, mesh, children = [] } = nodes[index];
    // A shared mesh may hang on an unnamed child of its part's node.
    const isPiece = parent && !name && extras === undefined && (inheritedName || parent.extras !== undefined);
    const part = isPiece ? parent : { name: name || inheritedName || meshes?.[mesh]?.name || '', extras, parent };
    parts.set(index, part);
    for (const child of children) read(child, part, name || inheritedName);
  };
  for (const root of new Set(scenes.flatMap((scene) => scene.nodes ?? []))) read(root, undefined, '');
  return parts;
}

/**
 * The node of each object. `parser.associations` would know only one scene.
 * @param {GLTF} gltf
 * @param {number[]} indices
 */
async function findObjects({ parser, scenes }, indices) {
  /** @type {Map<Object3D, number>} */
  const found = new Map();
  for (const index of indices) found.set(await parser.getDependency('node', index), index);
  /** @type {(clone: Object3D | undefined, original: Object3D) => void} */
  const follow = (clone, original) => {
    const index = found.get(original);
    if (!clone || found.has(clone) || index === undefined) return;
    found.set(clone, index);
    original.children.forEach((child, position) => follow(clone.children[position], child));
  };
  // A root that several scenes show is cloned for all but one of them.
  for (const [scene, { children }] of scenes.entries()) {
    for (const [position, root] of (parser.json.scenes[scene].nodes ?? []).entries()) {
      follow(children[position], await parser.getDependency('node', root));
    }
  }
  return found;
}

/**
 * Replaces each row whose node also stayed in the tree by that node's part.
 * @param {Part[]} rows
 * @param {(row: number) => Part | undefined} nodePartOf
 */
function unite(rows, nodePartOf) {
  const united = new Map(rows.map((part, row) => [part, nodePartOf(row) ?? part]));
  rows.forEach((part, row) => {
    if (part.parent) part.parent = united.get(part.parent);
    rows[row] = united.get(part) ?? part;
  });
}

/**
 * For a table that does not state its rows' nodes: a row and a node are one part if no other has
 * their name, extras and ancestors.
 * @param {Part[]} rows
 * @param {Set<Part>} nodeParts
 * @returns {(row: number) => Part | undefined}
 */
function namesakes(rows, nodeParts) {
  if (nodeParts.size === 0) return () => undefined;
  /** @typedef {{ id: number, rows: number, nodes: Part[] }} Namesakes */
  /** @type {Map<string, Namesakes>} */
  const groups = new Map();
  /** @type {(part: Part) => Namesakes} */
  const groupOf = ({ name, extras, parent }) => {
    const label = JSON.stringify([parent && groupOf(parent).id, name, extras]);
    const group = groups.get(label) ?? { id: groups.size, rows: 0, nodes: [] };
    groups.set(label, group);
    return group;
  };
  const groupsOfRows = rows.map(groupOf);
  for (const group of groupsOfRows) group.rows++;
  for (const part of nodeParts) groupOf(part).nodes.push(part);
  return (row) => (groupsOfRows[row].rows === 1 && groupsOfRows[row].nodes.length === 1 ? groupsOfRows[row].nodes[0] : undefined);
}

/**
 * @param {GLTF['parser']} parser
 * @param {{ class: string, count: number, properties: Record<string, any> }} table
 * @returns {Promise<Part[]>}
 */
async function readTable(parser, { class: className, count, properties }) {
  if (!/^meshtwin_part(_\d+)?$/.test(className)) return [];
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
