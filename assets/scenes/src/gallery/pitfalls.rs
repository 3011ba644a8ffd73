//! Scenes that some viewer draws wrongly when their copies are shared or batched carelessly.
//! Except for the beams, each is a grid of parts in the xy plane, from the origin to `(10, 6)`.

use std::f64::consts::FRAC_PI_2;

use fastrand::Rng;
use glam::{DAffine3, DQuat, DVec3};
use serde_json::json;

use crate::gltf::Gltf;
use crate::solid::{Solid, at, vector};

const COLUMNS: u32 = 6;
const PARTS: u32 = 4 * COLUMNS;
const GREY: [f64; 4] = [0.7, 0.7, 0.7, 1.0];

fn place(index: u32) -> DVec3 {
    DVec3::new(f64::from(index % COLUMNS), f64::from(index / COLUMNS), 0.0) * 2.0
}

fn turn(rng: &mut Rng) -> DQuat {
    DQuat::from_scaled_axis(vector(rng) * 3.0)
}

/// Copies of one solid, each reshaped by `reshape`, turned at random and baked into the grid.
struct Grid {
    solid: Solid,
    reshape: fn(u32) -> DVec3,
    has_tangents: bool,
}

impl Grid {
    fn of(solid: Solid) -> Self {
        Self { solid, reshape: |_| DVec3::ONE, has_tangents: false }
    }

    fn build(&self, mut gltf: Gltf, material: impl Fn(u32) -> usize) -> Gltf {
        let mut rng = Rng::with_seed(11);
        for index in 0..PARTS {
            let (scale, rotation) = ((self.reshape)(index), turn(&mut rng));
            let placed = DAffine3::from_scale_rotation_translation(scale, rotation, place(index));
            let solid = self.solid.transformed(placed);
            let mut primitive = gltf.primitive(&solid, Some(material(index)));
            if self.has_tangents {
                let tangents = self.solid.normals.iter().map(|normal| {
                    let along = placed.transform_vector3(normal.any_orthonormal_vector());
                    along.normalize().extend(1.0).to_array()
                });
                primitive["attributes"]["TANGENT"] = gltf.floats(tangents).into();
            }
            let mesh = gltf.add("meshes", json!({ "primitives": [primitive] }));
            gltf.node(None, json!({ "name": format!("part {index}"), "mesh": mesh }));
        }
        gltf
    }

    /// Builds the scene with a grey material, which `finish` may change first.
    fn grey(&self, finish: impl FnOnce(&mut Gltf, usize)) -> Gltf {
        let mut gltf = Gltf::new();
        let material = gltf.material("grey", GREY);
        finish(&mut gltf, material);
        self.build(gltf, |_| material)
    }
}

/// Tilts every normal along both the tangent and the bitangent, so that either shows if wrong.
fn add_normal_map(gltf: &mut Gltf, material: usize) {
    let texture = gltf.painted_texture(|x, _| [if x < 8 { 190 } else { 170 }, 200, 212]);
    gltf.json["materials"][material]["normalTexture"] = json!({ "index": texture });
}

fn rock() -> Solid {
    Solid::lump(&mut Rng::with_seed(3))
}

/// A normal map whose tangents the viewer must derive.
pub fn normal_map() -> Gltf {
    Grid::of(rock().mapped()).grey(add_normal_map)
}

/// A normal map with tangents.
pub fn tangents() -> Gltf {
    Grid { has_tangents: true, ..Grid::of(rock().mapped()) }.grey(add_normal_map)
}

/// Rods of many lengths, with a normal map and tangents.
pub fn stretched_tangents() -> Gltf {
    let solid = Solid::rod(24, 0.5, 0.3).transformed(at(0.0, 0.0, -0.15)).mapped();
    let reshape = |index| DVec3::new(1.0, 1.0, 1.0 + 0.18 * f64::from(index));
    Grid { solid, reshape, has_tangents: true }.grey(add_normal_map)
}

/// Smooth shapes that are stretched across their normals. The first is not stretched.
pub fn ellipsoids() -> Gltf {
    let reshape = |index| {
        let flattening = 1.0 - 0.033 * f64::from(index);
        DVec3::new(0.9, 0.9, 0.9 * flattening)
    };
    Grid { reshape, ..Grid::of(Solid::sphere(16, 9)) }.grey(|_, _| ())
}

/// Mirrored copies in a material that is lit from both sides.
pub fn double_sided() -> Gltf {
    let reshape = |index| DVec3::new(if index % 2 == 0 { 1.0 } else { -1.0 }, 1.0, 1.0);
    Grid { reshape, ..Grid::of(rock()) }
        .grey(|gltf, material| gltf.json["materials"][material]["doubleSided"] = true.into())
}

/// The first column, and mirror images of it that make up most of the scene.
pub fn mostly_mirrored() -> Gltf {
    let reshape = |index| DVec3::new(if index % COLUMNS == 0 { 1.0 } else { -1.0 }, 1.0, 1.0);
    Grid { reshape, ..Grid::of(rock()) }.grey(|_, _| ())
}

/// Turned nodes that share a mesh which lies far from its origin.
pub fn off_centre() -> Gltf {
    const OFFSET: DVec3 = DVec3::new(40.0, 0.0, 0.0);
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(19));
    let material = gltf.material("grey", GREY);
    let mesh = gltf.mesh(&rock().transformed(DAffine3::from_translation(OFFSET)), Some(material));
    for index in 0..PARTS {
        let rotation = turn(&mut rng);
        let node = json!({
            "name": format!("part {index}"),
            "mesh": mesh,
            "translation": (place(index) - rotation * OFFSET).to_array(),
            "rotation": rotation.to_array(),
        });
        gltf.node(None, node);
    }
    gltf
}

/// Copies whose materials differ only in their base colour, some of them dark.
pub fn colours() -> Gltf {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(7));
    let materials: Vec<usize> = (0..PARTS)
        .map(|index| {
            let colour = [rng.f64().powi(3), rng.f64().powi(3), rng.f64().powi(3), 1.0];
            gltf.material(&format!("paint {index}"), colour)
        })
        .collect();
    Grid::of(rock()).build(gltf, |index| materials[index as usize])
}

/// Prisms that are all different, and whose normals say no more than their faces do.
pub fn flat_faces() -> Gltf {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(13));
    let material = gltf.material("grey", GREY);
    for index in 0..PARTS {
        let placed = DAffine3::from_rotation_translation(turn(&mut rng), place(index));
        let prism = Solid::rod(3 + index, 0.7, 0.8).transformed(placed * at(0.0, 0.0, -0.4));
        gltf.part(&format!("part {index}"), &prism, Some(material));
    }
    gltf
}

/// Turned children of a stretched parent, which shears them.
pub fn stretched_parent() -> Gltf {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(17));
    let material = gltf.material("grey", GREY);
    let parent = gltf.node(None, json!({ "name": "layer", "scale": [1, 1, 3] }));
    for index in 0..PARTS {
        let node = json!({
            "name": format!("part {index}"),
            "mesh": gltf.mesh(&rock(), Some(material)),
            "translation": place(index).to_array(),
            "rotation": turn(&mut rng).to_array(),
        });
        gltf.node(Some(parent), node);
    }
    gltf
}

/// Beams side by side, from 1 to 60 long, that run along x from the y axis. Most are long.
pub fn beams() -> Gltf {
    let mut gltf = Gltf::new();
    let material = gltf.material("grey", GREY);
    for index in 0..PARTS {
        let length = if index % 4 == 0 { 1.0 + f64::from(index) / 8.0 } else { 60.0 };
        let length = length - f64::from(index) / 16.0;
        let placed = at(0.0, 0.5 * f64::from(index), 0.0) * DAffine3::from_rotation_y(FRAC_PI_2);
        let beam = Solid::rod(24, 0.2, length).transformed(placed);
        gltf.part(&format!("part {index}"), &beam, Some(material));
    }
    gltf
}

/// Boxes that are all different, and square to a root that is turned.
pub fn turned_root() -> Gltf {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(17));
    let material = gltf.material("grey", GREY);
    for index in 0..PARTS {
        let [x, y, z] = (vector(&mut rng).abs() + 0.6).to_array();
        let placed = Solid::cuboid(x, y, z).transformed(DAffine3::from_translation(place(index)));
        gltf.part(&format!("part {index}"), &placed, Some(material));
    }
    let children = gltf.json["scenes"][0]["nodes"].take();
    gltf.node(
        None,
        json!({ "rotation": DQuat::from_rotation_y(0.5).to_array(), "children": children }),
    );
    gltf
}

/// Copies of a see-through pane, which overlap and take turns in two colours. The nearest is first.
pub fn panes() -> Gltf {
    let mut gltf = Gltf::new();
    let glasses =
        [[0.1, 0.2, 0.95, 0.7], [0.9, 0.2, 0.1, 0.7]].map(|colour| gltf.material("glass", colour));
    for index in 0..8 {
        let step = f64::from(index);
        let pane = Solid::rod(60, 2.5, 0.05).transformed(at(3.0 + step / 2.0, 3.0, -step));
        gltf.part(&format!("pane {index}"), &pane, Some(glasses[index as usize % 2]));
    }
    gltf
}
