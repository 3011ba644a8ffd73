//! Files that use extensions, known or not.

use crate::support::*;

#[test]
fn an_unknown_extension_keeps_its_carrier_and_every_index() {
    let mut gltf = rocks(8);
    let unreferenced = gltf.floats([[1.5], [2.5]]);
    gltf.extend("/nodes/2", "ACME_physics", json!({ "hull": unreferenced, "partner": 5 }));
    for preset in PRESETS {
        let result = run_unframed(&gltf, preset);
        assert_eq!(result.list("nodes")[2], gltf.json["nodes"][2]);
        assert_eq!(result.list("nodes")[5]["name"], "copy 5");
        let accessor = &result.list("accessors")[unreferenced];
        assert!(result.view(&accessor["bufferView"]).starts_with(&1.5_f32.to_le_bytes()));
        assert_eq!((result.triangles(), result.count(Reason::Extension)), (200, 1));
        assert!(result.report.warnings[0].contains("ACME_physics"));
    }
}

#[test]
fn an_unknown_required_extension_leaves_the_file_as_it_is() {
    let mut gltf = rocks(8);
    gltf.extend("", "ACME_secret", json!({}));
    gltf.json["extensionsRequired"] = json!(["ACME_secret"]);
    for preset in PRESETS {
        let result = run(&gltf, preset);
        assert!(result.bytes == gltf.glb() && result.report.warnings[0].contains("ACME_secret"));
    }
}

#[test]
fn copies_with_other_variants_are_not_drawn_together() {
    let mut gltf = rocks(8);
    let [_unused, red, blue] =
        [0.0, 0.5, 1.0].map(|red| gltf.material("paint", [red, 0.0, 0.0, 1.0]));
    gltf.extend("", "KHR_materials_variants", json!({ "variants": [{ "name": "night" }] }));
    for index in 0..8 {
        let mappings = json!({ "mappings": [{ "material": if index < 4 { red } else { blue }, "variants": [0] }] });
        gltf.extend(&format!("/meshes/{index}/primitives/0"), "KHR_materials_variants", mappings);
    }
    let result = run(&gltf, Preset::Instance);
    assert_eq!((result.triangles(), result.batches().len()), (100, 2));
    run(&gltf, Preset::Web);
}

#[test]
fn animation_pointers_follow_their_targets() {
    let mut gltf = rocks(8);
    for index in 0..8 {
        gltf.json["meshes"][index]["primitives"][0]["material"] =
            gltf.material("same", [1.0; 4]).into();
    }
    let pointer = |to: &str| json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": to } } });
    gltf.animate(pointer("/nodes/7/translation"), &[[0.0; 3], [4.0; 3]]);
    gltf.animate(pointer("/materials/6/emissiveFactor"), &[[0.0; 3], [1.0; 3]]);
    gltf.add("extensionsUsed", "KHR_animation_pointer".into());
    let result = run(&gltf, Preset::Instance);
    assert_eq!((result.draw_calls(), result.list("materials").len()), (3, 2));
    let target = |index: usize| {
        &result.list("animations")[index]["channels"][0]["target"]["extensions"]["KHR_animation_pointer"]
            ["pointer"]
    };
    assert_eq!(result.list("nodes")[1]["name"], "copy 7");
    assert_eq!([target(0), target(1)], ["/nodes/1/translation", "/materials/1/emissiveFactor"]);
}

#[test]
fn hidden_copies_batch_beneath_the_node_that_hides_them() {
    let mut gltf = rocks(5);
    let layer = adopt(&mut gltf, json!({ "name": "layer" }));
    gltf.extend(&format!("/nodes/{layer}"), "KHR_node_visibility", json!({ "visible": false }));
    (0..5).for_each(|x| {
        _ = gltf.part("shown", &rock().transformed(at(2.0 * x as f64, 0.0, 0.0)), None)
    });
    let result = run(&gltf, Preset::Instance);
    assert_eq!((result.triangles(), result.batches().len()), (100, 2));
}

#[test]
fn lods_lights_and_avatars_keep_their_nodes() {
    let mut gltf = rocks(12);
    gltf.json["scenes"][0]["nodes"].as_array_mut().unwrap().remove(9);
    gltf.extend("/nodes/8", "MSFT_lod", json!({ "ids": [9] }));
    gltf.extend("", "KHR_lights_punctual", json!({ "lights": [{ "type": "spot", "spot": {} }] }));
    gltf.extend("/nodes/10", "KHR_lights_punctual", json!({ "light": 0 }));
    gltf.extend(
        "",
        "VRMC_vrm",
        json!({ "humanoid": { "humanBones": { "hips": { "node": 11 } } } }),
    );
    for preset in PRESETS {
        let result = run(&gltf, preset);
        let name = |index: &Value| &result.get("nodes", index)["name"];
        assert_eq!(
            name(&result.node("copy 8").unwrap()["extensions"]["MSFT_lod"]["ids"][0]),
            "copy 9"
        );
        assert_eq!(
            name(
                &result.file.json["extensions"]["VRMC_vrm"]["humanoid"]["humanBones"]["hips"]["node"]
            ),
            "copy 11"
        );
        assert_eq!(
            result.node("copy 10").unwrap()["extensions"]["KHR_lights_punctual"]["light"],
            0
        );
        assert_eq!(result.triangles(), 400);
    }
}

#[test]
fn existing_batches_and_their_rows_stay_beside_new_ones() {
    let mut first = run_unframed(&rocks(5), Preset::Instance).file;
    first.json.as_object_mut().unwrap().remove("buffers");
    let (mut rng, pebble) = (Rng::with_seed(8), Solid::lump(&mut Rng::with_seed(7)));
    (0..5).for_each(|index| {
        _ = first.part(&format!("pebble {index}"), &pebble.transformed(placement(&mut rng)), None)
    });
    let result = run_unframed(&first, Preset::Instance);
    assert_eq!((result.batches().len(), result.count(Reason::AlreadyInstanced)), (2, 1));
    let is_pebble: Vec<bool> =
        result.rows().iter().map(|row| row[0].starts_with("pebble")).collect();
    assert_eq!(is_pebble, [[false; 5], [true; 5]].concat());
}

#[test]
fn a_schema_is_added_to_unless_it_is_in_another_file() {
    let mut gltf = rocks(5);
    gltf.extend(
        "",
        "EXT_structural_metadata",
        json!({ "schema": { "id": "theirs", "classes": { "room": {} } } }),
    );
    let schema =
        run(&gltf, Preset::Instance).file.json["extensions"]["EXT_structural_metadata"]["schema"]
            .take();
    assert!(
        schema["id"] == "theirs"
            && schema["classes"]["room"].is_object()
            && schema["classes"]["meshtwin_part"].is_object()
    );

    gltf.extend(
        "",
        "EXT_structural_metadata",
        json!({ "schemaUri": "https://example.com/schema.json" }),
    );
    let result = run(&gltf, Preset::Instance);
    assert_eq!(
        (result.triangles(), result.count(Reason::ForeignSchema), result.list("nodes").len()),
        (100, 5, 5)
    );
}

#[test]
fn primitives_whose_extensions_depend_on_vertex_order_are_left_alone() {
    let mut gltf = rocks(5);
    let outline = gltf.indices(&[0, 1, 1, 2]);
    gltf.extend(
        "/meshes/4/primitives/0",
        "CESIUM_primitive_outline",
        json!({ "indices": outline }),
    );
    let result = run(&gltf, Preset::Instance);
    let primitive = &result.get("meshes", &result.node("copy 4").unwrap()["mesh"])["primitives"][0];
    assert_eq!(
        result.get("accessors", &primitive["extensions"]["CESIUM_primitive_outline"]["indices"])["count"],
        4
    );
}
