// The official validator of 3D Tiles must find no error and no warning.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { SCENES, generated } from './support/models.js';
import { tileset } from './support/tilesets.js';
import { requireTool } from './support/tools.js';

const { Validators } = requireTool('3d-tiles-validator');

/** The innermost causes of the errors and warnings. */
async function complaints(path) {
  const { issues } = await Validators.validateTilesetFile(path);
  const causesOf = (issue) => {
    if (issue.severity === 'INFO') return [];
    const causes = issue.causes.flatMap(causesOf);
    return causes.length > 0 ? causes : [`${issue.path}: ${issue.message}`];
  };
  return issues.flatMap(causesOf);
}

const TILESETS = {
  'every scene': [SCENES.filter((scene) => scene !== 'normal-map')],
  // Here a buffer view of the property table comes first in its buffer, where its offset is the default.
  'a house in one tile': [['house'], '--tile-size', '500kB'],
  'a placed house with columns': [['house'], '--origin=-70.65,-33.45,570,30', '--column', 'class', '--column', 'level'],
  'a yard with levels of detail': [[generated('yard')], '--tile-size', '60kB'],
  'a point cloud': [[generated('cloud-20000')], '--tile-size', '20kB'],
  'a house in feet with Z up': [['house'], '--units', 'ft', '--up', 'z'],
  'a house without compression': [['house'], '--preset', 'instance'],
  'a house for three.js': [['house'], '--for', 'three'],
  'a house without names': [['house'], '--drop', 'names'],
};

for (const [title, args] of Object.entries(TILESETS)) {
  test(`the tileset of ${title} is valid`, async () => assert.deepEqual(await complaints(tileset(...args)), []));
}

test('a normal map without tangents gets only the warning that its input gets', async () => {
  for (const complaint of await complaints(tileset(['normal-map']))) assert.match(complaint, /requires a tangent space/);
});

test('a damaged tileset is not valid', async () => {
  const path = tileset(['beams']);
  const json = JSON.parse(readFileSync(path));
  json.root.geometricError = -1;
  writeFileSync(path, JSON.stringify(json));
  assert.match((await complaints(path)).join('\n'), /geometricError/);
});
