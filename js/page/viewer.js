// Opens a dropped file or `?model=URL`, counts what it draws, and names the part under a click.

import * as THREE from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { highlight } from './highlight.js';
import { readParts } from '../../assets/viewer/parts.js';

const element = (/** @type {string} */ selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const canvas = element('canvas');
const renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
const camera = new THREE.PerspectiveCamera(35);
const controls = new OrbitControls(camera, canvas);
const draco = new DRACOLoader().setDecoderPath(import.meta.resolve('three/addons/libs/draco/gltf/'));
const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).setDRACOLoader(draco);

const scene = new THREE.Scene();
scene.background = new THREE.Color(0xeef1f5);
scene.add(camera, new THREE.HemisphereLight(0xffffff, 0x777788, 2));
camera.add(new THREE.PointLight(0xffffff, 1.5, 0, 0));

/** @type {{ model: THREE.Object3D, findPart: import('../../assets/viewer/parts.js').FindPart } | undefined} */
let shown;
/** @type {THREE.Mesh | undefined} */
let marker;

function draw() {
  renderer.setPixelRatio(devicePixelRatio);
  renderer.setSize(innerWidth, innerHeight, false);
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
  renderer.render(scene, camera);
}

/** @param {string} url */
async function open(url) {
  try {
    const gltf = await loader.loadAsync(url);
    const findPart = await readParts(gltf);
    select(undefined);
    shown?.model.removeFromParent();
    shown = { model: gltf.scene, findPart };
    scene.add(gltf.scene);
    frame(gltf.scene);
    draw();
    const [calls, triangles] = [renderer.info.render.calls, renderer.info.render.triangles].map((it) => it.toLocaleString('en'));
    element('#status').textContent = `${calls} draw calls, ${triangles} triangles. Click a part.`;
  } catch (error) {
    element('#status').textContent = `Cannot open the model: ${error}`;
  }
}

/** @param {THREE.Object3D} model */
function frame(model) {
  const { center, radius } = new THREE.Box3().setFromObject(model).getBoundingSphere(new THREE.Sphere());
  camera.position.set(0.45, 0.4, 0.8).multiplyScalar(3.2 * radius).add(center);
  [camera.near, camera.far] = [radius / 200, radius * 50];
  controls.target.copy(center);
  controls.update();
}

/** @param {THREE.Intersection | undefined} hit */
function select(hit) {
  marker?.removeFromParent().geometry.dispose();
  element('#part').hidden = !hit;
  if (!hit || !shown) return;
  const found = shown.findPart(hit);
  if (!found) return;
  const { part, kind } = found;
  // Names come from the file, so they are only ever set as text.
  element('#name').textContent = part.name || '(unnamed)';
  element('#place').textContent = part.parent?.name ? `${kind}, in ${part.parent.name}` : kind;
  element('#extras').textContent = JSON.stringify(part.extras, null, 2) ?? '';
  marker = highlight(shown.model, shown.findPart, part);
  scene.add(marker);
}

const pressed = new THREE.Vector2();
canvas.addEventListener('pointerdown', (event) => pressed.set(event.clientX, event.clientY));
canvas.addEventListener('click', ({ clientX: x, clientY: y }) => {
  if (!shown || pressed.distanceTo({ x, y }) > 4) return;
  const ray = new THREE.Raycaster();
  ray.setFromCamera(new THREE.Vector2(2 * x / innerWidth - 1, 1 - 2 * y / innerHeight), camera);
  select(ray.intersectObject(shown.model).find((hit) => hit.face));
  draw();
});
addEventListener('dragover', (event) => event.preventDefault());
addEventListener('drop', (event) => {
  event.preventDefault();
  const file = event.dataTransfer?.files[0];
  if (!file) return;
  const url = URL.createObjectURL(file);
  open(url).finally(() => URL.revokeObjectURL(url));
});
addEventListener('resize', draw);
controls.addEventListener('change', draw);

draw();
const url = new URLSearchParams(location.search).get('model');
if (url) await open(url);
