// Clones of a model are independent of it and of each other, in three.js and in React Three Fiber.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { build } from 'vite';
import { address, open, savePicture, stage } from '../support/browser.js';
import { ELEMENTS } from '../support/house.js';
import { PRESETS, ROOT, folder, optimized } from '../support/models.js';
import { toolPath } from '../support/tools.js';

const app = join(folder, 'fiber-app');
await build({
  root: join(ROOT, 'js/test/browser/fiber-app'),
  base: './',
  logLevel: 'error',
  // React has a three.js of its own among the tools, so the app holds two copies of it.
  resolve: { alias: Object.fromEntries(['react', 'react-dom', '@react-three'].map((name) => [name, toolPath(name)])) },
  build: { outDir: app, emptyOutDir: true, minify: false },
});

const { call } = await stage('parts.js');
const run = (path, action, argument) => call('run', String(action), address(path), argument);
const HOUSES = { ...Object.fromEntries(PRESETS.map((preset) => [preset, [preset]])), 'web for three.js': ['web', '--for', 'three'] };

for (const [version, args] of Object.entries(HOUSES)) {
  test(`a clone starts as the file has it, and has parts of its own: ${version}`, async () => {
    const results = await run(optimized('house', ...args), async ({ Parts, gltf, hitsAt, pictureOf, difference }) => {
      const { clone: cloneWithSkeletons } = await import('three/addons/utils/SkeletonUtils.js');
      function change(parts) {
        parts.get('Storey 0').opacity = 0.4;
        parts.get('Storey 1').color = 'red';
        for (const name of ['Column 1', 'Wall 1', 'Window 1']) parts.get(name).visible = false;
        for (const name of ['Column 2', 'Wall 2', 'Railing 2']) parts.get(name).detach().position.x += 1;
      }
      const plain = pictureOf(gltf.scene);
      const early = gltf.scene.clone();
      const parts = await Parts.of(gltf);
      const between = gltf.scene.clone();
      change(parts);
      const changed = pictureOf(gltf.scene);
      const clones = [early, between, gltf.scene.clone(), cloneWithSkeletons(gltf.scene), gltf.scene.clone().clone()];
      const results = [];
      for (const clone of clones) {
        const leaked = difference(plain, pictureOf(clone));
        const own = await Parts.of(gltf, clone);
        const hits = [hitsAt(2, 0, clone), hitsAt(2.1, 4.05, clone)];
        const picked = hits.map((hit) => [own.pick(hit)?.name, parts.pick(hit)?.name ?? null]);
        change(own);
        const wrong = difference(changed, pictureOf(clone));
        own.get('House').color = 'blue';
        own.get('Storey 1').visible = false;
        const leakedBack = difference(changed, pictureOf(gltf.scene));
        results.push({ leaked, picked, wrong, leakedBack, isCached: own === (await Parts.of(gltf, clone)) });
      }
      return { changed: difference(plain, changed), results };
    });
    assert.ok(results.changed > 1000);
    const expected = { leaked: 0, picked: [['Column 1', null], ['Wall 1', null]], wrong: 0, leakedBack: 0, isCached: true };
    assert.deepEqual(results.results, Array(5).fill(expected));
  });
}

test('a clone of either scene is found, and anything else is refused', async () => {
  const results = await run(optimized('two-scenes', 'share'), async ({ THREE, Parts, gltf, hitsAt }) => {
    const picked = [];
    for (const scene of gltf.scenes) {
      const clone = scene.clone().add(new THREE.AxesHelper().translateZ(50));
      const parts = await Parts.of(gltf, clone);
      picked.push([0, 2, 4].map((y) => parts.pick(hitsAt(10, y, clone))?.name ?? null));
    }
    const errors = await Promise.all([new THREE.Group(), { current: null }, null].map((other) => Parts.of(gltf, other).catch(({ name }) => name)));
    return { picked, errors, isModel: (await Parts.of(gltf, gltf.scene)) === (await Parts.of(gltf)) };
  });
  assert.deepEqual(results, {
    picked: [['Valve 0-5', 'Valve 1-5', null], [null, 'Valve 1-5', 'Valve 2-5']],
    errors: ['TypeError', 'TypeError', 'TypeError'],
    isModel: true,
  });
});

for (const version of ['instance', 'web for three.js']) {
  test(`two clones in React Three Fiber are drawn, picked and changed by themselves: ${version}`, async () => {
    const [WIDTH, HEIGHT, PIXELS_PER_UNIT] = [600, 240, 15];
    const model = address(optimized('house', ...HOUSES[version]));
    const page = await open(`${address(join(app, 'index.html'))}?model=${model}`, { viewport: { width: WIDTH, height: HEIGHT } });
    const crashes = [];
    page.on('pageerror', (error) => crashes.push(error));
    await page.waitForFunction(() => window.houses?.left && window.houses.right);

    /** For each house, the numbers of its covered and its magenta pixels. */
    const look = () => page.evaluate(async ([width, height]) => {
      for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
      const context = new OffscreenCanvas(width, height).getContext('2d');
      context.drawImage(document.querySelector('canvas'), 0, 0);
      return [0, width / 2].map((left) => {
        const pixels = new Uint32Array(context.getImageData(left, 0, width / 2, height).data.buffer);
        // From the top, a pixel's bytes are alpha, blue, green and red.
        const isMagenta = (pixel) => (pixel & 0xc0c0c0) === 0xc000c0;
        return { covered: pixels.filter(Boolean).length, magenta: pixels.filter(isMagenta).length };
      });
    }, [WIDTH, HEIGHT]);
    async function click(side, name, lift = 0) {
      const [x, y] = ELEMENTS.find((element) => element.name === name).points[0];
      await page.mouse.click((side === 'left' ? 0 : WIDTH / 2) + (3 + x) * PIXELS_PER_UNIT, HEIGHT - (2 + y + lift) * PIXELS_PER_UNIT);
      await page.waitForFunction(([side, name]) => window.houses[side].picked === name, [side, name]);
    }

    const [left, right] = await look();
    assert.ok(right.covered > 8000 && Math.abs(left.covered - right.covered) < 0.01 * right.covered, `${left.covered} and ${right.covered} pixels`);
    assert.deepEqual([left.magenta, right.magenta], [0, 0]);

    await click('left', 'Column 3');
    const [leftChanged, rightUnchanged] = await look();
    assert.ok(leftChanged.magenta > 100);
    assert.deepEqual(rightUnchanged, right);

    await click('right', 'Column 5');
    await page.evaluate(() => window.houses.right.parts.get('Storey 1').hide('storey'));
    const [leftAgain, rightChanged] = await look();
    assert.deepEqual(leftAgain, leftChanged);
    assert.ok(rightChanged.magenta > 100 && rightChanged.covered < 0.8 * right.covered);
    savePicture(`fiber ${version}`, (await page.screenshot()).toString('base64'));

    // The lifted part is picked where it is now.
    await click('left', 'Wall 2');
    await click('left', 'Column 3', 12);
    assert.deepEqual(crashes, []);
    await page.close();
  });
}
