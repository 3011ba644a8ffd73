//! The scenes of the browser tests, in which every part is large enough to see.

mod arm;
mod house;
mod pitfalls;

pub use arm::arm;

use fastrand::Rng;
use glam::{DAffine3, DVec3};
use serde_json::json;

use crate::gltf::Gltf;
use crate::solid::{Solid, at};

const COLUMNS: u32 = 8;

/// Every scene of the browser tests, by the name that they know it by.
pub fn exhibits() -> Vec<(&'static str, Gltf)> {
    vec![
        ("gallery", gallery()),
        ("house", house::house()),
        ("namesakes", house::namesakes()),
        ("two-scenes", house::two_scenes()),
        ("normal-map", pitfalls::normal_map()),
        ("tangents", pitfalls::tangents()),
        ("stretched-tangents", pitfalls::stretched_tangents()),
        ("ellipsoids", pitfalls::ellipsoids()),
        ("stretched-parent", pitfalls::stretched_parent()),
        ("double-sided", pitfalls::double_sided()),
        ("mostly-mirrored", pitfalls::mostly_mirrored()),
        ("off-centre", pitfalls::off_centre()),
        ("beams", pitfalls::beams()),
        ("colours", pitfalls::colours()),
        ("flat-faces", pitfalls::flat_faces()),
        ("turned-root", pitfalls::turned_root()),
        ("panes", pitfalls::panes()),
        ("arm", arm()),
    ]
}

/// Rows of mirrored, stretched, textured, single-sided and unique parts in the xy plane. The part
/// in column `x` and row `y` stands at `(2x, 2y, 0)`, and is named after its kind and column.
pub fn gallery() -> Gltf {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(5));
    let (blue, orange) = (
        gltf.material("blue", [0.1, 0.3, 0.9, 1.0]),
        gltf.material("orange", [0.9, 0.4, 0.1, 1.0]),
    );
    let (textured, texture) = (gltf.material("textured", [1.0; 4]), gltf.texture());
    gltf.json["materials"][textured]["pbrMetallicRoughness"]["baseColorTexture"] =
        json!({ "index": texture });

    let (rock, painted) = (Solid::lump(&mut rng), Solid::lump(&mut rng).mapped());
    // Without its back, a bowl disappears when it is drawn inside out.
    let mut bowl = Solid::lump(&mut rng);
    let front = bowl
        .indices
        .chunks(3)
        .filter(|face| face.iter().all(|&vertex| bowl.positions[vertex as usize].z > -0.05));
    bowl.indices = front.flatten().copied().collect();

    for column in 0..COLUMNS {
        let step = f64::from(column);
        let hand =
            DAffine3::from_scale(DVec3::new(if column % 2 == 0 { 1.0 } else { -1.0 }, 1.0, 1.0));
        let (turn, tilt) = (DAffine3::from_rotation_z(step), DAffine3::from_rotation_x(0.9));
        let length = 0.5 + 0.12 * step;
        let rows = [
            ("mirrored", rock.transformed(turn * hand), blue),
            (
                "stretched",
                Solid::rod(16, 0.4, length).transformed(turn * tilt * at(0.0, 0.0, -length / 2.0)),
                orange,
            ),
            ("textured", painted.transformed(turn * hand), textured),
            ("single-sided", bowl.transformed(turn * hand), orange),
            ("unique", Solid::lump(&mut rng), blue),
        ];
        for ((kind, solid, material), row) in rows.into_iter().zip(0..) {
            let placed =
                solid.transformed(at(2.0 * step, 2.0 * f64::from(row), 0.0)).shuffled(&mut rng);
            let name = if (row, column) == (4, 7) {
                "<img src=x onerror=alert(1)>".to_owned()
            } else {
                format!("{kind} {column}")
            };
            let node = gltf.part(&name, &placed, Some(material));
            gltf.json["nodes"][node]["extras"] = json!({ "row": row, "note": "<b>plain</b>" });
        }
    }
    gltf
}
