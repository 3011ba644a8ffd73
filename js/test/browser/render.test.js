import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { PRESETS, models, open } from './support.js';

/** The share of the covered pixels that may differ, for edges that move within the bound. */
const THRESHOLD = 0.005;

const page = await open('/js/test/browser/render.html');

async function difference(engine, name) {
  const { covered, different } = await page.evaluate(
    async (args) => (await import('/js/test/browser/render.js')).compare(...args),
    [engine, '/models/input.glb', `/models/${name}.glb`],
  );
  assert.ok(covered > 20000, `the input covers only ${covered} pixels`);
  return different / covered;
}

// Takes the reflection off one mirrored batch, without changing the length of the JSON.
const whole = readFileSync(join(models, 'instance.glb'), 'latin1');
assert.ok(whole.includes('"scale":[-1'));
writeFileSync(join(models, 'damaged.glb'), whole.replace('"scale":[-1', '"scale":[ 1'), 'latin1');

for (const engine of ['three', 'babylon']) {
  for (const preset of PRESETS) {
    test(`${engine} draws the output of ${preset} like the input`, async (t) => {
      const share = await difference(engine, preset);
      t.diagnostic(`${(100 * share).toFixed(3)}% of the pixels differ`);
      assert.ok(share <= THRESHOLD);
    });
  }
  test(`${engine} draws a damaged output differently`, async () => {
    assert.ok(await difference(engine, 'damaged') > 4 * THRESHOLD);
  });
}
