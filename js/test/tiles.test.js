// Tilesets as other programs read them: loaders.gl, the Khronos validator and CesiumJS's geodesy.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { Tiles3DLoader } from '@loaders.gl/3d-tiles';
import { load } from '@loaders.gl/core';
import { Cartesian3, HeadingPitchRoll, Matrix4, MetadataSchema, Transforms } from 'cesium';
import { validateBytes } from 'gltf-validator';
import { SCENES, original } from './support/models.js';
import { tileset } from './support/tilesets.js';

const SEVERITY_OF_WARNINGS = 1;

const read = (path) => load(path, Tiles3DLoader, { fetch: async (url) => new Response(readFileSync(url)), '3d-tiles': { isTileset: true } });
const descendants = (tile) => [tile, ...(tile.children ?? []).flatMap(descendants)];

async function complaints(path) {
  const externalResourceFunction = async (uri) => new Uint8Array(readFileSync(join(dirname(path), uri)));
  const { issues } = await validateBytes(new Uint8Array(readFileSync(path)), { maxIssues: 0, externalResourceFunction });
  return issues.messages.filter((it) => it.severity <= SEVERITY_OF_WARNINGS);
}

/** The ends of a box whose axes are the frame's. */
function ends({ box }) {
  const halves = [box[3], box[7], box[11]];
  assert.ok(box.length === 12 && halves.every((half) => half > 0));
  return halves.map((half, axis) => [box[axis] - half, box[axis] + half]);
}

test('every scene in one tileset keeps the rules of 3D Tiles 1.1', async () => {
  const path = tileset(SCENES);
  const { asset, root, groups, schema, geometricError } = await read(path);
  assert.equal(asset.version, '1.1');
  assert.equal(JSON.parse(readFileSync(path)).root.refine, 'ADD');
  assert.ok(geometricError >= root.geometricError);
  assert.deepEqual(groups.map((it) => it.properties.input), SCENES.map((scene) => `${scene}.glb`));
  const { classes } = MetadataSchema.fromJson(schema);
  for (const group of groups) assert.equal(classes[group.class].properties.input.validate(group.properties.input), undefined);

  const excused = await Promise.all(SCENES.map(async (scene) => (await complaints(original(scene))).map((it) => it.code)));
  const tiles = descendants(root);
  assert.ok(tiles.length > 2 * SCENES.length);
  for (const { boundingVolume, geometricError, children = [], content } of tiles) {
    assert.equal(geometricError > 0, children.length > 0);
    for (const child of children) {
      assert.ok(child.geometricError <= geometricError);
      const [outer, inner] = [ends(boundingVolume), ends(child.boundingVolume)];
      assert.ok(inner.every(([low, high], axis) => outer[axis][0] <= low && high <= outer[axis][1]));
    }
    if (!content) continue;
    const found = await complaints(join(dirname(path), content.uri));
    assert.deepEqual(found.filter((it) => !excused[content.group].includes(it.code)), [], content.uri);
  }
});

test('--origin gives the frame that CesiumJS gives', async () => {
  const { root } = await read(tileset(['house'], '--origin=-70.65,-33.45,570,30'));
  const origin = Cartesian3.fromDegrees(-70.65, -33.45, 570);
  const expected = Transforms.headingPitchRollToFixedFrame(origin, HeadingPitchRoll.fromDegrees(30, 0, 0));
  assert.ok(Matrix4.equalsEpsilon(Matrix4.fromArray(root.transform), expected, 1e-6));
});
