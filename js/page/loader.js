// Loads models from memory into three.js, with its decoders from this site.

import { Parts } from 'meshtwin/three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { KTX2Loader } from 'three/addons/loaders/KTX2Loader.js';
import { pathOf } from './files.js';
import { readPieces } from './storage.js';

/** @import { BufferGeometry, InstancedMesh, Material, Mesh, Object3D, WebGLRenderer } from 'three' */

/** @typedef {{ scene: Object3D, parts: Parts, pieces: Awaited<ReturnType<typeof readPieces>> }} Loaded */

const ktx2 = new KTX2Loader();
const draco = new DRACOLoader();

/**
 * @param {Blob} data
 * @param {Map<string, Blob>} files By their paths from the model.
 * @param {WebGLRenderer} renderer
 * @returns {Promise<Loaded>}
 */
export async function load(data, files, renderer) {
  /** @type {string[]} */
  const addresses = [];
  /** @param {{ uri?: string }} resource */
  function redirect(resource) {
    if (!resource.uri || resource.uri.startsWith('data:')) return;
    // A file that was not given is empty, and is never fetched from anywhere.
    resource.uri = URL.createObjectURL(files.get(pathOf(resource.uri)) ?? new Blob());
    addresses.push(resource.uri);
  }

  const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).setDRACOLoader(draco).setKTX2Loader(ktx2.detectSupport(renderer));
  loader.register(({ json }) => ({
    name: 'files in memory',
    beforeRoot: async () => [...(json.buffers ?? []), ...(json.images ?? [])].forEach(redirect),
  }));
  try {
    const gltf = await loader.parseAsync(await data.arrayBuffer(), '');
    if (!gltf.scene) throw new Error('it has no scene');
    return { scene: gltf.scene, pieces: await readPieces(gltf), parts: await Parts.of(gltf) };
  } finally {
    addresses.forEach(URL.revokeObjectURL);
  }
}

/**
 * Frees what a model holds on the graphics card.
 * @param {Object3D} scene
 */
export function dispose(scene) {
  scene.traverse((object) => {
    if (!('geometry' in object)) return;
    const { geometry, material } = /** @type {Mesh<BufferGeometry, Material>} */ (object);
    const textures = Object.values(material).filter((value) => value?.isTexture);
    for (const resource of [geometry, material, ...textures]) resource.dispose();
    if ('isInstancedMesh' in object) /** @type {InstancedMesh} */ (object).dispose();
  });
}
