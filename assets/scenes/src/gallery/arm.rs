//! A robot arm with baked clips, as an exporter writes them: a key for every property at every frame.

use glam::{DQuat, DVec3};
use serde_json::{Value, json};

use crate::gltf::Gltf;
use crate::solid::Solid;

const LINKS: usize = 6;
/// Both clips last two seconds, at 30 frames a second.
const FRAMES: usize = 61;

/// Nodes 0 to 5 are a chain of links along z. The clip "wave" is a loop that bends and stretches them.
/// The clip "hold" keeps them all in one pose, which is not the pose at rest.
pub fn arm() -> Gltf {
    let mut gltf = Gltf::new();
    for link in 0..LINKS {
        let shade = link as f64 / LINKS as f64;
        let material = gltf.material(&format!("paint {link}"), [shade, 0.4, 1.0 - shade, 1.0]);
        let mesh =
            gltf.mesh(&Solid::cuboid(0.9 - shade / 2.0, 0.6 - shade / 4.0, 1.0), Some(material));
        let node =
            json!({ "name": format!("link {link}"), "mesh": mesh, "translation": [0, 0, 1] });
        gltf.node(link.checked_sub(1), node);
    }
    add_clip(&mut gltf, "wave", |link, share| (std::f64::consts::TAU * share + link).sin());
    add_clip(&mut gltf, "hold", |link, _| link.cos());
    gltf
}

/// `swing` gives a number from -1 to 1 for a link, at a share of the clip's length.
fn add_clip(gltf: &mut Gltf, name: &str, swing: impl Fn(f64, f64) -> f64) {
    let times = gltf.bounded((0..FRAMES).map(|frame| [frame as f64 / 30.0]));
    let (mut samplers, mut channels) = (Vec::<Value>::new(), Vec::<Value>::new());
    for link in 0..LINKS {
        let swings =
            (0..FRAMES).map(|frame| swing(link as f64, frame as f64 / (FRAMES - 1) as f64));
        let axis = DVec3::new(1.0, link as f64 - 2.0, 0.7).normalize();
        let rotation = |swing: f64| DQuat::from_axis_angle(axis, 0.6 * swing).to_array();
        let outputs = [
            (
                "translation",
                gltf.floats(swings.clone().map(|swing| [0.0, 0.0, 0.9 + swing / 10.0])),
            ),
            ("rotation", gltf.floats(swings.clone().map(rotation))),
            ("scale", gltf.floats(swings.map(|_| [1.0; 3]))),
        ];
        for (path, output) in outputs {
            channels.push(
                json!({ "sampler": samplers.len(), "target": { "node": link, "path": path } }),
            );
            samplers.push(json!({ "input": times, "output": output, "interpolation": "LINEAR" }));
        }
    }
    gltf.add("animations", json!({ "name": name, "channels": channels, "samplers": samplers }));
}
