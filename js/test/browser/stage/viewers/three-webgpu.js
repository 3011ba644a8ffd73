import * as THREE from '/js/node_modules/three/build/three.webgpu.js';
import { newCanvas } from '../pictures.js';
import { loader } from './three.js';
import { threeViewer } from './three-scene.js';

const renderer = await new THREE.WebGPURenderer({ canvas: newCanvas() }).init();
export const { load } = threeViewer(THREE, renderer, loader);
