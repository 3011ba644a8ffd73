//! `web` fits animations to the bound on motion. Every run here is also checked by `verify`.

use meshtwin_document::{Document, Source};
use meshtwin_scenes::arm;

use crate::support::*;

/// The keys of one channel, as a viewer reads them.
#[derive(Debug, PartialEq)]
struct Keys {
    times: Vec<f32>,
    values: Vec<Vec<f32>>,
}

fn keys_of(glb: &[u8], animation: usize) -> Vec<Keys> {
    let source = Source::from_bytes(glb);
    let document = Document::read(&source).unwrap();
    let clip = &document.animations()[animation];
    let samplers = clip.channels.iter().map(|channel| &clip.samplers[channel.sampler as usize]);
    let keys = samplers.map(|sampler| Keys {
        times: document.floats(sampler.input).data.to_vec(),
        values: document.floats(sampler.output).iter().map(<[f32]>::to_vec).collect(),
    });
    keys.collect()
}

/// A ball that follows these keys, one a second.
fn animated<const N: usize>(path: &str, keys: impl Iterator<Item = [f64; N]>) -> Gltf {
    let mut gltf = Gltf::new();
    gltf.part("ball", &Solid::sphere(40, 30), None);
    gltf.animate(json!({ "node": 0, "path": path }), &keys.collect::<Vec<_>>());
    gltf
}

fn wandering() -> impl Iterator<Item = [f64; 3]> {
    (0..200).map(|key| f64::from(key) / 31.0).map(|time| [time.sin(), 0.123_456, time.cos()])
}

fn fitted(gltf: &Gltf) -> Keys {
    let result = run(gltf, Preset::Web);
    assert!(result.requires("EXT_meshopt_compression"));
    keys_of(&result.bytes, 0).remove(0)
}

fn assert_keys_stay(gltf: &Gltf) {
    assert_eq!(fitted(gltf), keys_of(&gltf.glb(), 0).remove(0));
}

#[test]
fn a_chain_uses_the_bound_and_keeps_it() {
    for viewers in [Viewer::ALL, &[Viewer::Three]] {
        let result = run_with(&arm().glb(), &options_for(Preset::Web, viewers));
        // The arm's radius is a little over 3.
        assert!((0.002..0.007).contains(&result.report.largest_error.distance));
        assert!(keys_of(&result.bytes, 0)[0].times.len() < 40);
    }
}

#[test]
fn rotations_are_integers_only_without_cesium() {
    let component_type = |viewers| {
        let result = run_with(&arm().glb(), &options_for(Preset::Web, viewers));
        let output = &result.list("animations")[0]["samplers"][1]["output"];
        result.get("accessors", output)["componentType"].clone()
    };
    assert_eq!(component_type(Viewer::ALL), 5126);
    assert_eq!(component_type(&[Viewer::Three, Viewer::Babylon]), 5122);
}

#[test]
fn a_loop_stays_closed() {
    for viewers in [Viewer::ALL, &[Viewer::Three]] {
        let result = run_with(&arm().glb(), &options_for(Preset::Web, viewers));
        assert!(
            keys_of(&result.bytes, 0).iter().all(|keys| keys.values.first() == keys.values.last())
        );
    }
}

#[test]
fn constant_channels_keep_one_key_and_the_clip_its_name_and_length() {
    let result = run(&arm(), Preset::Web);
    let hold = keys_of(&result.bytes, 1);
    assert_eq!(result.list("animations")[1]["name"], "hold");
    assert_eq!((hold.len(), &hold[0].times[..]), (18, &[0.0, 2.0][..]));
    assert!(hold[1..].iter().all(|keys| keys.times == [0.0]));
    // All six scales share one sampler, whose accessors the other clip shares too.
    let scales = [0, 1].map(|clip| &result.list("animations")[clip]["samplers"][2]);
    assert_eq!(scales[0], scales[1]);
    assert_eq!(result.list("animations")[1]["samplers"].as_array().unwrap().len(), 13);
}

#[test]
fn the_other_presets_keep_every_key() {
    for preset in [Preset::Share, Preset::Instance] {
        assert_eq!(keys_of(&run(&arm(), preset).bytes, 0), keys_of(&arm().glb(), 0));
    }
}

#[test]
fn optimizing_again_changes_no_key() {
    for gltf in [arm(), animated("translation", wandering().take(9))] {
        let once = run(&gltf, Preset::Web).bytes;
        let twice = run_with(&once, &options(Preset::Web)).bytes;
        assert_eq!(keys_of(&twice, 0), keys_of(&once, 0));
    }
}

#[test]
fn the_largest_error_caps_motion() {
    for most in [1e-3, 1e-5] {
        let mut options = options(Preset::Web);
        options.max_error = Some(most);
        assert!(run_with(&arm().glb(), &options).report.largest_error.distance <= most);
    }
}

#[test]
fn a_straight_run_keeps_its_ends() {
    let gltf = animated("translation", (0..5000).map(|key| [f64::from(key) / 777.0, 0.0, 0.0]));
    assert_eq!(fitted(&gltf).times, [0.0, 4999.0]);
}

#[test]
fn a_sliding_part_keeps_its_height() {
    let keys = fitted(&animated("translation", wandering()));
    assert!(keys.times.len() < 150);
    assert!(keys.values.iter().all(|value| (value[1] - 0.123_456).abs() < 1e-4));
}

#[test]
fn steps_stay_at_their_times() {
    let mut gltf =
        animated("translation", (0..90).map(|key| [f64::from(key / 30) * 0.37, 0.0, 0.0]));
    gltf.json["animations"][0]["samplers"][0]["interpolation"] = "STEP".into();
    assert_eq!(fitted(&gltf).times, [0.0, 30.0, 60.0, 89.0]);
}

#[test]
fn a_steady_spin_keeps_all_its_turns() {
    let spin = (0..200).map(|key| DQuat::from_rotation_x(f64::from(key) / 7.0).to_array());
    assert!((14..40).contains(&fitted(&animated("rotation", spin)).times.len()));
}

#[test]
fn a_half_turn_keeps_its_direction() {
    // Viewers take the shorter way between two keys, and here only the last digits say which it is.
    let keys = [[0.0, 0.0, 0.0, -1.0], [1.0, 0.0, 0.0, 1e-10]];
    assert_keys_stay(&animated("rotation", keys.into_iter().cycle().take(200)));
}

#[test]
fn a_scale_of_zero_stays_zero() {
    let scale = |key: i32| [(f64::from(key - 50) / 77.0).max(0.0); 3];
    let keys = fitted(&animated("scale", (0..100).map(scale)));
    assert_eq!(keys.times, [0.0, 50.0, 99.0]);
    assert_eq!(keys.values[1], [0.0; 3]);
}

#[test]
fn a_scale_that_passes_zero_stays_exact() {
    assert_keys_stay(&animated("scale", wandering()));
}

#[test]
fn a_spline_stays_exact_beside_fitted_curves() {
    let mut gltf = arm();
    let input = gltf.bounded([[0.0], [2.0]]);
    let output = gltf.floats(wandering().take(6));
    gltf.json["animations"][0]["samplers"][0] =
        json!({ "input": input, "output": output, "interpolation": "CUBICSPLINE" });
    let [before, after] = [gltf.glb(), run(&gltf, Preset::Web).bytes].map(|glb| keys_of(&glb, 0));
    assert!(before[0] == after[0] && before[1] != after[1]);
}

#[test]
fn what_carries_a_camera_or_a_light_stays_exact() {
    let mut filmed = animated("translation", wandering());
    let mut lit = filmed.clone();
    let lens = json!({ "type": "perspective", "perspective": { "yfov": 1, "znear": 1 } });
    let camera = filmed.add("cameras", lens);
    filmed.node(Some(0), json!({ "camera": camera }));
    assert_keys_stay(&filmed);

    lit.extend("", "KHR_lights_punctual", json!({ "lights": [{ "type": "point" }] }));
    lit.extend("/nodes/0", "KHR_lights_punctual", json!({ "light": 0 }));
    assert_keys_stay(&lit);
}

#[test]
fn a_sampler_that_also_drives_a_material_stays_exact() {
    let mut gltf = animated("translation", wandering());
    gltf.material("glow", [1.0; 4]);
    let channels = gltf.json["animations"][0]["channels"].as_array_mut().unwrap();
    channels.push(json!({ "sampler": 0, "target": { "path": "pointer" } }));
    let pointer = json!({ "pointer": "/materials/0/emissiveFactor" });
    gltf.extend("/animations/0/channels/1/target", "KHR_animation_pointer", pointer);
    assert_keys_stay(&gltf);
}

#[test]
fn keys_stay_exact_beside_an_unknown_extension() {
    let mut gltf = animated("translation", wandering());
    gltf.extend("/animations/0", "ACME_events", json!({ "atKey": 17 }));
    assert_keys_stay(&gltf);
}

#[test]
fn instances_that_share_an_accessor_with_keys_stay_in_place() {
    let mut gltf = animated("translation", wandering());
    let places = gltf.json["animations"][0]["samplers"][0]["output"].clone();
    let mesh = gltf.mesh(&rock().transformed(scaling(1e-3, 1e-3, 1e-3)), None);
    let batch = gltf.node(None, json!({ "mesh": mesh, "scale": [1000, 1000, 1000] }));
    let instancing = json!({ "attributes": { "TRANSLATION": places } });
    gltf.extend(&format!("/nodes/{batch}"), INSTANCING, instancing);
    assert!(fitted(&gltf).times.len() < 150);
}

#[test]
fn morph_weights_are_fitted_and_keep_zero_and_one() {
    let weight = |key: i32| [(f64::from(key - 20) / 59.0).clamp(0.0, 1.0)];
    let mut gltf = animated("weights", (0..100).map(weight));
    let target =
        gltf.bounded(Solid::sphere(40, 30).positions.iter().map(|point| (point / 3.0).to_array()));
    gltf.json["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": target }]);
    let keys = fitted(&gltf);
    assert_eq!(keys.times, [0.0, 20.0, 79.0, 99.0]);
    assert_eq!(keys.values.concat(), [0.0, 0.0, 1.0, 1.0]);
}

#[test]
fn random_rigs_keep_the_bound() {
    for seed in 0..12 {
        let (mut gltf, mut rng) = (arm(), Rng::with_seed(seed));
        for sampler in 0..18 {
            let (start, drift, count) = (vector(&mut rng), vector(&mut rng), rng.usize(1..40));
            let path = (0..count).map(|key| start + drift * (key as f64 / 5.0).sin());
            let output = match sampler % 3 {
                0 => gltf.floats(path.map(|point| point.to_array())),
                1 => gltf.floats(path.map(|point| DQuat::from_scaled_axis(3.0 * point).to_array())),
                _ => gltf.floats(path.map(|point| (1.0 + point / 4.0).to_array())),
            };
            let pace = 0.1 + rng.f64();
            let input = gltf.bounded((0..count).map(|key| [key as f64 * pace]));
            let interpolation = if rng.u8(..4) == 0 { "STEP" } else { "LINEAR" };
            gltf.json["animations"][0]["samplers"][sampler] =
                json!({ "input": input, "output": output, "interpolation": interpolation });
        }
        let viewers = if seed % 2 == 0 { Viewer::ALL } else { &[Viewer::Three] };
        let result = run_with(&gltf.glb(), &options_for(Preset::Web, viewers));
        assert_ne!(keys_of(&result.bytes, 0), keys_of(&gltf.glb(), 0));
    }
}
