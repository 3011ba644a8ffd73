//! A small building with a tree of storeys, whose parts the optimizer treats in every way it can.

use fastrand::Rng;
use glam::{DAffine3, DVec3};
use serde_json::{Value, json};

use crate::gltf::Gltf;
use crate::solid::{Solid, at};

const COLUMNS: u32 = 8;
const KINDS: [Kind; 6] =
    [Kind::Column, Kind::Window, Kind::Wall, Kind::Railing, Kind::Sign, Kind::Cable];

#[derive(Clone, Copy, Debug)]
enum Kind {
    /// Copies in several colours.
    Column,
    /// An opaque frame that is batched, around glass that is not.
    Window,
    /// Unique, with flat faces, in several colours.
    Wall,
    /// Copies inside one mesh, beside a unique remainder.
    Railing,
    /// Copies with a texture and vertex colours.
    Sign,
    /// Lines, and in the last two columns points.
    Cable,
}

/// `House` holds `Storey 0` and `Storey 1`, with three rows of parts each. The part in column `x`
/// and row `y` covers the point `(2x, 2y)`, is named after its kind and column, and has the GUID
/// `0House00000000000000yx`.
pub fn house() -> Gltf {
    let mut builder = Builder::new();
    let root = builder.gltf.node(None, json!({ "name": "House" }));
    let storeys = [0, 1].map(|level| {
        let storey = json!({ "name": format!("Storey {level}"), "extras": { "level": level } });
        builder.gltf.node(Some(root), storey)
    });
    for (row, kind) in KINDS.into_iter().enumerate() {
        for column in 0..COLUMNS {
            let placed = at(2.0 * f64::from(column), 2.0 * row as f64, 0.0);
            let primitives = builder.primitives(kind, column, placed);
            let node = json!({
                "name": format!("{kind:?} {column}"),
                "mesh": builder.gltf.add("meshes", json!({ "primitives": primitives })),
                "extras": {
                    "GlobalId": format!("0House{row:015}{column}"),
                    "class": format!("Ifc{kind:?}"),
                },
            });
            builder.gltf.node(Some(storeys[row / 3]), node);
        }
    }
    builder.gltf
}

/// The [`house`] with nothing to tell its elements apart: all are called `Element`, and have no extras.
pub fn namesakes() -> Gltf {
    let mut gltf = house();
    let nodes = gltf.json["nodes"].as_array_mut().expect("the house has nodes");
    for node in nodes.iter_mut().filter(|node| node.get("mesh").is_some()) {
        *node = json!({ "name": "Element", "mesh": node["mesh"] });
    }
    gltf
}

/// Three rows of copies on unnamed nodes, whose meshes have names such as `Valve 1-5` for row 1 and
/// column 5. The first scene shows rows 0 and 1, and the second rows 1 and 2.
pub fn two_scenes() -> Gltf {
    let mut gltf = Gltf::new();
    let valve = Solid::lump(&mut Rng::with_seed(23));
    let rows = [0, 1, 2].map(|row| {
        let group = gltf.node(None, json!({}));
        for column in 0..COLUMNS {
            let placed = at(2.0 * f64::from(column), 2.0 * f64::from(row), 0.0);
            let mesh = gltf.mesh(&valve.transformed(placed), None);
            gltf.json["meshes"][mesh]["name"] = format!("Valve {row}-{column}").into();
            gltf.node(Some(group), json!({ "mesh": mesh }));
        }
        group
    });
    gltf.json["scenes"] = json!([{ "nodes": rows[..2] }, { "nodes": rows[1..] }]);
    gltf
}

struct Builder {
    gltf: Gltf,
    rng: Rng,
    rock: Solid,
    paints: [usize; 3],
    glass: usize,
    poster: usize,
}

impl Builder {
    fn new() -> Self {
        let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(19));
        let paints = [
            gltf.material("teal", [0.05, 0.5, 0.5, 1.0]),
            gltf.material("sand", [0.7, 0.6, 0.3, 1.0]),
            gltf.material("navy", [0.0, 0.05, 0.4, 1.0]),
        ];
        let glass = gltf.material("glass", [0.5, 0.7, 0.9, 0.5]);
        let (poster, texture) = (gltf.material("poster", [1.0; 4]), gltf.texture());
        gltf.json["materials"][poster]["pbrMetallicRoughness"]["baseColorTexture"] =
            json!({ "index": texture });
        Self { gltf, rock: Solid::lump(&mut rng), rng, paints, glass, poster }
    }

    fn primitives(&mut self, kind: Kind, column: u32, placed: DAffine3) -> Vec<Value> {
        let paint = self.paints[column as usize % self.paints.len()];
        let turned = placed * DAffine3::from_rotation_z(f64::from(column));
        let mut primitive = |solid: &Solid, transform: DAffine3, material: usize| {
            self.gltf.primitive(&solid.transformed(transform), Some(material))
        };
        match kind {
            Kind::Column => vec![primitive(&self.rock, turned, paint)],
            Kind::Window => vec![
                primitive(&window_frame(), placed, self.paints[1]),
                primitive(&Solid::cuboid(0.7, 0.7, 0.05), placed, self.glass),
            ],
            Kind::Wall => vec![primitive(&Solid::rod(3 + column, 0.8, 0.3), turned, paint)],
            Kind::Railing => {
                let small = DAffine3::from_scale(DVec3::splat(0.4));
                let knobs = [(-0.6, -0.6), (0.6, -0.6), (0.6, 0.6), (-0.6, 0.6)]
                    .map(|(x, y)| self.rock.transformed(at(x, y, 0.0) * small));
                let middle = Solid::lump(&mut self.rng).transformed(small);
                let railing = Solid::joined(knobs.into_iter().chain([middle]));
                vec![primitive(&railing, placed, self.paints[0])]
            }
            Kind::Sign => {
                let mut sign = primitive(&self.rock.clone().mapped(), turned, self.poster);
                let tints = self.rock.normals.iter().map(|normal| (normal * 0.4 + 0.6).to_array());
                sign["attributes"]["COLOR_0"] = self.gltf.floats(tints).into();
                vec![sign]
            }
            Kind::Cable => {
                let mut cable = primitive(&zigzag(&mut self.rng), placed, paint);
                cable["mode"] = if column < COLUMNS - 2 { LINES } else { POINTS }.into();
                vec![cable]
            }
        }
    }
}

// Values of a primitive's `mode`.
const POINTS: u32 = 0;
const LINES: u32 = 1;

/// Four round bars around a square of side 1.
fn window_frame() -> Solid {
    let bar = Solid::rod(12, 0.12, 1.0);
    Solid::joined((0..4).map(|side| {
        let quarter = std::f64::consts::FRAC_PI_2;
        let along_edge = at(-0.5, 0.63, 0.0) * DAffine3::from_rotation_y(quarter);
        bar.transformed(DAffine3::from_rotation_z(quarter * f64::from(side)) * along_edge)
    }))
}

/// Lines through the origin that do not cross, so that blending them has only one result.
fn zigzag(rng: &mut Rng) -> Solid {
    let corner = |step: i32| {
        let height = f64::from(step % 2) * (0.4 + 0.4 * rng.f64());
        DVec3::new(0.25 * f64::from(step), height, 0.1 * rng.f64())
    };
    let positions: Vec<DVec3> = (-3..=3).map(corner).collect();
    let indices = (1..positions.len() as u32).flat_map(|end| [end - 1, end]).collect();
    Solid { normals: vec![DVec3::Z; positions.len()], positions, indices, uvs: Vec::new() }
}
