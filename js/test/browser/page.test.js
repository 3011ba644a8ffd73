// Builds the page, and uses it as a person would.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { build } from 'vite';
import { address, open, savePicture, stage } from '../support/browser.js';
import { dracoFiles, ktx2Files } from '../support/compressed.js';
import { stainedHouse } from '../support/house-variants.js';
import { ELEMENTS } from '../support/house.js';
import { ROOT, command, folder, optimized, original } from '../support/models.js';

const site = join(folder, 'site');
await build({ root: join(ROOT, 'js/page'), logLevel: 'warn', build: { outDir: site, emptyOutDir: true } });

/** The selection's colour. */
const PINK = (r, g, b) => r > 120 && g < r / 2 && b > g;
/** The compressed models' colour. */
const GREEN = (r, g, b) => g > 150 && r < 80 && b < 80;
const ANY = () => true;

let page;
const crashes = [];

/** Gives the tests of a group one page. */
function usePage(options) {
  before(async () => {
    page = await open(address(join(site, 'index.html')), options);
    page.on('pageerror', (error) => crashes.push(error));
    page.setDefaultTimeout(120_000);
  });
  after(async () => {
    await page.close();
    assert.deepEqual(crashes.splice(0), []);
  });
}

/** Writes files into a new folder, and returns their paths. */
function saved(name, files) {
  return Object.entries(files).map(([path, contents]) => {
    const full = join(folder, name, path);
    mkdirSync(dirname(full), { recursive: true });
    writeFileSync(full, contents);
    return full;
  });
}

/** Does something that starts work, and waits for its end. */
async function finishing(action) {
  await page.evaluate(() => {
    const result = document.getElementById('result');
    window.finished = new Promise((done) => new MutationObserver(() => result.classList.contains('stale') || done()).observe(result, { attributeFilter: ['class'] }));
  });
  await action();
  await page.evaluate(() => window.finished);
}

const choose = (...paths) => finishing(() => page.setInputFiles('#files', paths));

/** Drags files or folders in from outside the browser. */
function drop(...files) {
  return finishing(async () => {
    const session = await page.context().newCDPSession(page);
    for (const type of ['dragEnter', 'dragOver', 'drop']) {
      await session.send('Input.dispatchDragEvent', { type, x: 200, y: 300, data: { items: [], files, dragOperationsMask: 1 } });
    }
  });
}

/** The opaque pixels of the stage, with their places in the window. */
async function pixels() {
  const { bytes, left, top, width } = await page.evaluate(async () => {
    // This asks for a frame, and the canvas holds its picture until the end of that frame.
    document.getElementById('by-shape').dispatchEvent(new Event('click'));
    await new Promise(requestAnimationFrame);
    const canvas = document.querySelector('canvas');
    const context = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d', { willReadFrequently: true });
    context.drawImage(canvas, 0, 0);
    const { left, top } = canvas.getBoundingClientRect();
    return { bytes: new Uint8Array(context.getImageData(0, 0, canvas.width, canvas.height).data.buffer), left, top, width: canvas.width };
  });
  const found = [];
  for (let pixel = 0; pixel < bytes.length / 4; pixel++) {
    if (bytes[4 * pixel + 3] < 255) continue;
    const [column, row] = [pixel % width, Math.floor(pixel / width)];
    found.push({ rgb: bytes.slice(4 * pixel, 4 * pixel + 3), x: left + column, y: top + row, isAfter: column >= width / 2 });
  }
  return found;
}

/** Counts the pixels of a colour in each pane, and finds the middle of those in the first. */
async function seen(colour) {
  const all = (await pixels()).filter(({ rgb }) => colour(...rgb));
  const first = all.filter((it) => !it.isAfter);
  // A median, since a few pixels of a texture may have the colour too.
  const middle = (axis) => first.map((it) => it[axis]).sort((a, b) => a - b)[first.length >> 1];
  const paneWidth = (await page.locator('#before').boundingBox()).width;
  return { before: first.length, after: all.length - first.length, x: middle('x'), y: middle('y'), paneWidth };
}

function assertBothShow({ before, after }, least) {
  assert.ok(before >= least && Math.abs(after - before) <= 0.05 * before, `${before} pixels before, and ${after} after`);
}

const text = (selector) => page.innerText(selector);
const rows = () => page.getByRole('treeitem').allInnerTexts();
const downloaded = () => page.$eval('#download', async ({ href, download }) => `${download} ${(await (await fetch(href)).blob()).size}`);

async function find(query) {
  await page.fill('#search', query);
  await page.press('#search', 'Enter');
}

async function assertTotalsOf(path, ...args) {
  const { before, after } = JSON.parse(execFileSync(command, ['inspect', path, '--json', ...args]));
  const totals = await text('#totals');
  for (const key of ['drawCalls', 'storedTriangles']) {
    assert.ok(totals.includes(`${before[key].toLocaleString('en')} → ${after[key].toLocaleString('en')}`), totals);
  }
}

describe('on a desktop', () => {
  usePage({ viewport: { width: 900, height: 560 } });

  test('the welcome says what the page is for, and how to move the camera', async () => {
    assert.match(await text('#welcome'), /Make 3D models smaller[^]*scroll to zoom/);
    savePicture('page welcome', (await page.screenshot()).toString('base64'));
  });

  for (const [what, pattern] of Object.entries({ sample: /\.glb$/, WebAssembly: /meshtwin_bg.*\.wasm$/, worker: /\/worker-.*\.js$/ })) {
    test(`a failed download of the ${what} is named, with what to do`, async () => {
      await page.route(pattern, (route) => route.abort());
      await finishing(() => page.getByText('Try the sample').click());
      await page.unroute(pattern);
      assert.match(await text('#error'), new RegExp(`${what} could not be .*Check your connection`));
    });
  }

  test("the sample opens, with the report's counts", async () => {
    await finishing(() => page.getByText('Try the sample').click());
    await assertTotalsOf(join(ROOT, 'assets/frame.glb'));
    assertBothShow(await seen(ANY), 2000);
  });

  test("notes offer the page's controls in place of flags", async () => {
    assert.doesNotMatch(await text('#notes'), /--/);
    await finishing(() => page.getByRole('button', { name: 'Preset: share' }).click());
    assert.equal(await page.inputValue('[name=preset]'), 'share');
    await assertTotalsOf(join(ROOT, 'assets/frame.glb'), '--preset', 'share');
  });

  test("a preset and a viewer are applied, and the download is the command's output", async () => {
    await choose(original('house'));
    await finishing(() => page.selectOption('[name=preset]', 'web'));
    await finishing(() => page.selectOption('[name=viewer]', 'three'));
    const options = ['--preset', 'web', '--for', 'three'];
    await assertTotalsOf(original('house'), ...options);
    const [download] = await Promise.all([page.waitForEvent('download'), page.click('#download')]);
    assert.equal(download.suggestedFilename(), 'house.web.glb');
    const expected = execFileSync(command, ['optimize', original('house'), '-o', '-', '--quiet', ...options]);
    assert.ok(expected.equals(readFileSync(await download.path())));
  });

  test('a part is found by its GUID, shown on both sides, and described', async () => {
    await find('0House0000000000000023');
    assert.deepEqual(await rows(), ['Wall 3\nStorey 0']);
    assert.match(await text('#card'), /House › Storey 0\s+Wall 3[^]*merged with other parts[^]*Why merged: \w[^]*class\s+IfcWall/);
    assertBothShow(await seen(PINK), 100);
    savePicture('page on a desktop', (await page.screenshot()).toString('base64'));
  });

  test('search results show where they are', async () => {
    await page.fill('#search', 'n 3');
    assert.deepEqual(await rows(), ['Column 3\nHouse › Storey 0', 'Sign 3\nHouse › Storey 1']);
  });

  test('a click on either side selects on both, and a miss clears the selection', async () => {
    await find('Column 4');
    const { x, y, paneWidth } = await seen(PINK);
    await page.fill('#search', '');
    for (const shift of [0, paneWidth]) {
      await page.mouse.click(x + shift, 115);
      assert.ok(await page.isHidden('#card'));
      await page.mouse.click(x + shift, y);
      assert.equal(await text('#name'), 'Column 4');
      assert.equal(await page.getByRole('treeitem', { selected: true }).innerText(), 'Column 4');
      assertBothShow(await seen(PINK), 50);
    }
  });

  test('the wheel zooms to the pointer on both sides, and the view can be reset', async () => {
    const first = await seen(PINK);
    await page.mouse.move(first.x, first.y);
    await page.mouse.wheel(0, -1000);
    await page.evaluate(() => new Promise(requestAnimationFrame));
    const near = await seen(PINK);
    assertBothShow(near, 2 * first.before);
    assert.ok(Math.hypot(near.x - first.x, near.y - first.y) < 4, 'the part left the pointer');
    await page.click('#reset');
    assert.deepEqual(await seen(PINK), first);
  });

  test('a hidden storey stays hidden under another preset, until all is shown', async () => {
    const all = await seen(ANY);
    await find('Storey 0');
    await page.click('#hide');
    await finishing(() => page.selectOption('[name=preset]', 'instance'));
    const some = await seen(ANY);
    assertBothShow(some, 500);
    assert.ok(some.before < 0.7 * all.before);
    await page.click('#show-all');
    assertBothShow(await seen(ANY), 0.99 * all.before);
  });

  test('everything works by keyboard', async () => {
    await page.fill('#search', '');
    await page.keyboard.press('Escape');
    assert.ok(await page.isHidden('#card'));
    await page.focus('#search');
    for (const key of ['Tab', 'Home', 'ArrowDown', 'ArrowLeft', 'ArrowDown', 'ArrowRight', 'ArrowRight', 'ArrowDown', 'Enter']) {
      await page.keyboard.press(key);
    }
    assert.equal(await text('#name'), 'Cable 1');

    await find('Sign 1');
    const first = await seen(PINK);
    for (const key of ['ArrowLeft', 'Shift+ArrowUp', '+']) {
      await page.press('#after', key);
      assert.notDeepEqual(await seen(PINK), first, key);
      await page.press('#after', 'Home');
      assert.deepEqual(await seen(PINK), first);
    }
  });

  test('a part that was not batched says why', async () => {
    await choose(stainedHouse());
    await find('Window 2');
    assert.match(await text('#fate'), /Why not more: blended/);
  });

  test('parts that only their places tell apart are paired rightly', async () => {
    await choose(original('namesakes'));
    await page.fill('#search', 'Element');
    assert.equal(new Set(await rows()).size, (await rows()).length, 'some results read alike');
    for (const index of [0, 3, 5]) {
      for (const key of ['Home', ...Array(index).fill('ArrowDown'), 'Enter']) await page.press('#tree', key);
      const { x, y, paneWidth } = await seen(PINK);
      const selected = await page.getByRole('treeitem', { selected: true }).getAttribute('id');
      await page.keyboard.press('Escape');
      await page.mouse.click(x + paneWidth, y);
      assert.equal(await page.getByRole('treeitem', { selected: true }).getAttribute('id'), selected);
    }
  });

  test('copies of one shape get one colour', async () => {
    await choose(original('colours'));
    const strongestChannels = async () => new Set((await pixels()).map(({ rgb }) => rgb.indexOf(Math.max(...rgb))));
    assert.equal((await strongestChannels()).size, 3);
    await page.check('#by-shape');
    assert.equal((await strongestChannels()).size, 1);
    await page.uncheck('#by-shape');
  });

  test('markup in names and data stays text', async () => {
    await choose(original('gallery'));
    await find('<img');
    assert.equal(await text('#name'), '<img src=x onerror=alert(1)>');
    assert.match(await text('#data'), /<b>plain<\/b>/);
    assert.equal(await page.locator('main img, main b').count(), 0);
  });

  test('a decoder that cannot be downloaded is named, and the result can still be saved', async () => {
    const other = await open(address(join(site, 'index.html')));
    await other.route(/draco_/, (route) => route.abort());
    await other.setInputFiles('#files', saved('draco', await dracoFiles()));
    await other.waitForSelector('#download[href]');
    assert.match(await other.innerText('#error'), /decoder could not be downloaded/);
    await other.close();
  });

  test('a Draco model opens from a drop of several files', async () => {
    await drop(...saved('draco', await dracoFiles()));
    assert.equal(await text('#error'), '');
    assertBothShow(await seen(GREEN), 5000);
  });

  test('a KTX2 model opens from a folder, dropped or chosen', async () => {
    const model = dirname(saved('ktx2', ktx2Files())[0]);
    for (const action of [() => drop(model), () => finishing(() => page.setInputFiles('#folder', model))]) {
      await choose(original('beams'));
      await action();
      assert.equal(await text('#title'), 'square.gltf');
      assertBothShow(await seen(GREEN), 5000);
    }
  });

  test('a texture in a subfolder is matched by its name', async () => {
    await choose(original('beams'));
    await choose(...saved('loose', ktx2Files()));
    assert.deepEqual([await text('#error'), await text('#title')], ['', 'square.gltf']);
    assertBothShow(await seen(GREEN), 5000);
  });

  test('a file that could be either of two is not guessed, and the missing ones are named', async () => {
    const json = JSON.parse(ktx2Files()['square.gltf']);
    json.images.push({ uri: 'others/all%20green.ktx2' });
    await choose(...saved('ambiguous', { ...ktx2Files(), 'square.gltf': JSON.stringify(json) }));
    assert.match(await text('#error'), /^square\.gltf also needs “textures\/all green\.ktx2” and “others\/all green\.ktx2”/);
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), page.locator('#error').getByText('Open folder').click()]);
    assert.equal(await chooser.element().getAttribute('id'), 'folder');
  });

  test('each of several models can be opened', async () => {
    await choose(original('house'), original('beams'));
    assert.match(await text('#choice'), /2 models/);
    assert.equal(await text('#title'), 'beams.glb');
    await finishing(() => page.selectOption('#model', 'house.glb'));
    assert.equal(await text('#title'), 'house.glb');
    assert.ok(await page.isVisible('#choice'));
    await choose(original('beams'));
    assert.ok(await page.isHidden('#choice'));
  });

  const BAD_FILES = {
    'notes.txt': 'Not a model.',
    'empty.glb': '',
    'short.glb': readFileSync(original('house')).subarray(0, 5000),
  };
  for (const [name, contents] of Object.entries(BAD_FILES)) {
    test(`${name} gets the command's own message, and the open model stays`, async () => {
      const [totals, download] = [await text('#totals'), await downloaded()];
      const [path] = saved('bad', { [name]: contents });
      const { stderr } = spawnSync(command, ['inspect', name], { cwd: dirname(path), encoding: 'utf8' });
      await drop(path);
      const message = await text('#error');
      assert.ok(message.startsWith(name), message);
      assert.equal(`error: ${message}`, stderr.trim());
      assert.match(await text('#kept'), /^beams\.glb is still open/);
      assert.deepEqual([await text('#totals'), await downloaded()], [totals, download]);
      assertBothShow(await seen(ANY), 2000);
    });
  }

  test('after a wrong file, the controls apply to the open model', async () => {
    await finishing(() => page.selectOption('[name=preset]', 'web'));
    assert.match(await downloaded(), /^beams\.web\.glb/);
    await finishing(() => page.selectOption('[name=preset]', 'instance'));
  });

  test('files without a model among them are refused', async () => {
    await drop(...saved('none', { 'a.bin': 'a', 'b.png': 'b' }));
    assert.match(await text('#error'), /no \.glb or \.gltf/);
  });

  test('the file that was opened last wins', async () => {
    const files = await Promise.all(['house', 'beams'].map((name) => [name, [...readFileSync(original(name))]]));
    await finishing(() => page.evaluate(async (files) => {
      for (const [name, bytes] of files) {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], `${name}.glb`));
        dispatchEvent(new DragEvent('drop', { dataTransfer }));
        // The first is well under way when the second arrives.
        const step = document.getElementById('step');
        await new Promise((done) => new MutationObserver(() => step.textContent.includes(name) && done()).observe(step, { childList: true }));
      }
    }, files));
    assert.equal(await text('#title'), 'beams.glb');
    await assertTotalsOf(original('beams'), '--for', 'three');
    assert.equal(page.workers().filter((worker) => worker.url().includes('/site/')).length, 0, 'the first is still at work');
  });

  test('a rebuilt file is read afresh', async () => {
    const path = join(folder, 'rebuilt.glb');
    for (const scene of ['gallery', 'flat-faces']) {
      copyFileSync(original(scene), path);
      await choose(path);
      await assertTotalsOf(path, '--for', 'three');
    }
  });
});

describe('what the card says of a part is true of the download', () => {
  usePage({ viewport: { width: 900, height: 560 } });
  const SOME = ELEMENTS.filter(({ column }) => column === 2);

  /** How the file draws each element, by its JSON and by rays, with none of the page's code. */
  async function factsOf(path) {
    const { page, call } = await stage('parts.js');
    const facts = await call('run', String(({ gltf, hitsAt }, [asked, all]) => {
      const { json, associations } = gltf.parser;
      const objectsOf = ({ points }) => new Set(points.map((point) => hitsAt(...point)[0].object));
      const copiesOf = (node) => json.accessors[Object.values(node.extensions?.EXT_mesh_gpu_instancing?.attributes ?? {})[0]]?.count ?? 1;
      return asked.map((element) => [...objectsOf(element)].map((object) => {
        // A node of several primitives is a group of them.
        const holder = [object, object.parent].find((candidate) => associations.get(candidate)?.nodes !== undefined);
        const { primitives } = json.meshes[json.nodes[associations.get(holder).nodes].mesh];
        const { attributes, indices } = primitives[holder === object ? 0 : holder.children.indexOf(object)];
        const isSame = (primitive) => primitive.attributes.POSITION === attributes.POSITION && primitive.indices === indices;
        const users = json.nodes.filter((node) => json.meshes[node.mesh]?.primitives.some(isSame));
        const isBatched = object.count > 1;
        return {
          isBatched,
          isMerged: !isBatched && all.filter((other) => objectsOf(other).has(object)).length > 1,
          copies: users.reduce((sum, node) => sum + copiesOf(node), 0),
        };
      }));
    }), address(path), [SOME, ELEMENTS]);
    await page.close();
    return facts;
  }

  const RUNS = {
    'a model under share': [original('house'), 'share'],
    'a model under web': [original('house'), 'web'],
    'a batched output that is opened again': [optimized('house', 'instance'), 'instance'],
    'a merged output that is opened again': [optimized('house', 'web'), 'web'],
  };
  for (const [title, [input, preset]] of Object.entries(RUNS)) {
    test(title, async () => {
      await choose(input);
      await finishing(() => page.selectOption('[name=preset]', preset));
      const [download] = await Promise.all([page.waitForEvent('download'), page.click('#download')]);
      const output = join(folder, 'download.glb');
      await download.saveAs(output);
      for (const [index, pieces] of (await factsOf(output)).entries()) {
        await find(SOME[index].guid);
        const said = await text('#fate');
        const claims = {
          draws: !said.includes('draws nothing'),
          isBatched: said.includes('GPU instance'),
          isMerged: said.includes('merged with'),
          copies: Number(said.match(/drawn (?:up to )?(\d+) times/)?.[1] ?? 1),
        };
        assert.deepEqual(claims, {
          draws: true,
          isBatched: pieces.some((piece) => piece.isBatched),
          isMerged: pieces.some((piece) => piece.isMerged),
          copies: Math.max(...pieces.map((piece) => piece.copies)),
        }, `${SOME[index].name}: ${said}`);
      }
    });
  }
});

describe('on a phone', () => {
  const WIDTH = 390;
  usePage({ viewport: { width: WIDTH, height: 800 }, hasTouch: true, isMobile: true });

  /** What sticks out of the window, or is covered by something else. */
  const misfits = () => page.evaluate((width) => {
    const controls = [...document.querySelectorAll('button, a, select, input, h2, #totals dd.values, .pane')].filter((it) => it.checkVisibility());
    const bad = controls.filter((control) => {
      control.scrollIntoView({ block: 'center' });
      const { left, right, top, bottom } = control.getBoundingClientRect();
      return left < 0 || right > width || !control.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
    });
    return [...bad.map((it) => it.outerHTML), ...(document.documentElement.scrollWidth > width ? ['the page'] : [])];
  }, WIDTH);

  const outOfSight = () => page.evaluate(() => ['stage', 'card'].filter((id) => {
    const { top, bottom } = document.getElementById(id).getBoundingClientRect();
    return top < -1 || bottom > innerHeight + 1;
  }));

  test('everything fits, and the counts are the same', async () => {
    assert.deepEqual(await misfits(), []);
    const [path] = saved('phone', { [`${'a-very-long-name'.repeat(5)}.glb`]: readFileSync(original('house')) });
    await choose(path);
    await assertTotalsOf(path);
    await find('Wall 4');
    assert.deepEqual(await misfits(), []);
    savePicture('page on a phone', (await page.screenshot({ fullPage: true })).toString('base64'));
  });

  test('a tap selects a part', async () => {
    await page.locator('#stage').scrollIntoViewIfNeeded();
    await page.evaluate(() => scrollTo(0, 0));
    const { x, y } = await seen(PINK);
    await page.keyboard.press('Escape');
    await page.touchscreen.tap(x, y);
    assert.equal(await text('#name'), 'Wall 4');
    assert.deepEqual(await outOfSight(), []);
    savePicture('page after a tap', (await page.screenshot()).toString('base64'));
  });

  test('a row of the list and Zoom each bring the stage into sight', async () => {
    for (const target of [page.getByRole('treeitem').first(), page.locator('#zoom')]) {
      await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
      assert.deepEqual(await outOfSight(), ['stage']);
      await target.tap();
      assert.deepEqual(await outOfSight(), []);
    }
  });
});
