//! Copies that list their vertices in the prototype's order are compared without looking faces up.

use meshtwin_core::glam::{DQuat, DVec3};
use meshtwin_core::*;

use crate::meshes::*;

/// Puts vertices that no face uses in front, as the other parts of a merged mesh are.
fn after_other_vertices(mesh: &Mesh, others: &Mesh) -> Mesh {
    let mut merged = Mesh { quads: Vec::new(), ..others.clone() };
    merged.append(mesh);
    merged
}

#[test]
fn a_copy_later_in_its_buffer_is_measured_by_its_own_vertices() {
    for_seeds(10, |rng| {
        let mesh = terrain(rng);
        let mut copy = mesh.clone().moved(placement(rng));
        let untouched = copy.clone();
        let normal = &mut copy.vertices[rng.usize(..mesh.vertices.len())].normal;
        *normal = DQuat::from_axis_angle(normal.any_orthonormal_vector(), 0.01) * *normal;
        let copy = after_other_vertices(&copy, &untouched);
        for pair in [[mesh.clone(), copy.clone()], [copy, mesh]] {
            let angle = classes(&pair, Search::Rigid)[0].twins[0].deviation.angle;
            assert!((angle - 0.01).abs() < 1e-3, "{angle}");
        }
    });
}

#[test]
fn the_same_vertices_with_one_other_face_are_never_a_twin() {
    for_seeds(10, |rng| {
        let mesh = terrain(rng);
        let face = rng.usize(..mesh.quads.len());
        let (mut flipped, mut doubled) = (mesh.clone(), mesh.clone());
        flipped.quads[face].swap(1, 3);
        doubled.quads.push(mesh.quads[face]);
        for changed in [flipped, doubled] {
            let pair = [mesh.clone(), changed.moved(placement(rng))];
            assert_eq!(classes(&pair, Search::Rigid).len(), 2);
        }
    });
}

#[test]
fn the_same_indices_over_vertices_that_weld_otherwise_are_never_a_twin() {
    let mesh = cuboid(DVec3::new(1.0, 2.0, 3.0));
    let mut changed = mesh.clone();
    // Every corner has been met by the last face, so the points keep their order.
    let last = mesh.vertices.len() - 1;
    changed.vertices[last].position = -mesh.vertices[last].position;
    assert_eq!(classes(&[mesh, changed], Search::Rigid).len(), 2);
}
