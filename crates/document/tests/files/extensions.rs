//! What extensions are taken to refer to.

use meshtwin_document::names::{LOD, METADATA};
use meshtwin_document::{Document, Kind, ReadOptions, Source};
use meshtwin_scenes::{Gltf, Solid};
use serde_json::json;

use crate::{cube, edited, json_of, with_document};

/// Node `n` draws mesh `n`. Nodes 1, 2 and 3 form a chain, and 0 and 4 stand alone.
fn chain() -> Gltf {
    let mut gltf = Gltf::new();
    for parent in [None, None, Some(1), Some(2), None] {
        let mesh = gltf.mesh(&Solid::cuboid(1.0, 2.0, 3.0), None);
        gltf.node(parent, json!({ "mesh": mesh }));
    }
    gltf
}

fn linked(gltf: &Gltf, kind: Kind) -> Vec<usize> {
    with_document(&gltf.glb(), |it| {
        (0..it.count(kind)).filter(|&index| it.is_linked(kind, index)).collect()
    })
}

#[test]
fn labels_are_not_unknown_wherever_they_stand() {
    let mut gltf = cube();
    gltf.extend("/nodes/0", "PTC_onshape_metadata", json!({ "id": ["a"] }));
    gltf.extend("/bufferViews/0", "ACME_tag", json!({ "mesh": 0 }));
    let source = Source::from_bytes(gltf.glb());
    assert!(Document::read(&source).unwrap().unknown_extensions().eq(["ACME_tag"]));

    let options = ReadOptions::with_label_extensions(&["ACME_tag".into(), LOD.into()]);
    let document = Document::read_with(&source, &options).unwrap();
    assert!(document.unknown_extensions().count() == 0 && document.blocking_extension().is_none());
    let is_label = ["ACME_tag", "HYPAR_info", LOD].map(|name| document.is_label_extension(name));
    assert_eq!(is_label, [true, true, false]);
    assert!(!document.is_linked(Kind::Mesh, 0));
}

#[test]
fn a_label_is_declared_only_while_the_output_holds_it() {
    let mut gltf = chain();
    gltf.extend("/nodes/0", "HYPAR_info", json!({ "id": "a" }));
    gltf.extend("/nodes/4", "PTC_onshape_metadata", json!({ "id": ["b"] }));
    let written = edited(&gltf.glb(), |_, edit| edit.replace(Kind::Node, 0, "{}".to_owned()));
    assert_eq!(json_of(&written)["extensionsUsed"], json!(["PTC_onshape_metadata"]));
}

#[test]
fn the_nodes_of_a_table_are_renumbered_and_not_linked() {
    let mut gltf = chain();
    let tables = json!([{ "extras": { "meshtwinNodes": { "7": 4, "8": 99 } } }, { "extras": [1] }]);
    gltf.extend("", METADATA, json!({ "propertyTables": tables }));
    let written = edited(&gltf.glb(), |document, edit| {
        assert!(document.is_listed_in_table(4) && !document.is_listed_in_table(3));
        edit.remove_node(0);
        edit.replace(Kind::Scene, 0, json!({ "nodes": [1, 4] }).to_string());
    });
    let table = &json_of(&written)["extensions"][METADATA]["propertyTables"][0];
    assert_eq!(table["extras"]["meshtwinNodes"]["7"], 3);
    assert!(linked(&gltf, Kind::Node).is_empty());
}

#[test]
fn a_spring_links_its_whole_chain() {
    let mut gltf = chain();
    gltf.extend("", "VRM", json!({ "secondaryAnimation": { "boneGroups": [{ "bones": [1] }] } }));
    assert_eq!(linked(&gltf, Kind::Node), [1, 2, 3]);
}
