use fastrand::Rng;
use meshtwin_core::glam::{DAffine3, DMat3, DVec3};
use meshtwin_core::*;

use crate::meshes::*;
use crate::refusals::assert_apart;

fn mirror() -> DAffine3 {
    DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0))
}

fn stretch(rng: &mut Rng) -> DAffine3 {
    DAffine3::from_scale((vector(rng) * 1.2).exp())
}

#[test]
fn a_mirrored_copy_is_found_with_a_reflection() {
    for_seeds(25, |rng| {
        let mesh = terrain(rng);
        let classes = classes(&[mesh.clone().moved(mirror()).disguised(rng), mesh], Search::Rigid);
        assert!(classes[0].twins[0].transform.matrix3.determinant() < 0.0);
    });
}

#[test]
fn a_symmetric_shape_is_turned_rather_than_mirrored() {
    for_seeds(10, |rng| {
        for mesh in [cuboid(DVec3::new(1.0, 2.0, 3.0)), cylinder(16)].map(Mesh::without_uvs) {
            let copies = [mesh.clone().moved(placement(rng) * mirror()), mesh];
            assert!(
                classes(&copies, Search::Rigid)[0].twins[0].transform.matrix3.determinant() > 0.0
            );
        }
    });
}

#[test]
fn a_mirrored_copy_that_is_inside_out_is_never_a_twin() {
    for_seeds(25, |rng| {
        let mesh = terrain(rng);
        assert_apart(mesh.clone(), mesh.moved(mirror()).rewound(), rng);
    });
}

#[test]
fn stretched_copies_share_axes_in_which_none_has_shear() {
    for_seeds(25, |rng| {
        let plain = [cuboid(DVec3::ONE), cylinder(16), sheet()].map(Mesh::without_uvs);
        for mesh in plain.into_iter().chain([terrain(rng), cuboid(DVec3::ONE)]) {
            let copies = [(); 5].map(|()| mesh.clone().moved(stretch(rng)).disguised(rng));
            assert_eq!(classes(&copies, Search::Rigid).len(), 5);
            let classes = classes(&copies, Search::Stretch);
            assert_eq!(classes.len(), 1, "{} vertices", mesh.vertices.len());
            for twin in &classes[0].twins {
                let linear = twin.transform.matrix3 * DMat3::from_quat(classes[0].axes.unwrap());
                let [x, y, z] = [0, 1, 2].map(|k| linear.col(k).normalize());
                assert!(x.dot(y).abs() + y.dot(z).abs() + z.dot(x).abs() < 1e-9);
            }
        }
    });
}

#[test]
fn a_slanted_strut_finds_its_stretched_copies_among_near_misses() {
    for_seeds(25, |rng| {
        let strut = |slant: f64| {
            let sides = [DVec3::new(2.0, slant, 0.0), DVec3::Y * 0.2, DVec3::Z * 0.1];
            let map = DMat3::from_cols(sides[0], sides[1], sides[2]);
            cuboid(DVec3::ONE).without_uvs().moved(DAffine3::from_mat3(map))
        };
        let mut struts = Vec::new();
        for slant in [0.5, 0.6, 0.7] {
            for width in [1.0, 1.5, 2.0] {
                let wider = DAffine3::from_scale(DVec3::new(1.0, 1.0, width));
                struts.push(strut(slant).moved(wider).disguised(rng));
            }
        }
        // Struts of two slants may be stretched copies too, but those of one always are.
        for class in classes(&struts, Search::Stretch) {
            let mut members = [0; 3];
            let twins = class.twins.iter().map(|twin| twin.subject);
            twins.chain([class.prototype]).for_each(|subject| members[subject / 3] += 1);
            assert!(members.iter().all(|count| [0, 3].contains(count)), "{members:?}");
        }
    });
}

#[test]
fn a_sheared_copy_is_never_a_twin() {
    for_seeds(25, |rng| {
        let shear =
            DAffine3::from_mat3(DMat3::from_cols(DVec3::X, DVec3::Y, vector(rng).with_z(1.0)));
        for mesh in [cuboid(DVec3::new(1.0, 2.0, 3.0)), cylinder(16)] {
            assert_apart(mesh.clone(), mesh.moved(shear), rng);
        }
    });
}

#[test]
fn a_stretched_copy_whose_normals_were_not_stretched_is_never_a_twin() {
    for_seeds(10, |rng| {
        for mesh in [cylinder(16), terrain(rng)] {
            let mut stretched = mesh.clone();
            stretched.vertices.iter_mut().for_each(|vertex| vertex.position.x *= 2.0);
            assert_apart(mesh, stretched, rng);
        }
    });
}
