// Runs in the page: draws the gallery from the front with each engine, and compares pictures.

import * as THREE from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

const [WIDTH, HEIGHT] = [640, 400];
const [EYE, TARGET, SUN, FIELD_OF_VIEW] = [[7, 4, 20], [7, 4, 0], [1, 2, 2], 0.52];

const engines = {
  async three(canvas, url) {
    const { scene: model } = await new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).loadAsync(url);
    const camera = new THREE.PerspectiveCamera(THREE.MathUtils.radToDeg(FIELD_OF_VIEW), WIDTH / HEIGHT);
    camera.position.set(...EYE);
    const sun = new THREE.DirectionalLight(0xffffff, 2.5);
    sun.position.set(...SUN);
    const scene = new THREE.Scene().add(model, sun, new THREE.AmbientLight(0xffffff, 0.4));
    new THREE.WebGLRenderer({ canvas, preserveDrawingBuffer: true }).render(scene, camera);
  },

  async babylon(canvas, url) {
    const { BABYLON: B } = window;
    B.MeshoptCompression.Configuration.decoder.url = '/js/node_modules/meshoptimizer/meshopt_decoder.cjs';
    const scene = new B.Scene(new B.Engine(canvas, false, { preserveDrawingBuffer: true }));
    scene.useRightHandedSystem = true;
    scene.clearColor = new B.Color4(0, 0, 0, 1);
    const camera = new B.FreeCamera('eye', new B.Vector3(...EYE), scene);
    camera.setTarget(new B.Vector3(...TARGET));
    camera.fov = FIELD_OF_VIEW;
    new B.HemisphericLight('sun', new B.Vector3(...SUN), scene);
    await B.AppendSceneAsync(url, scene);
    await scene.whenReadyAsync();
    scene.render();
  },
};

const pictures = new Map();

async function picture(engine, url) {
  if (!pictures.has(engine + url)) {
    const [canvas, copy] = [0, 1].map(() => Object.assign(document.createElement('canvas'), { width: WIDTH, height: HEIGHT }));
    await engines[engine](document.body.appendChild(canvas), url);
    const context = copy.getContext('2d');
    context.drawImage(canvas, 0, 0);
    pictures.set(engine + url, context.getImageData(0, 0, WIDTH, HEIGHT).data);
  }
  return pictures.get(engine + url);
}

/** The number of pixels that the first model covers, and of those that clearly differ. */
export async function compare(engine, first, second) {
  const [a, b] = [await picture(engine, first), await picture(engine, second)];
  let [covered, different] = [0, 0];
  for (let pixel = 0; pixel < a.length; pixel += 4) {
    if (a[pixel] + a[pixel + 1] + a[pixel + 2] > 0) covered++;
    if ([0, 1, 2].some((channel) => Math.abs(a[pixel + channel] - b[pixel + channel]) > 12)) different++;
  }
  return { covered, different };
}
