import { Spherical, Vector3 } from 'three';
import { HEIGHT, WIDTH } from '../pictures.js';
import { DRACO_DECODER, FIELD_OF_VIEW, MESHOPT_DECODER } from './common.js';

// The other viewers draw without antialiasing here. With it, an edge that moves within the bound
// gives blends that the other picture does not have. model-viewer has no setting for that.
const { getContext } = HTMLCanvasElement.prototype;
HTMLCanvasElement.prototype.getContext = function (type, options) {
  return getContext.call(this, type, { ...options, antialias: false });
};

self.ModelViewerElement = { meshoptDecoderLocation: MESHOPT_DECODER, dracoDecoderLocation: DRACO_DECODER };
const { ModelViewerElement } = await import('/js/node_modules/@google/model-viewer/dist/model-viewer.min.js');
// Otherwise it lowers its resolution on a slow machine.
ModelViewerElement.minimumRenderScale = 1;

const element = document.body.appendChild(new ModelViewerElement());
element.loading = 'eager';
Object.assign(element.style, { width: `${WIDTH}px`, height: `${HEIGHT}px` });

const AUTOMATIC = {
  cameraTarget: 'auto auto auto',
  cameraOrbit: '0deg 75deg 105%',
  minCameraOrbit: 'auto auto auto',
  maxCameraOrbit: 'auto auto auto',
  fieldOfView: 'auto',
  maxFieldOfView: 'auto',
};

function settingsFor({ eye, target }) {
  const { theta, phi, radius } = new Spherical().setFromVector3(new Vector3(...eye).sub(new Vector3(...target)));
  return {
    cameraTarget: target.map((it) => `${it}m`).join(' '),
    cameraOrbit: `${theta}rad ${phi}rad ${radius}m`,
    minCameraOrbit: 'auto auto 0m',
    maxCameraOrbit: `auto auto ${radius}m`,
    fieldOfView: `${FIELD_OF_VIEW}rad`,
    maxFieldOfView: `${FIELD_OF_VIEW}rad`,
  };
}

async function apply(settings) {
  Object.assign(element, settings);
  await element.updateComplete;
  element.jumpCameraToGoal();
  await element.updateComplete;
  // The camera moves in one frame, and is drawn by the next.
  await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
}

let loads = 0;

export async function load(url) {
  Object.assign(element, AUTOMATIC);
  await new Promise((resolve, reject) => {
    element.addEventListener('load', resolve, { once: true });
    element.addEventListener('error', ({ detail }) => reject(detail.sourceError), { once: true });
    // The same address twice would not load again.
    element.src = `${url}?${loads++}`;
  });
  const { x, y, z } = element.getBoundingBoxCenter();
  return {
    bounds: { centre: [x, y, z], radius: new Vector3().copy(element.getDimensions()).length() / 2 },
    async draw(view) {
      await apply(view ? settingsFor(view) : AUTOMATIC);
      return createImageBitmap(await element.toBlob());
    },
  };
}
