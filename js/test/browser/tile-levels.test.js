// Coarse tiles, as CesiumJS and 3d-tiles-renderer show them at their default settings.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { address, savePicture, stage } from '../support/browser.js';
import { folder, generated, original } from '../support/models.js';
import { tileset } from '../support/tilesets.js';

/** Colours are compared as the means of squares of this many pixels, since edges may move by two. */
const PATCH = 8;
/** The most that such a mean may differ, of 255: on average, and in the worst square. */
const [USUAL, WORST] = [6, 32];
const TOP_OF_HALL = [10, 6, 30];

/** Each view, and whether it shows coarse tiles and leaves. */
const VIEWS = {
  afar: [{ eye: [35, 50, 85], target: [20, 0, 20] }, { coarse: true, leaves: false }],
  midway: [{ eye: [24, 18, 52], target: [18, 0, 20] }, { coarse: true }],
  near: [{ eye: [14, 9, 40], target: [14, 2, 22] }, { leaves: true }],
};

const report = join(folder, 'yard.json');
const yard = tileset([generated('yard')], '--tile-size', '60kB', '--report', report);
const { tiles } = JSON.parse(readFileSync(report));

for (const viewer of ['cesium', 'three']) {
  describe(`levels of detail in ${viewer}`, () => {
    let page, call;
    before(async () => ({ page, call } = await stage('tiles.js')));
    after(() => page.close());

    for (const [title, [view, expected]] of Object.entries(VIEWS)) {
      test(`from ${title}, the site is whole, in its colours and has its names`, async () => {
        const result = await call('compareLevel', viewer, address(original('yard')), address(yard), view, PATCH, TOP_OF_HALL);
        const { covered, holes, patches, shown, picked, png } = result;
        savePicture(`levels ${viewer} ${title}`, png);
        const drawn = tiles.filter(({ uri }) => shown.some((url) => url.includes(uri)));
        const kinds = { coarse: drawn.some((it) => it.distance !== null), leaves: drawn.some((it) => it.distance === null) };
        assert.deepEqual(kinds, { ...kinds, ...expected });
        assert.ok(covered > 1500, 'hardly anything is visible');
        assert.equal(holes, 0);
        const [usual, worst] = [patches.reduce((sum, it) => sum + it) / patches.length, Math.max(...patches)];
        assert.ok(usual <= USUAL && worst <= WORST, `colours differ by ${usual} on average, and ${worst} at worst`);
        assert.equal(picked, 'hall');
      });
    }
  });
}

test('what is hidden by name holds at a coarse level', async (context) => {
  const { page, call } = await stage('tileset-parts.js');
  context.after(() => page.close());
  const [view] = VIEWS.afar;
  assert.deepEqual(await call('pick', address(yard), view, 'tank 0', [TOP_OF_HALL], false), ['hall']);
  assert.deepEqual(await call('pick', address(yard), view, 'hall', [TOP_OF_HALL], false), ['ground']);
});
