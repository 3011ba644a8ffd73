// An empty project with the tarball from `npm run package` installed, and no Rust on its path.

import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';

import { ROOT, command, folder } from '../support/models.js';

export const FRAME = join(ROOT, 'assets/frame.glb');
export const project = join(folder, 'project');

const withoutRust = process.env.PATH.split(delimiter).filter((it) => !fs.existsSync(join(it, 'cargo')));
const env = { ...process.env, PATH: withoutRust.join(delimiter), CLICOLOR_FORCE: '' };
const [tarball] = fs.readdirSync(join(ROOT, 'js/dist'));

write('package.json', '{ "private": true, "type": "module" }');
execFileSync('npm', ['install', '--offline', '--no-audit', join(ROOT, 'js/dist', tarball)], { cwd: project, env });

/** Writes a file into the project, and returns its path. */
export function write(name, data) {
  const path = join(project, name);
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, data);
  return path;
}

/** Imports an entry of the installed package, as a module of the project would. */
export function load(entry) {
  const source = `export * as entry from '${entry}';`;
  return import(pathToFileURL(write(`${entry.replace('/', '-')}.js`, source))).then((module) => module.entry);
}

/** Lends the project one of the repository's development packages. */
export function lend(name) {
  fs.symlinkSync(join(ROOT, 'js/node_modules', name), join(project, 'node_modules', name));
}

function run(program, args, { cwd = project, input, variables } = {}) {
  const options = { cwd, input, env: { ...env, ...variables }, maxBuffer: Infinity };
  const { status, stdout, stderr } = spawnSync(program, args, options);
  return { status, stdout, stderr: stderr.toString() };
}

/** Each takes its arguments as one string, which is split at spaces. */
export const native = (args, options) => run(command, args.split(' '), options);
export const installed = (args, options) => run(join(project, 'node_modules/.bin/meshtwin'), args.split(' '), options);
export const npx = (args, options) => run('npx', ['--offline', ...args.split(' ')], options);

/** The sample as JSON that names this buffer, and the buffer's bytes. */
export function splitFrame(uri) {
  const glb = fs.readFileSync(FRAME);
  const end = 20 + glb.readUInt32LE(12);
  const json = JSON.parse(glb.subarray(20, end));
  json.buffers[0].uri = uri;
  return { text: Buffer.from(JSON.stringify(json)), bin: glb.subarray(end + 8) };
}

/** A model of 3 GiB that takes no room on the disk. */
export function writeHuge(name) {
  const path = write(name, 'glTF');
  fs.truncateSync(path, 3 * 2 ** 30);
  return path;
}

/** A model whose three buffers of 1.5 GiB each fit into WebAssembly's memory, but not all together. */
export function writeTooMany(name) {
  const byteLength = 1.5 * 2 ** 30;
  const buffers = ['a.bin', 'b.bin', 'c.bin'].map((uri) => ({ uri, byteLength }));
  for (const { uri } of buffers) fs.truncateSync(write(join(dirname(name), uri), ''), byteLength);
  return write(name, JSON.stringify({ asset: { version: '2.0' }, buffers }));
}
