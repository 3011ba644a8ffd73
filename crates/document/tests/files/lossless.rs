//! What goes in comes out.

use meshtwin_document::{Container, Document, Edit, Kind, Source};
use meshtwin_scenes::Solid;
use serde_json::json;

use crate::{as_glb, cube, json_of, positions, repacked};

#[test]
fn digits_extras_and_extensions_survive() {
    let mut gltf = cube();
    gltf.json["nodes"][0]["translation"] = json!([6_378_137.123, 0.1, -0.0]);
    gltf.extend("/asset", "ACME_origin", json!({ "site": "Ø" }));
    let text = gltf
        .embedded()
        .replace(r#""name":"cube""#, r#""extras":{"id":12345678901234567890123,"size":1.10}"#);
    let written = String::from_utf8(
        repacked(&Source::from_bytes(text.as_bytes()), &Container::Embedded).unwrap(),
    )
    .unwrap();
    for kept in [
        "[6378137.123,0.1,-0.0]",
        r#"{"id":12345678901234567890123,"size":1.10}"#,
        r#""ACME_origin":{"site":"Ø"}"#,
    ] {
        assert!(written.contains(kept), "{kept}");
    }
}

#[test]
fn strided_sparse_and_normalized_accessors_read_and_write() {
    let mut gltf = cube();
    let shorts: Vec<u8> = (0..24_i16)
        .flat_map(|index| [index, -32768, 32767, 0, 9, 9])
        .flat_map(i16::to_le_bytes)
        .collect();
    let (view, indices, values) = (gltf.view(&shorts), gltf.view(&[1]), gltf.view(&[0; 6]));
    gltf.json["bufferViews"][view]["byteStride"] = 12.into();
    gltf.json["accessors"][0] = json!({
        "bufferView": view, "componentType": 5122, "normalized": true, "count": 24, "type": "VEC3",
        "sparse": { "count": 1, "indices": { "bufferView": indices, "componentType": 5121 }, "values": { "bufferView": values } },
    });
    let read = positions(&gltf.glb());
    assert_eq!(read[..9], [0.0, -1.0, 1.0, 0.0, 0.0, 0.0, 2.0 / 32767.0, -1.0, 1.0]);
    assert_eq!(positions(&as_glb(&gltf.glb()).unwrap()), read);
}

#[test]
fn data_is_packed_into_few_views_and_indices_are_narrowed() {
    let mut gltf = cube();
    (0..9).for_each(|_| _ = gltf.part("", &Solid::rod(5, 1.0, 1.0), None));
    let wide = gltf.view(&[0_u32, 1, 2].map(u32::to_le_bytes).concat());
    gltf.json["accessors"][2] =
        json!({ "bufferView": wide, "componentType": 5125, "count": 3, "type": "SCALAR" });
    let written = as_glb(&gltf.glb()).unwrap();
    let json = json_of(&written);
    assert_eq!(
        (json["bufferViews"].as_array().unwrap().len(), &json["accessors"][2]["componentType"]),
        (2, &json!(5123))
    );
    assert!(gltf::Gltf::from_slice(&written).is_ok());
}

#[test]
fn what_an_edit_orphans_is_dropped_and_the_rest_renumbered() {
    let mut gltf = cube();
    gltf.part("rod", &Solid::rod(5, 1.0, 1.0), None);
    let source = Source::from_bytes(gltf.glb());
    let document = Document::read(&source).unwrap();
    let (mut edit, mut written) = (Edit::new(&document), Vec::new());
    edit.replace(Kind::Node, 0, "{}".to_owned());
    document.output(edit, &Container::Glb).unwrap().write_to(&mut written).unwrap();
    let json = json_of(&written);
    assert_eq!(
        (&json["nodes"][1]["mesh"], json["accessors"].as_array().unwrap().len()),
        (&json!(0), 3)
    );
    assert_eq!(positions(&written).len(), 30 * 3);
}

#[test]
fn untidy_files_read_like_clean_ones() {
    let (clean, text) = (positions(&cube().glb()), cube().embedded());
    let floats = text
        .replace(r#""count":24"#, r#""count":24.0"#)
        .replace(r#""mesh":0"#, r#""mesh":0.0"#)
        .replace("5126", "5126.0");
    let mut padded = cube();
    while padded.text(None).len().is_multiple_of(4) {
        padded.json["asset"]["generator"] =
            format!("{}x", padded.json["asset"]["generator"]).into();
    }
    let mut nul_padded = padded.glb();
    nul_padded[20 + padded.text(None).len()..20 + padded.text(None).len().next_multiple_of(4)]
        .fill(0);
    for bytes in [
        format!("\u{FEFF}{text}").into_bytes(),
        format!("\r\n {text}\r\n").into_bytes(),
        floats.into_bytes(),
        nul_padded,
    ] {
        assert_eq!(positions(&as_glb(&bytes).unwrap()), clean);
    }
}
