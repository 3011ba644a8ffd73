//! All tiles of a tileset have one schema.

use crate::support::*;

fn with_extras(solids: &[Solid], extras: impl Fn(usize) -> Value) -> Gltf {
    let mut gltf = scene_of(solids);
    (0..solids.len()).for_each(|index| gltf.json["nodes"][index]["extras"] = extras(index));
    gltf
}

/// The properties of the one schema that every tile has.
#[track_caller]
fn properties(scenes: &[&Gltf], preset: Preset) -> Value {
    let mut options = options();
    options.options.columns =
        ["level", "height", "bearing", "note", "absent"].map(String::from).into();
    (options.options.preset, options.options.verify) = (preset, true);
    let tiles = Site::unchecked(scenes, &options).unwrap().tiles();
    let schema = |tile: &Value| tile["extensions"]["EXT_structural_metadata"]["schema"].clone();
    assert!(tiles.len() >= 3);
    tiles.iter().for_each(|tile| assert_eq!(schema(tile), schema(&tiles[0])));
    schema(&tiles[0])["classes"]["meshtwin_part"]["properties"].clone()
}

#[test]
fn a_column_has_one_type_in_every_tile_even_where_no_part_has_a_value() {
    let gltf = with_extras(&lumps(60), |index| match index {
        0 => json!({ "level": "roof", "height": 2.5, "bearing": true, "note": "cracked" }),
        _ => json!({ "level": 1 }),
    });
    for preset in [Preset::Web, Preset::Instance] {
        let properties = properties(&[&gltf], preset);
        let types = ["level", "height", "bearing", "note"].map(|id| &properties[id]["type"]);
        assert_eq!(types, ["STRING", "SCALAR", "BOOLEAN", "STRING"]);
        assert_eq!(properties["note"]["default"], "");
        assert!(properties["absent"].is_null());
    }
}

#[test]
fn the_schema_spans_inputs_and_reaches_a_tile_of_one_small_part() {
    let numbered = with_extras(&lumps(60), |_| json!({ "level": 1 }));
    let shed = [Solid::cuboid(1.0, 1.0, 1.0).transformed(at(-9.0, 0.0, 0.0))];
    let named = with_extras(&shed, |_| json!({ "level": "ground" }));
    for preset in [Preset::Web, Preset::Instance] {
        assert_eq!(properties(&[&numbered, &named], preset)["level"]["type"], "STRING");
    }
}

#[test]
fn a_tile_can_be_optimized_again_with_its_table() {
    let site = Site::of(&[&scene_of(&lumps(60))]);
    let mut options = options().options;
    options.verify = true;
    let (_, report) = optimize_bytes(&site.files[&site.report.tiles[0].uri], &options).unwrap();
    assert!(!report.to_json().contains("foreign-schema"));
}
