// A bare scene, without a globe, imagery or sky, needs nothing from the network.

import { HEIGHT, WIDTH, newCanvas } from '../pictures.js';
import { FIELD_OF_VIEW, SUN, loadScript } from './common.js';

window.CESIUM_BASE_URL = '/js/node_modules/cesium/Build/Cesium/';
await loadScript(`${window.CESIUM_BASE_URL}Cesium.js`);
const { Cesium } = window;
const { Cartesian3, Matrix4 } = Cesium;

/** The model stands above the north pole, with the earth's axes as its own. */
export const ORIGIN = new Cartesian3(0, 0, Cesium.Ellipsoid.WGS84.maximumRadius);
export const inWorld = (point) => Cartesian3.add(Cartesian3.fromArray(point), ORIGIN, new Cartesian3());
const unit = (vector) => Cartesian3.normalize(vector, vector);

export const scene = new Cesium.Scene({
  canvas: document.body.appendChild(newCanvas()),
  contextOptions: { webgl: { preserveDrawingBuffer: true } },
  msaaSamples: 1,
  scene3DOnly: true,
});
scene.rethrowRenderErrors = true;
scene.light = new Cesium.DirectionalLight({ direction: unit(Cartesian3.fromArray(SUN.map((it) => -it))), intensity: 2 });
// CesiumJS gives the field of view along the longer side.
scene.camera.frustum.fov = 2 * Math.atan((Math.tan(FIELD_OF_VIEW / 2) * WIDTH) / HEIGHT);

export function render() {
  scene.initializeFrame();
  scene.render();
}

export function aim({ eye, target }) {
  scene.camera.lookAtTransform(Matrix4.IDENTITY);
  const direction = unit(Cartesian3.subtract(inWorld(target), inWorld(eye), new Cartesian3()));
  const right = unit(Cartesian3.cross(direction, Cartesian3.UNIT_Y, new Cartesian3()));
  const up = Cartesian3.cross(right, direction, new Cartesian3());
  Object.assign(scene.camera, { position: inWorld(eye), direction, right, up });
}

export async function load(url) {
  scene.primitives.removeAll();
  const model = await Cesium.Model.fromGltfAsync({
    url,
    modelMatrix: Matrix4.fromTranslation(ORIGIN),
    upAxis: Cesium.Axis.Z,
    forwardAxis: Cesium.Axis.X,
    // These two would change the picture from one frame to the next.
    incrementallyLoadTextures: false,
    environmentMapOptions: { enabled: false },
  });
  scene.primitives.add(model);
  await new Promise((resolve, reject) => {
    model.errorEvent.addEventListener(reject);
    const poll = () => new Promise((next) => setTimeout(next)).then(render).then(model.ready ? resolve : poll, reject);
    poll();
  });

  const { center, radius } = model.boundingSphere;
  return {
    bounds: { centre: Cartesian3.pack(Cartesian3.subtract(center, ORIGIN, new Cartesian3()), []), radius },
    draw(view) {
      if (view) aim(view);
      else scene.camera.viewBoundingSphere(model.boundingSphere);
      render();
      return scene.canvas;
    },
    /** Holds a clip at a time, and returns its length. */
    pose(name, time) {
      model.activeAnimations.removeAll();
      model.activeAnimations.animateWhilePaused = true;
      const clip = model.activeAnimations.add({ name, animationTime: (length) => time / length });
      // A new pose takes one frame to reach the nodes.
      render();
      return clip.localStopTime - clip.localStartTime;
    },
    restyle(style) {
      model.style = new Cesium.Cesium3DTileStyle(style);
      // A style that changes what is translucent takes one frame to set up.
      render();
    },
    pixelOf(point) {
      const { x, y } = scene.cartesianToCanvasCoordinates(inWorld(point));
      return [x, y].map(Math.floor);
    },
    /** The properties of the feature at a point, or else the name of its node. */
    pick(view, point) {
      aim(view);
      render();
      const picked = scene.pick(scene.cartesianToCanvasCoordinates(inWorld(point)));
      if (picked instanceof Cesium.ModelFeature) {
        return Object.fromEntries(picked.getPropertyIds().map((id) => [id, picked.getProperty(id)]));
      }
      // A shared mesh may hang on an unnamed child of its part's node.
      const { node } = picked.detail.node;
      return { node: node.name ?? model.sceneGraph.components.nodes.find((it) => it.children.includes(node)).name };
    },
  };
}
