// The scene `house`, with additions.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readGlb } from './glb.js';
import { folder, original } from './models.js';

const [FLOAT, UNSIGNED_INT] = [5126, 5125];

export const BUILDINGS = [
  { name: 'Town hall', owner: 'The town', point: [-1.6, 2, 0] },
  { name: 'School', owner: 'The county', point: [-1.6, 5, 0] },
  { name: 'Mill', owner: 'A trust', point: [-1.6, 8, 0] },
];

export const SKYLIGHT = { name: 'Skylight', extras: { class: 'IfcRoof' }, point: [15.6, 5, 0] };

/** The house's JSON, and functions to add to it and to write it. */
function editHouse() {
  const { json, bin } = readGlb(original('house'));
  const uriOf = (bytes) => `data:application/octet-stream;base64,${Buffer.from(bytes).toString('base64')}`;
  json.buffers[0].uri = uriOf(bin);

  function addView({ buffer, byteLength }) {
    json.buffers.push({ uri: uriOf(buffer), byteLength });
    return json.bufferViews.push({ buffer: json.buffers.length - 1, byteLength }) - 1;
  }

  function addAccessor(type, corners) {
    const extreme = (choose) => corners[0].map((_, axis) => Math.fround(choose(...corners.map((corner) => corner[axis]))));
    const bufferView = addView(new Float32Array(corners.flat()));
    return json.accessors.push({ bufferView, componentType: FLOAT, type, count: corners.length, min: extreme(Math.min), max: extreme(Math.max) }) - 1;
  }

  function addPart(node, primitive) {
    const mesh = json.meshes.push({ primitives: [primitive] }) - 1;
    json.scenes[0].nodes.push(json.nodes.push({ ...node, mesh }) - 1);
  }

  function save(name) {
    writeFileSync(join(folder, name), JSON.stringify(json));
    return join(folder, name);
  }

  return { json, addView, addAccessor, addPart, save };
}

/**
 * The path of a house whose blended parts must stay nodes, since the order of their colours shows. The
 * glass of a window has few vertices, and the skylight has many.
 */
export function stainedHouse() {
  const { json, addView, addAccessor, addPart, save } = editHouse();
  const glassOf = (baseColorFactor) => json.materials.push({ alphaMode: 'BLEND', pbrMetallicRoughness: { baseColorFactor, metallicFactor: 0 } }) - 1;
  const [blue, yellow] = [[0.4, 0.4, 1, 0.6], [1, 1, 0, 0.6]].map(glassOf);
  for (const { name, mesh } of json.nodes.filter((node) => node.name.startsWith('Window'))) {
    json.meshes[mesh].primitives[1].material = Number(name.at(-1)) % 3 === 1 ? blue : yellow;
  }

  const CELLS = 30;
  const [x, y] = SKYLIGHT.point;
  const corner = (column, row) => [x - 0.4 + (0.8 * column) / CELLS, y - 0.4 + (0.8 * row) / CELLS, 0.02 * Math.sin(column * row)];
  const corners = Array.from({ length: CELLS ** 2 }, (_, cell) =>
    [[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]].map(([right, up]) => corner((cell % CELLS) + right, Math.floor(cell / CELLS) + up)));
  const inOrder = Uint32Array.from(corners.flat().keys());
  const indices = json.accessors.push({ bufferView: addView(inOrder), componentType: UNSIGNED_INT, type: 'SCALAR', count: inOrder.length }) - 1;
  addPart({ name: SKYLIGHT.name, extras: SKYLIGHT.extras }, { attributes: { POSITION: addAccessor('VEC3', corners.flat()) }, indices, material: blue });
  return save('stained.gltf');
}

/** The path of the house beside buildings that have a property table of their own. */
export function town() {
  const { json, addView, addAccessor, addPart, save } = editHouse();

  function addColumn(key) {
    const texts = BUILDINGS.map((building) => building[key]);
    const offsets = [0, ...texts.map((_, row) => texts.slice(0, row + 1).join('').length)];
    return { values: addView(new TextEncoder().encode(texts.join(''))), stringOffsets: addView(new Uint32Array(offsets)) };
  }

  for (const [row, { point: [x, y] }] of BUILDINGS.entries()) {
    const attributes = {
      POSITION: addAccessor('VEC3', [[x - 0.5, y - 0.5, 0], [x + 0.5, y - 0.5, 0], [x, y + 1, 0]]),
      _FEATURE_ID_0: addAccessor('SCALAR', [[row], [row], [row]]),
    };
    const extensions = { EXT_mesh_features: { featureIds: [{ featureCount: 1, attribute: 0, propertyTable: 0 }] } };
    addPart({ name: `Building ${row}` }, { attributes, extensions, material: 0 });
  }
  json.extensionsUsed = ['EXT_mesh_features', 'EXT_structural_metadata'];
  json.extensions = {
    EXT_structural_metadata: {
      schema: { id: 'town', classes: { building: { properties: { name: { type: 'STRING' }, owner: { type: 'STRING' } } } } },
      propertyTables: [{ class: 'building', count: BUILDINGS.length, properties: { name: addColumn('name'), owner: addColumn('owner') } }],
    },
  };
  return save('town.gltf');
}

/** The first of the badges that have no copy. */
export const ODD_BADGE = { name: 'Odd badge 0', point: [4, 6, 0.6] };

/** The path of the house with a row of equal badges and some odd ones. No other part is shaded as they are. */
export function houseWithBadges(oddOnes) {
  const { json, addAccessor, addPart, save } = editHouse();
  const material = json.materials.push({ alphaMode: 'MASK', doubleSided: true, pbrMetallicRoughness: { metallicFactor: 0 } }) - 1;

  function addBadge(name, [x, y, z], sides) {
    const rim = (side) => [x + 0.2 * Math.cos((2 * Math.PI * side) / sides), y + 0.2 * Math.sin((2 * Math.PI * side) / sides), z - 0.05];
    const corners = Array.from({ length: sides }, (_, side) => [[x, y, z], rim(side), rim((side + 1) % sides)]).flat();
    addPart({ name }, { attributes: { POSITION: addAccessor('VEC3', corners) }, material });
  }

  const [x, y, z] = ODD_BADGE.point;
  for (let badge = 0; badge < 12; badge++) addBadge(`Badge ${badge}`, [x + badge / 2, y - 1, z], 100);
  for (let badge = 0; badge < oddOnes; badge++) addBadge(`Odd badge ${badge}`, [x + badge / 2, y, z], 5 + badge);
  return save(`badges-${oddOnes}.gltf`);
}
