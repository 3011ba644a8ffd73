// Builds tiny models that need a decoder: each is one square, which fills the middle of the view.

import draco3d from 'draco3d';
import { KHR_DF_MODEL_UASTC, KHR_DF_TRANSFER_SRGB, createDefaultContainer, write } from 'three/addons/libs/ktx-parse.module.js';

const POSITIONS = new Float32Array([-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0]);
const INDICES = new Uint32Array([0, 1, 2, 0, 2, 3]);
const [FLOAT, UNSIGNED_INT] = [5126, 5125];

const bytesOf = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);

/** The JSON of an unlit square, whose buffers are at these URIs with these contents. */
function square(buffers, material) {
  const entries = Object.entries(buffers);
  return {
    asset: { version: '2.0' },
    extensionsUsed: ['KHR_materials_unlit'],
    scene: 0,
    scenes: [{ nodes: [0] }],
    nodes: [{ name: 'Square', mesh: 0 }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 }, indices: 1, material: 0 }] }],
    materials: [{ pbrMetallicRoughness: material, extensions: { KHR_materials_unlit: {} } }],
    accessors: [
      { componentType: FLOAT, count: 4, type: 'VEC3', min: [-1, -1, 0], max: [1, 1, 0] },
      { componentType: UNSIGNED_INT, count: 6, type: 'SCALAR' },
    ],
    bufferViews: entries.map(([, bytes], buffer) => ({ buffer, byteLength: bytes.length })),
    buffers: entries.map(([uri, bytes]) => ({ uri, byteLength: bytes.length })),
  };
}

function require(json, extension) {
  json.extensionsUsed.push(extension);
  json.extensionsRequired = [extension];
}

/** The files of a green square in Draco, by their names. */
export async function dracoFiles() {
  const draco = await draco3d.createEncoderModule();
  const [builder, mesh, encoded] = [new draco.MeshBuilder(), new draco.Mesh(), new draco.DracoInt8Array()];
  builder.AddFacesToMesh(mesh, 2, INDICES);
  const POSITION = builder.AddFloatAttributeToMesh(mesh, draco.POSITION, 4, 3, POSITIONS);
  const length = new draco.Encoder().EncodeMeshToDracoBuffer(mesh, encoded);
  const buffers = { 'square.bin': Buffer.from(Array.from({ length }, (_, index) => encoded.GetValue(index))) };

  const json = square(buffers, { baseColorFactor: [0, 1, 0, 1] });
  json.meshes[0].primitives[0].extensions = { KHR_draco_mesh_compression: { bufferView: 0, attributes: { POSITION } } };
  require(json, 'KHR_draco_mesh_compression');
  return { 'square.gltf': JSON.stringify(json), ...buffers };
}

/** The files of a white square with a green KTX2 texture, which lies in a folder, by their paths. */
export function ktx2Files() {
  const buffers = { 'positions.bin': bytesOf(POSITIONS), 'indices.bin': bytesOf(INDICES), 'uvs.bin': Buffer.alloc(32) };
  const json = square(buffers, { baseColorTexture: { index: 0 } });
  json.accessors.push({ componentType: FLOAT, count: 4, type: 'VEC2' });
  json.accessors.forEach((accessor, index) => (accessor.bufferView = index));
  json.meshes[0].primitives[0].attributes.TEXCOORD_0 = 2;
  json.textures = [{ extensions: { KHR_texture_basisu: { source: 0 } } }];
  json.images = [{ uri: 'textures/all%20green.ktx2' }];
  require(json, 'KHR_texture_basisu');
  return { 'square.gltf': JSON.stringify(json), ...buffers, 'textures/all green.ktx2': greenKtx2() };
}

/** One UASTC block in the mode for a solid colour: five bits for the mode, and then RGBA. */
function greenKtx2() {
  const [SOLID_MODE, MODE_BITS, OPAQUE_GREEN] = [0x17n, 5n, 0xff00ff00n];
  const block = Buffer.alloc(16);
  block.writeBigUInt64LE(SOLID_MODE | (OPAQUE_GREEN << MODE_BITS));
  const container = Object.assign(createDefaultContainer(), { pixelWidth: 4, pixelHeight: 4, levelCount: 1 });
  container.levels = [{ levelData: block, uncompressedByteLength: block.length }];
  Object.assign(container.dataFormatDescriptor[0], {
    colorModel: KHR_DF_MODEL_UASTC,
    transferFunction: KHR_DF_TRANSFER_SRGB,
    texelBlockDimension: [3, 3, 0, 0],
    bytesPlane: [block.length, 0, 0, 0, 0, 0, 0, 0],
    samples: [{ bitOffset: 0, bitLength: 127, channelType: 0, samplePosition: [0, 0, 0, 0], sampleLower: 0, sampleUpper: 0xffffffff }],
  });
  return Buffer.from(write(container));
}
