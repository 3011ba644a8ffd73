//! What a report calls parts, and that it calls them nothing under `--drop names`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::support::*;

/// The JSON, the page, and the page's index of parts once it is unpacked.
fn everything_in(report: &Report) -> [String; 3] {
    let page = report.to_html("model.glb");
    let index = page.split_once(r#"id="index" value=""#).unwrap().1.split_once('"').unwrap().0;
    let index = miniz_oxide::inflate::decompress_to_vec_zlib(&STANDARD.decode(index).unwrap());
    [report.to_json(), page, String::from_utf8(index.unwrap()).unwrap()]
}

#[test]
fn dropped_names_are_in_no_form_of_the_report() {
    let mut gltf = rocks(20);
    gltf.part("", &Solid::sphere(8, 4), None);
    gltf.part("", &rock().transformed(scaling(1e30, 1.0, 1.0)), None);
    for index in 0..22 {
        gltf.json["meshes"][index]["name"] = json!("secret mesh");
        gltf.json["nodes"][index]["extras"] = json!({ "owner": "secret" });
        gltf.json["nodes"][index]["name"] = json!(if index == 20 { "" } else { "secret part" });
    }
    let mut options = Options::default();
    (options.detail, options.keep) = (Detail::Pictures, vec!["secret prat".to_owned()]);
    let named = optimize_bytes(&gltf.glb(), &options).unwrap().1;
    assert!(everything_in(&named).iter().all(|text| text.contains("secret")));

    options.drop.push(Droppable::Names);
    let report = optimize_bytes(&gltf.glb(), &options).unwrap().1;
    assert!(everything_in(&report).iter().all(|text| !text.contains("secret")));
    assert_eq!((report.parts.len(), report.warnings.len()), (22, 2));
}

#[test]
fn parts_that_share_an_ancestor_go_by_their_meshes() {
    let names = |count: usize| {
        let mut gltf = rocks(count);
        for index in 0..count {
            gltf.json["nodes"][index]["name"] = json!("");
            gltf.json["meshes"][index]["name"] = json!(format!("mesh {index}"));
        }
        adopt(&mut gltf, json!({ "name": "parent" }));
        Vec::from_iter(run(&gltf, Preset::Share).report.parts.into_iter().map(|part| part.name))
    };
    assert_eq!(names(1), ["parent"]);
    assert_eq!(names(2), ["mesh 0", "mesh 1"]);
}
