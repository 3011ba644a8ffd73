// In CesiumJS, every part must pick as itself, and a style must reach it.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { address, stage } from '../support/browser.js';
import { ELEMENTS } from '../support/house.js';
import { optimized, optimizedAgain } from '../support/models.js';
import { BUILDINGS, SKYLIGHT, stainedHouse, town } from '../support/house-variants.js';

const { call } = await stage('viewers.js');

const VIEW = { eye: [7, 5, 20], target: [7, 5, 0] };
/** Every piece of some solid parts. A window's second piece is its glass. */
const PIECES = ELEMENTS.filter(({ kind, column }) => kind !== 'Cable' && column % 3 === 1)
  .flatMap(({ name, extras, points }) => points.map(([x, y]) => ({ name, extras, point: [x, y, 0] })));

const pick = (path, targets) => call('pickInCesium', address(path), VIEW, targets.map(({ point }) => point));

/** A piece may be picked as a feature or as its node, and a feature has the piece's extras. */
async function assertPicksAsItself(path, pieces = PIECES) {
  const picked = await pick(path, pieces);
  assert.deepEqual(picked.map(({ name, node }) => name ?? node), pieces.map(({ name }) => name));
  for (const [index, { node, extras }] of picked.entries()) {
    if (node === undefined) assert.deepEqual(JSON.parse(extras), pieces[index].extras);
  }
  return picked;
}

test('under share, every part picks as its node', async () => {
  assert.ok((await assertPicksAsItself(optimized('house', 'share'))).every(({ node }) => node !== undefined));
});

const WITH_TABLE = {
  'instance': optimized('house', 'instance'),
  'web': optimized('house', 'web'),
  'instance and then web': optimizedAgain(optimized('house', 'instance'), 'web'),
  'web with a kept storey, and then without': optimizedAgain(optimized('house', 'web', '--keep', 'Storey 1'), 'web'),
};

for (const [version, path] of Object.entries(WITH_TABLE)) {
  test(`every part picks as itself: ${version}`, () => assertPicksAsItself(path));
}

for (const preset of ['instance', 'web']) {
  const stained = optimizedAgain(stainedHouse(), preset);

  test(`under ${preset}, blended parts that stayed nodes are features too`, async () => {
    const picked = await assertPicksAsItself(stained, [...PIECES, SKYLIGHT]);
    assert.deepEqual(picked.filter(({ node }) => node !== undefined), []);
  });

  test(`under ${preset}, a style hides and colours blended parts that stayed nodes`, async () => {
    const glassOf = (name) => PIECES.findLast((piece) => piece.name === name).point;
    const points = [...['Window 1', 'Window 4', 'Window 7'].map(glassOf), SKYLIGHT.point];
    const style = { show: "${name} !== 'Window 1'", color: "${name} === 'Window 4' || ${name} === 'Skylight' ? color('red') : color('white')" };
    const [hidden, window, plain, skylight] = await call('styleInCesium', address(stained), VIEW, style, points);
    assert.deepEqual(hidden, [0, 0, 0]);
    for (const colour of [window, skylight]) assert.ok(colour[0] > 2 * colour[2], `the red glass is ${colour}`);
    assert.ok(plain[2] > plain[0], `the blue glass is ${plain}`);
  });

  test(`under ${preset}, an input's own features keep their properties`, async () => {
    const path = optimizedAgain(town(), preset);
    const labelOf = ({ name, owner }) => ({ name, owner });
    assert.deepEqual((await pick(path, BUILDINGS)).map(labelOf), BUILDINGS.map(labelOf));
    await assertPicksAsItself(path);
  });
}
