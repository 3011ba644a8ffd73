import * as THREE from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { newCanvas } from '../pictures.js';
import { DRACO_DECODER } from './common.js';
import { threeViewer } from './three-scene.js';

export const renderer = new THREE.WebGLRenderer({ canvas: newCanvas(), preserveDrawingBuffer: true });
export const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).setDRACOLoader(new DRACOLoader().setDecoderPath(DRACO_DECODER));
export const { litScene, cameraFor, load } = threeViewer(THREE, renderer, loader);
