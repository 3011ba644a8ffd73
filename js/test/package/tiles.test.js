// `tile` in Node.js.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { FRAME, load, native, project } from './project.js';

const { tile, verify } = await load('meshtwin');
const frame = fs.readFileSync(FRAME);

function filesIn(folder) {
  const paths = ['tileset.json', ...fs.readdirSync(join(folder, 'tiles')).map((name) => `tiles/${name}`)];
  return new Map(paths.map((path) => [path, new Uint8Array(fs.readFileSync(join(folder, path)))]));
}

test('tile gives the files of the native command, in memory and in a folder', async () => {
  const [expected, site] = ['native', 'site'].map((name) => join(project, name));
  native(`tile ${FRAME} --out-dir ${expected} --tile-size 8kB --origin 5.87,51.84,52,30`);
  assert.ok(filesIn(expected).size > 2);

  const options = { tileSize: '8kB', origin: [5.87, 51.84, 52, 30] };
  const tileset = await tile({ data: frame, name: 'frame.glb' }, options);
  assert.deepEqual(tileset.files, filesIn(expected));
  assert.equal((await verify(frame, tileset, { verifyNames: true })).same, true);

  await tile([FRAME], { ...options, outDir: site });
  assert.deepEqual(filesIn(site), filesIn(expected));
  assert.equal((await verify(FRAME, join(site, 'tileset.json'))).same, true);
  assert.equal((await verify([FRAME, frame], tileset)).same, false);
});

test('errors name the option or the input', async () => {
  await assert.rejects(tile(frame, { tileSize: 1 }), { code: 'options', message: /tile size/ });
  await assert.rejects(tile([frame, new Uint8Array(9)]), { code: 'model', message: /^input 2: / });
});
