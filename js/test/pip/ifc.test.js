// One command takes an IFC file to a model that viewers can style and pick. `.ci/packages` runs this
// with `$PYTHON` set to an interpreter that has `meshtwin[ifc]`.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { address, stage } from '../support/browser.js';
import { ROOT, folder } from '../support/models.js';

const python = (...args) => execFileSync(process.env.PYTHON ?? 'python3', args);
const [ifc, glb] = ['building.ifc', 'building.glb'].map((name) => join(folder, name));
python(join(ROOT, 'crates/python/tests/house.py'), ifc);
python('-m', 'meshtwin', 'optimize', ifc, '-o', glb, '--preset', 'web', '--quiet');

const VIEW = { eye: [6, 3, 12], target: [6, 3, 0] };
const [COLUMN, WALL] = [[6.15, 4.5, 0], [6.65, 4.5, -4.8]];
const [, GUID] = readFileSync(ifc, 'utf8').match(/IFCCOLUMN\('(.{22})',\$,'Column 1\.6'/);

test('in three.js, an element picks with its data, and hides with its storey', async () => {
  const { call } = await stage('parts.js');
  const inPage = async ({ Parts, gltf, hitsAt }, [x, y]) => {
    const parts = await Parts.of(gltf);
    const { name, extras, parent } = parts.pick(hitsAt(x, y));
    const isFoundByGuid = parts.get(extras.guid).name === name;
    parent.visible = false;
    return { name, extras, storey: parent.name, isFoundByGuid, isHidden: !parts.pick(hitsAt(x, y)) };
  };
  assert.deepEqual(await call('run', String(inPage), address(glb), COLUMN), {
    name: 'Column 1.6',
    extras: { guid: GUID, class: 'IfcColumn', type: 'Post', Pset_ColumnCommon: { FireRating: 'R30', LoadBearing: true } },
    storey: 'Étage',
    isFoundByGuid: true,
    isHidden: true,
  });
});

test('in CesiumJS, an element picks, has its own colour, and is styled by its class', async () => {
  const { call } = await stage('viewers.js');
  const [column, wall] = await call('pickInCesium', address(glb), VIEW, [COLUMN, WALL]);
  assert.deepEqual([column.guid, column.class, wall.name], [GUID, 'IfcColumn', 'Wall 1']);

  const colours = (style) => call('styleInCesium', address(glb), VIEW, style, [COLUMN, WALL]);
  const [timber, plain] = await colours({});
  assert.ok(timber[0] > timber[1] && timber[1] > timber[2], `the column is ${timber}`);
  assert.ok(plain[0] > plain[2] / 2, `the wall is ${plain}`);
  const [hidden, blue] = await colours({ show: "${class} !== 'IfcColumn'", color: "color('blue')" });
  for (const colour of [hidden, blue]) assert.ok(colour[2] > 2 * colour[0], `the wall is ${colour}`);
  const [shown] = await colours({ color: "${class} === 'IfcWall' ? color('blue') : color('white')" });
  assert.deepEqual(shown, timber);
});
