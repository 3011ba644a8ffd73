import { TilesRenderer } from '3d-tiles-renderer/three';
import { TilesetParts } from 'meshtwin/three';
import * as THREE from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { cameraFor, litScene, renderer } from '../viewers/three.js';
import { FULLY_REFINED, until } from './common.js';

export async function open(url) {
  const tiles = new TilesRenderer(url);
  tiles.manager.addHandler(/\.glb$/, new GLTFLoader(tiles.manager).setMeshoptDecoder(MeshoptDecoder));
  tiles.group.rotation.x = -Math.PI / 2;
  const [scene, camera, usualError] = [litScene(tiles.group), new THREE.PerspectiveCamera(), tiles.errorTarget];
  tiles.setCamera(camera);
  tiles.setResolutionFromRenderer(camera, renderer);

  const inputOf = (tile) => tiles.rootTileset.groups[tile.content.group].properties.input;
  let [fetched, hidden, failure] = [0];
  tiles.addEventListener('load-error', ({ error }) => (failure = error));
  tiles.addEventListener('load-model', ({ scene, tile }) => {
    fetched += 1;
    scene.visible = inputOf(tile) !== hidden;
  });

  return {
    tiles,
    camera,
    async settle(view, isFullyRefined) {
      tiles.errorTarget = isFullyRefined ? FULLY_REFINED : usualError;
      camera.copy(cameraFor(view));
      scene.updateMatrixWorld();
      await until(() => {
        if (failure) throw failure;
        tiles.update();
        // Its `loadProgress` also reads 1 between a download and its parsing.
        const { queued, downloading, parsing } = tiles.stats;
        return tiles.root && queued + downloading + parsing === 0;
      });
      renderer.render(scene, camera);
      return renderer.domElement;
    },
    fetched: () => fetched,
    shown: () => [...tiles.visibleTiles].map(({ content }) => content.uri),
    async pick(point) {
      const raycaster = new THREE.Raycaster();
      raycaster.setFromCamera(new THREE.Vector3(...point).project(camera), camera);
      const [hit] = raycaster.intersectObject(tiles.group);
      const parts = TilesetParts.of(tiles);
      await parts.ready();
      return { name: parts.pick(hit).name, input: inputOf(hit.object.userData.tile) };
    },
    hide: (input) => (hidden = input),
  };
}
