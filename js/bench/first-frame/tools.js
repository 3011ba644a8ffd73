// The optimizers that are compared, and how each is run. The peers must be on the PATH.

import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { readGlb } from '../../test/support/glb.js';
import { compressed } from './server.js';

/**
 * @typedef {object} Tool
 * @property {string} program
 * @property {boolean} keepsNames
 * @property {string[]} settings The lists of flags to try. The one with the smallest download is timed.
 */

/**
 * @typedef {object} Output
 * @property {string} flags The settings that made it.
 * @property {Buffer} body The file as it is sent.
 * @property {string[]} extensions The glTF extensions that it uses.
 */

/** @type {Tool[]} */
export const TOOLS = [
  { program: 'meshtwin', keepsNames: true, settings: ['--preset web'] },
  { program: 'meshtwin', keepsNames: true, settings: ['--preset web --for three'] },
  { program: 'gltfpack', keepsNames: true, settings: ['-cc -kn -ke', '-cz -kn -ke'] },
  { program: 'gltfpack', keepsNames: false, settings: ['-cc -mi', '-cz -mi'] },
  { program: 'gltf-transform', keepsNames: false, settings: ['optimize --simplify false --compress draco'] },
  { program: 'gltf-transform', keepsNames: false, settings: ['optimize --simplify false --texture-compress webp'] },
];

/** @type {Record<string, (input: string, output: string, flags: string[]) => string[]>} */
const COMMAND_LINES = {
  meshtwin: (input, output, flags) => [process.env.MESHTWIN ?? 'meshtwin', 'optimize', input, '-o', output, ...flags],
  gltfpack: (input, output, flags) => ['gltfpack', '-i', input, '-o', output, ...flags],
  'gltf-transform': (input, output, [command, ...flags]) => ['gltf-transform', command, input, output, ...flags],
};

/**
 * @param {string} program
 * @param {string} flags
 * @param {string} input
 * @returns {Promise<Output>}
 */
async function run(program, flags, input) {
  const folder = await mkdtemp(join(tmpdir(), 'meshtwin-'));
  try {
    const output = join(folder, 'output.glb');
    const [command, ...args] = COMMAND_LINES[program](input, output, flags.split(' '));
    await promisify(execFile)(command, args);
    return { flags, body: compressed(await readFile(output)), extensions: readGlb(output).json.extensionsUsed ?? [] };
  } finally {
    await rm(folder, { recursive: true });
  }
}

/**
 * Optimizes a model with each of a tool's settings, and returns the smallest download.
 * @param {Tool} tool
 * @param {string} input
 * @returns {Promise<Output>}
 */
export async function smallestOutput({ program, settings }, input) {
  const outputs = await Promise.all(settings.map((flags) => run(program, flags, input)));
  return outputs.reduce((best, output) => (output.body.length < best.body.length ? output : best));
}
