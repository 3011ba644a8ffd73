import * as THREE from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { HEIGHT, WIDTH, newCanvas } from '../pictures.js';
import { FIELD_OF_VIEW, SUN } from './common.js';

export const renderer = new THREE.WebGLRenderer({ canvas: newCanvas(), preserveDrawingBuffer: true });
export const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder);

export function litScene(model) {
  const sun = Object.assign(new THREE.DirectionalLight(0xffffff, 2.5), { name: 'sun' });
  sun.position.set(...SUN);
  return new THREE.Scene().add(model, sun, new THREE.AmbientLight(0xffffff, 0.4));
}

export function cameraFor({ eye, target }) {
  const camera = new THREE.PerspectiveCamera(THREE.MathUtils.radToDeg(FIELD_OF_VIEW), WIDTH / HEIGHT);
  camera.position.set(...eye);
  camera.lookAt(...target);
  camera.updateMatrixWorld();
  return camera;
}

export async function load(url) {
  const scene = litScene((await loader.loadAsync(url)).scene);
  const { center, radius } = new THREE.Box3().setFromObject(scene).getBoundingSphere(new THREE.Sphere());
  const eye = [center.x, center.y, center.z + radius / Math.sin(FIELD_OF_VIEW / 2)];
  return {
    bounds: { centre: center.toArray(), radius },
    draw(view = { eye, target: center.toArray() }) {
      renderer.render(scene, cameraFor(view));
      return renderer.domElement;
    },
  };
}
