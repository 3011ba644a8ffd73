import * as THREE from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { newCanvas } from '../pictures.js';
import { threeViewer } from './three-scene.js';

export const renderer = new THREE.WebGLRenderer({ canvas: newCanvas(), preserveDrawingBuffer: true });
export const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder);
export const { litScene, cameraFor, load } = threeViewer(THREE, renderer, loader);
