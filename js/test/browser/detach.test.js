// What a detached part is made of, and how it follows the rest. parts.test.js compares the pictures.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { address, savePicture, stage } from '../support/browser.js';
import { ELEMENTS } from '../support/house.js';
import { PRESETS, optimized, original } from '../support/models.js';

const { call } = await stage('parts.js');
const run = (path, action, argument) => call('run', String(action), address(path), argument);

/** One part of each kind. Under `web` the column is batched, the wall is merged, and the railing is some of each. */
const SOME = ELEMENTS.filter(({ column }) => column === 3);

test('under web, the parts that are moved here are batched, merged, and of many shapes', async () => {
  const kinds = await run(optimized('house', 'web'), async ({ gltf, hitsAt }, elements) => {
    const findPart = await (await import('/assets/viewer/parts.js')).readParts(gltf);
    return elements.map(({ kind, points }) => [kind, points.map((point) => findPart(hitsAt(...point)[0]).kind)]);
  }, SOME);
  const { Column, Wall, Railing } = Object.fromEntries(kinds);
  assert.deepEqual({ Column, Wall, Railing }, { Column: ['instance'], Wall: ['merged'], Railing: ['instance', 'merged', 'instance'] });
});

for (const preset of PRESETS) {
  describe(preset, () => {
    const house = optimized('house', preset);

    test('box and pick follow a part out and back, in a model that is turned and scaled', async () => {
      const results = await run(house, async ({ THREE, Parts, gltf, hitsAt }, elements) => {
        const parts = await Parts.of(gltf);
        gltf.scene.rotateZ(Math.PI / 2).scale.setScalar(2);
        const countObjects = () => gltf.scene.getObjectsByProperty('isObject3D', true).length;
        const objects = countObjects();
        return elements.map(({ name, points }) => {
          const part = parts.get(name);
          const isPicked = (shift) => points.map(([x, y]) => parts.pick(hitsAt(-2 * y, 2 * (x + shift))) === part);
          const middle = () => gltf.scene.worldToLocal(part.box().getCenter(new THREE.Vector3()));
          const home = middle();
          const object = part.detach();
          const isInPlace = object.position.distanceTo(home) < 1e-4 && object === part.detach() && part.detached;
          object.position.x += 30;
          const moved = { by: Math.round(1000 * (middle().x - home.x)) / 1000, there: isPicked(30), atHome: isPicked(0) };
          part.attach();
          const isClean = middle().equals(home) && !object.parent && !part.detached && countObjects() === objects;
          return { isInPlace, moved, back: { there: isPicked(30), atHome: isPicked(0) }, isClean };
        });
      }, SOME);
      assert.deepEqual(results, SOME.map(({ points }) => {
        const [all, none] = [true, false].map((isPicked) => points.map(() => isPicked));
        return { isInPlace: true, moved: { by: 30, there: all, atHome: none }, back: { there: none, atHome: all }, isClean: true };
      }));
    });

    test('its meshes are ordinary, hold only its own triangles, and give its edges', async () => {
      const describeMeshes = async ({ THREE, Parts, gltf }) => {
        const parts = await Parts.of(gltf);
        return ['Column 3', 'Wall 3', 'Railing 3', 'Window 3'].map((name) => {
          const meshes = parts.get(name).detach().children;
          const isFloat = ({ array, count, itemSize }) => array instanceof Float32Array && array.length === count * itemSize;
          const edges = new THREE.Box3();
          for (const mesh of meshes) edges.expandByObject(new THREE.LineSegments(new THREE.EdgesGeometry(mesh.geometry).applyMatrix4(mesh.matrixWorld)), true);
          const box = parts.get(name).box();
          return {
            isOrdinary: meshes.every((mesh) => mesh.constructor === THREE.Mesh && Object.values(mesh.geometry.attributes).every(isFloat)),
            hasEdges: edges.min.distanceTo(box.min) + edges.max.distanceTo(box.max) < 0.01,
            triangles: meshes.reduce((sum, { geometry }) => sum + geometry.index.count / 3, 0),
          };
        });
      };
      const expected = (await run(original('house'), describeMeshes)).map(({ triangles }) => ({ isOrdinary: true, hasEdges: true, triangles }));
      assert.deepEqual(await run(house, describeMeshes), expected);
    });

    test('a child moves within its detached parent, and returns to its place there', async () => {
      const shifts = await run(house, async ({ Parts, gltf }) => {
        const parts = await Parts.of(gltf);
        const [storey, wall] = [parts.get('Storey 0'), parts.get('Wall 3')];
        const home = wall.box().min;
        const steps = [
          () => (wall.detach().position.x += 1),
          () => (storey.detach().position.z += 2),
          () => wall.attach(),
          () => (wall.detach().position.y += 3),
          () => parts.get('House').attach(),
        ];
        return steps.map((step) => {
          step();
          return [...wall.box().min.sub(home).toArray().map((shift) => Math.round(1000 * shift) / 1000 + 0), wall.detached];
        });
      });
      assert.deepEqual(shifts, [[1, 0, 0, true], [1, 0, 2, true], [0, 0, 2, true], [0, 3, 2, true], [0, 0, 0, false]]);
    });

    test('it goes on moving with a kept ancestor', async () => {
      const shift = await run(optimized('house', preset, '--keep', 'Storey 0'), async ({ Parts, gltf }) => {
        const column = (await Parts.of(gltf)).get('Column 3');
        const home = column.box().min;
        column.detach();
        gltf.scene.getObjectByName('Storey_0').position.y += 5;
        return column.box().min.y - home.y;
      });
      assert.ok(Math.abs(shift - 5) < 1e-4, `it moved by ${shift}`);
    });
  });
}

test('a skinned and morphed part goes on bending, and can be moved', async () => {
  const result = await run(original('house'), async ({ THREE, Parts, loader, pictureOf, difference, sideBySide }) => {
    const { GLTFExporter } = await import('three/addons/exporters/GLTFExporter.js');
    const geometry = new THREE.BoxGeometry(2, 8, 1, 1, 4).translate(7, 5, 0);
    const heights = Array.from({ length: geometry.attributes.position.count }, (_, vertex) => geometry.attributes.position.getY(vertex));
    geometry.setAttribute('skinIndex', new THREE.Uint16BufferAttribute(heights.flatMap((y) => [Number(y > 5), 0, 0, 0]), 4));
    geometry.setAttribute('skinWeight', new THREE.Float32BufferAttribute(heights.flatMap(() => [1, 0, 0, 0]), 4));
    geometry.morphAttributes.position = [geometry.clone().scale(1.5, 1, 1).attributes.position];
    const [hip, knee] = ['Hip', 'Knee'].map((name) => Object.assign(new THREE.Bone(), { name }));
    const leg = Object.assign(new THREE.SkinnedMesh(geometry, new THREE.MeshStandardMaterial()), { name: 'Leg' });
    const scene = new THREE.Scene().add(leg, hip.add(knee.translateX(7).translateY(5)));
    scene.updateMatrixWorld();
    leg.bind(new THREE.Skeleton([hip, knee]));
    const file = await new GLTFExporter().parseAsync(scene, { binary: true });

    const [reference, gltf] = [await loader.parseAsync(file, ''), await loader.parseAsync(file, '')];
    const first = pictureOf(gltf.scene);
    (await Parts.of(gltf)).get('Leg').detach().position.x -= 4;
    reference.scene.position.x -= 4;
    const [expected, actual] = [reference, gltf].map(({ scene }) => {
      scene.getObjectByName('Knee').rotateZ(0.8);
      scene.getObjectByProperty('isSkinnedMesh', true).morphTargetInfluences[0] = 0.5;
      return pictureOf(scene);
    });
    return { changed: difference(first, actual), wrong: difference(expected, actual), png: sideBySide(first, expected, actual) };
  });
  savePicture('detached leg', result.png);
  assert.ok(result.changed > 300);
  assert.equal(result.wrong, 0);
});
