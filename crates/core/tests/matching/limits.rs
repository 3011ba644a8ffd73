//! Hard input: copies are still found, and a search that may have missed one says so.

use meshtwin_core::glam::{DAffine3, DVec3};
use meshtwin_core::*;

use crate::meshes::*;

const SEARCHES: [Search; 2] = [Search::Rigid, Search::Stretch];

/// A tenth of the radius, which is far beyond the cap on a unit cloud's tolerance.
fn widest(subject: &mut Subject) {
    subject.tolerance.distance = 0.1 * subject.shape.radius();
}

fn dented_sphere(depth: f64) -> Mesh {
    let mut mesh = sphere(48).without_uvs();
    let middle = mesh.vertices.len() / 2;
    mesh.vertices[middle].position *= 1.0 - depth;
    mesh
}

#[test]
fn a_copy_that_the_capped_tolerance_hides_is_owned_up_to() {
    for_seeds(3, |rng| {
        for search in SEARCHES {
            let pair = [dented_sphere(0.0), dented_sphere(0.06).disguised(rng)];
            let found = adjusted_classes(&pair, search, widest);
            assert!(found.len() == 2 && found.iter().all(|class| class.cut_short));
        }
    });
}

#[test]
fn a_shape_that_resembles_nothing_is_not_cut_short_by_the_cap() {
    for search in SEARCHES {
        let found = adjusted_classes(&[dented_sphere(0.0), dented_sphere(0.6)], search, widest);
        assert!(found.len() == 2 && found.iter().all(|class| !class.cut_short));
    }
}

#[test]
fn ordinary_shapes_are_not_cut_short_under_a_fine_tolerance() {
    for_seeds(3, |rng| {
        let mut meshes: Vec<Mesh> = (0..40).map(|_| terrain(rng)).collect();
        meshes.extend([dented_sphere(0.0), dented_sphere(0.06), torus(), cylinder(32), sheet()]);
        for search in SEARCHES {
            assert!(classes(&meshes, search).iter().all(|class| !class.cut_short));
        }
    });
}

#[test]
fn true_copies_are_found_under_the_widest_tolerance() {
    for_seeds(3, |rng| {
        for mesh in [terrain(rng), torus().without_uvs(), sphere(48).without_uvs()] {
            let pair = [mesh.clone(), mesh.disguised(rng)];
            assert_eq!(adjusted_classes(&pair, Search::Rigid, widest).len(), 1);
        }
    });
}

#[test]
fn a_dense_shape_with_distant_outliers_matches_its_shuffled_copy() {
    for_seeds(3, |rng| {
        let mut mesh = surface(70, 70, |uv| (uv.extend(0.1 * rng.f64()), DVec3::Z));
        mesh.append(&sheet().moved(DAffine3::from_translation(DVec3::X * 300.0)));
        mesh.append(&sheet().moved(DAffine3::from_translation(DVec3::Y * 200.0)));
        assert_eq!(classes(&[mesh.clone(), mesh.disguised(rng)], Search::Rigid).len(), 1);
    });
}

#[test]
fn copies_with_hundreds_of_different_digests_form_one_class() {
    for_seeds(2, |rng| {
        let mesh = terrain(rng);
        let mut noisy = || {
            let mut copy = mesh.clone();
            copy.vertices.iter_mut().for_each(|vertex| vertex.position += vector(rng) * 5e-4);
            copy
        };
        let copies: Vec<Mesh> = (0..600).map(|_| noisy()).collect();
        let found =
            adjusted_classes(&copies, Search::Rigid, |subject| subject.tolerance.distance = 0.01);
        assert!(found.len() == 1 && !found[0].cut_short);
    });
}

#[test]
fn noise_that_uses_half_of_the_tolerance_hides_no_copy() {
    const NOISE: f64 = 1e-3;
    for_seeds(60, |rng| {
        let mesh = terrain(rng);
        let mut copy = mesh.clone();
        for vertex in &mut copy.vertices {
            vertex.position +=
                vertex.position.normalize() * if rng.bool() { NOISE } else { -NOISE };
        }
        for search in SEARCHES {
            let allow = |subject: &mut Subject| subject.tolerance.distance = 2.0 * NOISE;
            assert_eq!(adjusted_classes(&[mesh.clone(), copy.clone()], search, allow).len(), 1);
        }
    });
}
