// Releases r183 to r186 read an instance's colour as three floats, whatever the file holds.

import * as THREE from '/js/node_modules/three-r185/build/three.webgpu.js';
import { MeshoptDecoder } from '/js/node_modules/three-r185/examples/jsm/libs/meshopt_decoder.module.js';
import { GLTFLoader } from '/js/node_modules/three-r185/examples/jsm/loaders/GLTFLoader.js';
import { newCanvas } from '../pictures.js';
import { threeViewer } from './three-scene.js';

const renderer = await new THREE.WebGPURenderer({ canvas: newCanvas() }).init();
export const { load } = threeViewer(THREE, renderer, new GLTFLoader().setMeshoptDecoder(MeshoptDecoder));
