// Draws one part again in a bright colour, from whichever meshes hold its pieces.

import { BufferGeometry, DoubleSide, InstancedMesh, Matrix4, Mesh, MeshBasicMaterial, Vector3 } from 'three';

const material = new MeshBasicMaterial({
  color: 0xff2d95, side: DoubleSide, transparent: true, opacity: 0.75, depthTest: false,
});

/**
 * @param {import('three').Object3D} model
 * @param {import('../../assets/viewer/parts.js').FindPart} findPart
 * @param {import('../../assets/viewer/parts.js').Part} part
 * @returns {Mesh}
 */
export function highlight(model, findPart, part) {
  /** @type {Vector3[]} */
  const corners = [];
  model.traverse((object) => {
    if (!(object instanceof Mesh)) return;
    const { index, attributes } = object.geometry;
    const vertices = index?.array ?? Array.from({ length: attributes.position.count }, (_, vertex) => vertex);
    const add = (/** @type {number} */ vertex, /** @type {Matrix4} */ world) =>
      corners.push(object.getVertexPosition(vertex, new Vector3()).applyMatrix4(world));

    if (object instanceof InstancedMesh) {
      for (let instanceId = 0; instanceId < object.count; instanceId++) {
        if (findPart({ object, instanceId })?.part !== part) continue;
        const world = new Matrix4().fromArray(object.instanceMatrix.array, 16 * instanceId).premultiply(object.matrixWorld);
        for (const vertex of vertices) add(vertex, world);
      }
    } else if (attributes._feature_id_0 || findPart({ object, face: { a: 0 } })?.part === part) {
      for (const a of vertices) if (findPart({ object, face: { a } })?.part === part) add(a, object.matrixWorld);
    }
  });
  // Relative to one corner, since f32 is too coarse for a site's own coordinates.
  const origin = corners[0]?.clone() ?? new Vector3();
  const mesh = new Mesh(new BufferGeometry().setFromPoints(corners.map((it) => it.sub(origin))), material);
  mesh.position.copy(origin);
  return mesh;
}
