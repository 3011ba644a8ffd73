// `optimize`, `inspect` and `verify` in Node.js.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';

import { PRESETS, ROOT } from '../support/models.js';
import { FRAME, load, native, project, splitFrame, write, writeHuge } from './project.js';

const { optimize, inspect, verify, MeshtwinError } = await load('meshtwin');
const frame = fs.readFileSync(FRAME);

test('the WebAssembly is at most 2.5 MB gzipped', (t) => {
  const bytes = fs.readFileSync(join(project, 'node_modules/meshtwin/src/meshtwin/meshtwin_bg.wasm'));
  const gzipped = gzipSync(bytes, { level: 9 }).length;
  t.diagnostic(`${bytes.length} bytes, ${gzipped} gzipped`);
  assert.ok(gzipped <= 2_500_000);
});

test('optimize gives the bytes of the native command, from any kind of input', async () => {
  for (const preset of PRESETS) {
    const expected = native(`optimize - -o - --preset ${preset}`, { input: frame }).stdout;
    const inputs = [frame, new Uint8Array(frame).buffer, new Blob([frame]), FRAME];
    for (const { data, report } of await Promise.all(inputs.map((input) => optimize(input, { preset })))) {
      assert.ok(expected.equals(data));
      assert.equal(report.after.bytes, data.length);
    }
  }
});

test('inspect and verify say what the command says', async () => {
  const expected = JSON.parse(native('inspect - --json --keep Tread*', { input: frame }).stdout);
  // Only the times differ.
  const comparable = (report) => ({ ...report, stages: null });
  assert.deepEqual(comparable(await inspect(frame, { keep: ['Tread*'] })), comparable(expected));

  const { data, html } = await optimize(frame, { preset: 'web', html: true });
  assert.match(html, /data:image\/png/);
  assert.equal((await verify(frame, data, { preset: 'web', verifyNames: true })).same, true);
  const { same, differences } = await verify(frame, data, { maxError: 0 });
  assert.ok(!same && differences.length > 0);
});

test('a model of several files goes in and comes out', async () => {
  const { text, bin } = splitFrame('../data/a%20b.bin');
  const result = await optimize({ data: text, files: { '../data/a b.bin': bin } }, { output: 'out.gltf' });
  assert.equal(result.files.size, 1);
  assert.equal((await verify(frame, result)).same, true);
  await assert.rejects(optimize({ data: text, name: 'a.gltf' }), { code: 'model', message: /^a\.gltf: buffers\[0\]/ });
});

test('errors carry the messages of the command', async () => {
  const path = write('broken.glb', 'version https://git-lfs');
  const error = await optimize(path).catch((it) => it);
  assert.ok(error instanceof MeshtwinError);
  assert.equal(`error: ${error.message}\n`, native(`inspect ${path}`).stderr);
  await assert.rejects(optimize(frame, { presett: 'web' }), { code: 'options', message: /presett/ });
  await assert.rejects(optimize(frame, { maxError: NaN }), { code: 'options' });
  await assert.rejects(optimize(42), TypeError);
});

test('after a model that is too large, the next call works', async () => {
  await assert.rejects(optimize(writeHuge('huge.glb')), { code: 'too-large', message: /huge\.glb.*native/ });
  assert.equal((await inspect(frame)).changed, true);
});

test('a signal ends a call that runs or waits, and progress stops with it', async () => {
  const controller = new AbortController();
  const heard = [];
  const onProgress = ({ stage }) => heard.push(stage) === 2 && controller.abort();
  const calls = Array.from({ length: 8 }, () => optimize(frame, { signal: controller.signal, onProgress }));
  await Promise.all(calls.map((call) => assert.rejects(call, { name: 'AbortError' })));
  await assert.rejects(optimize(frame, { signal: controller.signal }), { name: 'AbortError' });
  assert.equal((await inspect(frame)).changed, true);
  assert.equal(heard.length, 2);
});

test('the types accept right calls and refuse wrong ones', () => {
  write(
    'typed.ts',
    `/// <reference types="meshtwin/client" />
    import { optimize } from 'meshtwin';
    import url from './plant.glb?meshtwin';
    const { data, report } = await optimize(new Uint8Array(), { preset: 'web', for: ['three'] });
    export const used: [Blob, number, string] = [new Blob([data]), report.after.drawCalls, url];
    // @ts-expect-error
    await optimize(data, { preset: 'tiny' });`,
  );
  const tsc = join(ROOT, 'js/node_modules/.bin/tsc');
  const args = ['--noEmit', '--strict', '--module', 'nodenext', 'typed.ts'];
  const { status, stdout } = spawnSync(tsc, args, { cwd: project, encoding: 'utf8' });
  assert.equal(status, 0, stdout);
});
