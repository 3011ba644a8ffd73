// Reads the GLB container.

import { readFileSync } from 'node:fs';

const [HEADER_BYTES, CHUNK_HEADER_BYTES] = [12, 8];

export function readGlb(path) {
  const glb = readFileSync(path);
  const start = HEADER_BYTES + CHUNK_HEADER_BYTES;
  const end = start + glb.readUInt32LE(HEADER_BYTES);
  return { json: JSON.parse(glb.subarray(start, end)), bin: glb.subarray(end + CHUNK_HEADER_BYTES) };
}
