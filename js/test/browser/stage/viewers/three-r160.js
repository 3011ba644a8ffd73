import * as THREE from '/js/node_modules/three-r160/build/three.module.js';
import { MeshoptDecoder } from '/js/node_modules/three-r160/examples/jsm/libs/meshopt_decoder.module.js';
import { GLTFLoader } from '/js/node_modules/three-r160/examples/jsm/loaders/GLTFLoader.js';
import { newCanvas } from '../pictures.js';
import { threeViewer } from './three-scene.js';

const renderer = new THREE.WebGLRenderer({ canvas: newCanvas(), preserveDrawingBuffer: true });
export const { load } = threeViewer(THREE, renderer, new GLTFLoader().setMeshoptDecoder(MeshoptDecoder));
