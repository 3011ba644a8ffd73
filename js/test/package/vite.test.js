// A Vite app that imports one model through the plugin, and optimizes another in the browser.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { build, createLogger, createServer, preview } from 'vite';

import { browser } from '../support/browser.js';
import { lend, load, native, project, splitFrame, write } from './project.js';

const { default: meshtwin } = await load('meshtwin/vite');
const { text, bin } = splitFrame('plant.bin');

function nativeResult() {
  assert.equal(native('optimize plant.gltf -o native.glb --preset web').status, 0);
  return fs.readFileSync(join(project, 'native.glb'));
}

lend('three');
write('plant.gltf', text);
write('plant.bin', bin);
write('index.html', '<script type="module" src="main.js"></script>');
write(
  'main.js',
  `import * as THREE from 'three';
  import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
  import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
  import { optimize } from 'meshtwin';
  import url from './plant.gltf?meshtwin';

  async function show() {
    const { scene } = await new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).loadAsync(url);
    const { center, radius } = new THREE.Box3().setFromObject(scene).getBoundingSphere(new THREE.Sphere());
    const camera = new THREE.PerspectiveCamera(50, 2, radius / 10, radius * 10);
    camera.position.copy(center).addScalar(radius);
    camera.lookAt(center);
    const renderer = new THREE.WebGLRenderer({ alpha: true });
    renderer.render(scene, camera);
    const gl = renderer.getContext();
    const pixels = new Uint8Array(300 * 150 * 4);
    gl.readPixels(0, 0, 300, 150, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
    return pixels.filter((value, index) => index % 4 === 3 && value > 0).length / (300 * 150);
  }
  Object.assign(window, { url, optimize, covered: show() });`,
);

function config(options) {
  const plugins = [meshtwin({ preset: 'web', ...options })];
  return { root: project, base: '/app/', configFile: false, logLevel: 'silent', plugins };
}

/** Opens the app, and checks the model that it shows and the functions that it bundled. */
async function visit(server) {
  const page = await browser.newPage();
  await page.goto(server.resolvedUrls.local[0]);
  await page.waitForFunction(() => window.covered);
  assert.ok((await page.evaluate(() => window.covered)) > 0.02, 'the model covers some of the picture');
  assert.ok(nativeResult().equals(await served(page)));

  const outcome = await page.evaluate(async (files) => {
    const [data, bin] = files.map((bytes) => new Blob([Uint8Array.from(atob(bytes), (it) => it.charCodeAt(0))]));
    const model = { data, name: 'plant.gltf', files: { 'plant.bin': bin } };
    const stages = new Set();
    const onProgress = ({ stage }) => stages.add(stage);
    const controller = new AbortController();
    const abort = { signal: controller.signal, onProgress: () => controller.abort() };
    return {
      aborted: await window.optimize(model, abort).catch((error) => error.name),
      refused: await window.optimize(new File(['?'], 'bad.glb')).catch((error) => error.message),
      data: [...(await window.optimize(model, { preset: 'web', output: 'out.glb', onProgress })).data],
      stages: [...stages],
    };
  }, [text.toString('base64'), bin.toString('base64')]);
  assert.ok(nativeResult().equals(Buffer.from(outcome.data)));
  assert.equal(outcome.aborted, 'AbortError');
  assert.match(outcome.refused, /^bad\.glb: this is another kind of file/);
  assert.ok(outcome.stages.includes('match'));
  return page;
}

async function served(page) {
  const response = await page.request.get(await page.evaluate(() => new URL(window.url, location).href));
  return response.body();
}

test('a built app shows the optimized model, and a second build reuses it', async (t) => {
  await build(config());
  const server = await preview(config());
  t.after(() => server.close());
  await (await visit(server)).close();

  const cache = join(project, 'node_modules/.vite/meshtwin');
  const stamps = () => fs.readdirSync(cache).map((name) => fs.statSync(join(cache, name)).mtimeMs);
  const before = stamps();
  await build(config());
  assert.deepEqual(stamps(), before);
  await build(config({ preset: 'share' }));
  assert.ok(stamps().length > before.length);
});

test("each build prints the command's saving and what the loader needs, once for a model", async () => {
  const { stdout, stderr } = native('optimize plant.gltf -o native.glb --preset web');
  const [, before, after, change] = `${stdout}${stderr}`.match(/bytes +(\S+ \w+) → +(\S+ \w+) +(\S+)/);
  write('twice.js', "export { default } from './plant.gltf?meshtwin'; console.log(new URL('./plant.gltf?meshtwin', import.meta.url));");
  // The second build takes the model from the cache.
  for (let round = 0; round < 2; round++) {
    const lines = [];
    const customLogger = { ...createLogger('silent'), info: (line) => lines.push(line) };
    await build({ ...config({ drawCallCost: 2001 }), customLogger, build: { write: false, rollupOptions: { input: join(project, 'twice.js') } } });
    const [summary, ...others] = lines.filter((line) => line.startsWith('meshtwin: plant.gltf'));
    assert.deepEqual(others, []);
    assert.ok(summary.includes(`${before} → ${after}  ${change}`), summary);
    assert.match(summary, /draw calls +132 → \d[^]*EXT_meshopt_compression[^]*setMeshoptDecoder/);
    assert.doesNotMatch(summary, /--/);
  }
});

test('the development server reloads when the buffer of a model changes', async (t) => {
  const server = await (await createServer(config())).listen();
  t.after(() => server.close());
  t.after(() => write('plant.bin', bin));
  const page = await visit(server);
  const earlier = await page.evaluate(() => window.url);
  const changed = Buffer.from(bin);
  changed.writeFloatLE(changed.readFloatLE(0) + 0.01, 0);
  write('plant.bin', changed);
  await page.waitForFunction((earlier) => window.url && window.url !== earlier, earlier);
  assert.ok(nativeResult().equals(await served(page)));
  await page.close();
});

test('a budget or a bad model fails the build with the name of the file', async () => {
  await assert.rejects(build(config({ maxBytes: 1000 })), /plant\.gltf: over budget.*maxBytes allows 1,000/);
  await assert.rejects(build(config({ maxDrawCalls: 0 })), /plant\.gltf: over budget.*draw calls/);
  await assert.rejects(build(config({ simplify: '0.1%', maxTriangles: 0 })), /over budget.*drawn triangles/);
  write('plant.bin', bin.subarray(0, 100));
  await assert.rejects(build(config()), /plant\.gltf: buffers\[0\].*cut short/);
});
