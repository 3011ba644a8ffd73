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
fn it_is_the_same_whatever_the_options_and_never_above_the_report() {
    for seed in 0..25 {
        let input = random_scene(&mut Rng::with_seed(seed)).glb();
        for preset in [Preset::Instance, Preset::Web] {
            let (output, report) = optimize_bytes(&input, &options(preset)).unwrap();
            let mut wider = web();
            (wider.tolerance, wider.verify_names) = (0.02, false);
            let [measured, again] = [options(preset), wider].map(|options| {
                verify(Input::Bytes(&input), Input::Bytes(&output), &options)
                    .unwrap()
                    .largest_deviation
            });
            assert_eq!(measured, again, "seed {seed}, {preset}");

            // What f32 cannot resolve in a direction or a colour is no deviation.
            let most = report.largest_error;
            let is_within = measured.distance <= most.distance + 1e-8
                && measured.degrees <= most.degrees + 1e-4
                && measured.uv <= most.uv
                && measured.colour <= most.colour + 1e-6;
            assert!(is_within, "seed {seed}, {preset}: {measured:?} is above {most:?}");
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
