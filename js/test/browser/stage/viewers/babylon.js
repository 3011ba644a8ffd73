import { newCanvas } from '../pictures.js';
import { DRACO_DECODER, FIELD_OF_VIEW, MESHOPT_DECODER, SUN, loadScript } from './common.js';

await loadScript('/js/node_modules/babylonjs/babylon.js');
await loadScript('/js/node_modules/babylonjs-loaders/babylonjs.loaders.min.js');
const { BABYLON } = window;
const { Vector3 } = BABYLON;
BABYLON.MeshoptCompression.Configuration.decoder.url = MESHOPT_DECODER;
BABYLON.DracoDecoder.DefaultConfiguration = { wasmUrl: `${DRACO_DECODER}draco_wasm_wrapper.js`, wasmBinaryUrl: `${DRACO_DECODER}draco_decoder.wasm` };

const engine = new BABYLON.Engine(newCanvas(), false, { preserveDrawingBuffer: true });
// One scene serves every model, since a new one would compile its shaders again.
const scene = new BABYLON.Scene(engine);
scene.useRightHandedSystem = true;
scene.clearColor = new BABYLON.Color4(0, 0, 0, 1);
new BABYLON.HemisphericLight('sun', new Vector3(...SUN), scene).groundColor = new BABYLON.Color3(0.1, 0.1, 0.1);
let shown;

export async function load(url) {
  shown?.removeAllFromScene();
  shown = await BABYLON.LoadAssetContainerAsync(url, scene);
  shown.addAllToScene();
  // The loader starts the first clip by itself.
  scene.stopAllAnimations();
  const { min, max } = scene.getWorldExtends();
  return {
    bounds: { centre: Vector3.Center(min, max).asArray(), radius: Vector3.Distance(min, max) / 2 },
    async draw(view) {
      if (view) {
        scene.activeCamera?.dispose();
        scene.activeCamera = new BABYLON.TargetCamera('eye', new Vector3(...view.eye), scene);
        scene.activeCamera.setTarget(new Vector3(...view.target));
        scene.activeCamera.fov = FIELD_OF_VIEW;
      } else {
        const [orbits, replacesCamera] = [true, true];
        scene.createDefaultCamera(orbits, replacesCamera);
      }
      await scene.whenReadyAsync();
      scene.render();
      return engine.getRenderingCanvas();
    },
    /** Holds a clip at a time, and returns its length. */
    pose(name, time) {
      scene.stopAllAnimations();
      const clip = shown.animationGroups.find((group) => group.name === name);
      const { framePerSecond } = clip.targetedAnimations[0].animation;
      clip.start().pause().goToFrame(time * framePerSecond);
      return (clip.to - clip.from) / framePerSecond;
    },
  };
}
