// A part that is batched to save a shader program must save one, and stay a part like any other.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { address, stage } from '../support/browser.js';
import { ODD_BADGE, houseWithBadges } from '../support/house-variants.js';
import { optimizedAgain } from '../support/models.js';

const VIEW = { eye: [4, 6, 4], target: [4, 6, 0] };
const INPUT = houseWithBadges(1);
const [BATCHED, MERGED] = [INPUT, houseWithBadges(8)].map((input) => address(optimizedAgain(input, 'web')));

test('three.js compiles one program fewer, and picks the part', async () => {
  const inspect = async ({ Parts, gltf, renderer, pictureOf, hitsAt }, [x, y]) => {
    pictureOf(gltf.scene);
    const hits = hitsAt(x, y);
    return { programs: renderer.info.programs.length, isInstance: 'instanceId' in hits[0], name: (await Parts.of(gltf)).pick(hits).name };
  };
  const results = [];
  for (const url of [BATCHED, MERGED]) {
    // A renderer keeps its programs, so each model gets a new page.
    const { page, call } = await stage('parts.js');
    results.push(await call('run', String(inspect), url, ODD_BADGE.point));
    await page.close();
  }
  const [batched, merged] = results;
  assert.equal(merged.isInstance, false);
  assert.deepEqual(batched, { programs: merged.programs - 1, isInstance: true, name: ODD_BADGE.name });
});

test('CesiumJS picks and styles the part', async () => {
  const { page, call } = await stage('viewers.js');
  const [{ name }] = await call('pickInCesium', BATCHED, VIEW, [ODD_BADGE.point]);
  const style = { color: `\${name} === '${ODD_BADGE.name}' ? color('red') : color('white')` };
  const [[red, , blue]] = await call('styleInCesium', BATCHED, VIEW, style, [ODD_BADGE.point]);
  await page.close();
  assert.equal(name, ODD_BADGE.name);
  assert.ok(red > 2 * blue, `the red badge has ${red} of red and ${blue} of blue`);
});

test('the part can be hidden, and moved out of its batch of one', async () => {
  const move = async ({ Parts, gltf, hitsAt }, { name, point: [x, y] }) => {
    const parts = await Parts.of(gltf);
    const part = parts.get(name);
    const places = () => [0, 30].map((shift) => parts.pick(hitsAt(x + shift, y)) === part);
    part.visible = false;
    const hidden = places();
    part.visible = true;
    part.detach().position.x += 30;
    const moved = places();
    part.attach();
    return { hidden, moved, back: places() };
  };
  const { page, call } = await stage('parts.js');
  const picked = await call('run', String(move), BATCHED, ODD_BADGE);
  await page.close();
  assert.deepEqual(picked, { hidden: [false, false], moved: [false, true], back: [true, false] });
});
