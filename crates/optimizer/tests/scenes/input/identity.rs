//! Names, extras and labels survive when their parts leave the node tree.

use crate::support::*;

const BATCHING: [Preset; 2] = [Preset::Instance, Preset::Web];

fn rocks_with(change: impl Fn(&mut Gltf, usize)) -> Gltf {
    let mut gltf = rocks(40);
    (0..40).for_each(|index| change(&mut gltf, index));
    gltf
}

fn material_names(result: &Optimized) -> Vec<&str> {
    result.list("materials").iter().filter_map(|material| material["name"].as_str()).collect()
}

#[test]
fn a_leaf_that_never_drew_anything_stays_a_node() {
    let mut gltf = rocks(20);
    gltf.node(None, json!({ "name": "SpawnPoint", "translation": [1, 2, 3] }));
    adopt(&mut gltf, json!({ "name": "level" }));
    for preset in PRESETS {
        assert_eq!(run(&gltf, preset).node("SpawnPoint").unwrap()["translation"], json!([1, 2, 3]));
    }
}

#[test]
fn the_names_and_extras_of_meshes_go_into_the_table() {
    let gltf = rocks_with(|gltf, index| {
        gltf.json["nodes"][index].as_object_mut().unwrap().remove("name");
        gltf.json["meshes"][index]["name"] = format!("Valve-{index}").into();
        gltf.json["meshes"][index]["extras"] = json!({ "guid": format!("g{index}") });
    });
    for preset in BATCHING {
        let result = run_unframed(&gltf, preset);
        assert_eq!(result.draw_calls(), 1);
        if preset == Preset::Instance {
            let row = result.column("mesh").iter().position(|name| name == "Valve-7").unwrap();
            assert!(result.column("meshExtras")[row].contains(r#""guid":"g7""#));
        }
    }
}

#[test]
fn label_extensions_go_into_the_table() {
    for (name, declared) in [("PTC_onshape_metadata", false), ("ACME_label", true)] {
        let gltf = rocks_with(|gltf, index| {
            gltf.extend(&format!("/nodes/{index}"), name, json!({ "id": [format!("i{index}")] }));
        });
        let mut options = unframed_options(Preset::Instance);
        if declared {
            assert_eq!(run_with(&gltf.glb(), &options).draw_calls(), 40);
            options.label_extensions = vec![name.into()];
        }
        let result = run_with(&gltf.glb(), &options);
        let row = result.column("name").iter().position(|name| name == "copy 7").unwrap();
        let labels: Value = serde_json::from_str(&result.column("extensions")[row]).unwrap();
        assert_eq!((result.draw_calls(), labels), (1, json!({ name: { "id": ["i7"] } })));
    }
}

#[test]
fn materials_keep_their_names_for_kept_parts_and_on_request() {
    let gltf = rocks_with(|gltf, index| {
        let material = gltf.material(&format!("paint {}", index % 4), [1.0; 4]);
        gltf.json["meshes"][index]["primitives"][0]["material"] = material.into();
    });
    let mut options = options(Preset::Web);
    assert_eq!(material_names(&run_with(&gltf.glb(), &options)).len(), 1);

    options.keep = vec!["copy 3".into()];
    let result = run_with(&gltf.glb(), &options);
    assert!(material_names(&result).contains(&"paint 3") && material_names(&result).len() == 2);

    options.keep_materials = true;
    let result = run_with(&gltf.glb(), &options);
    assert!(
        (0..4).all(|index| material_names(&result).contains(&format!("paint {index}").as_str()))
    );
}

#[test]
fn extras_can_become_a_column_or_pin_a_node() {
    let gltf = rocks_with(|gltf, index| {
        gltf.json["nodes"][index]["extras"] =
            json!({ "class": if index == 7 { "IfcDoor" } else { "IfcWall" } });
    });
    let mut options = options(Preset::Instance);
    options.columns = vec!["class".into()];
    let result = run_with(&gltf.glb(), &options);
    let row = result.column("name").iter().position(|name| name == "copy 7").unwrap();
    assert_eq!(result.column("class")[row], "IfcDoor");

    options.keep_where = vec!["class=*Door".into()];
    let result = run_with(&gltf.glb(), &options);
    assert!(result.node("copy 7").is_some() && result.node("copy 8").is_none());
}

#[test]
fn dropping_names_leaves_no_table_and_still_pins_nodes() {
    for preset in BATCHING {
        let mut options = unframed_options(preset);
        (options.drop, options.verify_names) = (vec![Droppable::Names], false);
        options.keep = vec!["copy 3".into()];
        let result = run_with(&rocks(40).glb(), &options);
        let text = result.file.json.to_string();
        assert!(!text.contains("EXT_structural_metadata") && !text.contains("_FEATURE_ID"));
        assert!(result.node("copy 3").is_some() && result.draw_calls() == 2);
    }
}

#[test]
fn copies_that_differ_only_in_unread_uvs_match_once_those_are_dropped() {
    let mut rng = Rng::with_seed(1);
    let gltf = scattered((0..10).map(|_| rock().transformed(placement(&mut rng)).mapped()));
    let mut options = options(Preset::Instance);
    assert_eq!(run_with(&gltf.glb(), &options).triangles(), 1000);
    options.drop = vec![Droppable::UnusedAttributes];
    let result = run_with(&gltf.glb(), &options);
    assert_eq!(result.triangles(), 100);
    assert!(
        result.primitives().all(|primitive| primitive["attributes"].get("TEXCOORD_0").is_none())
    );
}
