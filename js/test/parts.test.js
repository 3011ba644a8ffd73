// How `meshtwin/three` reads a node tree, on trees that need no geometry.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Parts, TilesetParts } from 'meshtwin/three';
import { EventDispatcher } from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

/** A model whose first node is the root, and the parent of all the others. */
function modelOf(root, ...children) {
  const nodes = [{ ...root, children: children.map((_, index) => index + 1) }, ...children];
  const json = { asset: { version: '2.0' }, scenes: [{ nodes: [0] }], nodes };
  return new GLTFLoader().parseAsync(JSON.stringify(json), '');
}

const partsOf = async (...nodes) => Parts.of(await modelOf(...nodes));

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

test('a reason to hide must be named', async () => {
  const door = (await partsOf({ name: 'Door' })).get('Door');
  for (const reason of [undefined, true]) assert.throws(() => door.hide(reason), /must be a string/);
  assert.ok(door.shown);
});

test('reasons to hide are independent in a tileset, also in a tile that loads later', async () => {
  const tiles = Object.assign(new EventDispatcher(), { forEachLoadedModel() {} });
  const parts = TilesetParts.of(tiles);
  async function loadTile() {
    const metadata = await modelOf({ name: 'Level 1' }, { name: 'Window', extras: { type: TYPE } }, { name: 'Door' });
    tiles.dispatchEvent({ type: 'load-model', scene: metadata.scene, tile: { engineData: { metadata } } });
    await parts.ready();
  }
  const shown = () => ['Window', 'Door'].map((name) => parts.getAll(name).map((part) => part.shown));
  await loadTile();
  parts.hide('Level 1', 'storey');
  parts.hide(TYPE, 'type');
  parts.show(TYPE, 'type');
  parts.show('Door', 'storey');
  await loadTile();
  assert.deepEqual(shown(), [[false, false], [true, true]]);
  parts.show('Level 1', 'storey');
  assert.deepEqual(shown(), [[true, true], [true, true]]);
});
