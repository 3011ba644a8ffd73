use meshtwin_core::glam::{DAffine3, DVec3};
use meshtwin_core::*;

use crate::meshes::*;

#[test]
fn a_placed_and_reordered_copy_is_always_found() {
    for_seeds(25, |rng| {
        for (name, mesh) in catalogue(rng) {
            let copies = [mesh.clone().disguised(rng), mesh.clone().soup().disguised(rng), mesh];
            for search in [Search::Rigid, Search::Stretch] {
                assert_eq!(classes(&copies, search).len(), 1, "{name} under {search:?}");
            }
        }
    });
}

#[test]
fn flat_faces_may_be_triangulated_another_way() {
    for_seeds(25, |rng| {
        let shapes = [cuboid(DVec3::new(1.0, 2.0, 3.0)), cylinder(32), sheet()];
        for mesh in shapes.into_iter().flat_map(|mesh| [mesh.clone().without_uvs(), mesh]) {
            let copies = [mesh.clone().recut(rng).disguised(rng), mesh];
            assert_eq!(classes(&copies, Search::Rigid).len(), 1);
        }
    });
}

#[test]
fn copies_baked_kilometres_away_are_found() {
    for_seeds(25, |rng| {
        for mesh in [terrain(rng), cuboid(DVec3::new(1.0, 2.0, 3.0)), cylinder(24)] {
            let far = DAffine3::from_translation(vector(rng) * 3000.0);
            let copies = [0, 1].map(|_| mesh.clone().disguised(rng).moved(far));
            assert_eq!(classes(&copies, Search::Rigid).len(), 1);
        }
    });
}

#[test]
fn a_large_shuffled_sphere_is_found_within_the_search_limit() {
    for_seeds(2, |rng| {
        let copies = [0, 1].map(|_| sphere(200).without_uvs().disguised(rng));
        assert_eq!(classes(&copies, Search::Rigid).len(), 1);
    });
}

#[test]
fn many_shapes_with_one_vertex_count_sort_into_their_own_classes() {
    for_seeds(3, |rng| {
        let size = |index: usize| DVec3::new(1.0, 2.0, 3.0 + 0.01 * (index % 100) as f64);
        let boxes: Vec<_> =
            (0..400).map(|i| cuboid(size(i)).without_uvs().disguised(rng)).collect();
        let classes = classes(&boxes, Search::Rigid);
        assert_eq!(classes.len(), 100);
        assert!(classes.iter().all(|class| class.twins.len() == 3));
    });
}

#[test]
fn no_copy_is_lost_in_a_long_chain_of_nearly_equal_boxes() {
    // Neighbours in this lattice are near misses. With an odd count, the median parts six copies.
    const SIZES: usize = 49 * 31;
    let size = |index: usize| {
        let steps = DVec3::new(0.0, (index % SIZES / 31) as f64, (index % 31) as f64);
        DVec3::new(1.0, 2.0, 3.0) + 0.002 * steps
    };
    for_seeds(2, |rng| {
        let boxes: Vec<_> =
            (0..6 * SIZES).map(|i| cuboid(size(i)).without_uvs().moved(placement(rng))).collect();
        let classes = classes(&boxes, Search::Rigid);
        assert_eq!(classes.len(), SIZES);
        for class in classes {
            let twins = class.twins.iter().map(|twin| twin.subject);
            assert_eq!(twins.filter(|twin| twin % SIZES == class.prototype % SIZES).count(), 5);
        }
    });
}

#[test]
fn collinear_lines_and_points_match_in_either_direction() {
    let along_x = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 3.0, 0.0, 0.0];
    let along_y = [5.0, 0.0, 1.0, 5.0, 2.0, 1.0, 5.0, 3.0, 1.0, 5.0, 2.0, 1.0];
    for topology in [Topology::Lines, Topology::Points] {
        let shape =
            |data| vec![Primitive::new(topology, Values::new(data, 3), Indices::Sequential)];
        assert_eq!(classes_of(vec![shape(&along_x), shape(&along_y)], Search::Rigid).len(), 1);
    }
}

#[test]
fn primitives_must_match_under_one_transform() {
    for_seeds(5, |rng| {
        let (a, b, there) = (terrain(rng), cylinder(8), placement(rng));
        let meshes =
            [a.clone(), b.clone(), a.moved(there), b.clone().moved(there), b.disguised(rng)];
        let data = meshes.each_ref().map(Mesh::interleaved);
        let shape = |pair: [usize; 2]| pair.map(|i| meshes[i].primitive(&data[i])).to_vec();
        assert_eq!(classes_of(vec![shape([0, 1]), shape([2, 3])], Search::Rigid).len(), 1);
        assert_eq!(classes_of(vec![shape([0, 1]), shape([2, 4])], Search::Rigid).len(), 2);
    });
}

#[test]
fn a_soup_splits_into_its_connected_pieces() {
    let mut mesh = cuboid(DVec3::ONE);
    mesh.append(&cylinder(8).moved(DAffine3::from_translation(DVec3::X * 5.0)));
    let mesh = mesh.soup();
    let data = mesh.interleaved();
    let pieces = Shape::new(vec![mesh.primitive(&data)], 1e-6).unwrap().pieces();
    assert_eq!(pieces[0].iter().map(|piece| piece.corner_count()).collect::<Vec<_>>(), [36, 48]);
}

#[test]
fn a_copy_that_keeps_its_order_is_found_however_its_vertices_are_numbered() {
    for_seeds(5, |rng| {
        for mesh in [terrain(rng), cuboid(DVec3::new(1.0, 2.0, 3.0)), cylinder(12), sphere(8)] {
            let (mut copy, last) = (mesh.clone(), mesh.vertices.len() as u32 - 1);
            copy.vertices.reverse();
            copy.quads.as_flattened_mut().iter_mut().for_each(|vertex| *vertex = last - *vertex);
            let found =
                adjusted_classes(&[mesh, copy.moved(placement(rng))], Search::Rigid, |subject| {
                    subject.freedom.ordered = [0].into_iter().collect()
                });
            assert_eq!(found.len(), 1);
        }
    });
}
