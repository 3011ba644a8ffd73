// The loader as React Three Fiber's `useGLTF` sets it up.

import * as THREE from 'three';
import { MeshoptDecoder } from '/js/node_modules/three-stdlib/libs/MeshoptDecoder.js';
import { GLTFLoader } from '/js/node_modules/three-stdlib/loaders/GLTFLoader.js';
import { renderer } from './three.js';
import { threeViewer } from './three-scene.js';

export const { load } = threeViewer(THREE, renderer, new GLTFLoader().setMeshoptDecoder(MeshoptDecoder()));
