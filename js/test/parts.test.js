// How `meshtwin/three` reads a node tree, on trees that need no geometry.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Parts } from 'meshtwin/three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

/** The parts of a model whose first node is the root, and the parent of all the others. */
async function partsOf(root, ...children) {
  const nodes = [{ ...root, children: children.map((_, index) => index + 1) }, ...children];
  const json = { asset: { version: '2.0' }, scenes: [{ nodes: [0] }], nodes };
  return Parts.of(await new GLTFLoader().parseAsync(JSON.stringify(json), ''));
}

const STOREY = '2O2Fr$t4X7Zf8NOew3FLOH';
const TYPE = '60f91daf-3dd7-4283-a86d-24137b73f3da-0001fd0b';

test('a part is found by its own ID before the parts that mention it', async () => {
  const parts = await partsOf(
    { name: 'Site' },
    { name: 'Door', extras: { storey: STOREY, ElementId: 4711, type: { uid: TYPE }, status: 'late' } },
    { name: 'Level 1', extras: { ifc_guid: STOREY } },
  );
  const names = (key) => parts.getAll(key).map((part) => part.name);
  assert.deepEqual(names(STOREY), ['Level 1', 'Door']);
  assert.deepEqual([names(4711), names('4711'), names(TYPE)], [['Door'], ['Door'], ['Door']]);
  assert.deepEqual([names('late'), names(''), names('constructor')], [[], [], []]);
});

test('names are kept as the file spells them, and may repeat', async () => {
  const parts = await partsOf({ name: 'Site' }, { name: 'Wall: 200.5 mm' }, { name: 'Wall: 200.5 mm' });
  assert.deepEqual(parts.getAll('Wall: 200.5 mm').map((part) => part.nodes), [[1], [2]]);
});

test('extras of any type are kept', async () => {
  const parts = await partsOf({ name: 'Site' }, { name: 'a', extras: [STOREY] }, { name: 'b', extras: null });
  assert.deepEqual([...parts].map((part) => part.extras), [{}, [STOREY], {}]);
  assert.equal(parts.get(STOREY).name, 'a');
});

test('a few anonymous children are pieces of their parent, and many are parts', async () => {
  const anonymous = (count) => Array.from({ length: count }, () => ({}));
  assert.deepEqual((await partsOf({ name: 'Door' }, ...anonymous(2))).get('Door').nodes, [0, 1, 2]);
  assert.equal((await partsOf({ name: 'Curtain wall', extras: { id: 1 } }, ...anonymous(100))).size, 1);
  assert.equal((await partsOf({ name: 'Scene' }, ...anonymous(100))).size, 101);
  assert.equal((await partsOf({}, ...anonymous(2))).size, 3);
  assert.equal((await partsOf({ name: 'Door' }, { extras: { id: 2 } })).get(2).name, 'Door');
});
