// Tilesets in CesiumJS, and in three.js with 3d-tiles-renderer.

import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { address, savePicture, stage } from '../support/browser.js';
import { ELEMENTS } from '../support/house.js';
import { original } from '../support/models.js';
import { tileset } from '../support/tilesets.js';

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
      const views = [80, 12].map((distance) => ({ eye: [7, 5, distance], target: [7, 5, 0] }));
      const [far, near] = await call('approach', viewer, address(tileset(['house'])), views);
      assert.ok(far.covered > 0 && far.fetched === 1, JSON.stringify(far));
      assert.ok(near.fetched > 2, JSON.stringify(near));
    });
  });
}
