//! New data for accessors that exist.

use meshtwin_document::{ComponentType, Filtered, Format, NewAccessor, Type, Usage};
use serde_json::json;

use crate::{cube, edited, json_of, positions, with_document};

fn values(glb: &[u8], accessor: usize) -> Vec<f32> {
    with_document(glb, |document| {
        document.floats(document.slot(accessor).unwrap()).iter().flatten().copied().collect()
    })
}

#[test]
fn a_replaced_accessor_keeps_its_index_name_and_extras() {
    let mut gltf = cube();
    gltf.json["accessors"][0]["name"] = "corners".into();
    gltf.json["accessors"][0]["extras"] = json!({ "unit": "m" });
    let doubled: Vec<f32> =
        positions(&gltf.glb()).iter().map(|coordinate| coordinate * 2.0).collect();
    let written = edited(&gltf.glb(), |document, edit| {
        let bytes = Format::new(ComponentType::I8, Type::Vec3, false);
        edit.replace_accessor(
            document.slot(0).unwrap(),
            NewAccessor::new(Usage::Positions, bytes, doubled.clone()),
        );
    });
    let accessor = &json_of(&written)["accessors"][0];
    assert_eq!([&accessor["name"], &accessor["extras"]["unit"]], ["corners", "m"]);
    assert_eq!([&accessor["componentType"], &accessor["max"]], [&json!(5120), &json!([1, 2, 6])]);
    assert_eq!(positions(&written), doubled);
    assert_eq!(values(&written, 1), values(&gltf.glb(), 1));
    // Of each old position's 12 bytes, 4 are left.
    let length = json_of(&written)["buffers"][0]["byteLength"].as_u64().unwrap();
    assert_eq!(length as usize, gltf.bin.len() - 24 * 8);
}

#[test]
fn morph_targets_keys_instances_and_links_can_be_replaced() {
    let mut gltf = cube();
    let target =
        gltf.add("accessors", json!({ "componentType": 5126, "count": 24, "type": "VEC3" }));
    gltf.json["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": target }]);
    let outline = gltf.indices(&[0, 1]);
    gltf.extend(
        "/meshes/0/primitives/0",
        "CESIUM_primitive_outline",
        json!({ "indices": outline }),
    );
    let places = gltf.bounded([[1.0; 3]]);
    gltf.extend(
        "/nodes/0",
        "EXT_mesh_gpu_instancing",
        json!({ "attributes": { "TRANSLATION": places } }),
    );
    gltf.animate(json!({ "node": 0, "path": "rotation" }), &[[0.0, 0.0, 0.0, 1.0]; 2]);
    let sampler = &gltf.json["animations"][0]["samplers"][0];
    let [times, keys] = ["input", "output"].map(|key| sampler[key].as_u64().unwrap() as usize);

    let written = edited(&gltf.glb(), |document, edit| {
        let floats = |usage, shape, values: &[f32]| {
            NewAccessor::new(usage, Format::floats(shape), values.to_vec())
        };
        let offsets = Filtered::floats((0..24).map(|index| [(f64::from(index), 0.5); 3]));
        let turns = Filtered::rotations(&[[1.0, 0.0, 0.0, 0.0]; 2], 12);
        for (index, accessor) in [
            (target, NewAccessor::filtered(Usage::Vertices(9), Type::Vec3, offsets)),
            (outline, NewAccessor::indices(Usage::Indices, vec![2, 3])),
            (places, floats(Usage::Other(0), Type::Vec3, &[4.0, 5.0, 6.0])),
            (times, floats(Usage::Other(1), Type::Scalar, &[0.25, 2.0])),
            (keys, NewAccessor::filtered(Usage::Other(2), Type::Vec4, turns)),
        ] {
            edit.replace_accessor(document.slot(index).unwrap(), accessor);
        }
        edit.set_codec(meshtwin_document::Codec::Meshopt);
    });
    let accessors = &json_of(&written)["accessors"];
    assert_eq!(accessors[target]["max"], json!([23, 23, 23]));
    assert_eq!([&accessors[times]["min"], &accessors[times]["max"]], [&json!([0.25]), &json!([2])]);
    assert!(accessors[places]["min"].is_null());
    assert_eq!(values(&written, target)[69..], [23.0; 3]);
    assert_eq!(values(&written, outline), [2.0, 3.0]);
    assert_eq!(values(&written, places), [4.0, 5.0, 6.0]);
    assert_eq!(values(&written, keys), [[1.0, 0.0, 0.0, 0.0]; 2].concat());
}

#[test]
fn corners_keep_their_order_where_an_extension_may_count_them() {
    let carriers = [
        ("/meshes/0/primitives/0", "EXT_mesh_primitive_edge_visibility"),
        ("/meshes/0/primitives/0", "FB_ngon_encoding"),
        ("/meshes/0", "ACME_creases"),
    ];
    let corners = |glb: &[u8]| values(glb, 2);
    let compressed = |glb: &[u8], replaces: bool| {
        edited(glb, |document, edit| {
            if replaces {
                let indices = corners(glb).iter().map(|&vertex| vertex as u32).collect();
                edit.replace_accessor(
                    document.slot(2).unwrap(),
                    NewAccessor::indices(Usage::Triangles, indices),
                );
            }
            edit.set_codec(meshtwin_document::Codec::Meshopt);
        })
    };
    let plain = crate::ball().glb();
    assert_ne!(corners(&compressed(&plain, false)), corners(&plain));
    for (pointer, name) in carriers {
        let mut gltf = crate::ball();
        gltf.extend(pointer, name, json!({}));
        for replaces in [false, true] {
            assert!(corners(&compressed(&gltf.glb(), replaces)) == corners(&plain), "{name}");
        }
    }
}

#[test]
fn compressing_leaves_out_members_at_their_default() {
    let mut gltf = cube();
    gltf.json["accessors"][1]["normalized"] = false.into();
    gltf.json["meshes"][0]["primitives"][0]["mode"] = 4.into();
    let mut lines = gltf.json["meshes"][0]["primitives"][0].clone();
    lines["mode"] = 1.into();
    gltf.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(lines);
    let members = |glb: Vec<u8>| {
        let json = json_of(&glb);
        let primitives = &json["meshes"][0]["primitives"];
        json!([json["accessors"][1]["normalized"], primitives[0]["mode"], primitives[1]["mode"]])
    };
    assert_eq!(members(edited(&gltf.glb(), |_, _| {})), json!([false, 4, 1]));
    assert_eq!(
        members(edited(&gltf.glb(), |_, edit| edit.set_codec(meshtwin_document::Codec::Meshopt))),
        json!([null, null, 1])
    );
}
