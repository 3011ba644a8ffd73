// Opens pages in headless Chromium. Their site is the repository, and they reach no network.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { after } from 'node:test';
import { chromium } from 'playwright-core';
import { pathAt } from './site.js';

export { address } from './site.js';

const SITE = 'http://localhost';

export const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
  args: ['--use-angle=swiftshader', '--enable-unsafe-swiftshader', '--disable-background-networking'],
});
const refused = [];
after(async () => {
  await browser.close();
  assert.deepEqual(refused, [], 'a page asked for something from the network');
});

/** Answers from disk, and refuses every other site. */
function serve(route) {
  const url = new URL(route.request().url());
  if (url.origin !== SITE) {
    refused.push(url.href);
    return route.abort();
  }
  const path = pathAt(url);
  if (!existsSync(path)) return route.fulfill({ status: 404 });
  return route.fulfill({ path, contentType: basename(path).endsWith('js') ? 'text/javascript' : undefined });
}

/** Opens an address in a window of its own. `options` are Playwright's for a context. */
export async function open(path, options) {
  const page = await browser.newPage(options);
  await page.context().route(/^https?:/, serve);
  await page.goto(SITE + path);
  return page;
}

/** Opens an empty page, and returns the functions of one module in `browser/stage`, which run there. */
export async function stage(module) {
  const page = await open('/js/test/browser/stage/index.html', { viewport: { width: 400, height: 300 } });
  const call = (name, ...args) =>
    page.evaluate(async ([module, name, args]) => (await import(`./${module}`))[name](...args), [module, name, args]);
  return { page, call };
}

/** With `$PICTURES` set to a folder, keeps a PNG, given in base64, for a person to look at. */
export function savePicture(name, png) {
  if (process.env.PICTURES) writeFileSync(join(process.env.PICTURES, `${name.replace(/\W+/g, '-')}.png`), png, 'base64');
}
