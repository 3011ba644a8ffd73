//! Random heaps of thin parts keep every rule of the bound, however their nodes draw them.
//!
//! When a seed finds a fault, shrink its crowd to a named scene in [`super::thin_parts`], since any
//! change to the generator gives the seed another crowd.

use crate::support::*;

/// One way in which exporters arrange parts.
type Tangle = fn(&mut Gltf, &mut Rng);

/// Each is applied to one crowd in so many.
const TANGLES: [(Tangle, u8); 7] = [
    (join_meshes, 4),
    (share_meshes, 4),
    (turn_nodes, 4),
    (batch_nodes, 4),
    (drop_normals, 6),
    (animate_scales, 4),
    (add_stretched_root, 3),
];

#[test]
fn crowds_of_thin_parts_keep_the_rules() {
    // These seeds once failed, but which rule each of them needs is not known.
    let rare =
        [500, 962, 2566, 2873, 3429, 3706, 4022, 5639, 7611, 7694, 9401, 10_880, 180_772, 186_335];
    for seed in (0..100).chain(rare) {
        println!("seed {seed}");
        let (gltf, options) = crowd_with_options(seed);
        run_with(&gltf.glb(), &options);
    }
}

#[test]
fn crowds_under_squeezing_nodes_keep_the_rules() {
    for seed in 0..50 {
        println!("seed {seed}");
        let (mut gltf, options) = crowd_with_options(seed);
        squeeze(&mut gltf, &mut Rng::with_seed(seed + 77));
        run_with(&gltf.glb(), &options);
    }
}

#[test]
fn tangled_crowds_keep_the_rules() {
    // The last two seeds once failed, but which rule each of them needs is not known.
    for seed in (0..50).chain([102_183, 102_427]) {
        println!("seed {seed}");
        let (mut gltf, mut options) = crowd_with_options(seed);
        let mut rng = Rng::with_seed(seed + 99);
        for (tangle, one_in) in TANGLES {
            if rng.u8(..one_in) == 0 {
                tangle(&mut gltf, &mut rng);
            }
        }
        if rng.u8(..3) == 0 {
            options.draw_call_cost = 0;
        }
        run_with(&gltf.glb(), &options);
    }
}

#[test]
fn a_wider_tolerance_measures_the_same_deviation_in_a_crowd() {
    for seed in 0..20 {
        println!("seed {seed}");
        let (mut gltf, options) = crowd_with_options(seed);
        squeeze(&mut gltf, &mut Rng::with_seed(seed + 77));
        assert_measured_alike(&gltf, options);
    }
}

#[test]
fn a_library_of_parts_at_the_origin_keeps_its_layers() {
    let library = meshtwin_scenes::large::library(300).glb();
    for draw_call_cost in [0, 2000] {
        let mut options = options(Preset::Web);
        options.draw_call_cost = draw_call_cost;
        run_with(&library, &options);
    }
}

/// Checks that `verify` measures the same angle in a result under much wider options.
pub fn assert_measured_alike(gltf: &Gltf, options: Options) {
    let input = gltf.glb();
    let output = run_with(&input, &options).bytes;
    let mut wider = options.clone();
    (wider.preset, wider.tolerance) = (Preset::Web, 0.1);
    let [measured, again] = [options, wider].map(|options| {
        let comparison = verify(Input::Bytes(&input), Input::Bytes(&output), &options);
        comparison.unwrap().largest_deviation.degrees
    });
    assert!((measured - again).abs() < 1e-9, "{measured} and {again}");
}

fn crowd_with_options(seed: u64) -> (Gltf, Options) {
    let mut rng = Rng::with_seed(seed);
    let gltf = crowd(&mut rng);
    let preset = [Preset::Share, Preset::Instance, Preset::Web, Preset::Web][rng.usize(..4)];
    let tolerance = [1e-4, 1e-4, 0.01, 0.1][rng.usize(..4)];
    let mut options = options_for(preset, if rng.bool() { &[Viewer::Three] } else { Viewer::ALL });
    options.tolerance = tolerance;
    (gltf, options)
}

/// Shrinks one axis of some nodes, or of a new root that may move, by up to 300,000 times.
fn squeeze(gltf: &mut Gltf, rng: &mut Rng) {
    let scale = |rng: &mut Rng| {
        let mut scale = [1.0; 3];
        scale[rng.usize(..3)] = 10_f64.powf(-5.5 * rng.f64());
        json!(scale)
    };
    if rng.bool() {
        let root = adopt(gltf, json!({ "scale": scale(rng) }));
        if rng.u8(..3) == 0 {
            slide(gltf, root);
        }
        return;
    }
    for node in gltf.json["nodes"].as_array_mut().unwrap() {
        if rng.bool() {
            node["scale"] = scale(rng);
        }
    }
}

fn join_meshes(gltf: &mut Gltf, rng: &mut Rng) {
    for part in 1..node_count(gltf) {
        if rng.bool() {
            let primitive = gltf.json["meshes"][part]["primitives"][0].clone();
            let joined = &mut gltf.json["meshes"][rng.usize(..part.min(3))];
            joined["primitives"].as_array_mut().unwrap().push(primitive);
            gltf.json["nodes"][part].as_object_mut().unwrap().remove("mesh");
        }
    }
}

fn share_meshes(gltf: &mut Gltf, rng: &mut Rng) {
    for part in 1..node_count(gltf) {
        if rng.bool() {
            let node = &mut gltf.json["nodes"][part];
            node["mesh"] = rng.usize(..part).into();
            node["translation"] = json!([rng.f64(), 1.0, part]);
            node["scale"] = json!(stretch(rng));
        }
    }
}

fn turn_nodes(gltf: &mut Gltf, rng: &mut Rng) {
    for node in gltf.json["nodes"].as_array_mut().unwrap() {
        if rng.bool() {
            node["rotation"] = json!(turn(rng));
        }
    }
}

fn batch_nodes(gltf: &mut Gltf, rng: &mut Rng) {
    for node in 0..node_count(gltf) {
        if rng.u8(..3) == 0 && gltf.json["nodes"][node].get("mesh").is_some() {
            let attributes = json!({
                "TRANSLATION": gltf.floats([[0.0; 3], [rng.f64(), 1.0, 0.0]]),
                "SCALE": gltf.floats([stretch(rng), stretch(rng)]),
                "ROTATION": gltf.floats([DQuat::IDENTITY.to_array(), turn(rng)]),
            });
            gltf.extend(&format!("/nodes/{node}"), INSTANCING, json!({ "attributes": attributes }));
        }
    }
}

fn drop_normals(gltf: &mut Gltf, rng: &mut Rng) {
    for mesh in gltf.json["meshes"].as_array_mut().unwrap().iter_mut().filter(|_| rng.bool()) {
        for primitive in mesh["primitives"].as_array_mut().unwrap() {
            primitive["attributes"].as_object_mut().unwrap().remove("NORMAL");
        }
    }
}

fn animate_scales(gltf: &mut Gltf, rng: &mut Rng) {
    for node in 0..node_count(gltf) {
        if rng.u8(..4) == 0 {
            gltf.animate(json!({ "node": node, "path": "scale" }), &[[1.0; 3], stretch(rng)]);
        }
    }
}

fn add_stretched_root(gltf: &mut Gltf, rng: &mut Rng) {
    let root = adopt(gltf, json!({ "scale": stretch(rng), "rotation": turn(rng) }));
    if rng.bool() {
        slide(gltf, root);
    }
}

fn slide(gltf: &mut Gltf, node: usize) {
    gltf.animate(json!({ "node": node, "path": "translation" }), &[[0.0; 3], [1.0, 0.0, 0.0]]);
}

fn node_count(gltf: &Gltf) -> usize {
    gltf.json["nodes"].as_array().unwrap().len()
}

fn stretch(rng: &mut Rng) -> [f64; 3] {
    let mut scale = [1.0; 3];
    scale[rng.usize(..3)] = 10_f64.powf(-3.0 * rng.f64() * rng.f64());
    scale
}

fn turn(rng: &mut Rng) -> [f64; 4] {
    placement(rng).to_scale_rotation_translation().1.to_array()
}
