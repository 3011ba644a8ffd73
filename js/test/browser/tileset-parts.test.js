// `TilesetParts` of `meshtwin/three`, in 3d-tiles-renderer.

import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { address, savePicture, stage } from '../support/browser.js';
import { ELEMENTS } from '../support/house.js';
import { original } from '../support/models.js';
import { tileset } from '../support/tilesets.js';

/** The share of the covered pixels that may differ. */
const ALIKE = 0.005;
const VIEW = { eye: [7, 5, 20], target: [7, 5, 0] };

const guidOf = (name) => ELEMENTS.find((element) => element.name === name).guid;
const STEPS = [
  ['Sign 1', { color: 'lime' }],
  [null, { color: null }],
  ['Wall 2', { visible: true }],
  ['Storey 0', { visible: false }],
  [guidOf('Sign 3'), { color: 'red' }],
  ['Sign 5', { opacity: 0.4 }],
  // This repeats an earlier key, which must then come after the storey.
  ['Wall 2', { visible: true, color: 'blue' }],
];

let page, call, house;
before(async () => {
  house = address(tileset(['house']));
  ({ page, call } = await stage('tileset-parts.js'));
});
after(() => page.close());

for (const isLate of [false, true]) {
  test(`changes made ${isLate ? 'after' : 'before'} the tiles load hold, also once they load again`, async () => {
    const result = await call('compare', address(original('house')), house, VIEW, STEPS, isLate);
    const { covered, changed, different, fetched, found, shownUnchanged, png } = result;
    savePicture(`tileset parts ${isLate ? 'late' : 'early'}`, png);
    assert.ok(changed > 20 * ALIKE * covered, 'the changes hardly show');
    assert.ok(different.every((pixels) => pixels <= ALIKE * covered), `${different} of ${covered} pixels differ`);
    assert.ok(fetched[0] > 2 && fetched[1] === 2 * fetched[0], `fetched ${fetched}`);
    assert.ok(found[0] > 1 && found[1] === 0, `the storey is in ${found} tiles`);
    assert.equal(shownUnchanged, 0);
  });
}

test('a click finds a part in any tile, unless it is hidden', async () => {
  const elements = ELEMENTS.filter(({ kind, column }) => kind !== 'Cable' && column % 3 === 1);
  const picked = await call('pick', house, VIEW, 'Storey 1', elements.map(({ points }) => [...points[0], 0]));
  assert.deepEqual(picked, elements.map(({ name, storey }) => (storey === 'Storey 1' ? null : name)));
});

test('names hold in a tileset of other units', async () => {
  const inFeet = (point) => point.map((metres) => 0.3048 * metres);
  const view = { eye: inFeet(VIEW.eye), target: inFeet(VIEW.target) };
  const elements = ELEMENTS.filter(({ kind, column }) => kind !== 'Cable' && column === 4);
  const points = elements.map(({ points }) => inFeet([...points[0], 0]));
  const picked = await call('pick', address(tileset(['house'], '--units', 'ft')), view, 'Storey 0', points);
  assert.deepEqual(picked, elements.map(({ name, storey }) => (storey === 'Storey 0' ? null : name)));
});

test('a wrong change is refused at once', async () => {
  const thrown = await call('refusals', house, [{ color: {} }, { opacity: 2 }, { colour: 'red' }]);
  assert.deepEqual(thrown, ['TypeError', 'RangeError', 'TypeError']);
});
