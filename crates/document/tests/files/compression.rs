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
            edit.set_codec(meshtwin_document::Codec::Meshopt);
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
    let shorts: Vec<u8> = (0..999_u16).flat_map(|index| (index * 7).to_le_bytes()).collect();
    let words: Vec<u8> = (0..999_u32).flat_map(|index| (index / 9).to_le_bytes()).collect();
    let leaps: Vec<u8> = (0..999_u32).flat_map(|index| ((index % 3) << 30).to_le_bytes()).collect();
    let longs: Vec<u8> = (0..999_u64).flat_map(u64::to_le_bytes).collect();
    for (bytes, stride) in [(&shorts, 2), (&words, 4), (&leaps, 4), (&longs, 8)] {
        assert!(store_column(bytes, stride, true));
        assert!(!store_column(bytes, stride, false));
    }
    for (bytes, stride) in [(&words[..40], 4), (&words[..1001], 4), (&words, 3), (&words, 0)] {
        assert!(!store_column(bytes, stride, true));
    }
}

fn compressed(bytes: &[u8]) -> Vec<u8> {
    edited(bytes, |_, edit| edit.set_codec(meshtwin_document::Codec::Meshopt))
}

/// The newer extension takes every stream that the older one does.
fn with_khr_meshopt(bytes: &[u8]) -> Vec<u8> {
    let older = compressed(bytes);
    let mut glb = gltf::Glb::from_slice(&older).unwrap();
    glb.json = str::from_utf8(&glb.json).unwrap().replace(MESHOPT, MESHOPT_KHR).into_bytes().into();
    glb.to_vec().unwrap()
}

#[track_caller]
fn assert_needs_only(glb: &[u8], name: &str) {
    let json = json_of(glb);
    assert_eq!([&json["extensionsUsed"], &json["extensionsRequired"]], [&json!([name]); 2]);
    assert_eq!(json["buffers"][1]["extensions"], json!({ name: { "fallback": true } }));
    assert_eq!(positions(glb), positions(&ball().glb()));
}

#[test]
fn compressing_needs_only_the_older_extension_whichever_the_input_has() {
    let plain = ball().glb();
    for input in [compressed(&plain), with_khr_meshopt(&plain), plain] {
        let output = compressed(&input);
        assert_needs_only(&output, MESHOPT);
        // `EXT_` allows only version 0, which a stream's first byte names.
        let offset =
            json_of(&output)["bufferViews"][0]["extensions"][MESHOPT]["byteOffset"].as_u64();
        let bin = gltf::Glb::from_slice(&output).unwrap().bin.unwrap();
        assert_eq!(bin[offset.unwrap() as usize], 0xA0);
    }
}

#[test]
fn khr_stays_only_while_a_view_that_needs_it_is_copied() {
    let mut gltf = ball();
    gltf.part("other", &Solid::sphere(9, 9), None);
    let khr = with_khr_meshopt(&gltf.glb());
    assert_needs_only(&edited(&khr, |_, _| {}), MESHOPT_KHR);
    let drop_other = |edit: &mut Edit| edit.replace(Kind::Node, 1, Object::default().to_string());
    assert_needs_only(&edited(&khr, |_, edit| drop_other(edit)), MESHOPT);
}
