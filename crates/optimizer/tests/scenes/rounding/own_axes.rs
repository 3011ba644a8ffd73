//! Merged parts are rounded in the frame in which they are square.

use crate::support::*;

/// Three hundred boxes of different sizes, all square to `placement`.
fn boxes(placement: DAffine3) -> Gltf {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(1));
    for _ in 0..300 {
        let [x, y, z] = (vector(&mut rng).abs() + 0.2).to_array();
        let place = placement * DAffine3::from_translation(vector(&mut rng) * 20.0);
        gltf.part("", &Solid::cuboid(x, y, z).transformed(place), None);
    }
    gltf
}

#[test]
fn a_turn_costs_next_to_nothing_whether_it_is_baked_or_in_a_root() {
    let turn = DQuat::from_euler(glam::EulerRot::YXZ, 0.5, 0.2, 0.1);
    let mut under_root = boxes(DAffine3::IDENTITY);
    adopt(&mut under_root, json!({ "rotation": turn.to_array(), "translation": [4e6, 5e6, 3e5] }));
    let upright = run(&boxes(DAffine3::IDENTITY), Preset::Web);
    for turned in [under_root, boxes(DAffine3::from_quat(turn))] {
        let size = run(&turned, Preset::Web).bytes.len();
        assert!(size < upright.bytes.len() * 11 / 10, "{size} against {}", upright.bytes.len());
    }
    assert!(upright.list("nodes").iter().all(|node| node["children"].is_null()));
}

#[test]
fn parts_that_are_askew_to_their_site_get_no_frame_that_viewers_would_take_for_a_larger_model() {
    let mut gltf = Gltf::new();
    for index in 0..121 {
        let place = at(f64::from(index % 11) * 9.0, 0.0, f64::from(index / 11) * 9.0);
        let house = Solid::cuboid(2.0 + f64::from(index) / 50.0, 3.0, 4.0);
        gltf.part("", &house.transformed(place * DAffine3::from_rotation_y(0.78)), None);
    }
    assert!(run(&gltf, Preset::Web).list("nodes").iter().all(|node| node["children"].is_null()));
}
