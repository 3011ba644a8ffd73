//! What is compressed, and under which extension.

use meshtwin_document::names::{MESHOPT, MESHOPT_KHR, METADATA};
use meshtwin_document::{Edit, Kind, Object};
use meshtwin_scenes::Solid;
use serde_json::json;

use crate::{ball, cube, edited, json_of, positions, with_document};

/// Stores `bytes` as a table's column. Returns whether they were compressed.
fn store_column(bytes: &[u8], stride: usize, compress: bool) -> bool {
    let written = edited(&cube().glb(), |_, edit| {
        let column = json!({ "values": edit.add_compressed_view(bytes.to_vec(), stride) });
        let tables = json!({ "propertyTables": [{ "properties": { "column": column } }] });
        edit.root().set("extensions", json!({ METADATA: tables }));
        if compress {
            edit.compress();
        }
    });
    let json = json_of(&written);
    let table = &json["extensions"][METADATA]["propertyTables"][0];
    let view = table["properties"]["column"]["values"].as_u64().unwrap() as usize;
    assert_eq!(with_document(&written, |document| document.view(view).to_vec()), bytes);
    json["bufferViews"][view]["extensions"][MESHOPT].is_object()
}

#[test]
fn a_view_of_numbers_is_compressed_where_that_pays_and_always_reads_back() {
    let shorts: Vec<u8> = (0..999_u16).flat_map(|it| (it * 7).to_le_bytes()).collect();
    let words: Vec<u8> = (0..999_u32).flat_map(|it| (it / 9).to_le_bytes()).collect();
    let leaps: Vec<u8> = (0..999_u32).flat_map(|it| ((it % 3) << 30).to_le_bytes()).collect();
    let longs: Vec<u8> = (0..999_u64).flat_map(u64::to_le_bytes).collect();
    for (bytes, stride) in [(&shorts, 2), (&words, 4), (&leaps, 4), (&longs, 8)] {
        assert!(store_column(bytes, stride, true));
        assert!(!store_column(bytes, stride, false));
    }
    for (bytes, stride) in [(&words[..40], 4), (&words[..1001], 4), (&words, 3), (&words, 0)] {
        assert!(!store_column(bytes, stride, true));
    }
}

fn compressed(bytes: &[u8], allow_khr: bool) -> Vec<u8> {
    edited(bytes, |_, edit| {
        edit.compress();
        if allow_khr {
            edit.allow_khr_meshopt();
        }
    })
}

#[track_caller]
fn assert_needs_only(glb: &[u8], name: &str) {
    let json = json_of(glb);
    assert_eq!([&json["extensionsUsed"], &json["extensionsRequired"]], [&json!([name]); 2]);
    assert_eq!(json["buffers"][1]["extensions"], json!({ name: { "fallback": true } }));
    assert_eq!(positions(glb), positions(&ball().glb()));
}

#[test]
fn the_edit_chooses_the_extension_whichever_the_input_has() {
    let [ext, khr] = [false, true].map(|allow_khr| compressed(&ball().glb(), allow_khr));
    for input in [&ball().glb(), &ext, &khr] {
        assert_needs_only(&compressed(input, false), MESHOPT);
        assert_needs_only(&compressed(input, true), MESHOPT_KHR);
    }
    // `EXT_` allows only version 0, which a stream's first byte names.
    let first_byte = |glb: &[u8]| {
        let bin = gltf::Glb::from_slice(glb).unwrap().bin.unwrap();
        let extensions = &json_of(glb)["bufferViews"][0]["extensions"];
        let extension = extensions.get(MESHOPT).unwrap_or(&extensions[MESHOPT_KHR]);
        bin[extension["byteOffset"].as_u64().unwrap_or(0) as usize]
    };
    let transcoded = compressed(&khr, false);
    assert_eq!([&ext, &khr, &transcoded].map(|it| first_byte(it)), [0xA0, 0xA1, 0xA0]);
}

#[test]
fn khr_stays_only_while_a_view_that_needs_it_is_copied() {
    let mut gltf = ball();
    gltf.part("other", &Solid::sphere(9, 9), None);
    let khr = compressed(&gltf.glb(), true);
    assert_needs_only(&edited(&khr, |_, _| {}), MESHOPT_KHR);
    let drop_other = |edit: &mut Edit| edit.replace(Kind::Node, 1, Object::default().to_string());
    assert_needs_only(&edited(&khr, |_, edit| drop_other(edit)), MESHOPT);
}
