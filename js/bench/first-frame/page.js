// Runs in the browser. three.js and its renderer are ready before the clock starts, since every
// tool's file needs them alike.

import * as THREE from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

/**
 * @typedef {object} Visit
 * @property {number} loaded Milliseconds from the request until the model is downloaded and decoded.
 * @property {number} firstFrame Milliseconds from the request until its first frame is finished.
 * @property {number} decoderBytes What the decoders add to the download.
 * @property {number} programs
 * @property {number} drawCalls
 */

const FIELD_OF_VIEW = 45;
const TOWARDS_EYE = new THREE.Vector3(1, 0.6, 1).normalize();

const canvas = document.querySelector('canvas');
const renderer = new THREE.WebGLRenderer({ canvas, alpha: true });

/**
 * Reads a corner of the frame, which waits until all drawing has finished.
 * @param {number} width
 * @param {number} height
 * @returns {Uint8Array}
 */
function readPixels(width, height) {
  const gl = renderer.getContext();
  const pixels = new Uint8Array(4 * width * height);
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  return pixels;
}

/**
 * A loader with only the decoders that a file needs, as its site would set it up.
 * @param {string[]} extensions
 * @returns {Promise<GLTFLoader>}
 */
async function loaderFor(extensions) {
  const loader = new GLTFLoader();
  if (extensions.some((name) => name.endsWith('_meshopt_compression'))) {
    const { MeshoptDecoder } = await import('three/addons/libs/meshopt_decoder.module.js');
    loader.setMeshoptDecoder(MeshoptDecoder);
  }
  if (extensions.includes('KHR_draco_mesh_compression')) {
    const { DRACOLoader, DRACO_GLTF_CONFIG } = await import('three/addons/loaders/DRACOLoader.js');
    loader.setDRACOLoader(new DRACOLoader().setDecoderPath(DRACO_GLTF_CONFIG).preload());
  }
  return loader;
}

/**
 * Draws a model under a sun and an ambient light, with all of it in view.
 * @param {THREE.Object3D} model
 */
function draw(model) {
  const scene = new THREE.Scene().add(model, new THREE.DirectionalLight(0xffffff, 2.5), new THREE.AmbientLight(0xffffff, 0.4));
  const { center, radius } = new THREE.Box3().setFromObject(model).getBoundingSphere(new THREE.Sphere());
  const distance = radius / Math.sin(THREE.MathUtils.degToRad(FIELD_OF_VIEW / 2));
  const camera = new THREE.PerspectiveCamera(FIELD_OF_VIEW, canvas.width / canvas.height, distance - radius, distance + radius);
  camera.position.copy(center).addScaledVector(TOWARDS_EYE, distance);
  camera.lookAt(center);
  renderer.render(scene, camera);
}

/**
 * Requests a model and its decoders together, and draws it once.
 * @param {string} path
 * @param {string[]} extensions The glTF extensions that the model uses.
 * @returns {Promise<Visit>}
 */
export async function visit(path, extensions) {
  // The renderer's own start must be over before the clock starts.
  renderer.clear();
  readPixels(1, 1);
  performance.clearResourceTimings();

  const start = performance.now();
  const [glb, loader] = await Promise.all([fetch(path).then((response) => response.arrayBuffer()), loaderFor(extensions)]);
  const gltf = await loader.parseAsync(glb, '');
  const loaded = performance.now() - start;
  draw(gltf.scene);
  readPixels(1, 1);
  const firstFrame = performance.now() - start;

  if (!readPixels(canvas.width, canvas.height).some(Boolean)) throw new Error(`The first frame of ${path} is empty.`);
  const decoderFiles = performance.getEntriesByType('resource').filter((entry) => entry.name.includes('/node_modules/'));
  const decoderBytes = decoderFiles.reduce((sum, entry) => sum + entry.encodedBodySize, 0);
  return { loaded, firstFrame, decoderBytes, programs: renderer.info.programs.length, drawCalls: renderer.info.render.calls };
}
