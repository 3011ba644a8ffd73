import assert from 'node:assert/strict';
import { test } from 'node:test';
import { address, open } from '../support/browser.js';
import { optimized, original } from '../support/models.js';

/** Where the viewer's first camera shows the gallery's part in this column and row. */
async function click(page, column, row) {
  const [x, y] = await page.evaluate(async ([column, row]) => {
    const { Box3, PerspectiveCamera, Sphere, Vector3 } = await import('three');
    const box = new Box3(new Vector3(-0.7, -0.7, -0.8), new Vector3(14.7, 8.7, 0.8));
    const { center, radius } = box.getBoundingSphere(new Sphere());
    const camera = new PerspectiveCamera(35, innerWidth / innerHeight);
    camera.position.set(0.45, 0.4, 0.8).multiplyScalar(3.2 * radius).add(center);
    camera.lookAt(center);
    camera.updateMatrixWorld();
    const spot = new Vector3(2 * column, 2 * row, 0.2).project(camera);
    return [(1 + spot.x) / 2 * innerWidth, (1 - spot.y) / 2 * innerHeight];
  }, [column, row]);
  await page.mouse.click(x, y);
  const [name, place, extras] = await Promise.all(['#name', '#place', '#extras'].map((it) => page.textContent(it)));
  return [name, place, JSON.parse(extras).row];
}

async function view(model) {
  const page = await open(`/js/page/index.html?model=${address(optimized('gallery', model))}`, { viewport: { width: 1000, height: 700 } });
  await page.getByText('draw calls').waitFor();
  return page;
}

for (const [model, copies, unique] of [['share', 'node', 'node'], ['instance', 'instance', 'node'], ['web', 'instance', 'merged']]) {
  test(`a click names the right part in the output of ${model}`, async () => {
    const page = await view(model);
    assert.deepEqual(await click(page, 2, 0), ['mirrored 2', copies, 0]);
    assert.deepEqual(await click(page, 5, 0), ['mirrored 5', copies, 0]);
    assert.deepEqual(await click(page, 6, 1), ['stretched 6', copies, 1]);
    assert.deepEqual(await click(page, 4, 4), ['unique 4', unique, 4]);
    await page.close();
  });
}

test('markup in a name or in extras stays text, and the part is highlighted', async () => {
  const page = await view('web');
  const clip = { x: 500, y: 0, width: 500, height: 700 };
  const plain = await page.screenshot({ clip });
  assert.equal((await click(page, 7, 4))[0], '<img src=x onerror=alert(1)>');
  assert.equal(await page.locator('aside img, aside b').count(), 0);
  assert.ok(!plain.equals(await page.screenshot({ clip })));
});

test('a dropped file opens, and a bad one is explained', async () => {
  const page = await open('/js/page/index.html');
  const drop = (url) => page.evaluate(async (url) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([await (await fetch(url)).blob()], 'model.glb'));
    dispatchEvent(new DragEvent('drop', { dataTransfer }));
  }, url);
  await drop(address(original('gallery')));
  await page.getByText('40 draw calls').waitFor();
  await drop('/README.md');
  await page.getByText('Cannot open the model').waitFor();
});
