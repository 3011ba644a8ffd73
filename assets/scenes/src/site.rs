//! Scenes that are hard to show from afar: large things that are made of small ones.

use fastrand::Rng;
use glam::{DAffine3, DQuat, DVec2, DVec3};
use serde_json::json;

use crate::gltf::Gltf;
use crate::solid::{Solid, at, vector};

/// The length of a side of the ground.
const SIDE: f64 = 40.0;

/// Rolling ground from the origin to 40 along x and z, with UVs that span it once.
pub fn ground(triangles: usize) -> Solid {
    let (cells, mut rng) = ((triangles / 2).isqrt() as u32, Rng::with_seed(6));
    let mut ground = Solid::default();
    for (i, j) in (0..=cells).flat_map(|i| (0..=cells).map(move |j| (i, j))) {
        let uv = DVec2::new(i.into(), j.into()) / f64::from(cells);
        let DVec2 { x, y: z } = uv * SIDE;
        let height = (x / 5.0).sin() * (z / 4.0).cos() - 1.0 + 0.002 * rng.f64();
        let slope =
            [(x / 5.0).cos() * (z / 4.0).cos() / 5.0, -(x / 5.0).sin() * (z / 4.0).sin() / 4.0];
        ground.positions.push(DVec3::new(x, height, z));
        ground.normals.push(DVec3::new(-slope[0], 1.0, -slope[1]).normalize());
        ground.uvs.push(uv);
        if i < cells && j < cells {
            let (here, next) = (i * (cells + 1) + j, (i + 1) * (cells + 1) + j);
            ground.indices.extend([here, here + 1, next, next, here + 1, next + 1]);
        }
    }
    ground
}

/// One connected surface.
pub fn terrain(triangles: usize) -> Gltf {
    let mut gltf = Gltf::new();
    gltf.part("ground", &Solid { uvs: Vec::new(), ..ground(triangles) }, None);
    gltf
}

/// A survey of the ground.
pub fn cloud(points: usize) -> Gltf {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(8));
    let surveyed = ground(2 * points).positions.into_iter();
    let surveyed: Vec<[f64; 3]> =
        surveyed.map(|point| (point + vector(&mut rng) * 0.01).to_array()).collect();
    let positions = gltf.bounded(surveyed);
    let mesh = gltf.add(
        "meshes",
        json!({ "primitives": [{ "attributes": { "POSITION": positions }, "mode": 0 }] }),
    );
    gltf.node(None, json!({ "name": "survey", "mesh": mesh }));
    gltf
}

/// The struts of a vault of 12 by 12, over a grid of so many cells a side.
fn struts(cells: u32) -> impl Iterator<Item = Solid> {
    let joint = move |i: u32, j: u32| {
        let DVec2 { x, y: z } = DVec2::new(i.into(), j.into()) / f64::from(cells);
        DVec3::new(12.0 * x, 8.0 * x * (1.0 - x), 12.0 * z)
    };
    let ends = (0..cells).flat_map(move |i| {
        (0..cells).flat_map(move |j| [joint(i + 1, j), joint(i, j + 1)].map(|to| (joint(i, j), to)))
    });
    ends.map(move |(from, to)| {
        let turn = DQuat::from_rotation_arc(DVec3::Z, (to - from).normalize());
        Solid::rod(8, 1.5 / f64::from(cells), from.distance(to))
            .transformed(DAffine3::from_rotation_translation(turn, from))
    })
}

/// A roof of about so many thin struts.
pub fn lattice(count: usize) -> Gltf {
    let mut gltf = Gltf::new();
    for (index, strut) in struts((count / 2).isqrt() as u32).enumerate() {
        gltf.part(&format!("strut {index}"), &strut, None);
    }
    gltf
}

/// Textured ground with a lattice roof, a row of tanks, a hedge of loose leaves, and a hall whose front is
/// clad in slats. The top of the hall is at 10, 6, 30.
pub fn yard() -> Gltf {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(9));
    let [grass, steel, concrete, wood, leaf, paint] = [
        ("grass", [1.0; 4]),
        ("steel", [0.1, 0.2, 0.8, 1.0]),
        ("concrete", [0.6, 0.6, 0.6, 1.0]),
        ("wood", [0.7, 0.15, 0.05, 1.0]),
        ("leaf", [0.02, 0.25, 0.02, 1.0]),
        ("paint", [0.9, 0.7, 0.1, 1.0]),
    ]
    .map(|(name, colour)| gltf.material(name, colour));
    let fields = gltf.painted_texture_of(512, |x, y| {
        let base = if (x / 128 + y / 128) % 2 == 0 { [90, 150, 70] } else { [170, 150, 100] };
        base.map(|channel| channel + ((x * x + 7 * y * y + x * y) % 23) as u8)
    });
    gltf.json["materials"][grass]["pbrMetallicRoughness"]["baseColorTexture"] =
        json!({ "index": fields });
    gltf.json["materials"][leaf]["doubleSided"] = true.into();
    gltf.part("ground", &ground(30_000), Some(grass));

    for (index, strut) in struts(24).enumerate() {
        gltf.part(&format!("strut {index}"), &strut.transformed(at(24.0, 4.0, 22.0)), Some(steel));
    }
    let tank = Solid::sphere(32, 16).transformed(DAffine3::from_scale(DVec3::splat(2.0)));
    for index in 0..6 {
        gltf.part(
            &format!("tank {index}"),
            &tank.transformed(at(5.0 + 6.0 * f64::from(index), 2.0, 6.0)),
            Some(paint),
        );
    }
    let leaves = (0..4000).map(|_| {
        let place = vector(&mut rng) * DVec3::new(15.0, 1.0, 0.6) + DVec3::new(20.0, 1.0, 15.0);
        let positions: Vec<DVec3> = (0..3).map(|_| place + vector(&mut rng) * 0.2).collect();
        let normal = (positions[1] - positions[0]).cross(positions[2] - positions[0]).normalize();
        Solid { positions, normals: vec![normal; 3], indices: vec![0, 1, 2], ..Solid::default() }
    });
    gltf.part("hedge", &Solid::joined(leaves), Some(leaf));

    gltf.part(
        "hall",
        &Solid::cuboid(12.0, 8.0, 10.0).transformed(at(10.0, 2.0, 25.0)),
        Some(concrete),
    );
    for index in 0..100 {
        let slat = Solid::cuboid(0.09, 6.0, 0.03).transformed(at(
            4.0 + 0.12 * f64::from(index),
            0.0,
            35.05,
        ));
        gltf.part(&format!("slat {index}"), &slat, Some(wood));
    }
    gltf
}
