// `--for three` means three.js as people run it. `viewers.test.js` has the newest `WebGLRenderer`.

import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { address, savePicture, stage } from '../support/browser.js';
import { readGlb } from '../support/glb.js';
import { optimized, original } from '../support/models.js';

/** The share of the covered pixels that may differ. */
const ALIKE = 0.005;
const VIEW = { eye: [7, 5, 20], target: [7, 5, 0] };
const SETUPS = ['three-r160', 'three-stdlib', 'three-webgpu-r185', 'three-webgpu'];
const OUTPUTS = { 'web': optimized('house', 'web'), 'web for three.js': optimized('house', 'web', '--for', 'three') };

test('the output for three.js has instance colours, merged parts and faces without normals', () => {
  const { nodes, meshes } = readGlb(OUTPUTS['web for three.js']).json;
  const primitives = meshes.flatMap((mesh) => mesh.primitives);
  assert.ok(nodes.some((node) => node.extensions?.EXT_mesh_gpu_instancing?.attributes._COLOR_0 !== undefined));
  assert.ok(primitives.some((primitive) => primitive.extensions?.EXT_mesh_features?.featureIds[0].featureCount > 1));
  assert.ok(primitives.some(({ mode = 4, attributes }) => mode === 4 && attributes.NORMAL === undefined));
});

for (const setup of SETUPS) {
  describe(setup, () => {
    let page, call;
    before(async () => ({ page, call } = await stage('viewers.js')));
    after(() => page.close());

    for (const [version, output] of Object.entries(OUTPUTS)) {
      test(`the house looks the same under ${version}`, async () => {
        const { before, different, png } = await call('compare', setup, address(original('house')), address(output), VIEW);
        savePicture(`${setup} ${version}`, png);
        assert.ok(before.covered > 4000, 'the input is hardly visible');
        assert.ok(different <= ALIKE * before.covered, `${different} of ${before.covered} pixels differ`);
      });
    }
  });
}
