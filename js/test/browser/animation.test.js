// Fitted clips must play as their input does, also between keys and where a channel has one key left.

import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { address, savePicture, stage } from '../support/browser.js';
import { optimized, original } from '../support/models.js';

/** The share of the covered pixels that may differ. */
const ALIKE = 0.005;
/** The share that must differ for a picture to count as another. */
const UNLIKE = 0.2;
const VIEW = { eye: [8, 3, 3.5], target: [0, 0, 3.5] };
/** The input has 30 keys a second, and none of these moments is on one. */
const MOMENTS = [
  { clip: 'wave', time: 0.25 },
  { clip: 'wave', time: 0.99 },
  { clip: 'wave', time: 1.61 },
  { clip: 'hold', time: 1.25 },
];
const FLOATS = optimized('arm', 'web');
const INTEGERS = optimized('arm', 'web', '--for', 'three,babylon');

for (const viewer of ['three', 'three-r160', 'babylon', 'cesium']) {
  describe(viewer, () => {
    let page, call;
    const play = (output) => call('comparePlaying', viewer, address(original('arm')), address(output), VIEW, MOMENTS);
    before(async () => ({ page, call } = await stage('viewers.js')));
    after(() => page.close());

    const outputs = viewer === 'cesium' ? { floats: FLOATS } : { floats: FLOATS, integers: INTEGERS };
    for (const [form, output] of Object.entries(outputs)) {
      test(`clips with rotations as ${form} play the same`, async () => {
        const frames = await play(output);
        for (const [index, { covered, different, moved, lengths, png }] of frames.entries()) {
          savePicture(`${viewer} ${form} frame ${index}`, png);
          assert.ok(covered > 1000, 'the input is hardly visible');
          assert.ok(moved > UNLIKE * covered, 'the clip does not play');
          assert.ok(different <= ALIKE * covered, `${different} of ${covered} pixels differ in frame ${index}`);
          assert.deepEqual(lengths, [2, 2]);
        }
      });
    }

    if (viewer === 'cesium') {
      // Read as integers, the quaternions scale the model until CesiumJS cannot divide its depth range.
      test('rotations must still be floats', () => assert.rejects(play(INTEGERS), /Invalid array length/));
    }
  });
}
