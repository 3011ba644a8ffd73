// The page and the HTML report's search in Firefox. Their details are tested in Chromium.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { build } from 'vite';
import { openInFirefox } from '../support/firefox.js';
import { ROOT, command, folder, original } from '../support/models.js';

const textOf = (page, selector) => page.$eval(selector, (element) => element.innerText);

/** The pixels in the selection's colour on each side of the stage, with their places in the window. */
function selectedPixels(page) {
  return page.evaluate(async () => {
    // This asks for a frame, and the canvas holds its picture until the end of that frame.
    document.getElementById('by-shape').dispatchEvent(new Event('click'));
    await new Promise(requestAnimationFrame);
    const canvas = document.querySelector('canvas');
    const { left, top, width, height } = canvas.getBoundingClientRect();
    const context = new OffscreenCanvas(width, height).getContext('2d');
    context.drawImage(canvas, 0, 0, width, height);
    const { data } = context.getImageData(0, 0, width, height);
    const sides = [[], []];
    for (let pixel = 0; pixel < data.length / 4; pixel++) {
      const [red, green, blue, alpha] = data.subarray(4 * pixel, 4 * pixel + 4);
      const [column, row] = [pixel % width, Math.floor(pixel / width)];
      if (alpha === 255 && red > 120 && green < red / 2 && blue > green) sides[Number(column >= width / 2)].push([left + column, top + row]);
    }
    return sides;
  });
}

test('the page optimizes a model, draws it, and finds and picks a part', async () => {
  const site = join(folder, 'site');
  await build({ root: join(ROOT, 'js/page'), logLevel: 'warn', build: { outDir: site, emptyOutDir: true } });
  const page = await openInFirefox(join(site, 'index.html'));
  await page.select('[name=preset]', 'web');
  await (await page.$('#files')).uploadFile(original('house'));
  await page.waitForSelector('#download[href], #error:not(:empty)');
  assert.equal(await textOf(page, '#error'), '');

  const download = await page.$eval('#download', async ({ href }) => [...new Uint8Array(await (await fetch(href)).arrayBuffer())]);
  assert.ok(execFileSync(command, ['optimize', original('house'), '-o', '-', '--quiet', '--preset', 'web']).equals(Buffer.from(download)));

  await page.type('#search', 'Wall 3');
  await page.keyboard.press('Enter');
  assert.match(await textOf(page, '#card'), /Wall 3[^]*merged with other parts/);
  const [before, after] = await selectedPixels(page);
  assert.ok(before.length > 100 && Math.abs(after.length - before.length) < 0.05 * before.length, `${before.length} and ${after.length} pixels`);
  if (process.env.PICTURES) writeFileSync(join(process.env.PICTURES, 'page-in-firefox.png'), await page.screenshot());

  await page.click('#deselect');
  const middle = (axis) => Math.round(after.reduce((sum, point) => sum + point[axis], 0) / after.length);
  await page.mouse.click(middle(0), middle(1));
  assert.equal(await textOf(page, '#card:not([hidden]) #name'), 'Wall 3');
  await page.close();
});

test("the report's search finds a part", async () => {
  const report = join(folder, 'report.html');
  execFileSync(command, ['optimize', original('house'), '-o', join(folder, 'reported.glb'), '--report', report, '--quiet']);
  const page = await openInFirefox(report);
  await page.waitForSelector('#query:enabled');
  await page.type('#query', 'railing 5');
  assert.deepEqual(await page.$$eval('#results h3', (names) => names.map((name) => name.textContent)), ['Railing 5']);
  await page.close();
});
