// Tilesets in CesiumJS, and in three.js with 3d-tiles-renderer.

import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { address, savePicture, stage } from '../support/browser.js';
import { ELEMENTS } from '../support/house.js';
import { generated, original } from '../support/models.js';
import { tileset, variant } from '../support/tilesets.js';

/** The share of the covered pixels that may differ. */
const ALIKE = 0.005;

const HOUSE = { eye: [7, 5, 20], target: [7, 5, 0] };
const VIEWS = [
  ['house', HOUSE],
  ['gallery', { eye: [7, 4, 18], target: [7, 4, 0] }],
  // Most of each is out of sight here, so a box in the wrong place leaves a hole.
  ['house', { eye: [13, 1, 4], target: [12, 2, 0] }],
  ['beams', { eye: [54, 6, 5], target: [56, 6, 0] }],
];

/** Puts the scene under a new node. */
function transform(json, node) {
  json.scenes[0].nodes = [json.nodes.push({ ...node, children: json.scenes[0].nodes }) - 1];
}

const IN_MILLIMETRES = variant('house', 'house-mm', (json) =>
  transform(json, { scale: [1000, 1000, 1000], rotation: [Math.SQRT1_2, 0, 0, Math.SQRT1_2] }));
const CENTRED = variant('house', 'house-rtc', (json) => {
  transform(json, { translation: [-100, -300, 200] });
  json.extensions = { ...json.extensions, CESIUM_RTC: { center: [100, 200, 300] } };
  json.extensionsUsed = [...(json.extensionsUsed ?? []), 'CESIUM_RTC'];
});
const MIXED = variant('house', 'house-mixed', ({ nodes }) => {
  for (const node of nodes) node.extras = { ...node.extras, grade: 1 };
  Object.assign(nodes.find(({ name }) => name === 'Wall 3').extras, { grade: 'A', note: 'cracked', bearing: true });
});

for (const viewer of ['cesium', 'three']) {
  describe(`tiles in ${viewer}`, () => {
    let page, call;
    before(async () => ({ page, call } = await stage('tiles.js')));
    after(() => page.close());

    /** The share of the scene's picture that differs in a tileset. */
    async function compare(scene, path, view, hidden) {
      const { covered, different, fetched, png } = await call('compare', viewer, address(original(scene)), address(path), view, hidden);
      savePicture(`tiles ${viewer} ${scene} ${view.eye} ${path.split('/').at(-2)} ${hidden}`, png);
      assert.ok(covered > 2000 && fetched > 0, 'hardly anything is visible');
      return different / covered;
    }

    for (const [scene, view] of VIEWS) {
      test(`fully refined, ${scene} looks like its input from ${view.eye}`, async () => {
        const share = await compare(scene, tileset([scene]), view);
        assert.ok(share <= ALIKE, `${(100 * share).toFixed(1)}% of the picture differs`);
      });
    }

    test('models in other units, with Z up or with a centre come out in their place', async () => {
      for (const path of [tileset([IN_MILLIMETRES], '--units', 'mm', '--up', 'z'), tileset([CENTRED])]) {
        const share = await compare('house', path, HOUSE);
        assert.ok(share <= ALIKE, `${(100 * share).toFixed(1)}% of the picture differs in ${path}`);
      }
    });

    if (viewer === 'cesium') {
      test('a style meets every column, with one type, in every tile', async () => {
        const path = address(tileset([MIXED], '--column', 'grade', '--column', 'note', '--column', 'bearing'));
        const shown = (condition) => call('styled', viewer, path, HOUSE, condition);
        // Each of these operators throws for a value of another type.
        const wall = await shown("${bearing} || regExp('^A').test(${grade}) || regExp('^c').test(${note})");
        assert.ok(wall > 0);
        assert.equal(wall, await shown("${name} === 'Wall 3'"));
      });
    }

    test('an input can be switched off', async () => {
      const both = tileset(['gallery', 'house']);
      assert.ok((await compare('house', both, HOUSE)) > 10 * ALIKE);
      assert.ok((await compare('house', both, HOUSE, 'gallery.glb')) <= ALIKE);
    });

    test('a click gives the name and the input of the part', async () => {
      const parts = ELEMENTS.filter(({ kind, column }) => kind !== 'Cable' && column % 3 === 1);
      const picked = await call('pick', viewer, address(tileset(['house'])), HOUSE, parts.map((it) => [...it.points[0], 0]));
      assert.deepEqual(picked, parts.map(({ name }) => ({ name, input: 'house.glb' })));
    });

    test('moving closer fetches more tiles', async () => {
      const views = [200, 2].map((distance) => ({ eye: [20, distance, 20 + distance], target: [20, 0, 20] }));
      const [far, near] = await call('approach', viewer, address(tileset([generated('terrain-20000')], '--tile-size', '20kB')), views);
      assert.ok(far.covered > 0 && far.fetched === 1, JSON.stringify(far));
      assert.ok(near.fetched > 2, JSON.stringify(near));
    });
  });
}
