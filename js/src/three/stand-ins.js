// Builds the ordinary objects that draw a detached part. Each has a geometry of its own, in plain
// floats, since physics engines and other libraries read the arrays directly.

import { BufferAttribute, Color, Object3D } from 'three';
import { STYLE_ATTRIBUTE, tintedCopyOf } from './materials.js';

/** @import { BufferGeometry, InstancedMesh, SkinnedMesh } from 'three' */
/** @import { Attribute, Instances, Primitive } from './drawables.js' */

const FEATURE_IDS = /^_feature_id_/i;

// Each function gives an object whose `matrix` leads into the space of its source.

/**
 * A stand-in for all that an object draws.
 * @param {Primitive} source
 */
export function standInForWhole(source) {
  if ('isInstancedMesh' in source) {
    const batch = /** @type {Instances} */ (source);
    return batch.count === 1 ? standInForInstance(batch, 0) : standInForBatch(batch);
  }
  const standIn = createLike(source, source.constructor, wholeGeometryOf(source));
  // The arrays and the skeleton are shared, so that morphing and skinning go on.
  const { morphTargetInfluences, morphTargetDictionary } = source;
  Object.assign(standIn, { morphTargetInfluences, morphTargetDictionary });
  if ('isSkinnedMesh' in source) {
    const { skeleton, bindMatrix, bindMatrixInverse } = /** @type {SkinnedMesh} */ (source);
    // A skinned mesh's own update would cancel its transform, and so pin it to its bones.
    Object.assign(standIn, { skeleton, bindMatrix, bindMatrixInverse, updateMatrixWorld: Object3D.prototype.updateMatrixWorld });
  }
  return standIn;
}

/**
 * @param {Instances} source
 * @param {number} instance
 */
export function standInForInstance(source, instance) {
  const standIn = createLike(source, Object.getPrototypeOf(source.constructor), wholeGeometryOf(source));
  source.getMatrixAt(instance, standIn.matrix);
  if (source.instanceColor) standIn.material = tintedCopyOf(source.material, new Color().fromBufferAttribute(source.instanceColor, instance));
  return standIn;
}

/**
 * A stand-in for some of a merged mesh's faces.
 * @param {Primitive} source
 * @param {ArrayLike<number>} corners Their indices.
 */
export function standInForFaces(source, corners) {
  const vertices = [...new Set(Array.from(corners))];
  const newIndices = new Map(vertices.map((vertex, index) => [vertex, index]));
  const indices = Array.from(corners, (vertex) => /** @type {number} */ (newIndices.get(vertex)));
  return createLike(source, source.constructor, geometryOf(source, vertices).setIndex(indices));
}

/**
 * A part that is a batch in the input stays one.
 * @param {Instances} source
 */
function standInForBatch(source) {
  const standIn = /** @type {InstancedMesh} */ (createLike(source, source.constructor, wholeGeometryOf(source)));
  const { count, instanceMatrix, instanceColor } = source;
  return /** @type {Primitive} */ (Object.assign(standIn, { count, instanceMatrix: instanceMatrix.clone(), instanceColor: instanceColor?.clone() ?? null }));
}

/**
 * @param {Primitive} source
 * @param {Function} Kind A class from the copy of three.js that loaded the model.
 * @param {BufferGeometry} geometry
 */
function createLike(source, Kind, geometry) {
  /** @type {Primitive} */
  const standIn = Reflect.construct(Kind, [geometry, source.material, 0]);
  const { castShadow, receiveShadow, renderOrder, frustumCulled, customDepthMaterial, customDistanceMaterial } = source;
  standIn.layers.mask = source.layers.mask;
  standIn.userData = { ...source.userData };
  return Object.assign(standIn, { castShadow, receiveShadow, renderOrder, frustumCulled, customDepthMaterial, customDistanceMaterial });
}

/** @param {Primitive} source */
function wholeGeometryOf(source) {
  const { attributes, index, morphAttributes, morphTargetsRelative } = source.geometry;
  const geometry = geometryOf(source, Array.from({ length: attributes.position?.count ?? 0 }, (_, vertex) => vertex));
  return Object.assign(geometry, { index: index?.clone() ?? null, morphAttributes, morphTargetsRelative });
}

/**
 * @param {Primitive} source
 * @param {number[]} vertices
 */
function geometryOf(source, vertices) {
  /** @type {BufferGeometry} */
  const geometry = Reflect.construct(source.geometry.constructor, []);
  const { attributes } = source.geometry;
  for (const [name, attribute] of Object.entries(attributes)) {
    const isOfVertices = !('isInstancedBufferAttribute' in attribute) && attribute.count === attributes.position?.count;
    if (isOfVertices && name !== STYLE_ATTRIBUTE && !FEATURE_IDS.test(name)) geometry.setAttribute(name, floatsOf(attribute, vertices));
  }
  return geometry;
}

/**
 * @param {Attribute} attribute
 * @param {number[]} vertices
 */
function floatsOf(attribute, vertices) {
  const { itemSize } = attribute;
  const floats = new Float32Array(vertices.length * itemSize);
  for (const [index, vertex] of vertices.entries()) {
    for (let component = 0; component < itemSize; component++) floats[index * itemSize + component] = attribute.getComponent(vertex, component);
  }
  return new BufferAttribute(floats, itemSize);
}
