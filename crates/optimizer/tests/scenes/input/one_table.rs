//! CesiumJS looks every feature up in one table, and can pick nothing that has no row there.

use crate::support::*;

const METADATA: &str = "EXT_structural_metadata";

/// Twenty rocks, and a hall whose feature has a row in a table of the input's own.
fn town(properties: Value) -> Gltf {
    let mut gltf = rocks(20);
    let hall = Solid::cuboid(3.0, 4.0, 5.0);
    let node = gltf.part("hall node", &hall, None);
    let ids = gltf.floats(hall.positions.iter().map(|_| [1.0]));
    gltf.json["meshes"][node]["primitives"][0]["attributes"]["_FEATURE_ID_0"] = ids.into();
    let features =
        json!({ "featureIds": [{ "featureCount": 1, "attribute": 0, "propertyTable": 0 }] });
    gltf.extend(&format!("/meshes/{node}/primitives/0"), "EXT_mesh_features", features);

    let mut columns = json!({});
    for (id, property) in properties.as_object().unwrap() {
        columns[id] = match property["type"].as_str().unwrap() {
            "STRING" => {
                let offsets = [0_u32, 4, 13].map(u32::to_le_bytes).concat();
                json!({ "values": gltf.view(b"ShedTown hall"), "stringOffsets": gltf.view(&offsets) })
            }
            _ => json!({ "values": gltf.view(&[3, 42, 0, 0, 0, 0]) }),
        };
    }
    let schema = json!({ "id": "city", "classes": { "building": { "properties": properties } } });
    let table = json!({ "class": "building", "count": 2, "properties": columns });
    gltf.extend("", METADATA, json!({ "schema": schema, "propertyTables": [table] }));
    gltf
}

fn metadata(result: &Optimized) -> &Value {
    &result.file.json["extensions"][METADATA]
}

fn table_count(result: &Optimized) -> usize {
    metadata(result)["propertyTables"].as_array().unwrap().len()
}

/// Whether every node that draws has feature IDs, on its instances or on all its primitives.
fn can_pick_all(result: &Optimized) -> bool {
    let mut drawing = result.list("nodes").iter().filter(|node| node["mesh"].is_number());
    drawing.all(|node| {
        let mut primitives =
            result.get("meshes", &node["mesh"])["primitives"].as_array().unwrap().iter();
        node["extensions"]["EXT_instance_features"].is_object()
            || primitives.all(|primitive| primitive["extensions"]["EXT_mesh_features"].is_object())
    })
}

#[test]
fn the_inputs_table_is_continued_and_keeps_its_rows_and_columns() {
    let text = json!({ "type": "STRING" });
    let floors = json!({ "type": "SCALAR", "componentType": "UINT8", "name": "Floors" });
    let result =
        run(&town(json!({ "name": text, "owner": text, "floors": floors })), Preset::Instance);

    assert_eq!(table_count(&result), 1);
    assert_eq!(result.column("name")[..3], ["Shed", "Town hall", "copy 0"]);
    assert_eq!(result.column("owner")[..3], ["Shed", "Town hall", ""]);
    let table = &metadata(&result)["propertyTables"][0];
    let stored = result.view(&table["properties"]["floors"]["values"]).as_chunks().0;
    assert_eq!([0, 1, 2].map(|row| f64::from_le_bytes(stored[row])), [3.0, 42.0, f64::MIN]);
    let class = &metadata(&result)["schema"]["classes"][table["class"].as_str().unwrap()];
    assert_eq!(class["properties"]["floors"]["name"], "Floors");
}

#[test]
fn rows_without_a_name_take_that_of_their_node() {
    let result = run(&town(json!({ "owner": { "type": "STRING" } })), Preset::Instance);
    assert_eq!(result.column("name")[..2], ["", "hall node"]);
}

#[test]
fn parts_stay_nodes_beside_a_table_that_cannot_be_continued() {
    let town = town(json!({ "place": { "type": "VEC3", "componentType": "UINT8" } }));
    let result = run(&town, Preset::Instance);
    assert_eq!((table_count(&result), result.count(Reason::ForeignSchema)), (1, 20));
    assert_eq!(
        table_count(&run_with(&town.glb(), &options_for(Preset::Instance, &[Viewer::Three]))),
        2
    );
}

#[test]
fn an_output_that_is_optimized_again_still_has_one_table() {
    let mut gltf = rocks(12);
    for number in 0..12 {
        let placed = Solid::sphere(20, 10).transformed(at(f64::from(number) * 3.0, 0.0, 0.0));
        gltf.part(&format!("ball {number}"), &placed, None);
    }
    let mut keeping = options_for(Preset::Instance, &[Viewer::Three]);
    keeping.keep.push("ball*".to_owned());
    let first = run_with(&gltf.glb(), &keeping);
    let second = run_with(&first.bytes, &options(Preset::Instance));

    assert!(second.draw_calls() < first.draw_calls() && can_pick_all(&second));
    assert_eq!((table_count(&second), second.rows().len()), (1, 24));
    assert_eq!(second.rows()[..12], first.rows());
}

#[test]
fn parts_that_stay_nodes_get_a_row_if_cesium_is_named() {
    let mut gltf = rocks(20);
    let [blue, red] =
        [[0.1, 0.2, 0.9, 0.5], [0.9, 0.1, 0.1, 0.5]].map(|colour| gltf.material("glass", colour));
    let shared = gltf.mesh(&Solid::cuboid(1.0, 1.0, 1.0), Some(blue));
    gltf.node(None, json!({ "name": "small", "mesh": shared }));
    gltf.node(None, json!({ "name": "its twin", "mesh": shared, "translation": [0, 4, 0] }));
    gltf.part("large", &Solid::sphere(60, 40), Some(red));

    for preset in [Preset::Instance, Preset::Web] {
        let result = run(&gltf, preset);
        assert!(can_pick_all(&result));
        // A feature ID on each of its many vertices would cost more than one instance.
        assert!(result.node("large").unwrap()["extensions"][INSTANCING].is_object());
        assert!(result.node("small").unwrap()["extensions"].is_null());
        assert!(!can_pick_all(&run_with(&gltf.glb(), &options_for(preset, &[Viewer::Three]))));
    }
}

#[test]
fn keys_that_make_one_id_each_get_a_column() {
    let keys = ["楼层", "类别", "Fire Rating", "Fire-Rating", "Fire_Rating"];
    let mut gltf = rocks(20);
    for node in gltf.json["nodes"].as_array_mut().unwrap() {
        node["extras"] =
            keys.iter().map(|&key| (key.to_owned(), json!(format!("{key}!")))).collect();
    }
    let mut options = options(Preset::Instance);
    options.columns = keys.map(String::from).to_vec();
    let result = run_with(&gltf.glb(), &options);

    let ids: Vec<&str> = result.report.columns.iter().map(|column| &*column.id).collect();
    assert_eq!(ids, ["__", "___2", "Fire_Rating_2", "Fire_Rating_3", "Fire_Rating"]);
    for (key, id) in keys.into_iter().zip(ids) {
        assert_eq!(result.column(id)[0], format!("{key}!"));
        assert_eq!(
            metadata(&result)["schema"]["classes"]["meshtwin_part"]["properties"][id]["name"],
            key
        );
    }
}
