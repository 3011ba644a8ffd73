// Two clones of one model in React Three Fiber, side by side. A click turns a part magenta and lifts it.
// The left one is drei's <Gltf>, and the right one is three.js's own clone.

import { Gltf, useGLTF } from '@react-three/drei/core/Gltf.js';
import { Canvas } from '@react-three/fiber';
import { Parts } from 'meshtwin/three';
import { StrictMode, createElement, useEffect, useMemo, useState } from 'react';
import { createRoot } from 'react-dom/client';

const url = new URLSearchParams(location.search).get('model');
const hasDraco = false;
window.houses = {};

/** Gives a clone its parts, and returns its handler for clicks. */
function useClicks(name, gltf, clone) {
  const [parts, setParts] = useState();
  const [picked, setPicked] = useState();
  useEffect(() => void (clone && Parts.of(gltf, clone).then(setParts)), [gltf, clone]);
  useEffect(() => void (window.houses[name] = parts && { parts, picked }), [name, parts, picked]);
  return (event) => {
    const part = parts?.pick(event);
    if (!part) return;
    event.stopPropagation();
    part.color = 'magenta';
    part.detach().position.y += 12;
    setPicked(part.name);
  };
}

function HouseOfDrei(props) {
  const [clone, ref] = useState();
  const onClick = useClicks('left', useGLTF(url, hasDraco), clone);
  return createElement(Gltf, { src: url, useDraco: hasDraco, ref, onClick, ...props });
}

function HouseOfThree(props) {
  const gltf = useGLTF(url, hasDraco);
  const object = useMemo(() => gltf.scene.clone(), [gltf]);
  return createElement('primitive', { object, onClick: useClicks('right', gltf, object), ...props });
}

// A unit is 15 pixels, and the origins of the houses are 45 pixels from the left and 30 from the bottom of their halves.
const canvas = createElement(
  Canvas,
  { orthographic: true, flat: true, camera: { zoom: 15, position: [0, 0, 20] }, gl: { preserveDrawingBuffer: true, antialias: false } },
  createElement('ambientLight', { intensity: 3 }),
  createElement(HouseOfDrei, { position: [-17, -6, 0] }),
  createElement(HouseOfThree, { position: [3, -6, 0] }),
);
createRoot(document.getElementById('app')).render(createElement(StrictMode, null, canvas));
