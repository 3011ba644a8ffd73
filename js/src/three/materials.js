// Teaches materials to read a part's style from a vertex attribute. Batches and merged meshes hold
// one for each instance or vertex. Any other object has a single style, which becomes the
// attribute's constant value just before it is drawn. So no part needs a material of its own.

import { PLAIN, UNPACK_GLSL } from './style.js';

/** @import { Color, Material, Object3D, WebGLProgramParametersWithUniforms, WebGLRenderer } from 'three' */

export const STYLE_ATTRIBUTE = 'partStyle';
/** The last of the 16 that every device has. */
const STYLE_LOCATION = 15;

/**
 * The styles of objects that draw one part.
 * @type {WeakMap<Object3D, { style?: number }>}
 */
export const singleStyles = new WeakMap();
/** @type {WeakSet<Material>} */
const taught = new WeakSet();
/** @type {WeakMap<Material, Material>} */
const fadedCopies = new WeakMap();
/** @type {WeakMap<Material, Material>} */
const originals = new WeakMap();

/**
 * Changes a material in place, so that the app's references to it hold. The app's hooks still run.
 * @param {Material} material
 */
export function teach(material) {
  if (taught.has(material)) return;
  taught.add(material);
  const { onBeforeCompile, onBeforeRender, customProgramCacheKey } = material;
  material.onBeforeCompile = function (shader, renderer) {
    onBeforeCompile.call(this, shader, renderer);
    patch(shader, this);
  };
  material.onBeforeRender = function (renderer, scene, camera, geometry, object, group) {
    onBeforeRender.call(this, renderer, scene, camera, geometry, object, group);
    setConstantStyle(renderer, singleStyles.get(object)?.style ?? PLAIN);
  };
  material.customProgramCacheKey = function () {
    return [STYLE_ATTRIBUTE, originals.has(this), onBeforeCompile, customProgramCacheKey.call(this)].join();
  };
  material.needsUpdate = true;
}

/**
 * A blended copy of an opaque material, which draws the faded parts that the original leaves out.
 * @param {Material} material
 */
export function fadedCopyOf(material) {
  let copy = fadedCopies.get(material);
  if (!copy) {
    teach(material);
    copy = copyOf(material);
    copy.transparent = true;
    copy.depthWrite = false;
    material.addEventListener('dispose', copy.dispose.bind(copy));
    fadedCopies.set(material, copy);
    originals.set(copy, material);
  }
  return copy;
}

/**
 * A copy that gives an ordinary mesh the colour that an instance had.
 * @param {Material} material
 * @param {Color} tint
 */
export function tintedCopyOf(material, tint) {
  const copy = /** @type {Material & { color?: Color }} */ (copyOf(material));
  copy.color?.multiply(tint);
  return copy;
}

/**
 * A clone that keeps the material's hooks, and follows the app's changes to its clipping planes.
 * @param {Material} material
 */
function copyOf(material) {
  const { onBeforeCompile, onBeforeRender, customProgramCacheKey, clippingPlanes } = material;
  const copy = Object.assign(material.clone(), { onBeforeCompile, onBeforeRender, customProgramCacheKey, clippingPlanes });
  if (taught.has(material)) taught.add(copy);
  return copy;
}

/**
 * Undoes {@link fadedCopyOf}.
 * @param {Material} material
 */
export function originalOf(material) {
  return originals.get(material) ?? material;
}

/**
 * @param {WebGLRenderer} renderer
 * @param {number} style
 */
function setConstantStyle(renderer, style) {
  const byte = (/** @type {number} */ index) => ((style >>> (8 * index)) & 255) / 255;
  renderer.getContext().vertexAttrib4f(STYLE_LOCATION, byte(0), byte(1), byte(2), byte(3));
}

/**
 * @param {WebGLProgramParametersWithUniforms} shader
 * @param {Material} material
 */
function patch(shader, material) {
  const isFadedCopy = originals.has(material);
  const isLeftOut = isFadedCopy ? 'vPartOpacity == 1.0' : material.transparent ? 'false' : 'vPartOpacity < 1.0';
  const varyings = 'varying vec4 vPartColor; varying float vPartOpacity;';
  const vertexShader = withLinesAfter(shader.vertexShader, {
    common: `layout(location = ${STYLE_LOCATION}) in vec4 ${STYLE_ATTRIBUTE}; ${varyings}`,
    project_vertex: `${UNPACK_GLSL}
      // Beyond the far plane.
      if (${isLeftOut}) gl_Position = vec4(0.0, 0.0, 2.0, 1.0);`,
  });
  const fragmentShader = withLinesAfter(shader.fragmentShader, {
    common: varyings,
    color_fragment: 'if (vPartColor.a > 0.5) diffuseColor.rgb = sRGBTransferEOTF(vPartColor).rgb;',
    // An opaque material ignores the alpha of its colours and textures, and so must its copy.
    alphatest_fragment: `diffuseColor.a ${isFadedCopy ? '=' : '*='} vPartOpacity;`,
  });
  if (vertexShader && fragmentShader) Object.assign(shader, { vertexShader, fragmentShader });
}

/**
 * Adds code after some of three.js's chunks. A shader that lacks one, such as an app's own, gives nothing.
 * @param {string} source
 * @param {Record<string, string>} additions
 */
function withLinesAfter(source, additions) {
  for (const [chunk, lines] of Object.entries(additions)) {
    const include = `#include <${chunk}>`;
    if (!source.includes(include)) return undefined;
    source = source.replace(include, `${include}\n${lines}`);
  }
  return source;
}
