// Opens pages in Firefox. Playwright drives only its own build of it, so this uses Puppeteer.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname } from 'node:path';
import { after } from 'node:test';
import { address, pathAt } from './site.js';
import { requireTool } from './tools.js';

const HOST = '127.0.0.1';
const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };

// It is also Firefox's proxy, and forwards nothing. So neither a page nor Firefox itself reaches a network.
const server = createServer(async (request, response) => {
  const path = request.url.startsWith('/') ? pathAt(new URL(request.url, `http://${HOST}`)) : '';
  const body = await readFile(path).catch(() => undefined);
  response.writeHead(body ? 200 : 404, { 'content-type': TYPES[extname(path)] ?? 'application/octet-stream' }).end(body);
});
await once(server.listen(0, HOST), 'listening');
const { port } = server.address();

// On Linux, Firefox has WebGL only with a display.
const display = spawn('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp', '-screen', '0', '1280x900x24'], { stdio: ['ignore', 'pipe', 'ignore'] });
process.on('exit', () => display.kill());
const [displayNumber] = await once(display.stdout, 'data');

const browser = await requireTool('puppeteer-core').launch({
  browser: 'firefox',
  executablePath: process.env.FIREFOX ?? execFileSync('which', ['firefox-esr'], { encoding: 'utf8' }).trim(),
  headless: false,
  // Firefox obeys the preference for its settings server only with this variable.
  env: { ...process.env, DISPLAY: `:${String(displayNumber).trim()}`, MOZ_ENABLE_WAYLAND: '0', MOZ_REMOTE_SETTINGS_DEVTOOLS: '1' },
  extraPrefsFirefox: {
    'services.settings.server': 'data:,#remote-settings-dummy/v1',
    'webgl.force-enabled': true,
    'network.proxy.type': 1,
    'network.proxy.http': HOST,
    'network.proxy.http_port': port,
    'network.proxy.ssl': HOST,
    'network.proxy.ssl_port': port,
    'network.proxy.failover_direct': false,
    'network.proxy.allow_bypass': false,
  },
});
after(async () => {
  await browser.close();
  display.kill();
  server.close();
});

/** Opens a file of the site in a new tab, and returns Puppeteer's page. */
export async function openInFirefox(path) {
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  await page.setViewport({ width: 1000, height: 640 });
  await page.goto(`http://${HOST}:${port}${address(path)}`);
  return page;
}
