//! Animations, skins and morph targets.

use super::*;

/// The block follows these keys, one a second.
fn animated<const N: usize>(path: &str, keys: &[[f64; N]]) -> Gltf {
    let mut gltf = scene(block());
    gltf.animate(json!({ "node": 1, "path": path }), keys);
    gltf
}

fn moment(before: &Gltf, after: &Gltf, options: &Options) -> Option<(usize, f32)> {
    let differences = compare(before, after, options).differences;
    differences.first().map(|difference| difference.moment.expect("it shows at a moment"))
}

fn turn(degrees: f64) -> [f64; 4] {
    DQuat::from_rotation_z(degrees.to_radians()).to_array()
}

#[test]
fn an_animation_that_moves_another_node() {
    let mut other = scene(block());
    other.animate(json!({ "node": 0, "path": "translation" }), &[[0.0; 3], [0.0, 3.0, 0.0]]);
    let before = animated("translation", &[[0.0; 3], [0.0, 3.0, 0.0]]);
    assert_eq!(change(&before, &other, &exact()), Some(Change::Motion));
}

#[test]
fn motion_after_the_end_of_the_original() {
    let before = animated("translation", &[[0.0; 3], [1.0; 3]]);
    for last in [[5.0; 3], [1.0; 3]] {
        let after = animated("translation", &[[0.0; 3], [1.0; 3], last]);
        assert!(moment(&before, &after, &web()).is_some_and(|(_, time)| time > 1.0));
    }
}

#[test]
fn a_jump_at_one_key_of_many() {
    let mut keys = vec![[0.0; 3]; 500];
    let before = animated("translation", &keys);
    keys[123][1] = 0.5;
    let found = moment(&before, &animated("translation", &keys), &web());
    assert!(found.is_some_and(|(_, time)| (122.0..124.0).contains(&time)));
}

#[test]
fn another_interpolation_of_the_same_keys() {
    let before = animated("translation", &[[0.0; 3], [1.0; 3]]);
    let mut after = before.clone();
    after.json["animations"][0]["samplers"][0]["interpolation"] = "STEP".into();
    assert_eq!(change(&before, &after, &web()), Some(Change::Motion));
}

#[test]
fn rounded_keys_pass_only_under_web_and_within_its_bound() {
    // The block's radius is 1.15, so a point may stray by 2.3e-3.
    let moved = |error: f64| animated("translation", &[[0.0; 3], [1.0 + error, 0.0, 0.0]]);
    assert_eq!(change(&moved(0.0), &moved(2e-3), &web()), None);
    assert_eq!(change(&moved(0.0), &moved(1e-4), &exact()), Some(Change::Motion));
    assert_eq!(change(&moved(0.0), &moved(2.5e-3), &web()), Some(Change::Motion));

    // The block's corners are 1.1 from its axis.
    let turned = |error: f64| animated("rotation", &[turn(0.0), turn(90.0 + error)]);
    assert_eq!(change(&turned(0.0), &turned(0.1), &web()), None);
    assert_eq!(change(&turned(0.0), &turned(0.13), &web()), Some(Change::Motion));
}

#[test]
fn a_turn_counts_where_it_moves_no_point_far() {
    let turned = |error: f64| {
        let mut gltf = scene(Solid::cuboid(0.1, 0.1, 9.0));
        gltf.animate(json!({ "node": 1, "path": "rotation" }), &[turn(0.0), turn(90.0 + error)]);
        gltf
    };
    assert_eq!(change(&turned(0.0), &turned(0.45), &web()), None);
    assert_eq!(change(&turned(0.0), &turned(0.55), &web()), Some(Change::Motion));
}

#[test]
fn a_camera_has_a_narrower_bound_than_the_part_that_carries_it() {
    let [before, after] = [0.0, 2e-3].map(|error| {
        let mut gltf = animated("translation", &[[0.0; 3], [1.0 + error, 0.0, 0.0]]);
        let lens = json!({ "type": "perspective", "perspective": { "yfov": 1, "znear": 1 } });
        gltf.json["nodes"][1]["camera"] = gltf.add("cameras", lens).into();
        gltf
    });
    assert_eq!(change(&before, &after, &web()), Some(Change::Motion));
}

#[test]
fn small_errors_add_up_along_a_chain() {
    let arm = |error: f64| {
        let mut gltf = Gltf::new();
        let mesh = gltf.mesh(&Solid::cuboid(6.0, 1.0, 1.0), None);
        let links: Vec<usize> =
            (0..4_usize).map(|index| gltf.node(index.checked_sub(1), json!({}))).collect();
        gltf.json["nodes"][3]["mesh"] = mesh.into();
        gltf.animate(json!({}), &[[0.0; 3], [1.0 + error, 0.0, 0.0]]);
        let channel =
            |node| json!({ "sampler": 0, "target": { "node": node, "path": "translation" } });
        gltf.json["animations"][0]["channels"] = links.into_iter().map(channel).collect();
        gltf
    };
    assert_eq!(change(&arm(0.0), &arm(1.4e-3), &web()), None);
    assert_eq!(change(&arm(0.0), &arm(1.7e-3), &web()), Some(Change::Motion));
}

#[test]
fn a_part_that_is_too_small_to_see_at_rest() {
    let growing = |solid: Solid| {
        let mut gltf = scene(solid);
        gltf.json["nodes"][1]["scale"] = json!([0, 0, 0]);
        gltf.animate(json!({ "node": 1, "path": "scale" }), &[[0.0; 3], [1.0; 3]]);
        gltf
    };
    assert_eq!(changes(&growing(block()), &growing(block().recut())), []);
    assert!(
        change(&growing(block()), &growing(block().transformed(at(0.1, 0.0, 0.0))), &exact())
            .is_some()
    );
}

#[test]
fn a_hidden_part_is_compared_and_must_stay_hidden() {
    let hidden = |solid: Solid| {
        let mut gltf = scene(solid);
        gltf.extend("/nodes/1", "KHR_node_visibility", json!({ "visible": false }));
        gltf
    };
    assert_eq!(
        change(&hidden(block()), &hidden(block().inside_out()), &exact()),
        Some(Change::Facing)
    );
    assert_eq!(change(&hidden(block()), &scene(block()), &exact()), Some(Change::Motion));
}

#[test]
fn the_keys_of_an_animated_material() {
    let [before, after] = [0.5, 0.9].map(|roughness| {
        let mut gltf = scene(block());
        gltf.animate(json!({ "path": "pointer" }), &[[0.0], [roughness]]);
        let pointer = json!({ "pointer": "/materials/1/pbrMetallicRoughness/roughnessFactor" });
        gltf.extend("/animations/0/channels/0/target", "KHR_animation_pointer", pointer);
        gltf
    });
    assert_eq!(changes(&before, &before), []);
    assert_eq!(change(&before, &after, &web()), Some(Change::Material));
}

#[test]
fn a_morph_weight_at_one_key() {
    let [before, after] = [1.0, 0.9].map(|weight| {
        let mut gltf = animated("weights", &[[0.0], [weight], [0.0]]);
        primitive(&mut gltf, 1)["targets"] =
            json!([{ "POSITION": gltf.bounded(vec![[0.1; 3]; 24]) }]);
        gltf
    });
    assert_eq!(moment(&before, &after, &web()), Some((0, 1.0)));
}

#[test]
fn morph_targets_whose_errors_would_cancel() {
    let [before, after] = [[0.0, 0.0], [0.2, -0.3]].map(|moves| {
        let mut gltf = scene(block());
        let targets = moves.map(|x| json!({ "POSITION": gltf.bounded(vec![[x, 0.0, 0.0]; 24]) }));
        primitive(&mut gltf, 1)["targets"] = json!(targets);
        gltf
    });
    assert_eq!(change(&before, &after, &web()), Some(Change::Missing));
}

#[test]
fn skin_weights_that_the_bind_pose_does_not_show() {
    let skinned = |joints: [f64; 4], weights: [f64; 4]| {
        let mut gltf = scene(block());
        let bones = ["hip", "knee"].map(|name| gltf.node(None, json!({ "name": name })));
        gltf.json["nodes"][1]["skin"] = gltf.add("skins", json!({ "joints": bones })).into();
        primitive(&mut gltf, 1)["attributes"]["JOINTS_0"] = gltf.floats(vec![joints; 24]).into();
        primitive(&mut gltf, 1)["attributes"]["WEIGHTS_0"] = gltf.floats(vec![weights; 24]).into();
        gltf
    };
    let before = skinned([0.0, 1.0, 0.0, 0.0], [0.75, 0.25, 0.0, 0.0]);
    let swapped = |weights| skinned([1.0, 0.0, 0.0, 0.0], weights);
    assert_eq!(change(&before, &swapped([0.25, 0.75, 0.0, 0.0]), &exact()), None);
    assert_eq!(change(&before, &swapped([0.252, 0.748, 0.0, 0.0]), &web()), None);
    assert_eq!(change(&before, &swapped([0.252, 0.748, 0.0, 0.0]), &exact()), Some(Change::Skin));
    assert_eq!(change(&before, &swapped([0.75, 0.25, 0.0, 0.0]), &web()), Some(Change::Skin));
}

#[test]
fn a_changed_morph_target_or_joint() {
    let rigged = |delta: f64, joint_x: f64| {
        let mut gltf = scene(block());
        let joint = gltf.node(None, json!({ "translation": [joint_x, 0, 0] }));
        gltf.json["nodes"][1]["skin"] = gltf.add("skins", json!({ "joints": [joint] })).into();
        let [joints, weights] =
            [0.0, 1.0].map(|first| gltf.floats(vec![[first, 0.0, 0.0, 0.0]; 24]));
        let target = gltf.bounded(vec![[delta, 0.0, 0.0]; 24]);
        let primitive = &mut gltf.json["meshes"][1]["primitives"][0];
        (primitive["attributes"]["JOINTS_0"], primitive["attributes"]["WEIGHTS_0"]) =
            (joints.into(), weights.into());
        primitive["targets"] = json!([{ "POSITION": target }]);
        gltf.animate(json!({ "node": 1, "path": "weights" }), &[[0.0], [1.0]]);
        gltf
    };
    assert_eq!(changes(&rigged(1.0, 0.0), &rigged(1.0, 0.0)), []);
    assert_eq!(changes(&rigged(1.0, 0.0), &rigged(2.0, 0.0)).len(), 1);
    assert_eq!(changes(&rigged(1.0, 0.0), &rigged(1.0, 1.0)).len(), 1);
}

#[test]
fn a_morph_target_that_no_animation_drives() {
    let mut before = scene(block());
    before.json["meshes"][1]["primitives"][0]["targets"] =
        json!([{ "POSITION": before.bounded(vec![[0.1; 3]; 24]) }]);
    assert_eq!(changes(&before, &before), []);
    assert_eq!(changes(&before, &scene(block())).len(), 1);
}
