// The HTML report on a phone: its layout, and the search for a part.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { address, open, savePicture } from '../support/browser.js';
import { ROOT, command, folder } from '../support/models.js';

const PHONE = { viewport: { width: 390, height: 844 } };
const LONG_NAME = `CYLINDER 5 of SUBSTRUCTURE 2 of STRUCTURE /${'PS/WD1/'.repeat(12)}M1`;
const MARKUP = '</script><img src=x onerror="window.ran = true"><b>Träger';

/** Writes the report of the sample frame, after `edit` has changed its JSON, and returns its path. */
function reportOf(name, edit) {
  const glb = readFileSync(join(ROOT, 'assets/frame.glb'));
  const jsonEnd = 20 + glb.readUInt32LE(12);
  const gltf = JSON.parse(glb.subarray(20, jsonEnd));
  gltf.buffers[0].uri = `data:application/octet-stream;base64,${glb.subarray(jsonEnd + 8).toString('base64')}`;
  edit(gltf);
  const [input, output, report] = ['gltf', 'out.glb', 'html'].map((ending) => join(folder, `${name}.${ending}`));
  writeFileSync(input, JSON.stringify(gltf));
  execFileSync(command, ['optimize', input, '-o', output, '--report', report, '--keep', 'Tread*', '--quiet']);
  return report;
}

async function openReport(path) {
  const page = await open(address(path), PHONE);
  await page.waitForSelector('#query:enabled');
  return page;
}

async function lookUp(page, words) {
  await page.fill('#query', words);
  return page.locator('#results h3').allTextContents();
}

const named = reportOf('named', (gltf) => {
  const parts = gltf.nodes.filter((node) => node.mesh !== undefined && !node.name.startsWith('Tread'));
  parts.forEach((node, index) => (node.name = `${LONG_NAME}-${index}`));
  parts.at(-1).name = MARKUP;
});

test('nothing is wider than the phone, and no name is cut', async () => {
  const page = await openReport(named);
  await lookUp(page, 'cylinder');
  savePicture('report-phone', await page.screenshot({ fullPage: true }));
  const overflowing = await page.$$eval('main, main *', (elements) =>
    elements
      .filter((it) => it.getBoundingClientRect().right > innerWidth || it.scrollWidth > it.clientWidth + 1)
      .filter((it) => it instanceof HTMLElement)
      .map((it) => it.outerHTML.slice(0, 80)),
  );
  assert.deepEqual(overflowing, []);
  assert.ok((await page.innerText('.shapes')).includes(LONG_NAME));
  assert.ok(await page.$eval('figure img', (image) => image.naturalWidth > 0 && image.clientWidth > 250));
  // The policy would drop a style whose hash is wrong, and all of the above could still hold.
  assert.equal(await page.$eval('.cards', (cards) => getComputedStyle(cards).display), 'grid');
});

test('a part is found by any of its words, and says what became of it', async () => {
  const page = await openReport(named);
  assert.equal((await lookUp(page, `${LONG_NAME}-1`))[0], `${LONG_NAME}-1`);
  assert.deepEqual(await lookUp(page, 'm1-42 cylinder'), [`${LONG_NAME}-42`]);
  assert.match(await page.innerText('#results'), /Batched/i);
  await lookUp(page, 'tread');
  assert.match(await page.innerText('#results'), /Not batched: .*keep/);
  assert.deepEqual(await lookUp(page, 'no such thing'), []);
  assert.match(await page.innerText('#status'), /No part/);
});

test("a shape's card lists its parts", async () => {
  const page = await openReport(named);
  await page.click('.shapes [data-shape="1"]');
  assert.match(await page.innerText('#status'), /^\d+ parts with shape 2, \d+ copies in all\. One part can hold several/);
  const rows = await page.locator('#results li').allInnerTexts();
  assert.ok(rows.length > 1 && rows.every((row) => row.includes('Shape 2,')));
});

test('a name stays text, and no other script may run', async () => {
  const page = await openReport(named);
  assert.deepEqual(await lookUp(page, 'TRÄGER'), [MARKUP]);
  assert.equal(await page.locator('#results img, #results b').count(), 0);
  await assert.rejects(page.addScriptTag({ content: 'window.ran = true' }), /Content Security Policy/);
  assert.equal(await page.evaluate(() => window.ran), undefined);
});

test('100,000 parts fit in a small page, and the last can be found', async () => {
  const PARTS = 100_000;
  const name = (index) => `Bolt ${((index * 2654435761) % 2 ** 32).toString(16)} of joint ${index}`;
  const path = reportOf('many', (gltf) => {
    gltf.nodes = Array.from({ length: PARTS }, (_, index) => ({
      name: name(index),
      mesh: gltf.meshes.length - 1,
      translation: [(index % 300) * 20, 0, Math.floor(index / 300) * 20],
    }));
    gltf.scenes = [{ nodes: [...gltf.nodes.keys()] }];
  });
  assert.ok(statSync(path).size < 4e6, `${statSync(path).size} bytes`);
  const page = await openReport(path);
  assert.deepEqual(await lookUp(page, name(PARTS - 1)), [name(PARTS - 1)]);
  assert.ok((await lookUp(page, 'bolt')).length <= 100);
  assert.equal(await page.innerText('#status'), '100,000 parts found');
});
