// The tile report's `framingView`, against what 3d-tiles-renderer really fetches.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { address, stage } from '../support/browser.js';
import { folder, generated } from '../support/models.js';
import { tileset } from '../support/tilesets.js';

test('the report says what a viewer fetches and draws when it frames the site', async (context) => {
  const { page, call } = await stage('tiles-view.js');
  context.after(() => page.close());
  const path = join(folder, 'view.json');
  let leftOut = 0;
  for (const scenes of [['house'], ['beams'], ['house', 'beams'], [generated('terrain-20000')]]) {
    const url = address(tileset(scenes, '--report', path, '--tile-size', scenes[0].startsWith('terrain') ? '20kB' : '6kB'));
    const { framingView, tiles } = JSON.parse(readFileSync(path));
    assert.deepEqual(await call('frame', url), framingView, `${scenes}`);
    leftOut += tiles.length - framingView.tiles;
  }
  assert.ok(leftOut > 0, 'every view needs every tile');
});
