//! `share`, and what every preset does with the node tree.

use crate::support::*;

#[test]
fn copies_share_one_mesh_and_every_node_stays() {
    let mut gltf = rocks(6);
    gltf.json["nodes"][2]["extras"] = json!({ "id": 7 });
    let result = run(&gltf, Preset::Share);
    assert_eq!(
        (result.triangles(), result.list("meshes").len(), result.list("nodes").len()),
        (100, 1, 6)
    );
    assert_eq!(result.node("copy 2").unwrap()["extras"], json!({ "id": 7 }));
    assert!(result.file.json.get("extensionsUsed").is_none());
    assert!(gltf::Gltf::from_slice(&result.bytes).is_ok());
}

#[test]
fn a_scene_with_nothing_to_gain_is_written_byte_for_byte() {
    let mut rng = Rng::with_seed(3);
    let gltf = scattered([Solid::lump(&mut rng), Solid::lump(&mut rng)]);
    for preset in [Preset::Share, Preset::Instance] {
        let result = run(&gltf, preset);
        assert!(result.bytes == gltf.glb() && !result.report.changed);
        assert_eq!(result.count(Reason::Unique), 2);
    }
}

#[test]
fn children_cameras_and_animations_keep_their_frame() {
    let mut gltf = rocks(5);
    let camera = gltf.add(
        "cameras",
        json!({ "type": "perspective", "perspective": { "yfov": 1, "znear": 0.1 } }),
    );
    gltf.json["nodes"][1]["camera"] = camera.into();
    gltf.node(Some(2), json!({ "name": "marker", "translation": [1, 2, 3] }));
    gltf.animate(json!({ "node": 3, "path": "translation" }), &[[0.0; 3], [5.0, 0.0, 0.0]]);
    let result = run(&gltf, Preset::Share);
    assert_eq!(result.triangles(), 100);
    for name in ["copy 1", "copy 2", "copy 3"] {
        let node = result.node(name).unwrap();
        assert!(node.get("translation").is_none() && node.get("rotation").is_none());
    }
    for preset in [Preset::Instance, Preset::Web] {
        assert!(run(&gltf, preset).node("marker").is_some());
    }
}

#[test]
fn one_shape_in_three_materials_shares_its_accessors() {
    let mut gltf = rocks(12);
    for index in 0..12 {
        gltf.material("paint", [(index % 3) as f64 / 2.0, 0.0, 0.0, 1.0]);
        gltf.json["meshes"][index]["primitives"][0]["material"] = (index % 3).into();
    }
    for preset in [Preset::Share, Preset::Instance] {
        let result = run(&gltf, preset);
        assert_eq!((result.triangles(), result.list("meshes").len()), (100, 3));
    }
}

#[test]
fn meshes_whose_extras_differ_share_accessors_only() {
    let mut gltf = rocks(4);
    gltf.json["meshes"][0]["extras"] = json!({ "fire rating": 30 });
    gltf.json["meshes"][1]["primitives"][0]["extras"] = json!({ "layer": "A" });
    let result = run(&gltf, Preset::Share);
    let meshes = result.list("meshes");
    assert_eq!(meshes.iter().filter(|mesh| mesh["extras"]["fire rating"] == 30).count(), 1);
    assert_eq!(
        meshes.iter().filter(|mesh| mesh["primitives"][0]["extras"]["layer"] == "A").count(),
        1
    );
    assert_eq!(result.triangles(), 100);
}

#[test]
fn a_mesh_keeps_its_name_when_the_part_has_no_other() {
    let mut gltf = rocks(4);
    for index in 0..4 {
        gltf.json["meshes"][index]["name"] =
            gltf.json["nodes"][index].as_object_mut().unwrap().remove("name").unwrap();
    }
    let shared = run(&gltf, Preset::Share);
    assert!(
        shared.triangles() == 100
            && shared.list("meshes").iter().any(|mesh| mesh["name"] == "copy 3")
    );
    assert!(run(&gltf, Preset::Instance).rows().iter().any(|row| row[0] == "copy 3"));
}

#[test]
fn a_rotated_child_of_a_stretched_parent_keeps_its_shear() {
    let mut gltf = rocks(6);
    for index in 0..6 {
        gltf.json["nodes"][index]["rotation"] =
            json!(DQuat::from_rotation_z(index as f64).to_array());
    }
    adopt(&mut gltf, json!({ "scale": [3, 1, 0.5] }));
    gltf.json["nodes"][5]["scale"] = json!([1, 2, 1]);
    for preset in [Preset::Share, Preset::Instance] {
        assert_eq!(run(&gltf, preset).triangles(), 100);
    }
    let for_three = options_for(Preset::Instance, &[Viewer::Three]);
    assert_eq!(run_with(&gltf.glb(), &for_three).batches().len(), 1);
    run(&gltf, Preset::Web);
}

#[test]
fn a_root_at_earth_scale_keeps_its_digits() {
    let mut gltf = rocks(8);
    adopt(
        &mut gltf,
        json!({ "name": "site", "translation": [5_447_439.535_6, 12.5, -1_234_567.891] }),
    );
    assert_eq!(
        run_unframed(&gltf, Preset::Share).node("site").unwrap()["translation"][0],
        5_447_439.535_6
    );
    assert_eq!(run_unframed(&gltf, Preset::Instance).draw_calls(), 1);
    assert!(run_unframed(&gltf, Preset::Web).draw_calls() == 1);
}

#[test]
fn parts_baked_kilometres_from_the_origin_are_found() {
    let mut rng = Rng::with_seed(4);
    let mut gltf = Gltf::new();
    for _ in 0..10 {
        gltf.part("far", &rock().transformed(at(4000.0, 0.0, -3000.0) * placement(&mut rng)), None);
    }
    assert_eq!(run(&gltf, Preset::Instance).triangles(), 100);
}

#[test]
fn each_scene_keeps_its_own_parts() {
    let mut gltf = rocks(12);
    gltf.json["scenes"] =
        json!([{ "nodes": [0, 1, 2, 3, 4, 5, 6] }, { "nodes": [4, 5, 6, 7, 8, 9, 10] }]);
    for preset in PRESETS {
        let mut result = run(&gltf, preset);
        assert!(preset == Preset::Web || result.triangles() == 100);

        // No scene shows the last copy. A third scene in both files has it compared too.
        let hidden =
            result.list("nodes").iter().position(|node| node["name"] == "copy 11").unwrap();
        let mut original = gltf.clone();
        original.add("scenes", json!({ "nodes": [11] }));
        result.file.add("scenes", json!({ "nodes": [hidden] }));
        let [before, after] = [original.glb(), result.edited_glb()];
        let comparison = verify(Input::Bytes(&before), Input::Bytes(&after), &options(preset));
        assert!(comparison.unwrap().is_same(), "{preset}");
    }
}

#[test]
fn a_node_with_two_parents_leaves_the_scene_unchanged() {
    let mut gltf = rocks(4);
    adopt(&mut gltf, json!({}));
    gltf.node(None, json!({ "children": [0], "translation": [9, 0, 0] }));
    let result = run(&gltf, Preset::Instance);
    assert!(!result.report.changed && result.report.warnings[0].contains("nodes[0]"));
}

#[test]
fn a_hierarchy_100_000_nodes_deep_fits_the_stack() {
    let mut gltf = rocks(3);
    for _ in 0..100_000 {
        adopt(&mut gltf, json!({}));
    }
    for preset in [Preset::Share, Preset::Instance] {
        assert_eq!(run(&gltf, preset).triangles(), 100);
    }
}

#[test]
fn tiny_index_lists_over_one_accessor_do_not_keep_it_alive() {
    let result = run(&large::shared_positions(2000), Preset::Instance);
    assert!(result.triangles() == 12 && result.report.after.bytes < result.report.before.bytes / 5);
}

#[test]
fn positions_that_are_nan_are_left_alone_with_a_warning() {
    let mut broken = rock();
    broken.positions[7].x = f64::NAN;
    let result = run(&scattered([broken, rock(), rock(), rock()]), Preset::Instance);
    assert_eq!((result.triangles(), result.count(Reason::NotFinite)), (200, 1));
    assert!(result.report.warnings[0].contains("copy 0"));
}
