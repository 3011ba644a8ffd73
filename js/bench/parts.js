// Times `meshtwin/three` on a plant of 100,000 parts of 100 triangles: `npm run bench [-- PARTS]`.
// It draws nothing, so the times leave out the upload that the next frame makes.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { Parts } from 'meshtwin/three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { PRESETS, build, optimized, original } from '../test/support/models.js';

const scene = `plant-${process.argv[2] ?? 100_000}`;
const STATUS_COLOURS = ['red', 'orange', '#2a9d4b'];

/** Each runs once, on every part, in this order: the first of a kind pays for its set-up. */
const CHANGES = {
  hide: (part) => (part.visible = false),
  show: (part) => (part.visible = true),
  colour: (part, index) => (part.color = STATUS_COLOURS[index % STATUS_COLOURS.length]),
  'colour, all different': (part, index) => (part.color = index),
  fade: (part) => (part.opacity = 0.3),
};

/** How long this thread has run, according to Linux. Unlike the clock, it leaves out other programs. */
function threadMilliseconds() {
  return Number(readFileSync('/proc/thread-self/schedstat', 'utf8').split(' ')[0]) / 1e6;
}

async function milliseconds(action) {
  // Earlier steps' garbage, the loader's above all, would be charged to whichever came next.
  global.gc();
  const start = threadMilliseconds();
  await action();
  return Math.round(threadMilliseconds() - start);
}

async function measure(path) {
  const gltf = await new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).parseAsync(new Uint8Array(readFileSync(path)).buffer, '');
  const times = { 'Parts.of': await milliseconds(() => Parts.of(gltf)) };
  const parts = await Parts.of(gltf);
  times['first get'] = await milliseconds(() => parts.get('part 1'));
  const all = [...parts];
  for (const [name, change] of Object.entries(CHANGES)) times[name] = await milliseconds(() => all.forEach(change));
  return times;
}

execFileSync(build('--example', 'scene'), [scene, original(scene)]);
const table = {};
for (const preset of PRESETS) table[preset] = await measure(optimized(scene, preset));
console.table(table);
