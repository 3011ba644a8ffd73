// Each viewer's module exports `load(url)`, which shows one model at the viewer's default settings
// and returns:
// - `bounds`: the `centre` and `radius` that the viewer takes the model to have;
// - `draw(view)`: a canvas or image of the model from `view.eye` towards `view.target`, or, without a
//   view, as the viewer frames it by itself.

/** Vertical, in radians. */
export const FIELD_OF_VIEW = 0.6;
/** The direction towards the light. */
export const SUN = [1, 2, 2];
export const MESHOPT_DECODER = '/js/node_modules/meshoptimizer/meshopt_decoder.cjs';

export function loadScript(src) {
  return new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement('script'), { src, onload, onerror }));
  });
}
/** The folder of Google's decoder. */
export const DRACO_DECODER = '/js/node_modules/three/examples/jsm/libs/draco/gltf/';
