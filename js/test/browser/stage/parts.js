// Changes parts through `meshtwin/three`, and the same nodes of the input through three.js alone.

import { Parts } from 'meshtwin/three';
import * as THREE from 'three';
import { coverage, difference, sideBySide, snapshot } from './pictures.js';
import { cameraFor, litScene, loader, renderer } from './viewers/three.js';

const camera = cameraFor({ eye: [7, 5, 20], target: [7, 5, 0] });
renderer.shadowMap.enabled = true;

function draw(model, { shadows, view }) {
  const scene = litScene(model);
  if (shadows) {
    model.traverse((object) => (object.castShadow = object.isMesh));
    const backdrop = new THREE.Mesh(new THREE.PlaneGeometry(40, 40).translate(7, 5, -1.2), new THREE.MeshLambertMaterial());
    scene.add(Object.assign(backdrop, { receiveShadow: true }));
    const sun = Object.assign(scene.getObjectByName('sun'), { castShadow: true });
    Object.assign(sun.shadow.camera, { left: -20, right: 20, top: 20, bottom: -20, near: -30, far: 30 });
  }
  renderer.render(scene, view ? cameraFor(view) : camera);
  return { picture: snapshot(renderer.domElement), calls: renderer.info.render.calls };
}

/** What an app would do to a file in which every part is a node. */
function changeNodes(model, name, { visible, color, opacity, move, attach }) {
  const node = model.getObjectByName(THREE.PropertyBinding.sanitizeNodeName(name));
  if (move) {
    // The house's nodes have no transforms, so they must be turned around their middles by hand.
    const middle = new THREE.Box3().setFromObject(node, true).getCenter(new THREE.Vector3());
    node.rotation.z = move.turn;
    node.position.copy(middle).sub(middle.applyEuler(node.rotation)).add(new THREE.Vector3(...move.by));
  }
  node.traverse((object) => {
    if (attach) for (const vector of [object.position, object.rotation]) vector.set(0, 0, 0);
    if (!object.material) return;
    const original = (object.userData.material ??= object.material);
    const material = (object.material = object.material.clone());
    if (visible !== undefined) object.visible = visible;
    if (color === null) Object.assign(material, { color: original.color, map: original.map, vertexColors: original.vertexColors });
    else if (color) Object.assign(material, { color: new THREE.Color(color), map: null, vertexColors: false });
    if (opacity !== undefined) {
      const transparent = original.transparent || opacity < 1;
      Object.assign(material, { opacity: original.opacity * opacity, transparent, depthWrite: !transparent });
    }
  });
}

function changePart(part, { move, attach, ...properties }) {
  if (move) part.detach().rotateZ(move.turn).position.add(new THREE.Vector3(...move.by));
  if (attach) part.attach();
  Object.assign(part, properties);
}

/** Makes each change, a name and some properties, to both files. A frame is drawn after each. */
export async function compareChanges(input, output, changes, options = {}) {
  const [reference, gltf] = await Promise.all([loader.loadAsync(input), loader.loadAsync(output)]);
  const parts = await Parts.of(gltf);
  if (options.ownMaterial) {
    const material = new THREE.MeshLambertMaterial({ color: 'gray', flatShading: true });
    const replace = (object) => object.isMesh && Object.assign(object, { material: material.clone(), instanceColor: null });
    for (const { scene } of [reference, gltf]) scene.traverse(replace);
  }
  const first = draw(gltf.scene, options);
  let last = first;
  for (const [name, properties] of changes) {
    changeNodes(reference.scene, name, properties);
    changePart(parts.get(name), properties);
    last = draw(gltf.scene, options);
  }
  const expected = draw(reference.scene, options).picture;
  return {
    covered: coverage(first.picture),
    changed: difference(first.picture, last.picture),
    wrong: difference(expected, last.picture),
    addedCalls: last.calls - first.calls,
    png: sideBySide(first.picture, expected, last.picture),
  };
}

/** The hits of a ray that runs down the z axis through a point. */
function hitsAt(scene, x, y) {
  scene.updateMatrixWorld();
  const raycaster = new THREE.Raycaster(new THREE.Vector3(x, y, 10), new THREE.Vector3(0, 0, -1));
  raycaster.params.Line.threshold = 0.3;
  raycaster.params.Points.threshold = 0.5;
  return raycaster.intersectObject(scene);
}

/** Runs a test's function, given as text, on a freshly loaded model. */
export async function run(source, url, argument) {
  const gltf = await loader.loadAsync(url);
  const tools = {
    THREE, Parts, loader, renderer, url, gltf, difference, sideBySide,
    hitsAt: (x, y, scene = gltf.scene) => hitsAt(scene, x, y),
    pictureOf: (model, view) => draw(model, { view }).picture,
  };
  return (0, eval)(source)(tools, argument);
}
