// A server's bundler moves the package's code away from its files.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { build } from 'vite';

import { folder } from '../support/models.js';
import { toolPath } from '../support/tools.js';
import { FRAME, native, project, write } from './project.js';

const expected = native('optimize - -o - --preset web', { input: fs.readFileSync(FRAME) }).stdout;
const OPTIMIZED = `(await optimize(${JSON.stringify(FRAME)}, { preset: 'web' })).data`;

function node(args, cwd) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, env: { ...process.env, NEXT_TELEMETRY_DISABLED: '1' } });
  assert.equal(status, 0, `${stderr}`);
  return stdout;
}

test('a route of Next.js optimizes a model under webpack', () => {
  for (const name of ['next', 'react', 'react-dom']) fs.symlinkSync(toolPath(name), join(project, 'node_modules', name));
  // The build runs a static route from its bundle, and keeps the response.
  write(
    'app/model/route.js',
    `import { optimize } from 'meshtwin';
    export const dynamic = 'force-static';
    export const GET = async () => new Response(${OPTIMIZED});`,
  );
  node([toolPath('next/dist/bin/next'), 'build', '--webpack'], project);
  assert.ok(expected.equals(fs.readFileSync(join(project, '.next/server/app/model.body'))));
});

test("a server's bundle works where the package is not installed", async () => {
  const ssr = write('server.js', `import { optimize } from 'meshtwin'; process.stdout.write(${OPTIMIZED});`);
  const outDir = join(folder, 'deployed');
  await build({ root: project, configFile: false, logLevel: 'silent', ssr: { noExternal: true }, build: { ssr, outDir } });
  fs.writeFileSync(join(outDir, 'package.json'), '{ "type": "module" }');
  assert.ok(expected.equals(node(['server.js'], outDir)));
});
