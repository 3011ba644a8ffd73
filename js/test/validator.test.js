// The Khronos validator must find nothing wrong with any output.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { validateBytes } from 'gltf-validator';
import { PRESETS, SCENES, optimized, original } from './support/models.js';

const SEVERITY_OF_WARNINGS = 1;

/** Errors and warnings. */
async function complaints(bytes) {
  const { issues } = await validateBytes(new Uint8Array(bytes), { maxIssues: 0 });
  return issues.messages.filter((it) => it.severity <= SEVERITY_OF_WARNINGS);
}

for (const scene of SCENES) {
  test(`every output of ${scene} is valid`, async () => {
    // Some inputs earn a warning on purpose, such as for a normal map without tangents.
    const ofInput = await complaints(readFileSync(original(scene)));
    assert.deepEqual(ofInput.filter((it) => it.severity < SEVERITY_OF_WARNINGS), []);
    const excused = new Set(ofInput.map((it) => it.code));
    for (const preset of PRESETS) {
      const ofOutput = await complaints(readFileSync(optimized(scene, preset)));
      assert.deepEqual(ofOutput.filter((it) => !excused.has(it.code)), [], preset);
    }
  });
}

test('a damaged output is not valid', async () => {
  const whole = readFileSync(optimized('gallery', 'instance'), 'latin1');
  const damaged = Buffer.from(whole.replace('"VEC3"', '"VEC4"'), 'latin1');
  assert.notDeepEqual(await complaints(damaged), []);
});
