// Tiles the gallery's scenes with the native command.

import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { command, folder, original } from './models.js';

/** Small enough to give each scene several levels. */
const TILE_SIZE = '6kB';

/** The path of the `tileset.json` for some scenes, with any further arguments. */
export function tileset(scenes, ...args) {
  const site = join(folder, ['site', ...scenes, ...args].join('_').replace(/[^\w-]/g, '_'));
  const size = args.includes('--tile-size') ? [] : ['--tile-size', TILE_SIZE];
  const options = ['--out-dir', site, ...size, '--draw-call-cost', '500', '--quiet', ...args];
  execFileSync(command, ['tile', ...scenes.map(original), ...options], { stdio: 'pipe' });
  return join(site, 'tileset.json');
}
