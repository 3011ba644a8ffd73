// Reads from a loaded model how it stores and draws each part, so that what the page says is true of the file.

import { Parts } from 'meshtwin/three';

/** @import { BufferGeometry, Intersection, Mesh, Object3D } from 'three' */
/** @import { GLTF } from 'three/addons/loaders/GLTFLoader.js' */
/** @import { Part } from 'meshtwin/three' */

/**
 * Vertices and indices that the file holds once.
 * @typedef {object} StoredShape
 * @property {number} id
 * @property {number} triangles
 * @property {number} copies How often a scene draws it. Of several scenes, the one that draws it most counts.
 */

/** @typedef {'own' | 'shared' | 'batched' | 'merged'} Placement */

/**
 * A primitive that draws some or all of a part.
 * @typedef {{ placement: Placement, shape: StoredShape }} Piece
 */

/**
 * Call it on a model that has only just been loaded.
 * @param {GLTF} gltf
 * @returns {Promise<Map<Part, Piece[]>>}
 */
export async function readPieces(gltf) {
  // `Parts.of` gives merged meshes indices of their own, so the shapes must be found first.
  const shapes = findShapes(gltf.scenes.map(primitivesIn));
  const parts = await Parts.of(gltf);
  /** @type {Map<Part, Piece[]>} */
  const pieces = new Map();
  for (const [primitive, shape] of shapes) {
    const drawn = partsDrawnBy(primitive, parts);
    const piece = { shape, placement: placementOf(primitive, drawn.size, shape) };
    for (const part of drawn) {
      const known = pieces.get(part) ?? [];
      pieces.set(part, known);
      known.push(piece);
    }
  }
  return pieces;
}

/**
 * @param {Mesh} primitive
 * @param {number} partCount
 * @param {StoredShape} shape
 * @returns {Placement}
 */
function placementOf(primitive, partCount, shape) {
  if (copiesIn(primitive) > 1) return 'batched';
  if (partCount > 1) return 'merged';
  return shape.copies > 1 ? 'shared' : 'own';
}

/** @param {Object3D} scene */
function primitivesIn(scene) {
  /** @type {Mesh[]} */
  const primitives = [];
  scene.traverse((object) => {
    const primitive = /** @type {Mesh} */ (object);
    if (primitive.geometry?.attributes.position) primitives.push(primitive);
  });
  return primitives;
}

/** @param {Mesh} primitive */
function copiesIn(primitive) {
  return 'isInstancedMesh' in primitive ? primitive.count : 1;
}

/**
 * @param {Mesh[][]} primitivesOfScenes
 * @returns {Map<Mesh, StoredShape>}
 */
function findShapes(primitivesOfScenes) {
  // The loader makes one attribute of each accessor, so equal attributes are data that is stored once.
  /** @type {Map<object | null, number>} */
  const numbers = new Map();
  const numberOf = (/** @type {object | null} */ attribute) => numbers.get(attribute) ?? numbers.set(attribute, numbers.size).size - 1;
  const keyOf = (/** @type {Mesh} */ { geometry }) => [geometry.attributes.position, geometry.index].map(numberOf).join();

  /** @type {Map<string, StoredShape>} */
  const shapesByKey = new Map();
  const shapes = new Map();
  for (const primitives of primitivesOfScenes) {
    for (const [key, users] of Map.groupBy(primitives, keyOf)) {
      const shape = shapesByKey.get(key) ?? { id: shapesByKey.size, triangles: trianglesIn(users[0]), copies: 0 };
      shapesByKey.set(key, shape);
      shape.copies = Math.max(shape.copies, users.reduce((sum, user) => sum + copiesIn(user), 0));
      for (const user of users) shapes.set(user, shape);
    }
  }
  return shapes;
}

/** @param {Mesh} primitive */
function trianglesIn({ isMesh, geometry }) {
  return isMesh ? (geometry.index ?? geometry.attributes.position).count / 3 : 0;
}

/**
 * Asks which part a ray would find at each instance, or at each vertex where the feature IDs change.
 * @param {Mesh} object
 * @param {Parts} parts
 */
function partsDrawnBy(object, parts) {
  const hits = 'isInstancedMesh' in object
    ? Array.from({ length: object.count }, (_, instanceId) => ({ object, instanceId }))
    : firstVerticesOfFeatures(object.geometry).map((vertex) => ({ object, face: { a: vertex } }));
  return new Set(hits.flatMap((hit) => parts.pick(/** @type {Intersection} */ (/** @type {unknown} */ (hit))) ?? []));
}

/** @param {BufferGeometry} geometry */
function firstVerticesOfFeatures({ attributes, index }) {
  const vertexAt = (/** @type {number} */ position) => index?.getX(position) ?? position;
  const vertices = [vertexAt(0)];
  const { count } = index ?? attributes.position;
  for (const [name, ids] of Object.entries(attributes)) {
    if (!name.startsWith('_feature_id_')) continue;
    for (let position = 1; position < count; position++) {
      if (ids.getX(vertexAt(position)) !== ids.getX(vertexAt(position - 1))) vertices.push(vertexAt(position));
    }
  }
  return vertices;
}
