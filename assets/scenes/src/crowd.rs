//! A random heap of plates, rods and blocks, which puts every rule of the bound to work at once.
//!
//! They touch, overlap and lie a hair apart. Some are baked far from the origin, where they are
//! thinner than their own noise, and others hold the same shape exactly under a node.

use std::f64::consts::FRAC_PI_2;

use fastrand::Rng;
use glam::{DAffine3, DVec3};
use serde_json::json;

use crate::gltf::Gltf;
use crate::solid::Solid;

const LENGTHS: [f64; 6] = [0.001, 0.005, 0.05, 1.0, 3.0, 30.0];
/// How a copy's length differs from its kind's.
const FACTORS: [f64; 6] = [1.0, 1.0, 1.0, 1.000_05, 1.01, 2.0];
/// How far a part lies off the grid that the others touch on.
const GAPS: [f64; 4] = [0.0, 0.0, 0.001, 0.005];
const MATERIALS: usize = 3;

/// A box, or some of its sides.
#[derive(Clone, Copy)]
struct Kind {
    size: DVec3,
    sides: usize,
}

/// Up to 40 parts, each with a name of its own.
pub fn crowd(rng: &mut Rng) -> Gltf {
    let mut gltf = Gltf::new();
    for material in 0..MATERIALS {
        gltf.material("paint", [rng.f64(), rng.f64(), 0.0, one_of(rng, [1.0, 1.0, 1.0, 0.5])]);
        gltf.json["materials"][material]["doubleSided"] = one_of(rng, [false, false, true]).into();
    }
    let unit = one_of(rng, [1.0, 1.0, 1000.0, 0.01]);
    let offset = one_of(rng, [0.0, 0.0, 100.0, 1e4]);
    let kinds = [(); 3]
        .map(|()| Kind { size: three_of(rng, LENGTHS) * unit, sides: one_of(rng, [6, 6, 3, 1]) });
    for index in 0..one_of(rng, [3, 12, 40]) {
        let Kind { size, sides } = one_of(rng, kinds);
        let size = size * three_of(rng, FACTORS);
        let mut solid = Solid::cuboid(size.x, size.y, size.z);
        solid.indices.truncate(6 * sides);
        let any_angle = 6.0 * rng.f64();
        let turn = DAffine3::from_rotation_y(one_of(rng, [0.0, 0.0, FRAC_PI_2, any_angle]));
        let corner = DAffine3::from_translation((size / 2.0).with_z(0.0));
        let solid = solid.transformed(turn * corner);

        let place = (three_of(rng, [0.0, 1.0, 2.0, 3.0]) + three_of(rng, GAPS) + offset) * unit;
        let (name, material) = (format!("part {index}"), Some(rng.usize(..MATERIALS)));
        if one_of(rng, [true, true, false]) {
            gltf.part(&name, &solid.transformed(DAffine3::from_translation(place)), material);
        } else {
            let node = gltf.part(&name, &solid, material);
            let scale = one_of(rng, [[1.0, 1.0, 1.0], [-1.0, 1.0, 1.0], [1.0, 2.0, 0.5]]);
            gltf.json["nodes"][node]["translation"] = json!(place.to_array());
            gltf.json["nodes"][node]["scale"] = json!(scale);
        }
    }
    gltf
}

fn one_of<T: Copy, const N: usize>(rng: &mut Rng, choices: [T; N]) -> T {
    choices[rng.usize(..N)]
}

fn three_of<const N: usize>(rng: &mut Rng, choices: [f64; N]) -> DVec3 {
    DVec3::from([(); 3].map(|()| one_of(rng, choices)))
}
