// Every supported release of Vite, in development and in a build, with no configuration but the plugin.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';

import { browser } from '../support/browser.js';
import { toolPath } from '../support/tools.js';
import { FRAME, load, native, project, write } from './project.js';

const { default: meshtwin } = await load('meshtwin/vite');
const frame = fs.readFileSync(FRAME);
const resultOf = (preset) => native(`optimize - -o - --preset ${preset}`, { input: frame }).stdout.toString('base64');
const [WEB, SHARE] = ['web', 'share'].map(resultOf);

const olderVite = (name) => pathToFileURL(toolPath(`${name}/dist/node/index.js`)).href;
const RELEASES = { 5: olderVite('vite-5'), 6: olderVite('vite-6'), 7: olderVite('vite-7'), newest: 'vite' };

/** Writes an app whose `main.js` sets `window.outcome`, and returns its folder. */
function app(name, files) {
  const all = { 'index.html': '<script type="module" src="main.js"></script>', 'models/frame.glb': frame, ...files };
  for (const [path, contents] of Object.entries(all)) write(`${name}/${path}`, contents);
  return join(project, name);
}

const CALLS_OPTIMIZE = `const model = await (await fetch(new URL('./models/frame.glb', import.meta.url))).blob();
  return { optimized: (await optimize(model, { preset: 'web' })).data.toBase64() };`;

const withFunctions = app('functions', {
  'main.js': `import { optimize } from 'meshtwin';
    window.outcome = (async () => { ${CALLS_OPTIMIZE} })();`,
});

const withAddresses = app('addresses', {
  'worker.js': `postMessage(new URL('./models/frame.glb?meshtwin', import.meta.url).href);`,
  'main.js': `import { optimize } from 'meshtwin';
    import imported from './models/frame.glb?meshtwin';
    // new URL('./models/deleted.glb?meshtwin', import.meta.url)
    const name = location.hash.slice(1) || 'frame';
    const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
    const addresses = {
      imported,
      relative: new URL('./models/frame.glb?meshtwin', import.meta.url),
      bare: new URL("models/frame.glb?meshtwin", import.meta.url),
      alias: new URL('@models/frame.glb?preset=share&meshtwin', import.meta.url),
      template: new URL(\`./models/\${name}.glb?meshtwin\`, import.meta.url),
      inWorker: new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data))),
    };
    window.outcome = (async () => {
      const outcome = await (async () => { ${CALLS_OPTIMIZE} })();
      for (const [key, address] of Object.entries(addresses)) outcome[key] = (await (await fetch(await address)).bytes()).toBase64();
      return outcome;
    })();`,
});

const REFUSED = {
  'a computed address': [
    app('computed', { 'main.js': `fetch(new URL(location.hash + '.glb?meshtwin', import.meta.url));` }),
    /cannot be optimized, since its path is computed/,
  ],
  'a missing model': [app('missing', { 'main.js': `fetch(new URL('./a.glb?meshtwin', import.meta.url));` }), /a\.glb.*no such file/],
  'an address in HTML': [
    app('html', { 'index.html': '<link rel="preload" as="fetch" href="./models/frame.glb?meshtwin">' }),
    /index\.html.*frame.*was not optimized/,
  ],
};

function config(root, plugins = []) {
  const resolve = { alias: { '@models': join(root, 'models') } };
  return { root, plugins, resolve, base: '/app/', configFile: false, logLevel: 'silent' };
}

/** The preset whose result the app got under each key. */
async function presetsSeen(server) {
  const page = await browser.newPage();
  try {
    await page.goto(server.resolvedUrls.local[0]);
    const outcome = await (await page.waitForFunction(() => window.outcome)).jsonValue();
    return Object.fromEntries(Object.entries(outcome).map(([key, bytes]) => [key, { [WEB]: 'web', [SHARE]: 'share' }[bytes]]));
  } finally {
    await page.close();
    await server.close();
  }
}

for (const [release, entry] of Object.entries(RELEASES)) {
  const { build, createServer, preview } = await import(entry);
  const MODES = {
    async dev(options) {
      // Each release must bundle the dependencies itself.
      fs.rmSync(join(project, 'node_modules/.vite/deps'), { recursive: true, force: true });
      return (await createServer(options)).listen();
    },
    build: (options) => build(options).then(() => preview(options)),
  };

  describe(`Vite ${release}`, () => {
    for (const [mode, serve] of Object.entries(MODES)) {
      test(`${mode}: the functions work without the plugin`, async () => {
        assert.deepEqual(await presetsSeen(await serve(config(withFunctions))), { optimized: 'web' });
      });

      test(`${mode}: with the plugin, every form of address gives the optimized model`, async () => {
        const seen = await presetsSeen(await serve(config(withAddresses, [meshtwin({ preset: 'web' })])));
        assert.deepEqual(seen, { optimized: 'web', imported: 'web', relative: 'web', bare: 'web', alias: 'share', template: 'web', inWorker: 'web' });
      });
    }

    for (const [title, [root, message]] of Object.entries(REFUSED)) {
      test(`${title} fails the build`, () => assert.rejects(build(config(root, [meshtwin()])), message));
    }
  });
}
