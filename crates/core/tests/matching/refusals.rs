use fastrand::Rng;
use meshtwin_core::glam::{DQuat, DVec3};
use meshtwin_core::*;

use crate::meshes::*;

pub fn assert_apart(original: Mesh, changed: Mesh, rng: &mut Rng) {
    for changed in [changed.clone().moved(placement(rng)), changed.disguised(rng)] {
        for search in [Search::Rigid, Search::Stretch] {
            assert_eq!(classes(&[original.clone(), changed.clone()], search).len(), 2);
        }
    }
}

/// Changes one vertex, away from the poles of the sphere.
fn assert_one_changed_vertex_is_noticed(change: impl Fn(&mut Vertex)) {
    for_seeds(4, |rng| {
        for (name, mesh) in catalogue(rng) {
            println!("{name}");
            let mut changed = mesh.clone();
            change(&mut changed.vertices[mesh.vertices.len() / 2 + rng.usize(..3)]);
            assert_apart(mesh, changed, rng);
        }
    });
}

#[test]
fn a_dented_copy_is_never_a_twin() {
    assert_one_changed_vertex_is_noticed(|vertex| vertex.position -= vertex.normal * 0.01);
}

#[test]
fn a_reshaded_copy_is_never_a_twin() {
    for_seeds(10, |rng| {
        for mesh in [terrain(rng), cuboid(DVec3::ONE), cylinder(128).without_uvs()] {
            let mut changed = mesh.clone();
            let normal = &mut changed.vertices[rng.usize(..mesh.vertices.len())].normal;
            *normal =
                DQuat::from_axis_angle(normal.normalize().any_orthonormal_vector(), 0.04) * *normal;
            assert_apart(mesh, changed, rng);
        }
    });
}

#[test]
fn a_remapped_copy_is_never_a_twin() {
    assert_one_changed_vertex_is_noticed(|vertex| vertex.uv.x += 3e-4);
}

#[test]
fn an_inside_out_copy_is_never_a_twin() {
    for_seeds(4, |rng| {
        for (_, mesh) in catalogue(rng) {
            assert_apart(mesh.clone(), mesh.rewound(), rng);
        }
    });
}

#[test]
fn a_copy_folded_along_the_other_diagonal_is_never_a_twin() {
    for_seeds(25, |rng| {
        let mut mesh = terrain(rng).without_uvs();
        mesh.vertices.iter_mut().for_each(|vertex| vertex.normal = DVec3::Z);
        let mut folded = mesh.clone();
        folded.quads[0].rotate_left(1);
        assert_apart(mesh, folded, rng);
    });
}

#[test]
fn a_flat_face_whose_texture_bends_along_its_diagonal_may_not_be_recut() {
    for_seeds(5, |rng| {
        let mut mesh = sheet();
        mesh.vertices[0].uv.x -= 0.1;
        let mut recut = mesh.clone();
        recut.quads[0].rotate_left(1);
        assert_apart(mesh, recut, rng);
    });
}

#[test]
fn a_copy_with_a_hole_or_a_doubled_face_is_never_a_twin() {
    for_seeds(5, |rng| {
        let mesh = cuboid(DVec3::new(1.0, 2.0, 3.0)).without_uvs();
        let (mut holed, mut doubled) = (mesh.clone(), mesh.clone());
        holed.quads.pop();
        doubled.quads.push(mesh.quads[0]);
        assert_apart(mesh.clone(), holed.recut(rng), rng);
        assert_apart(mesh, doubled.recut(rng), rng);
    });
}

#[test]
fn without_reordering_a_twin_has_the_same_faces_in_the_same_order() {
    for_seeds(5, |rng| {
        // The sheet is flat, so it may be recut. Its uneven columns and its UVs leave no symmetry.
        let mut mesh = sheet();
        mesh.vertices.iter_mut().for_each(|vertex| vertex.uv = vertex.position.truncate());
        let (mut swapped, mut recut, mut shorter) = (mesh.clone(), mesh.clone(), mesh.clone());
        swapped.quads.swap(0, 4);
        recut.quads[2].rotate_left(1);
        shorter.quads.remove(4);
        for (other, freely, in_order) in [
            (mesh.clone(), 1, 1),
            (mesh.clone().soup(), 1, 1),
            (swapped, 1, 2),
            (recut, 1, 2),
            (shorter, 2, 2),
        ] {
            let pair = [mesh.clone(), other.moved(placement(rng))];
            assert_eq!(classes(&pair, Search::Rigid).len(), freely);
            let found = adjusted_classes(&pair, Search::Rigid, |subject| {
                subject.freedom.ordered = [0].into_iter().collect()
            });
            assert_eq!(found.len(), in_order);
        }
    });
}

#[test]
fn tangents_colours_and_custom_attributes_must_agree() {
    let positions = Values::new(&[0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 1.0, 0.0], 3);
    let original = [1.0, 0.0, 0.0, 1.0].repeat(3);
    for (kind, changed, classes) in [
        (AttributeKind::Tangent, [1.0, 0.01, 0.0, 1.0], 1),
        (AttributeKind::Tangent, [1.0, 0.05, 0.0, 1.0], 2),
        (AttributeKind::Tangent, [1.0, 0.0, 0.0, -1.0], 2),
        (AttributeKind::Colour, [1.0, 0.002, 0.0, 1.0], 1),
        (AttributeKind::Colour, [1.0, 0.01, 0.0, 1.0], 2),
        (AttributeKind::Colour, [1.0, f32::NAN, 0.0, 1.0], 2),
        (AttributeKind::Exact, [1.0, 0.0, 0.0, 1.0], 1),
        (AttributeKind::Exact, [1.0, 1e-6, 0.0, 1.0], 2),
    ] {
        let changed = [&original[..8], &changed].concat();
        let plain = Primitive::new(Topology::Triangles, positions, Indices::Sequential);
        let shapes = [&original, &changed]
            .map(|values| vec![plain.clone().with("a", kind, Values::new(values, 4))]);
        assert_eq!(
            classes_of(shapes.to_vec(), Search::Rigid).len(),
            classes,
            "{kind:?} {changed:?}"
        );
    }
}

#[test]
fn bad_data_is_an_error() {
    let points = |data, indices| {
        Shape::new(vec![Primitive::new(Topology::Points, Values::new(data, 3), indices)], 0.0).err()
    };
    let out_of_range = ShapeError::IndexOutOfRange { primitive: 0, vertex: 1 };
    assert_eq!(points(&[0.0; 3], Indices::U16(&[1])), Some(out_of_range));
    let not_finite = ShapeError::NotFinite { primitive: 0, vertex: 0 };
    assert_eq!(points(&[f32::NAN; 3], Indices::Sequential), Some(not_finite));
    assert_eq!(points(&[], Indices::Sequential), Some(ShapeError::NoFaces { primitive: 0 }));
}
