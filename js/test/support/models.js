// Writes the gallery's scenes into a scratch folder, and optimizes them with the native command.

import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const PRESETS = ['share', 'instance', 'web'];
export const VIEWERS = ['three', 'babylon', 'cesium', 'model-viewer'];
export const ROOT = fileURLToPath(new URL('../../..', import.meta.url));

/** At this price, even four mirrored copies are worth a batch. */
const DRAW_CALL_COST = '500';

/** Builds one target with cargo, and returns the path of its program. */
export function build(...target) {
  const messages = execFileSync('cargo', ['build', '--quiet', '--message-format=json', ...target], {
    cwd: ROOT,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  return messages.trim().split('\n').map((line) => JSON.parse(line)).findLast((it) => it.executable).executable;
}

/** `$MESHTWIN` names another build of the command to test. */
export const command = process.env.MESHTWIN ?? build('--bin', 'meshtwin');
export const folder = mkdtempSync(join(tmpdir(), 'meshtwin-'));
process.on('exit', () => rmSync(folder, { recursive: true }));
execFileSync(build('--example', 'exhibits'), [folder]);
export const SCENES = readdirSync(folder).map((file) => basename(file, '.glb'));

/** The path of a scene as it was built. */
export function original(scene) {
  return join(folder, `${scene}.glb`);
}

/** Writes one of the large scenes, which are not among the `SCENES`, and returns its name. */
export function generated(scene) {
  execFileSync(build('--example', 'scene'), [scene, original(scene)]);
  return scene;
}

/** The path of a file that the first release wrote. */
export function fixture(name) {
  return join(ROOT, 'tests/fixtures', name);
}

/** The path of a scene after `optimize` with a preset and any further arguments. */
export function optimized(scene, preset, ...args) {
  return optimizedAgain(original(scene), preset, ...args);
}

/** The same for the model at any path. */
export function optimizedAgain(input, preset, ...args) {
  const output = join(folder, `${[basename(input, '.glb'), preset, ...args].join('_').replace(/[^\w-]/g, '_')}.glb`);
  if (!existsSync(output)) {
    const options = ['--preset', preset, '--draw-call-cost', DRAW_CALL_COST, ...args];
    execFileSync(command, ['optimize', input, '-o', output, '--quiet', ...options]);
  }
  return output;
}
