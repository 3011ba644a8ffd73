// Changes the parts of a tileset with `TilesetParts`, and those of its input with `Parts`.

import { Parts, TilesetParts } from 'meshtwin/three';
import * as THREE from 'three';
import { coverage, difference, sideBySide, snapshot } from './pictures.js';
import { open } from './tiles/three.js';
import { cameraFor, litScene, loader, renderer } from './viewers/three.js';

/** Each step is a key, or null for every part, with its changes. */
async function pictureOfInput(url, view, steps) {
  const gltf = await loader.loadAsync(url);
  const parts = await Parts.of(gltf);
  for (const [key, changes] of steps) {
    for (const part of key === null ? parts.roots : parts.getAll(key)) Object.assign(part, changes);
  }
  renderer.render(litScene(gltf.scene), cameraFor(view));
  return snapshot(renderer.domElement);
}

/** With `isLate`, the changes are made once all tiles are there. Then the tiles are unloaded, and load again. */
export async function compare(input, url, view, steps, isLate) {
  const [plain, expected] = [await pictureOfInput(input, view, []), await pictureOfInput(input, view, steps)];
  const { tiles, settle, fetched } = await open(url);
  if (isLate) await settle(view, true);
  const parts = TilesetParts.of(tiles);
  await parts.ready();
  for (const [key, changes] of steps) {
    if (key === null) parts.setAll(changes);
    else parts.set(key, changes);
  }
  let shownUnchanged = 0;
  tiles.addEventListener('load-model', ({ scene }) => scene.traverseVisible((object) => (shownUnchanged += object.geometry ? 1 : 0)));

  const first = snapshot(await settle(view, true));
  const [firstFetched, found] = [fetched(), parts.getAll('Storey 0').length];
  tiles.traverse((tile) => void tiles.lruCache.remove(tile), null, false);
  const foundUnloaded = parts.getAll('Storey 0').length;
  const again = snapshot(await settle(view, true));
  return {
    covered: coverage(plain),
    changed: difference(plain, expected),
    different: [first, again].map((picture) => difference(expected, picture)),
    fetched: [firstFetched, fetched()],
    found: [found, foundUnloaded],
    shownUnchanged,
    png: sideBySide(plain, expected, first, again),
  };
}

/** The name of the part at each point, with one key hidden. */
export async function pick(url, view, hidden, points, isFullyRefined = true) {
  const { tiles, camera, settle } = await open(url);
  const parts = TilesetParts.of(tiles);
  parts.set(hidden, { visible: false });
  await settle(view, isFullyRefined);
  return points.map((point) => {
    const raycaster = new THREE.Raycaster();
    raycaster.setFromCamera(new THREE.Vector3(...point).project(camera), camera);
    return parts.pick(raycaster.intersectObject(tiles.group))?.name ?? null;
  });
}

/** What each change throws, before any tile has loaded. */
export async function refusals(url, all) {
  const parts = TilesetParts.of((await open(url)).tiles);
  return all.map((changes) => {
    try {
      return parts.set('Wall 1', changes);
    } catch (error) {
      return error.name;
    }
  });
}
