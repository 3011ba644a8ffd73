//! Data travels with the output, or the user is told that it does not.

use std::io;

use meshtwin_document::{Container, Document, Edit, Kind, Source};
use meshtwin_scenes::Gltf;
use serde_json::json;

use crate::{cube, json_of, positions, with_warnings};

const CHUNK: &[u8] = b"\x04\0\0\0XTRAdata";

/// A GLB with more bytes at its end, which its header counts.
fn lengthened(mut glb: Vec<u8>, more: &[u8]) -> Vec<u8> {
    glb.extend(more);
    let length = glb.len() as u32;
    glb[8..12].copy_from_slice(&length.to_le_bytes());
    glb
}

fn warnings(glb: &[u8]) -> String {
    with_warnings(&Source::from_bytes(glb), &Container::Glb).1
}

#[test]
fn a_tidy_file_gets_no_warning() {
    assert_eq!(warnings(&cube().glb()), "");
    assert_eq!(warnings(&lengthened(cube().glb(), &[0; 24])), "");
}

#[test]
fn unknown_chunks_stay_in_a_glb() {
    let mut text = cube().embedded();
    text += &" ".repeat(text.len().next_multiple_of(4) - text.len());
    let header = [*b"glTF", [2, 0, 0, 0], [0; 4], (text.len() as u32).to_le_bytes(), *b"JSON"];
    let without_binary_chunk = [header.as_flattened(), text.as_bytes()].concat();
    for glb in [cube().glb(), without_binary_chunk] {
        let source = Source::from_bytes(lengthened(glb, &CHUNK.repeat(2)));
        let (written, warnings) = with_warnings(&source, &Container::Glb);
        assert!(written.ends_with(&CHUNK.repeat(2)) && warnings.is_empty());
        assert_eq!(positions(&written), positions(&cube().glb()));
        assert!(with_warnings(&source, &Container::Embedded).1.contains("XTRA"));
    }
}

#[test]
fn each_kind_of_dropped_data_is_named() {
    type Change = fn(&mut Gltf);
    let changes: [(Change, &str); 5] = [
        (|gltf| _ = gltf.floats([[1.0]]), "changes no part: accessors[3]"),
        (|gltf| _ = gltf.view(b"spare"), "changes no part: bufferViews[3]"),
        (|gltf| gltf.bin.extend([7; 40]), "40 bytes of the buffers"),
        (
            |gltf| gltf.json["bufferViews"][1]["extras"] = json!({ "a": 1 }),
            "dropped: bufferViews[1]",
        ),
        (|gltf| gltf.json["bufferViews"][1]["byteOffset"] = 0.into(), "288 bytes of the buffers"),
    ];
    for (change, expected) in changes {
        let mut gltf = cube();
        change(&mut gltf);
        let warnings = warnings(&gltf.glb());
        assert!(warnings.contains(expected), "{warnings}");
    }
    let appended = [cube().glb(), b"signature".to_vec()].concat();
    assert!(warnings(&appended).contains("9 bytes after"));
}

#[test]
fn a_member_that_gltf_does_not_define_is_named_only_if_it_is_dropped() {
    let warnings_after = |holder: &str, change: fn(&Document, &mut Edit)| {
        let mut gltf = cube();
        gltf.json.pointer_mut(holder).unwrap()["guid"] = "1xS3".into();
        let source = Source::from_bytes(gltf.glb());
        let document = Document::read(&source).unwrap();
        let mut edit = Edit::new(&document);
        change(&document, &mut edit);
        let output = document.output(edit, &Container::Glb).unwrap();
        output.warnings().collect::<String>()
    };
    let empty_the_node =
        |_: &Document, edit: &mut Edit| edit.replace(Kind::Node, 0, "{}".to_owned());
    for (holder, kind) in [
        ("/nodes/0", "nodes"),
        ("/meshes/0", "meshes"),
        ("/meshes/0/primitives/0", "meshes"),
        ("/accessors/0", "accessors"),
        ("/bufferViews/0", "bufferViews"),
    ] {
        let warnings = warnings_after(holder, empty_the_node);
        assert!(
            warnings.contains(&format!(r#"dropped: "guid" of {kind};"#)),
            "{holder}: {warnings}"
        );
    }
    for holder in ["/nodes/0", "/meshes/0", "/accessors/0"] {
        assert_eq!(warnings_after(holder, |_, _| {}), "", "{holder}");
    }

    let move_the_mesh = |document: &Document, edit: &mut Edit| {
        let mesh = edit.add(Kind::Mesh, document.text(Kind::Mesh, 0).to_owned());
        edit.replace(Kind::Node, 0, json!({ "mesh": mesh }).to_string());
    };
    assert_eq!(warnings_after("/meshes/0", move_the_mesh), "");
}

#[test]
fn a_mesh_that_is_emptied_beside_an_unknown_extension_is_named() {
    let mut gltf = cube();
    gltf.extend("", "ACME_physics", json!({ "hull": 0 }));
    assert_eq!(warnings(&gltf.glb()), "");

    let source = Source::from_bytes(gltf.glb());
    let document = Document::read(&source).unwrap();
    let mut edit = Edit::new(&document);
    edit.replace(Kind::Node, 0, "{}".to_owned());
    let output = document.output(edit, &Container::Glb).unwrap();
    assert!(
        output
            .warnings()
            .any(|warning| warning.contains("meshes[0]") && warning.contains("ACME_physics"))
    );
}

#[test]
fn linked_files_are_embedded_as_their_extensions_demand_or_named() {
    let mut gltf = cube();
    gltf.extend(
        "",
        "KHR_audio_emitter",
        json!({ "audio": [{ "uri": "a.mp3" }, { "uri": "gone.mp3" }] }),
    );
    gltf.extend(
        "",
        "NV_materials_mdl",
        json!({ "modules": [{ "uri": "my%20m.mdl" }, { "uri": "mdl://base.mdl" }] }),
    );
    gltf.extend("/nodes/0", "ACME_video", json!({ "clip": { "uri": "clip.mp4" } }));
    let resolver = |path: &str| match path {
        "a.mp3" | "my m.mdl" => Ok(b"abc".to_vec()),
        _ => Err(io::Error::from(io::ErrorKind::NotFound)),
    };
    let source = Source::from_bytes(gltf.glb()).with_resolver(&resolver);
    let (written, warnings) = with_warnings(&source, &Container::Glb);
    let extensions = &json_of(&written)["extensions"];
    assert_eq!(extensions["KHR_audio_emitter"]["audio"][0]["uri"], "data:audio/mpeg;base64,YWJj");
    assert_eq!(
        extensions["NV_materials_mdl"]["modules"],
        json!([{ "uri": "data:application/vnd.mdl;base64,YWJj", "modulePath": "my m.mdl" }, { "uri": "mdl://base.mdl" }])
    );
    assert!(warnings.contains(r#"names "clip.mp4", "gone.mp3", which"#), "{warnings}");
}
