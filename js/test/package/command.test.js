// `npx meshtwin` against the native command.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { PRESETS, SCENES, original } from '../support/models.js';
import { FRAME, installed, native, npx, project, splitFrame, write, writeHuge, writeTooMany } from './project.js';

/** Each file below a folder, with its permissions and bytes. */
function contents(folder) {
  const names = fs.readdirSync(folder, { recursive: true }).sort();
  const files = names.filter((name) => fs.statSync(join(folder, name)).isFile());
  return files.map((name) => [name, fs.statSync(join(folder, name)).mode, fs.readFileSync(join(folder, name))]);
}

let folders = 0;

/** Runs commands in two equal folders, one for each build, and compares all that they do. */
function assertSame(commands, options) {
  const [ours, theirs] = [installed, native].map((run) => {
    const name = `run-${folders++}`;
    const { text, bin } = splitFrame('split%20data.bin');
    for (const scene of SCENES) write(`${name}/scenes/${scene}.glb`, fs.readFileSync(original(scene)));
    write(`${name}/frame.glb`, fs.readFileSync(FRAME));
    write(`${name}/mixed/broken.glb`, 'nonsense');
    fs.chmodSync(write(`${name}/mixed/deep/split.gltf`, text), 0o600);
    write(`${name}/mixed/deep/split data.bin`, bin);
    const cwd = join(project, name);
    return { outcomes: commands.map((args) => run(args, { cwd, ...options })), files: contents(cwd) };
  });
  assert.deepEqual(ours, theirs);
  return ours.outcomes.map((outcome) => outcome.status);
}

test('npx finds the command', () => {
  assert.deepEqual(npx('meshtwin --version').stdout, native('--version').stdout);
});

test('every scene gets the same bytes and summary under each preset', () => {
  const flags = [...PRESETS, 'web --for three --drop unused-attributes'];
  const commands = flags.map((it, index) => `optimize scenes frame.glb --out-dir out${index} --preset ${it}`);
  assert.deepEqual(assertSame(commands), [0, 0, 0, 0]);
});

test('folders, separate buffers and budgets work alike', () => {
  const statuses = assertSame([
    'optimize mixed --out-dir out',
    'optimize mixed/deep --in-place --verify',
    'optimize frame.glb -o out/again.gltf --max-bytes 1kB',
    'optimize frame.glb -o out/again.gltf --preset web',
    'verify frame.glb out/again.gltf --preset web --names',
    'verify frame.glb out/again.gltf --max-error 0',
  ]);
  assert.deepEqual(statuses, [1, 0, 3, 0, 0, 1]);
});

test('an output goes through a link whose file does not exist yet', () => {
  write('linked/frame.glb', fs.readFileSync(FRAME));
  const cwd = join(project, 'linked');
  fs.symlinkSync('dist/real.gltf', join(cwd, 'link.gltf'));
  assert.equal(installed('optimize frame.glb -o link.gltf', { cwd }).status, 0);
  assert.equal(native('verify frame.glb dist/real.gltf', { cwd }).status, 0);
  assert.ok(fs.lstatSync(join(cwd, 'link.gltf')).isSymbolicLink());
});

test('help, mistakes and missing files read alike', () => {
  const statuses = assertSame([
    '--help',
    'optimize --help',
    'completions bash',
    'optimize frame.glb --preset tiny',
    'optimize frame.glb -o frame.glb',
    'inspect absent.glb',
  ]);
  assert.deepEqual(statuses, [0, 0, 0, 2, 2, 1]);
});

test('pipes and colours work alike', () => {
  const options = { input: fs.readFileSync(FRAME), variables: { CLICOLOR_FORCE: '1' } };
  assert.deepEqual(assertSame(['optimize - -o - --preset share', 'verify frame.glb -'], options), [0, 0]);
});

test('inspect lists the same shapes, and measures the download', () => {
  const [ours, theirs] = [installed, native].map((run) => run('inspect -', { input: fs.readFileSync(FRAME) }));
  const shapes = ({ stdout }) => stdout.toString().match(/Shapes that save most[^]*?(\n\n|$)/)[0].trim();
  assert.equal(shapes(ours), shapes(theirs));
  assert.match(ours.stdout.toString(), /Brotli/);
});

test('a model that is too large names the native command, and the run goes on', () => {
  for (const name of ['a', 'd']) write(`large/${name}.glb`, fs.readFileSync(FRAME));
  writeHuge('large/b.glb');
  writeTooMany('large/c.gltf');
  const { status, stderr } = installed('optimize large --out-dir small');
  assert.equal(status, 1);
  assert.match(stderr, /b\.glb: .*native `meshtwin` command[^]*c\.gltf: .*native `meshtwin` command[^]*2 of 4 models/);
  assert.deepEqual(fs.readdirSync(join(project, 'small')), ['a.glb', 'd.glb']);
});
