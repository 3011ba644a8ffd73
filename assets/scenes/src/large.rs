//! The benchmark's scenes. Each is hard for a matcher in its own way.

use fastrand::Rng;
use glam::DAffine3;
use serde_json::json;

use crate::gltf::Gltf;
use crate::solid::{Solid, placement, vector};

/// Somewhere on a site whose size suits the number of parts.
fn on_site(rng: &mut Rng, parts: usize) -> DAffine3 {
    DAffine3::from_translation(vector(rng) * 2.0 * (parts as f64).cbrt()) * placement(rng)
}

fn of_parts(parts: usize, mut solid: impl FnMut(usize, &mut Rng) -> Solid) -> Gltf {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(7));
    let material = gltf.material("steel", [0.5, 0.5, 0.5, 1.0]);
    for part in 0..parts {
        let placed = solid(part, &mut rng).transformed(on_site(&mut rng, parts)).shuffled(&mut rng);
        gltf.part(&format!("part {part}"), &placed, Some(material));
    }
    gltf
}

/// Shuffled parts of 100 triangles, with one shape for every hundred parts and a tenth unique.
pub fn plant(parts: usize) -> Gltf {
    let mut rng = Rng::with_seed(1);
    let shapes: Vec<Solid> = (0..parts.div_ceil(100)).map(|_| Solid::lump(&mut rng)).collect();
    of_parts(parts, |part, rng| {
        if part % 10 == 9 { Solid::lump(rng) } else { shapes[rng.usize(..shapes.len())].clone() }
    })
}

/// Boxes and prisms, all of 24 vertices and slightly different sizes.
pub fn boxes(parts: usize) -> Gltf {
    of_parts(parts, |part, rng| {
        let [x, y, z] = (vector(rng) * 0.05 + glam::DVec3::new(1.0, 0.6, 2.0)).to_array();
        let trapezoid = [(0.0, 0.0), (x, 0.0), (x * (0.5 + 0.1 * rng.f64()), y), (0.0, y)];
        if part % 2 == 0 {
            Solid::cuboid(x, y, z)
        } else {
            Solid::prism(&trapezoid.map(Into::into), z)
        }
    })
}

/// Shuffled copies of a sphere of 100,000 vertices, then as many that each differ by one vertex.
pub fn spheres(each: usize) -> Gltf {
    let sphere = Solid::sphere(400, 250).transformed(DAffine3::from_scale([4.0; 3].into()));
    of_parts(2 * each, |part, rng| {
        let mut copy = sphere.clone();
        if part >= each {
            copy.positions[rng.usize(..sphere.positions.len())] *= 1.01;
        }
        copy
    })
}

/// Parts that all stand at the origin, each in the next of so many colours.
fn piled(parts: usize, colours: usize, mut solid: impl FnMut(&mut Rng) -> Solid) -> Gltf {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(5));
    let paint =
        |colour| gltf.material(&format!("paint {colour}"), [rng.f64(), rng.f64(), rng.f64(), 1.0]);
    let materials: Vec<usize> = (0..colours).map(paint).collect();
    for part in 0..parts {
        gltf.part(&format!("rod {part}"), &solid(&mut rng), Some(materials[part % colours]));
    }
    gltf
}

/// Equal rods of two colours, all in one place.
pub fn stacked(parts: usize) -> Gltf {
    piled(parts, 2, |_| Solid::rod(16, 0.1, 1.0))
}

/// Rods of many sizes and eight colours around one axis, as in a library of parts.
pub fn library(parts: usize) -> Gltf {
    piled(parts, 8, |rng| Solid::rod(16, 0.05 + rng.f64(), 0.05 + rng.f64()))
}

/// Builds a scene whose parts share one position accessor, each with a tiny index list.
pub fn shared_positions(parts: usize) -> Gltf {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(3));
    let brick = Solid::cuboid(1.0, 0.5, 0.3);
    let all = Solid::joined((0..parts).map(|_| brick.transformed(on_site(&mut rng, parts))));
    let positions = gltf.bounded(all.positions.iter().map(|position| position.to_array()));
    for (part, indices) in all.indices.chunks(brick.indices.len()).enumerate() {
        let primitive =
            json!({ "attributes": { "POSITION": positions }, "indices": gltf.indices(indices) });
        let mesh = gltf.add("meshes", json!({ "primitives": [primitive] }));
        gltf.node(None, json!({ "name": format!("brick {part}"), "mesh": mesh }));
    }
    gltf
}

/// The parts of a [`plant`] in one mesh.
pub fn merged(parts: usize) -> Gltf {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(4));
    let shapes: Vec<Solid> = (0..parts.div_ceil(100)).map(|_| Solid::lump(&mut rng)).collect();
    let pieces = (0..parts).map(|part| {
        let shape = if part % 10 == 9 {
            Solid::lump(&mut rng)
        } else {
            shapes[rng.usize(..shapes.len())].clone()
        };
        shape.transformed(on_site(&mut rng, parts))
    });
    gltf.part("plant", &Solid::joined(pieces), None);
    gltf
}
