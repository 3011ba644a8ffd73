//! The largest deviation is a measurement.

use super::*;
use crate::random::random_scene;

#[test]
fn the_largest_deviation_is_measured() {
    let [before, after] = [0.0, 5e-5].map(|x| scene(block().transformed(at(x, 0.0, 0.0))).glb());
    let comparison =
        verify(Input::Bytes(&before), Input::Bytes(&after), &Options::default()).unwrap();
    assert!(comparison.is_same() && (comparison.largest_deviation.distance - 5e-5).abs() < 1e-7);
}

#[test]
fn another_triangulation_of_narrow_faces_deviates_by_nothing() {
    let narrow = sheet(100.0, 0.02, [1, 10]);
    let comparison = compare(&scene(narrow.clone()), &scene(narrow.recut()), &exact());
    assert!(comparison.is_same() && comparison.largest_deviation.distance < 1e-12);
}

#[test]
fn a_neighbour_does_not_stand_in_for_a_face_that_has_moved() {
    let hinged = |lift: f64| {
        let mut gltf = Gltf::new();
        let turn = DAffine3::from_rotation_x(1_f64.to_radians());
        gltf.part("leaf", &sheet(1.0, 1.0, [1, 1]).transformed(turn), None);
        gltf.part("frame", &sheet(1.0, 1.0, [1, 1]).transformed(at(0.0, 0.0, lift)), None);
        gltf
    };
    let mut wide = exact();
    wide.tolerance = 0.01;
    let comparison = compare(&hinged(0.0), &hinged(-0.002), &wide);
    assert!(comparison.is_same() && comparison.largest_deviation.degrees == 0.0);
}

#[test]
fn a_neighbour_does_not_stand_in_for_a_face_that_has_slid_along_its_plane() {
    let overlaid = |slide: f64| {
        let mut gltf = Gltf::new();
        let mut tilted = sheet(1.0, 1.0, [1, 1]);
        tilted.normals = tilted.transformed(DAffine3::from_rotation_x(1_f64.to_radians())).normals;
        gltf.part("leaf", &tilted, None);
        gltf.part("frame", &sheet(1.0, 1.0, [1, 1]).transformed(at(slide, 0.0, 0.0)), None);
        gltf
    };
    let mut wide = exact();
    wide.tolerance = 0.01;
    let comparison = compare(&overlaid(0.0), &overlaid(0.002), &wide);
    assert!(comparison.is_same());
    assert_eq!(comparison.largest_deviation.degrees, 0.0);
}

#[test]
fn it_is_the_same_whatever_the_options_and_never_above_the_report() {
    for seed in 0..25 {
        let input = random_scene(&mut Rng::with_seed(seed)).glb();
        for preset in [Preset::Instance, Preset::Web] {
            let output = run_with(&input, &options(preset)).bytes;
            let mut wider = web();
            (wider.tolerance, wider.verify_names) = (0.02, false);
            let [measured, again] = [options(preset), wider].map(|options| {
                verify(Input::Bytes(&input), Input::Bytes(&output), &options)
                    .unwrap()
                    .largest_deviation
            });
            assert_eq!(measured, again, "seed {seed}, {preset}");
        }
    }
}

#[test]
fn the_json_has_its_version_and_each_difference() {
    let comparison = compare(&scene(block()), &scene(block().inside_out()), &exact());
    let json: Value = serde_json::from_str(&comparison.to_json()).unwrap();
    assert_eq!((&json["version"], &json["same"]), (&json!(1), &json!(false)));
    assert!(json["largestDeviation"]["distance"].is_number());
    let first = &json["differences"][0];
    assert_eq!(
        [&first["name"], &first["change"], &first["description"]],
        ["second", "facing", "a face is flipped"]
    );
    assert_eq!((&first["scene"], &first["animation"]), (&json!(0), &Value::Null));
}
