// Every preset must look like its input in every viewer. Each viewer rule is also lifted once, to
// show that it is still needed: when such a test fails, the viewer has been mended.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { address, savePicture, stage } from '../support/browser.js';
import { PRESETS, VIEWERS, folder, optimized, original } from '../support/models.js';

/** The share of the covered pixels that may differ. */
const ALIKE = 0.005;
/** The share that must differ for a picture to count as wrong. */
const WRONG = 4 * ALIKE;
/** How many times too large or too small a viewer may take the model to be. */
const FRAMING_FACTOR = 1.5;

const GRID = { eye: [7, 6, 14], target: [5, 3, 0] };
/** The camera for each scene. */
const VIEWS = {
  'gallery': { eye: [7, 4, 18], target: [7, 4, 0] },
  'house': { eye: [7, 5, 20], target: [7, 5, 0] },
  'normal-map': GRID,
  'tangents': GRID,
  'stretched-tangents': GRID,
  'ellipsoids': GRID,
  'stretched-parent': GRID,
  'double-sided': GRID,
  'mostly-mirrored': GRID,
  'off-centre': GRID,
  'colours': GRID,
  'flat-faces': GRID,
  'turned-root': GRID,
  'panes': GRID,
  // From near the far ends of the long beams, with their middles well out of sight.
  'beams': { eye: [54, 6, 5], target: [56, 6, 0] },
};

/**
 * What each viewer gets wrong once `--for` no longer names it: its `picture` from a given camera,
 * or its own `framing`. Where `also` has the same fault, it goes too.
 */
const FAULTS = {
  'three': [
    { rule: 'normal maps without tangents are not batched', scene: 'normal-map', preset: 'instance', wrong: 'picture', also: 'model-viewer' },
  ],
  'babylon': [
    { rule: 'stretched copies have a mesh of their own', scene: 'ellipsoids', preset: 'share', wrong: 'picture' },
    { rule: 'sorted copies have a mesh of their own', scene: 'panes', preset: 'share', wrong: 'picture' },
    { rule: 'tangents are not stretched', scene: 'stretched-tangents', preset: 'share', wrong: 'picture', also: 'cesium' },
    { rule: 'batches are not sheared', scene: 'stretched-parent', preset: 'instance', wrong: 'picture' },
  ],
  'cesium': [
    { rule: 'instances are not stretched across their normals', scene: 'ellipsoids', preset: 'instance', wrong: 'picture' },
    { rule: 'double-sided copies are not mirrored', scene: 'double-sided', preset: 'share', wrong: 'picture' },
    { rule: 'tangents are not stretched', scene: 'stretched-tangents', preset: 'share', wrong: 'picture', also: 'babylon' },
    { rule: 'tangents are not batched', scene: 'tangents', preset: 'instance', wrong: 'picture' },
    { rule: 'a batch is as large as its bounds', scene: 'beams', preset: 'instance', wrong: 'picture' },
    { rule: 'the outermost mirrored copies are not batched', scene: 'mostly-mirrored', preset: 'instance', wrong: 'framing' },
    { rule: 'a batched mesh lies near its origin', scene: 'off-centre', preset: 'instance', wrong: 'framing', also: 'model-viewer' },
    { rule: 'flat faces keep their normals', scene: 'flat-faces', preset: 'web', wrong: 'picture' },
    { rule: 'colours stay in materials', scene: 'colours', preset: 'web', wrong: 'picture' },
  ],
  'model-viewer': [
    { rule: 'normal maps without tangents are not batched', scene: 'normal-map', preset: 'instance', wrong: 'picture', also: 'three' },
    { rule: 'the outermost copies are not batched', scene: 'double-sided', preset: 'instance', wrong: 'framing' },
    { rule: 'a batched mesh lies near its origin', scene: 'off-centre', preset: 'instance', wrong: 'framing', also: 'cesium' },
  ],
};

for (const viewer of VIEWERS) {
  describe(viewer, () => {
    let page, call;
    before(async () => ({ page, call } = await stage('viewers.js')));
    after(() => page.close());

    /** The share of the picture that differs, and by what factor the viewer's framing is off. */
    async function compare(scene, output) {
      const result = await call('compare', viewer, address(original(scene)), address(output), VIEWS[scene]);
      const { before, after, different, png } = result;
      savePicture(`${viewer} ${basename(output, '.glb')}`, png);
      assert.ok(before.covered > 4000 && before.framed > 300, 'the input is hardly visible');
      const shift = Math.hypot(...before.centre.map((it, axis) => it - after.centre[axis])) / before.radius;
      const ratios = [after.radius / before.radius, 1 + shift, Math.sqrt(after.framed / before.framed)];
      return { picture: different / before.covered, framing: Math.max(...ratios.flatMap((it) => [it, 1 / it])), ratios };
    }

    async function assertAlike(scene, output) {
      const { picture, framing, ratios } = await compare(scene, output);
      assert.ok(picture <= ALIKE, `${(100 * picture).toFixed(1)}% of the picture differs`);
      assert.ok(framing <= FRAMING_FACTOR, `the radius, centre and size on screen are off by ${ratios.map((it) => it.toFixed(2))}`);
    }

    for (const scene of Object.keys(VIEWS)) {
      for (const preset of PRESETS) {
        test(`${scene} looks the same under ${preset}`, () => assertAlike(scene, optimized(scene, preset)));
      }
      test(`${scene} looks the same under web for this viewer alone`, () =>
        assertAlike(scene, optimized(scene, 'web', '--for', viewer)));
    }

    for (const scene of ['gallery', 'house', 'tangents', 'panes']) {
      test(`${scene} looks the same in Draco`, async () => {
        const output = optimized(scene, 'web', '--codec', 'draco');
        assert.ok(readFileSync(output, 'latin1').includes('KHR_draco_mesh_compression'));
        await assertAlike(scene, output);
      });
    }

    for (const { rule, scene, preset, wrong, also } of FAULTS[viewer]) {
      test(`it still needs the rule that ${rule}`, async () => {
        const others = VIEWERS.filter((it) => it !== viewer && it !== also);
        const measured = (await compare(scene, optimized(scene, preset, '--for', others.join(','))))[wrong];
        assert.ok(measured > (wrong === 'picture' ? WRONG : FRAMING_FACTOR), `its ${wrong} is off by only ${measured}`);
      });
    }

    test('a damaged output looks different', async () => {
      // Takes the reflection off one mirrored batch, without changing the length of the JSON.
      const whole = readFileSync(optimized('double-sided', 'instance', '--for', 'three'), 'latin1');
      assert.ok(whole.includes('"scale":[-1'));
      const damaged = join(folder, 'damaged.glb');
      writeFileSync(damaged, whole.replace('"scale":[-1', '"scale":[ 1'), 'latin1');
      assert.ok((await compare('double-sided', damaged)).picture > WRONG);
    });
  });
}
