//! What extensions are taken to refer to.

use meshtwin_document::names::{LOD, METADATA};
use meshtwin_document::{Container, Document, Kind, Source};
use meshtwin_scenes::{Gltf, Solid};
use serde_json::json;

use crate::{as_glb, assert_refused, cube, edited, json_of, with_document, with_warnings};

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
    with_document(&gltf.glb(), |document| {
        (0..document.count(kind)).filter(|&index| document.is_linked(kind, index)).collect()
    })
}

#[test]
fn labels_are_not_unknown_wherever_they_stand() {
    let mut gltf = cube();
    gltf.extend("/nodes/0", "PTC_onshape_metadata", json!({ "id": ["a"] }));
    gltf.extend("/bufferViews/0", "ACME_tag", json!({ "mesh": 0 }));
    let source = Source::from_bytes(gltf.glb());
    assert!(Document::read(&source).unwrap().unknown_extensions().eq(["ACME_tag"]));

    let labels = ["ACME_tag".into(), LOD.into()];
    let document = Document::read_with_labels(&source, &labels).unwrap();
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

#[test]
fn what_an_unknown_extension_seems_to_name_is_linked_and_kept_whole() {
    let mut gltf = chain();
    gltf.extend("", "OMI_physics_shape", json!({ "shapes": [{ "trimesh": { "mesh": 4 } }] }));
    let collider = json!({ "collider": { "geometry": { "node": 2 } }, "mass": 1, "meshes": [99] });
    gltf.extend("/nodes/0", "KHR_physics_rigid_bodies", collider);
    assert_eq!((linked(&gltf, Kind::Mesh), linked(&gltf, Kind::Node)), (vec![4], vec![2, 3]));

    let written = edited(&gltf.glb(), |_, edit| edit.replace(Kind::Node, 4, "{}".to_owned()));
    assert_eq!(json_of(&written)["meshes"][4], gltf.json["meshes"][4]);
}

#[test]
fn a_later_version_is_an_unknown_extension_and_a_later_minimum_blocks() {
    let mut gltf = chain();
    gltf.json["asset"]["version"] = "2.10".into();
    gltf.json["asset"]["minVersion"] = "2.0".into();
    gltf.json["shapes"] = json!([{ "mesh": 1 }]);
    with_document(&gltf.glb(), |document| {
        assert!(document.unknown_extensions().eq(["glTF 2.10"]));
        assert!(document.blocking_extension().is_none() && document.is_linked(Kind::Mesh, 1));
    });
    gltf.json["asset"]["minVersion"] = "2.1".into();
    with_document(&gltf.glb(), |document| {
        assert_eq!(document.blocking_extension(), Some("glTF 2.1"))
    });
    assert!(as_glb(&gltf.glb()).unwrap() == gltf.glb());
}

#[test]
fn a_file_is_not_blamed_for_what_a_required_extension_may_allow() {
    type Change = fn(&mut Gltf);
    let changes: [(Change, &str); 3] = [
        (
            |gltf| gltf.json["accessors"][1]["componentType"] = 5130.into(),
            "accessors[1].componentType",
        ),
        (
            |gltf| gltf.json["meshes"][0]["primitives"][0]["mode"] = i32::MAX.into(),
            "primitives[0].mode",
        ),
        (|gltf| *gltf.bin.last_mut().unwrap() = 0xFF, "primitives[0].indices"),
    ];
    for (change, place) in changes {
        let mut gltf = cube();
        change(&mut gltf);
        assert_refused(as_glb(&gltf.glb()), &[place]);

        gltf.json["extensionsRequired"] = json!(["ACME_more"]);
        let (written, warnings) = with_warnings(&Source::from_bytes(gltf.glb()), &Container::Glb);
        assert!(
            written == gltf.glb() && warnings.contains("ACME_more") && warnings.contains(place)
        );
        with_document(&written, |document| {
            assert!(document.check_readable().is_err());
            assert!(document.floats(document.slot(0).unwrap()).data.is_empty());
        });
    }
}
