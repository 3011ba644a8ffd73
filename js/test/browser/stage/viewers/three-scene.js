// One scene, light and camera for every release and renderer of three.js.

import { HEIGHT, WIDTH } from '../pictures.js';
import { FIELD_OF_VIEW, SUN } from './common.js';

export function threeViewer(THREE, renderer, loader) {
  function litScene(model) {
    const sun = Object.assign(new THREE.DirectionalLight(0xffffff, 2.5), { name: 'sun' });
    sun.position.set(...SUN);
    return new THREE.Scene().add(model, sun, new THREE.AmbientLight(0xffffff, 0.4));
  }

  function cameraFor({ eye, target }) {
    const camera = new THREE.PerspectiveCamera(THREE.MathUtils.radToDeg(FIELD_OF_VIEW), WIDTH / HEIGHT);
    camera.position.set(...eye);
    camera.lookAt(...target);
    camera.updateMatrixWorld();
    return camera;
  }

  async function load(url) {
    const gltf = await loader.loadAsync(url);
    const scene = litScene(gltf.scene);
    const mixer = new THREE.AnimationMixer(gltf.scene);
    const { center, radius } = new THREE.Box3().setFromObject(scene).getBoundingSphere(new THREE.Sphere());
    const eye = [center.x, center.y, center.z + radius / Math.sin(FIELD_OF_VIEW / 2)];
    return {
      bounds: { centre: center.toArray(), radius },
      draw(view = { eye, target: center.toArray() }) {
        renderer.render(scene, cameraFor(view));
        return renderer.domElement;
      },
      /** Holds a clip at a time, and returns its length. */
      pose(name, time) {
        const clip = THREE.AnimationClip.findByName(gltf.animations, name);
        mixer.stopAllAction().clipAction(clip).play();
        mixer.setTime(time);
        return clip.duration;
      },
    };
  }

  return { litScene, cameraFor, load };
}
