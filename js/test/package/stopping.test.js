// The installed command when it is stopped or killed.

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';

import { command } from '../support/models.js';
import { FRAME, installed, native, project } from './project.js';

const INSTALLED = join(project, 'node_modules/.bin/meshtwin');
const skip = process.platform === 'win32';

const temporaryFiles = (site) => fs.readdirSync(site, { recursive: true }).filter((path) => path.includes('.meshtwin-'));

/** A run that has staged its tile, and waits for someone to read the pipe in the place of its tileset. */
async function stalled(program) {
  const site = fs.mkdtempSync(join(project, 'site-'));
  execFileSync('mkfifo', [join(site, 'tileset.json')]);
  const child = spawn(program, ['tile', FRAME, '--out-dir', site], { stdio: 'ignore' });
  while (temporaryFiles(site).length === 0) {
    assert.equal(child.exitCode, null);
    await setTimeout(10);
  }
  const stop = async (signal) => {
    child.kill(signal);
    return (await once(child, 'exit'))[1];
  };
  return { site, stop };
}

test('a run that is told to stop leaves no staged files', { skip }, async () => {
  for (const signal of ['SIGINT', 'SIGTERM']) {
    const { site, stop } = await stalled(INSTALLED);
    assert.equal(await stop(signal), signal);
    assert.deepEqual(temporaryFiles(site), []);
  }
});

test('each command clears what a kill of the other left, and nothing sooner', { skip }, async () => {
  for (const [first, next] of [
    [INSTALLED, native],
    [command, installed],
  ]) {
    const { site, stop } = await stalled(first);
    const staged = temporaryFiles(site);
    const { status } = next(`optimize ${FRAME} -o ${join(site, 'tiles/other.glb')}`);
    await stop('SIGKILL');
    assert.deepEqual([status, temporaryFiles(site)], [0, staged]);
    fs.rmSync(join(site, 'tileset.json'));
    assert.equal(next(`tile ${FRAME} --out-dir ${site}`).status, 0);
    assert.deepEqual(temporaryFiles(site), []);
  }
});
