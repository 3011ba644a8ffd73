import { ORIGIN, aim, inWorld, render, scene } from '../viewers/cesium.js';
import { FULLY_REFINED, until } from './common.js';

const { Cesium } = window;

export async function open(url) {
  scene.primitives.removeAll();
  // The stage's world is Y-up.
  const toStage = Cesium.Matrix4.fromRotationTranslation(Cesium.Matrix3.fromRotationX(-Math.PI / 2), ORIGIN);
  const tileset = await Cesium.Cesium3DTileset.fromUrl(url, {
    modelMatrix: toStage,
    environmentMapOptions: { enabled: false },
  });
  scene.primitives.add(tileset);
  const usualError = tileset.maximumScreenSpaceError;
  let [fetched, failure] = [0];
  tileset.tileLoad.addEventListener(() => (fetched += 1));
  const shown = new Set();
  tileset.tileVisible.addEventListener(({ content }) => shown.add(content.url));
  tileset.tileFailed.addEventListener(({ message }) => (failure = new Error(message)));

  return {
    async settle(view, isFullyRefined) {
      tileset.maximumScreenSpaceError = isFullyRefined ? FULLY_REFINED : usualError;
      aim(view);
      await until(() => {
        if (failure) throw failure;
        shown.clear();
        render();
        return tileset.tilesLoaded && scene.camera.timeSinceMoved > tileset.foveatedTimeDelay;
      });
      return scene.canvas;
    },
    fetched: () => fetched,
    shown: () => [...shown],
    pick(point) {
      const picked = scene.pick(scene.cartesianToCanvasCoordinates(inWorld(point)));
      const name = picked instanceof Cesium.Cesium3DTileFeature ? picked.getProperty('name') : picked.detail.node.node.name;
      return { name, input: picked.content.group.metadata.getProperty('input') };
    },
    showOnly: (show) => (tileset.style = new Cesium.Cesium3DTileStyle({ show })),
    hide(input) {
      tileset.root.children = tileset.root.children.filter((top) => top.extras.input !== input);
    },
  };
}
