// `meshtwin/three` and `parts.js` must behave the same on a model and on all its outputs.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { address, savePicture, stage } from '../support/browser.js';
import { readGlb } from '../support/glb.js';
import { ELEMENTS } from '../support/house.js';
import { PRESETS, ROOT, fixture, optimized, optimizedAgain, original } from '../support/models.js';
import { BUILDINGS, SKYLIGHT, stainedHouse, town } from '../support/house-variants.js';

const { call } = await stage('parts.js');
/** Runs `action` in the page, with the model at `path`. */
const run = (path, action, argument) => call('run', String(action), address(path), argument);

const PARTS_JS = '/assets/viewer/parts.js';

/** The model itself and its outputs, by a label. */
function versionsOf(scene) {
  return {
    'never optimized': original(scene),
    ...Object.fromEntries(PRESETS.map((preset) => [preset, optimized(scene, preset)])),
    // Colours move to instances and vertices, and flat faces lose their normals.
    'web for three.js': optimized(scene, 'web', '--for', 'three'),
  };
}

const HOUSES = {
  ...versionsOf('house'),
  'web with a kept storey and window': optimized('house', 'web', '--keep', 'Storey 1', '--keep', 'Window 3'),
  'instance and then web': optimizedAgain(optimized('house', 'instance'), 'web'),
  'web of the first release': fixture('house-0.1.0-web.glb'),
};

/** Two parts of each kind. */
const SOME = ELEMENTS.filter(({ column }) => column === 3 || column === 6).map(({ name }) => name);
const each = (names, properties) => names.map((name) => [name, properties]);

const MOVE = { move: { by: [0.9, 0.7, 1], turn: 0.6 } };

/** Changes whose picture is compared with what three.js alone makes of them on the input. */
const CHANGES = {
  'hiding parts': { changes: each(SOME, { visible: false }) },
  'hiding a storey but for two parts': {
    changes: [['Storey 0', { visible: false }], ...each(['Window 2', 'Wall 5'], { visible: true })],
  },
  'hiding parts and their shadows': { changes: each(['Storey 0', 'Railing 2'], { visible: false }), shadows: true },
  'colouring parts': { changes: SOME.map((name, index) => [name, { color: index % 2 ? 'red' : '#30c0ff' }]) },
  'colouring the house, and one storey back': { changes: [['House', { color: 'orange' }], ['Storey 1', { color: null }]] },
  'fading parts': { changes: each(SOME, { opacity: 0.3 }), addsCalls: true },
  'fading and colouring a storey': {
    changes: [['Storey 1', { opacity: 0.4, color: 'lime' }], ['Sign 1', { opacity: 1 }], ['Railing 4', { visible: false }]],
    addsCalls: true,
  },
  "changing parts in the app's own materials": {
    changes: [['Storey 0', { color: 'red' }], ...each(SOME, { visible: false })],
    ownMaterial: true,
  },
  'moving parts and their shadows': { changes: each(SOME, MOVE), shadows: true, addsCalls: true },
  'moving a storey, and changing its parts before and after': {
    changes: [
      ['Wall 1', { color: 'red' }], ['Column 1', { visible: false }], ['Column 2', { opacity: 0.4 }], ['Window 4', { visible: false }],
      ['Storey 0', { move: { by: [0.5, -1, 0], turn: 0.05 } }],
      ['Wall 2', { visible: false }], ['Column 5', { color: 'lime' }], ['Window 4', { visible: true }],
    ],
    addsCalls: true,
  },
  'changing parts while they are detached, and putting them back': {
    changes: [...each(SOME, MOVE), ['Storey 0', { color: 'red' }], ['Railing 3', { visible: false }], ...each(SOME, { attach: true })],
  },
  'moving parts and putting them back': { changes: [...each(SOME, MOVE), ['House', { attach: true }]], isUndone: true },
  'undoing everything': {
    changes: [['House', { visible: false, color: 'red', opacity: 0.5 }], ['House', { visible: true, color: null, opacity: 1 }]],
    isUndone: true,
  },
};

/** Pixels. One part covers about 250. */
const MOST_WRONG = 12;

for (const [version, path] of Object.entries(HOUSES)) {
  describe(version, () => {
    for (const [title, { changes, addsCalls, isUndone, ...options }] of Object.entries(CHANGES)) {
      test(`${title} gives the input's picture`, async () => {
        const result = await call('compareChanges', address(original('house')), address(path), changes, options);
        savePicture(`${version} ${title}`, result.png);
        assert.ok(result.covered > 5000, 'the model is hardly visible');
        assert.ok(isUndone ? result.changed === 0 : result.changed > 1000, `${result.changed} pixels changed`);
        assert.ok(result.wrong <= MOST_WRONG, `${result.wrong} pixels are wrong`);
        if (!addsCalls) assert.ok(result.addedCalls <= 0, `${result.addedCalls} draw calls were added`);
      });
    }

    test('the tree is that of the input', async () => {
      const paths = await run(path, async ({ Parts, gltf }) => {
        const parts = await Parts.of(gltf);
        const pathOf = (part) => (part.parent ? `${pathOf(part.parent)}/${part.name}` : part.name);
        const below = (part) => [part, ...part.children.flatMap(below)];
        return [[...parts], parts.roots.flatMap(below)].map((all) => all.map(pathOf).sort());
      });
      const expected = ['House', 'House/Storey 0', 'House/Storey 1', ...ELEMENTS.map((it) => `House/${it.storey}/${it.name}`)].sort();
      assert.deepEqual(paths, [expected, expected]);
    });

    test('a part is found by its name, its GUID and every piece', async () => {
      const found = await run(path, async ({ Parts, gltf, hitsAt }, elements) => {
        const parts = await Parts.of(gltf);
        return elements.map(({ name, guid, points }) => {
          const part = parts.get(guid);
          const others = [parts.get(name), ...points.map((point) => parts.pick(hitsAt(...point)[0]))];
          return { name: part.name, extras: part.extras, isSame: others.every((it) => it === part) };
        });
      }, ELEMENTS);
      assert.deepEqual(found, ELEMENTS.map(({ name, extras }) => ({ name, extras, isSame: true })));
    });

    test('a hidden part is not picked, until it is shown again', async () => {
      const picks = await run(path, async ({ Parts, gltf, hitsAt }, elements) => {
        const parts = await Parts.of(gltf);
        const pickAll = () => elements.flatMap(({ points }) => points.map((point) => parts.pick(hitsAt(...point))?.name ?? null));
        for (const { name, column } of elements) parts.get(name).visible = column % 2 === 0;
        const halfHidden = pickAll();
        const hitsOnHidden = elements.filter((it) => it.column % 2 && it.kind !== 'Cable').flatMap((it) => hitsAt(...it.points[0]));
        parts.get('House').visible = true;
        return { halfHidden, hitsOnHidden: hitsOnHidden.length, shown: pickAll() };
      }, ELEMENTS);
      const names = (isShown) => ELEMENTS.flatMap((it) => it.points.map(() => (isShown(it) ? it.name : null)));
      assert.deepEqual(picks, { halfHidden: names((it) => it.column % 2 === 0), hitsOnHidden: 0, shown: names(() => true) });
    });

    test('storeys and classes are hidden independently of each other and of visible', async () => {
      const steps = await run(path, async ({ Parts, gltf, hitsAt }) => {
        const parts = await Parts.of(gltf);
        const [storey, walls] = [parts.get('Storey 0'), [...parts].filter(({ extras }) => extras.class === 'IfcWall')];
        const steps = [
          () => storey.hide('storey'),
          () => walls.forEach((wall) => wall.hide('class')),
          () => walls.forEach((wall) => wall.show('class')),
          () => (storey.visible = true),
          () => walls.forEach((wall) => wall.hide('class')),
          () => storey.show('storey'),
          () => (parts.get('Column 1').visible = false),
          () => parts.get('House').show('class'),
        ];
        return steps.map((step) => {
          step();
          const drawn = [hitsAt(2, 0), hitsAt(2.1, 4.05)].map((hits) => hits.length > 0);
          return `${drawn} ${['Column 1', 'Wall 1'].map((name) => parts.get(name).shown)} ${parts.get('Wall 1').visible}`;
        });
      });
      const [none, column, wall] = ['false,false', 'true,false', 'false,true'];
      assert.deepEqual(steps, [none, none, none, none, none, column, none, wall].map((shown) => `${shown} ${shown} true`));
    });

    test('what clipping planes cut away is not picked', async () => {
      const picks = await run(path, async ({ THREE, Parts, gltf, hitsAt }) => {
        const parts = await Parts.of(gltf);
        const [keepsLeft, keepsTop] = [new THREE.Plane(new THREE.Vector3(-1, 0, 0), 5), new THREE.Plane(new THREE.Vector3(0, 1, 0), -3)];
        const pickAll = (renderer) => [[2, 0], [8, 0], [2.1, 4.05], [8.1, 4.05]].flatMap((point) => parts.pick(hitsAt(...point), renderer)?.name ?? []).join();
        const onMaterials = (properties) => gltf.scene.traverse(({ material }) => material && Object.assign(material, properties));
        const global = pickAll({ clippingPlanes: [keepsLeft], localClippingEnabled: false });
        onMaterials({ clippingPlanes: [keepsLeft, keepsTop] });
        const [local, disabled] = [pickAll(), pickAll({ clippingPlanes: [], localClippingEnabled: false })];
        onMaterials({ clipIntersection: true });
        return { global, local, disabled, intersection: pickAll() };
      });
      assert.deepEqual(picks, { global: 'Column 1,Wall 1', local: 'Wall 1', disabled: 'Column 1,Column 4,Wall 1,Wall 4', intersection: 'Column 1,Wall 1,Wall 4' });
    });

    test("boxes are the input's, and follow the model", async () => {
      const gaps = await run(path, async ({ THREE, Parts, loader, gltf }, input) => {
        const [parts, reference] = await Promise.all([Parts.of(gltf), loader.loadAsync(input)]);
        for (const { scene } of [gltf, reference]) scene.rotateY(0.7).translateX(5);
        reference.scene.updateMatrixWorld();
        parts.get('Storey 0').visible = false;
        return [...parts].map((part) => {
          const node = reference.scene.getObjectByName(THREE.PropertyBinding.sanitizeNodeName(part.name));
          const [box, expected] = [part.box(), new THREE.Box3().setFromObject(node, true)];
          return box.min.distanceTo(expected.min) + box.max.distanceTo(expected.max);
        });
      }, address(original('house')));
      assert.ok(Math.max(...gaps) < 0.005, `a box is off by ${Math.max(...gaps)}`);
    });

    test('parts.js gives one part for all pieces of an element', async () => {
      const found = await run(path, async ({ gltf, hitsAt }, [module, elements]) => {
        const findPart = await (await import(module)).readParts(gltf);
        return elements.map(({ points }) => {
          const [part, ...others] = points.map((point) => findPart(hitsAt(...point)[0]).part);
          return { name: part.name, extras: part.extras, storey: part.parent.name, isSame: others.every((it) => it === part) };
        });
      }, [PARTS_JS, ELEMENTS]);
      assert.deepEqual(found, ELEMENTS.map(({ name, extras, storey }) => ({ name, extras, storey, isSame: true })));
    });
  });
}

for (const [version, path] of Object.entries({ ...versionsOf('namesakes'), 'the first release': fixture('namesakes-0.1.0.glb') })) {
  test(`elements of one name stay apart, and each stays whole: ${version}`, async () => {
    const counts = await run(path, async ({ Parts, gltf, hitsAt }, elements) => {
      const parts = await Parts.of(gltf);
      const picked = elements.map(({ points }) => new Set(points.map((point) => parts.pick(hitsAt(...point)))));
      return {
        named: parts.getAll('Element').length,
        picked: new Set(picked.flatMap((it) => [...it])).size,
        split: picked.filter((it) => it.size > 1).length,
      };
    }, ELEMENTS);
    assert.deepEqual(counts, { named: ELEMENTS.length, picked: ELEMENTS.length, split: 0 });
  });
}

for (const [version, path] of Object.entries(versionsOf('two-scenes'))) {
  test(`parts of both scenes are picked and hidden, under their meshes' names: ${version}`, async () => {
    const names = await run(path, async ({ Parts, gltf, hitsAt }, module) => {
      const [parts, findPart] = await Promise.all([Parts.of(gltf), (await import(module)).readParts(gltf)]);
      const column = (pick) => gltf.scenes.map((scene) => [0, 1, 2].map((row) => pick(hitsAt(10, 2 * row, scene)[0])?.name ?? null));
      const [picked, found] = [column((hit) => parts.pick(hit)), column((hit) => findPart(hit)?.part)];
      parts.get('Valve 1-5').visible = false;
      return { picked, found, afterHiding: column((hit) => hit && { name: 'hit' }) };
    }, PARTS_JS);
    const expected = [['Valve 0-5', 'Valve 1-5', null], [null, 'Valve 1-5', 'Valve 2-5']];
    assert.deepEqual(names, { picked: expected, found: expected, afterHiding: [['hit', null, null], [null, null, 'hit']] });
  });
}

for (const preset of ['instance', 'web']) {
  test(`beside a property table of the input's own, the parts are the input's: ${preset}`, async () => {
    const describeParts = async ({ Parts, gltf, hitsAt }, [module, points]) => {
      const [parts, findPart] = await Promise.all([Parts.of(gltf), (await import(module)).readParts(gltf)]);
      const hits = points.map(([x, y]) => hitsAt(x, y)[0]);
      return {
        all: [...parts].map((part) => JSON.stringify([part.name, part.extras, part.extensions, part.parent?.name])).sort(),
        picked: hits.map((hit) => parts.pick(hit).name),
        found: hits.map((hit) => findPart(hit).part.name),
      };
    };
    const argument = [PARTS_JS, [...BUILDINGS.map(({ point }) => point), ...ELEMENTS.flatMap(({ points }) => points)]];
    assert.deepEqual(await run(optimizedAgain(town(), preset), describeParts, argument), await run(town(), describeParts, argument));
  });
}

for (const preset of ['instance', 'web']) {
  test(`a part that stayed a node and has a row is one part, and still a node: ${preset}`, async () => {
    const path = optimizedAgain(stainedHouse(), preset);
    // The glass of a window has its row on each vertex, and the skylight as a batch of one.
    const { nodes, meshes } = readGlb(path).json;
    const [window, skylight] = ['Window 1', 'Skylight'].map((name) => {
      const node = nodes.find((candidate) => candidate.name === name);
      return node.mesh === undefined ? nodes[node.children[0]] : node;
    });
    assert.ok(meshes[window.mesh].primitives[0].extensions?.EXT_mesh_features && skylight.extensions?.EXT_instance_features);

    const pointsByName = { 'Window 1': ELEMENTS.find(({ name }) => name === 'Window 1').points.toReversed(), 'Skylight': [[SKYLIGHT.point[0] + 0.01, SKYLIGHT.point[1] + 0.003]] };
    const found = await run(path, async ({ Parts, gltf, hitsAt }, [module, pointsByName]) => {
      const [parts, findPart] = await Promise.all([Parts.of(gltf), (await import(module)).readParts(gltf)]);
      return Object.entries(pointsByName).map(([name, points]) => {
        const [part, ...namesakes] = parts.getAll(name);
        const hits = points.map((point) => hitsAt(...point)[0]);
        const [glass, ...others] = hits.map(findPart);
        const isOne = namesakes.length === 0 && hits.every((hit) => parts.pick(hit) === part) && others.every((other) => other.part === glass.part);
        part.visible = false;
        const hitsOnHidden = points.flatMap((point) => hitsAt(...point)).length;
        return { name: glass.part.name, kind: glass.kind, isOne, hasNode: part.nodes.length > 0, extensions: part.extensions, hitsOnHidden };
      });
    }, [PARTS_JS, pointsByName]);
    assert.deepEqual(found, Object.keys(pointsByName).map((name) => ({ name, kind: 'node', isOne: true, hasNode: true, extensions: {}, hitsOnHidden: 0 })));
  });
}

for (const name of ['frame-0.1.0.glb', 'frame-0.1.0-web.glb']) {
  test(`the released ${name} has the parts of the sample`, async () => {
    const listParts = async ({ Parts, gltf }) =>
      [...(await Parts.of(gltf))].map((part) => JSON.stringify([part.name, part.extras, part.parent?.name, part.box().isEmpty()])).sort();
    const expected = await run(join(ROOT, 'assets/frame.glb'), listParts);
    assert.ok(expected.length > 100);
    assert.deepEqual(await run(fixture(name), listParts), expected);
  });
}

test("with another copy of three.js, batches behave as the input's nodes do", async () => {
  const results = await run(HOUSES.instance, async ({ THREE, Parts, url, hitsAt, difference }, input) => {
    const other = await import('/js/node_modules/three-r185/build/three.module.js');
    const { GLTFLoader } = await import('/js/node_modules/three-r185/examples/jsm/loaders/GLTFLoader.js');
    const { threeViewer } = await import('/js/test/browser/stage/viewers/three-scene.js');
    const { newCanvas, snapshot } = await import('/js/test/browser/stage/pictures.js');
    const renderer = new other.WebGLRenderer({ canvas: newCanvas() });
    const { litScene, cameraFor } = threeViewer(other, renderer);
    const [expected, actual] = await Promise.all([input, url].map(async (model) => {
      const gltf = await new GLTFLoader().loadAsync(model);
      const parts = await Parts.of(gltf);
      parts.get('Column 1').visible = false;
      parts.get('Column 2').detach().position.y -= 1;
      Object.assign(parts.get('Column 5'), { color: 'red', opacity: 0.5 });
      renderer.render(litScene(gltf.scene), cameraFor({ eye: [7, 5, 20], target: [7, 5, 0] }));
      const picked = parts.pick(hitsAt(6, 0, gltf.scene))?.name;
      return { isForeign: !(gltf.scene instanceof THREE.Object3D), picked, corner: parts.get('Column 4').box().min, picture: snapshot(renderer.domElement) };
    }));
    const { isForeign, picked, corner, picture } = actual;
    return { isForeign, picked, hasBox: corner.distanceTo(expected.corner) < 0.005, wrong: difference(expected.picture, picture) };
  }, address(original('house')));
  assert.deepEqual(results, { isForeign: true, picked: 'Column 3', hasBox: true, wrong: 0 });
});

test("a miss and another model's object give no part", async () => {
  const results = await run(HOUSES.web, async ({ Parts, loader, url, gltf, hitsAt }, module) => {
    const [parts, findPart] = await Promise.all([Parts.of(gltf), (await import(module)).readParts(gltf)]);
    const [foreign] = hitsAt(0, 0, (await loader.loadAsync(url)).scene);
    const nothings = [parts.pick(undefined), parts.pick([]), parts.pick(foreign), parts.get('nobody'), findPart(undefined), findPart(foreign)];
    return { isHit: Boolean(foreign), found: nothings.filter((it) => it !== undefined).length, isCached: parts === await Parts.of(gltf) };
  }, PARTS_JS);
  assert.deepEqual(results, { isHit: true, found: 0, isCached: true });
});

test('what was set can be read back, and a wrong value is refused', async () => {
  const results = await run(HOUSES.web, async ({ Parts, gltf }) => {
    const parts = await Parts.of(gltf);
    const state = ({ visible, color, opacity }) => [visible, color?.getHexString() ?? null, opacity];
    Object.assign(parts.get('Storey 0'), { visible: false, color: 'red', opacity: 0.3 });
    const wall = parts.get('Wall 1');
    const errors = [{ color: 'reddish' }, { opacity: 30 }, { opacity: NaN }].map((properties) => {
      try {
        return Object.assign(wall, properties) && 'accepted';
      } catch (error) {
        return error.name;
      }
    });
    return { errors, wall: state(wall), sign: state(parts.get('Sign 1')) };
  });
  assert.deepEqual(results, { errors: ['TypeError', 'RangeError', 'RangeError'], wall: [false, 'ff0000', 0.3], sign: [true, null, 1] });
});
