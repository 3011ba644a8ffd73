// Frames a tileset in 3d-tiles-renderer, in the way that the tile report assumes.

import * as THREE from 'three';
import { until } from './tiles/common.js';
import { open } from './tiles/three.js';

/** The tiles that the viewer fetches, with their bytes, and the triangles that it draws. */
export async function frame(url) {
  const text = await (await fetch(url)).text();
  const { box } = JSON.parse(text).root.boundingVolume;
  const [centre, radius] = [new THREE.Vector3(box[0], box[2], -box[1]), Math.hypot(box[3], box[7], box[11])];
  const { tiles, camera } = await open(url);
  const fetched = [];
  tiles.addEventListener('load-model', ({ tile }) => fetched.push(tile));
  camera.copy(new THREE.PerspectiveCamera(60, 16 / 9, radius / 2, 4 * radius));
  camera.position.setFromSphericalCoords(2 * radius, Math.PI / 3, 0).add(centre);
  camera.lookAt(centre);
  camera.updateMatrixWorld();
  tiles.group.updateMatrixWorld();
  tiles.setResolution(camera, 1920, 1080);
  await until(() => {
    tiles.update();
    const { queued, downloading, parsing } = tiles.stats;
    return tiles.root && queued + downloading + parsing === 0;
  });

  const cost = { tiles: fetched.length, bytes: text.length, triangles: 0 };
  const files = new Set();
  for (const { content, engineData } of fetched) {
    const address = new URL(content.uri, new URL(url, location.href));
    files.add(address.href);
    for (const { uri } of engineData.metadata.parser.json.images ?? []) files.add(new URL(uri, address).href);
    }
  for (const { engineData } of tiles.visibleTiles) {
    engineData.scene.traverse(({ isMesh, geometry, count = 1 }) => {
      if (isMesh) cost.triangles += (count * (geometry.index ?? geometry.attributes.position).count) / 3;
    });
  }
  for (const file of files) cost.bytes += (await (await fetch(file)).blob()).size;
  return cost;
}
