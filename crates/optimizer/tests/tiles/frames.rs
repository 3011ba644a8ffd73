//! Units, up axes and places on the globe.

use meshtwin_scenes::glam::DMat4;

use crate::support::*;

const MUNICH: [f64; 3] = [4_182_080.0, 812_914.0, 4_731_603.0];

fn with(json: Value) -> TileOptions {
    let mut options = TileOptions::from_json(&json.to_string()).unwrap();
    options.tile_size = TILE_SIZE;
    options
}

fn centred(mut gltf: Gltf, centre: [f64; 3]) -> Gltf {
    gltf.extend("", "CESIUM_RTC", json!({ "center": centre }));
    gltf
}

fn numbers(value: &Value) -> Vec<f64> {
    serde_json::from_value(value.clone()).unwrap()
}

fn halves(site: &Site) -> DVec3 {
    let volume = numbers(&site.tileset()["root"]["boundingVolume"]["box"]);
    DVec3::new(volume[3], volume[7], volume[11])
}

fn cube(size: f64, x: f64) -> Gltf {
    scene_of(&[Solid::cuboid(size, size, size).transformed(at(x, 0.0, 0.0))])
}

fn warnings(scenes: &[&Gltf], options: Value) -> String {
    Site::unchecked(scenes, &with(options)).unwrap().report.warnings.join("\n")
}

#[test]
fn a_hall_in_millimetres_with_z_up_stands_upright_in_metres() {
    let hall = scene_of(&[Solid::cuboid(30_000.0, 12_000.0, 9000.0)]);
    let site =
        Site::with(&[&hall], &with(json!({ "units": "mm", "up": "z", "origin": [11, 48, 500] })));
    assert!(halves(&site).abs_diff_eq(DVec3::new(15.0, 6.0, 4.5), 0.1), "{}", halves(&site));
    assert_eq!(site.report.warnings, [""; 0]);

    let tile = &site.tiles()[0];
    let top = &tile["nodes"][tile["scenes"][0]["nodes"][0].as_u64().unwrap() as usize];
    let matrix = DMat4::from_cols_slice(&numbers(&top["matrix"]));
    let corner = matrix.transform_point3(DVec3::new(1000.0, 2000.0, 3000.0));
    assert!(corner.abs_diff_eq(DVec3::new(1.0, 3.0, -2.0), 1e-12));
}

#[test]
fn geometric_errors_are_in_metres_and_tiles_keep_their_size() {
    let gltf = scene_of(&lumps(60));
    let [metres, feet] =
        ["m", "ft"].map(|units| Site::with(&[&gltf], &with(json!({ "units": units }))));
    feet.assert_several_tiles_within_size();
    let error = |site: &Site| site.tileset()["root"]["geometricError"].as_f64().unwrap();
    assert!((error(&feet) / error(&metres) / 0.3048 - 1.0).abs() < 0.05);
}

#[test]
fn every_exhibit_survives_a_change_of_frame() {
    for (name, gltf) in meshtwin_scenes::exhibits() {
        let site = Site::unchecked(&[&gltf], &with(json!({ "units": "in", "up": "z" }))).unwrap();
        let comparison = site.compare().unwrap();
        assert!(comparison.is_same(), "{name}: {:?}", comparison.differences);
    }
}

#[test]
fn a_tileset_that_misstates_its_units_or_its_centre_differs() {
    let gltf = centred(scene_of(&lumps(20)), MUNICH);
    let site = Site::with(&[&gltf], &with(json!({ "units": "ft" })));
    for (pointer, value) in [
        ("/asset/extras/meshtwinInputs/units", json!("m")),
        ("/asset/extras/meshtwinInputs/up", json!("z")),
        ("/root/transform/12", json!(MUNICH[0] + 0.1)),
    ] {
        let (mut damaged, mut tileset) = (site.clone(), site.tileset());
        *tileset.pointer_mut(pointer).unwrap() = value;
        damaged.files.insert("tileset.json".to_owned(), tileset.to_string().into_bytes());
        assert!(!damaged.compare().unwrap().is_same(), "{pointer}");
    }
}

#[test]
fn a_centre_becomes_the_transform_of_the_top_tile() {
    let mut whole = scene_of(&lumps(5));
    whole.extend("/nodes/3", "ACME_tag", json!({}));
    for gltf in [scene_of(&lumps(60)), whole] {
        let site = Site::of(&[&centred(gltf, MUNICH)]);
        let root = &site.tileset()["root"];
        assert_eq!(numbers(&root["transform"])[12..15], MUNICH);
        assert!(numbers(&root["boundingVolume"]["box"]).iter().all(|number| number.abs() < 50.0));
        assert!(site.tiles_with("CESIUM_RTC").is_empty());
    }
}

#[test]
fn inputs_keep_their_own_centres_and_the_layers_between_them() {
    let [x, y, z] = MUNICH;
    // The poster hangs 1 mm before the wall, and has its centre 40 m from the wall's.
    let mut solids = lumps(40);
    solids.push(Solid::cuboid(0.3, 30.0, 30.0).transformed(at(40.0, 0.0, 0.0)));
    let mut poster = Gltf::new();
    let red = poster.material("red", [1.0, 0.0, 0.0, 1.0]);
    poster.part(
        "poster",
        &Solid::cuboid(0.3, 9.0, 9.0).transformed(at(0.001, 0.0, 0.0)),
        Some(red),
    );
    let site = Site::of(&[&centred(scene_of(&solids), MUNICH), &centred(poster, [x + 40.0, y, z])]);
    let root = &site.tileset()["root"];
    assert_eq!(root["children"][1]["transform"][12], x + 40.0);
    assert!((numbers(&root["boundingVolume"]["box"])[0] - x - 20.0).abs() < 2.0);
    assert_eq!(site.report.warnings, [""; 0]);
}

#[test]
fn an_origin_is_refused_for_an_input_that_is_placed() {
    for gltf in [centred(cube(9.0, 0.0), MUNICH), cube(9.0, 6_378_000.0)] {
        let result =
            Site::unchecked(&[&cube(9.0, 0.0), &gltf], &with(json!({ "origin": [11, 48, 500] })));
        let problem = result.err().unwrap().to_string();
        assert!(
            problem.starts_with("input 2: ") && problem.contains("placed already"),
            "{problem}"
        );
    }
}

#[test]
fn an_implausible_size_or_place_gets_a_warning() {
    let (house, origin) = (cube(9.0, 0.0), json!({ "origin": [11, 48, 500] }));
    assert_eq!(warnings(&[&house], origin.clone()), "");
    assert!(warnings(&[&cube(30_000.0, 0.0)], json!({})).contains("30 km across"));
    assert_eq!(warnings(&[&cube(30_000.0, 0.0)], json!({ "units": "m" })), "");
    assert!(warnings(&[&house], json!({ "units": "mm" })).contains("9 mm across"));
    assert!(warnings(&[&cube(9.0, 500_000.0)], origin).contains("500 km from its point"));
    assert!(warnings(&[&house], json!({ "origin": [11, 48, 50_000] })).contains("no ground"));
    assert!(
        warnings(&[&centred(cube(9.0, 0.0), [900.0, 0.0, 0.0])], json!({}))
            .contains("not on the surface")
    );
    assert!(
        warnings(&[&house, &centred(cube(9.0, 0.0), MUNICH)], json!({}))
            .contains("only some inputs")
    );
}

#[test]
fn other_scenes_are_left_out_with_a_warning() {
    for is_divisible in [true, false] {
        let mut gltf = scene_of(&lumps(3));
        gltf.json["scenes"] = json!([{ "nodes": [0, 2] }, { "nodes": [0, 1] }]);
        gltf.json["scene"] = 1.into();
        if !is_divisible {
            gltf.extend("/nodes/0", "ACME_tag", json!({}));
        }
        let site = Site::with(&[&gltf], &with(json!({ "up": "z" })));
        assert!(
            site.report.warnings[0].contains("only its default scene is in the tiles, of the 2")
        );
        let scenes = site.tiles()[0]["scenes"].as_array().unwrap().clone();
        assert_eq!(scenes.iter().filter(|scene| scene["nodes"].is_array()).count(), 1);
    }
}

#[test]
fn unknown_units_and_axes_are_refused() {
    let problem = |json: &str| TileOptions::from_json(json).unwrap_err().to_string();
    assert_eq!(problem(r#"{"units": "yd"}"#), "the units must be m, cm, mm, ft or in");
    assert_eq!(problem(r#"{"up": 2}"#), "the up axis must be y or z");
}
