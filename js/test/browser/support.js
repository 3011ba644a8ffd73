// Builds the models, and opens pages in headless Chromium with the repository as their site.

import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';

const SITE = 'http://localhost';
const root = fileURLToPath(new URL('../../..', import.meta.url));
const cargo = (...args) => execFileSync('cargo', ['run', '--quiet', ...args], { cwd: root });

export const PRESETS = ['share', 'instance', 'web'];
export const models = mkdtempSync(join(tmpdir(), 'meshtwin-'));

cargo('--example', 'scene', '--', 'gallery', join(models, 'input.glb'));
for (const preset of PRESETS) {
  // At this price, even four mirrored copies are worth a batch.
  cargo('--', 'optimize', join(models, 'input.glb'), '-o', join(models, `${preset}.glb`), '-q', '--preset', preset, '--draw-call-cost', '500');
}

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
  args: ['--use-angle=swiftshader', '--enable-unsafe-swiftshader'],
});
after(async () => {
  await browser.close();
  rmSync(models, { recursive: true });
});

/** Requests never reach a network: they are answered from disk, or refused. */
export async function open(path) {
  const page = await browser.newPage({ viewport: { width: 1000, height: 700 } });
  await page.route(/^https?:/, (route) => {
    const { origin, pathname } = new URL(route.request().url());
    if (origin !== SITE) return route.abort();
    const file = pathname.startsWith('/models/') ? join(models, pathname.slice(8)) : join(root, pathname);
    return route.fulfill({ path: file, contentType: file.endsWith('js') ? 'text/javascript' : undefined });
  });
  await page.goto(SITE + path);
  return page;
}
