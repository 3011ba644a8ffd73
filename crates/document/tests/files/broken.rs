//! Bad input gets an error that names the place and the cause.

use serde_json::{Value, json};

use crate::{as_glb, assert_refused, cube};

#[track_caller]
fn assert_change_refused(change: impl FnOnce(&mut Value), expected: &[&str]) {
    let mut gltf = cube();
    change(&mut gltf.json);
    assert_refused(as_glb(&gltf.glb()), expected);
}

#[test]
fn other_kinds_of_file_are_named() {
    assert_refused(as_glb(b""), &["empty"]);
    assert_refused(
        as_glb(b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n"),
        &["Git LFS", "git lfs pull"],
    );
    assert_refused(as_glb(br#"{"asset":{"version":"1.0"},"nodes":{}}"#), &["glTF 1.0"]);
    assert_refused(as_glb(b"glTF\x01\0\0\0\x14\0\0\0\0\0\0\0\0\0\0\0"), &["glTF 1.0"]);
    assert_refused(as_glb(br#"{"name":"package"}"#), &["asset.version"]);
}

#[test]
fn every_truncation_is_refused() {
    for whole in [cube().glb(), cube().embedded().into_bytes()] {
        assert!(as_glb(&whole).is_ok());
        assert!((0..whole.len()).all(|length| as_glb(&whole[..length]).is_err()));
    }
}

#[test]
fn indices_out_of_range() {
    assert_change_refused(
        |json| json["nodes"][0]["mesh"] = 4.into(),
        &["nodes[0].mesh", "meshes[4]"],
    );
    assert_change_refused(|json| json["nodes"][0]["mesh"] = (-1).into(), &["nodes[0].mesh"]);
    assert_change_refused(
        |json| json["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = 9.into(),
        &["meshes[0].primitives[0].attributes.POSITION"],
    );
    assert_change_refused(
        |json| (0..2).for_each(|k| json["accessors"][k]["count"] = 20.into()),
        &["meshes[0].primitives[0].indices", "23"],
    );
}

#[test]
fn indices_of_the_wrong_type_in_a_primitive_without_positions() {
    assert_change_refused(
        |json| json["meshes"][0]["primitives"][0] = json!({ "attributes": {}, "indices": 0 }),
        &["meshes[0].primitives[0].indices", "unsigned"],
    );
}

#[test]
fn counts_that_the_data_cannot_back() {
    assert_change_refused(
        |json| json["accessors"][0]["count"] = 4_000_000_000_u32.into(),
        &["accessors[0].count", "do not fit"],
    );
    assert_change_refused(
        |json| json["bufferViews"][1]["byteOffset"] = 1e15.into(),
        &["bufferViews[1]", "ends at byte"],
    );
    assert_change_refused(
        |json| {
            json["accessors"][0] = json!({ "componentType": 5126, "count": 4e9, "type": "VEC3" })
        },
        &["accessors[0]", "limit"],
    );
}

#[test]
fn cycles_and_exploding_hierarchies() {
    assert_change_refused(
        |json| {
            json["nodes"] = json!([{ "children": [1] }, { "children": [2] }, { "children": [1] }])
        },
        &["cycle"],
    );
    assert_change_refused(
        |json| json["nodes"][0]["children"] = json!([0]),
        &["nodes[0].children", "cycle"],
    );
    let doubling = (1..80).map(|next| json!({ "children": [next, next] })).chain([json!({})]);
    assert_change_refused(|json| json["nodes"] = doubling.collect(), &["scenes[0]", "limit"]);
}

#[test]
fn deep_nesting_is_refused_past_its_limit_only() {
    let nested = |depth: usize| {
        format!(
            r#"{{"asset":{{"version":"2.0"}},"extras":{}{}}}"#,
            "[".repeat(depth),
            "]".repeat(depth)
        )
    };
    assert!(as_glb(nested(900).as_bytes()).is_ok());
    assert_refused(as_glb(nested(200_000).as_bytes()), &["nesting", "limit"]);
}

#[test]
fn compressed_data_that_is_damaged_or_would_balloon() {
    let compressed = |count: u64| {
        let mut gltf = cube();
        let stream = json!({ "buffer": 0, "byteLength": 64, "byteStride": 12, "count": count, "mode": "ATTRIBUTES" });
        gltf.json["bufferViews"][0]["byteLength"] = (12 * count).into();
        gltf.extend("/bufferViews/0", "EXT_meshopt_compression", stream);
        as_glb(&gltf.glb())
    };
    assert_refused(compressed(24), &["bufferViews[0]", "damaged"]);
    assert_refused(compressed(4_000_000_000), &["bufferViews[0]", "limit"]);
}

/// The JSON pointers and paths of all the objects within `value`, outside `extras`.
fn objects_in(value: &Value, pointer: &str, path: &str, found: &mut Vec<(String, String)>) {
    if let Value::Object(members) = value {
        found.push((pointer.to_owned(), path.trim_start_matches('.').to_owned()));
        for (key, member) in members.iter().filter(|(key, _)| *key != "extras") {
            objects_in(member, &format!("{pointer}/{key}"), &format!("{path}.{key}"), found);
        }
    }
    for (index, element) in value.as_array().into_iter().flatten().enumerate() {
        objects_in(element, &format!("{pointer}/{index}"), &format!("{path}[{index}]"), found);
    }
}

#[test]
fn no_array_is_taken_for_an_object_at_any_depth() {
    let mut gltf = cube();
    let (material, texture) = (gltf.material("paint", [1.0; 4]), gltf.texture());
    let moved = json!({ "index": texture, "extensions": { "KHR_texture_transform": {} } });
    gltf.json["materials"][material]["normalTexture"] = moved.clone();
    gltf.extend("/materials/0", "KHR_materials_sheen", json!({ "sheenColorTexture": moved }));
    gltf.json["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": 0 }]);
    gltf.json["accessors"][1]["sparse"] = json!({
        "count": 1, "indices": { "bufferView": 2, "componentType": 5121 }, "values": { "bufferView": 0 },
    });
    gltf.extend("/nodes/0", "EXT_mesh_gpu_instancing", json!({ "attributes": { "SCALE": 0 } }));
    gltf.extend("", "KHR_lights_punctual", json!({ "lights": [{ "type": "spot", "spot": {} }] }));
    gltf.extend("", "KHR_xmp_json_ld", json!({ "packets": [{ "dc:title": "cube" }] }));
    let metadata = json!({
        "schema": { "enums": { "state": { "values": [{ "name": "on", "value": 1 }] } } },
        "propertyAttributes": [{ "properties": { "heat": { "attribute": "_HEAT" } } }],
        "propertyTextures": [{ "properties": { "heat": { "index": texture } } }],
    });
    gltf.extend("", "EXT_structural_metadata", metadata);
    gltf.add("cameras", json!({ "type": "perspective", "perspective": { "yfov": 1, "znear": 1 } }));
    gltf.animate(json!({ "node": 0, "path": "scale" }), &[[1.0; 3]; 2]);
    gltf.json["nodes"][0]["extras"] = json!([{ "extensions": [] }]);
    assert!(as_glb(&gltf.glb()).is_ok());

    let mut objects = Vec::new();
    objects_in(&gltf.json, "", "", &mut objects);
    assert!(objects.len() > 40);
    for (pointer, path) in &objects[1..] {
        let mut damaged = gltf.clone();
        let object = damaged.json.pointer_mut(pointer).unwrap();
        *object = object.as_object().unwrap().values().cloned().collect();
        let expected =
            if path == "asset" { "asset.version" } else { &format!("{path}: expected an object") };
        assert_refused(as_glb(&damaged.glb()), &[expected]);
    }
}

#[test]
fn a_small_file_cannot_ask_for_many_zeros() {
    let zeros = |count: u32| json!({ "componentType": 5126, "count": count, "type": "VEC3" });
    let with = |count: u32, copies: usize| {
        let mut gltf = cube();
        (0..copies).for_each(|_| _ = gltf.add("accessors", zeros(count)));
        as_glb(&gltf.glb())
    };
    assert!(with(60_000, 10).is_ok());
    assert_refused(with(16_777_215, 1), &["accessors[3].count", "limit"]);
    assert_refused(with(60_000, 100), &["accessors without data", "limit"]);
}

#[test]
fn sizes_that_would_wrap_around_are_refused() {
    // Each is a small number modulo 2^32.
    assert_change_refused(
        |json| json["accessors"][0]["count"] = 357_913_943.into(),
        &["accessors[0].count"],
    );
    assert_change_refused(
        |json| json["accessors"][0]["byteOffset"] = u32::MAX.into(),
        &["accessors[0]"],
    );
    assert_change_refused(
        |json| json["bufferViews"][0]["byteOffset"] = u32::MAX.into(),
        &["bufferViews[0]"],
    );
    let mut gltf = cube();
    let stream = json!({ "buffer": 0, "byteLength": 64, "byteStride": 4, "count": (1 << 30) + 72, "mode": "ATTRIBUTES" });
    gltf.extend("/bufferViews/0", "EXT_meshopt_compression", stream);
    assert_refused(as_glb(&gltf.glb()), &["count × byteStride"]);
}

#[test]
fn overlapping_views_cannot_multiply_a_file_without_limit() {
    let mut gltf = cube();
    let view = gltf.view(&vec![0; 1 << 20]);
    let copy = gltf.json["bufferViews"][view].clone();
    (0..600).for_each(|_| _ = gltf.add("bufferViews", copy.clone()));
    assert_refused(as_glb(&gltf.glb()), &["bufferViews", "limit"]);
}

#[test]
fn a_typo_anywhere_in_the_json_is_refused_with_its_line_and_column() {
    let whole = cube().embedded();
    assert!(whole.is_ascii());
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let (mut text, at) = (whole.clone(), rng.usize(1..whole.len()));
        let typed =
            rng.choice(["", ",", ":", "{", "}", "[", "]", "\"", "\\", "{}", "\x0C"]).unwrap();
        text.replace_range(at..at + rng.usize(..2), typed);
        if serde_json::from_str::<Value>(&text).is_err() {
            assert_refused(as_glb(text.as_bytes()), &["line 1 column"]);
        }
    }
}
