// Tiles the gallery's scenes with the native command.

import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { command, folder, original } from './models.js';

/** Small enough to give each scene several levels. */
const TILE_SIZE = '6kB';

/** Saves a scene under another name, after `change` has edited its JSON, and returns that name. */
export function variant(scene, name, change) {
  const [JSON_LENGTH, JSON_START] = [12, 20];
  const glb = readFileSync(original(scene));
  const end = JSON_START + glb.readUInt32LE(JSON_LENGTH);
  const json = JSON.parse(glb.subarray(JSON_START, end));
  change(json);
  const text = Buffer.from(JSON.stringify(json));
  const padding = Buffer.alloc(-text.length & 3, ' ');
  const changed = Buffer.concat([glb.subarray(0, JSON_START), text, padding, glb.subarray(end)]);
  changed.writeUInt32LE(changed.length, 8);
  changed.writeUInt32LE(text.length + padding.length, JSON_LENGTH);
  writeFileSync(original(name), changed);
  return name;
}

/** The path of the `tileset.json` for some scenes, with any further arguments. */
export function tileset(scenes, ...args) {
  const site = join(folder, ['site', ...scenes, ...args].join('_').replace(/[^\w-]/g, '_'));
  const size = args.includes('--tile-size') ? [] : ['--tile-size', TILE_SIZE];
  const options = ['--out-dir', site, ...size, '--draw-call-cost', '500', '--quiet', ...args];
  execFileSync(command, ['tile', ...scenes.map(original), ...options], { stdio: 'pipe' });
  return join(site, 'tileset.json');
}
