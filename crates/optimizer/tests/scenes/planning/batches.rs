//! `instance`: what is batched, what is not, and what a batched part keeps.

use crate::support::*;

#[test]
fn named_copies_keep_their_names_extras_and_parents() {
    let mut gltf = rocks(5);
    gltf.json["nodes"][3]["extras"] = json!({ "tag": "FA-3" });
    adopt(&mut gltf, json!({ "name": "Ebene 1 – Süd" }));
    let result = run_unframed(&gltf, Preset::Instance);
    assert_eq!((result.list("nodes").len(), result.draw_calls()), (1, 1));
    assert!(
        result.rows().contains(&["copy 3", "Ebene 1 – Süd", r#"{"tag":"FA-3"}"#].map(String::from))
    );
    assert!(result.rows().contains(&["Ebene 1 – Süd", "Ebene 1 – Süd", ""].map(String::from)));
    assert_eq!(result.file.json["extensionsRequired"], json!([INSTANCING]));
    assert_eq!(result.report.required_extensions, [INSTANCING]);
}

#[test]
fn one_animated_node_does_not_stop_the_rest() {
    let mut gltf = rocks(8);
    gltf.animate(json!({ "node": 4, "path": "scale" }), &[[1.0; 3], [1.0, 2.0, 1.0]]);
    let result = run_unframed(&gltf, Preset::Instance);
    assert_eq!(
        (result.triangles(), result.draw_calls(), result.count(Reason::Animated)),
        (100, 2, 1)
    );
}

#[test]
fn copies_under_an_animated_parent_batch_beneath_it() {
    let mut gltf = rocks(6);
    let crane = adopt(&mut gltf, json!({ "name": "crane" }));
    gltf.animate(
        json!({ "node": crane, "path": "rotation" }),
        &[[0.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 0.0]],
    );
    let result = run(&gltf, Preset::Instance);
    assert_eq!(
        result.get("nodes", &result.node("crane").unwrap()["children"][0]),
        result.batches()[0]
    );
}

#[test]
fn a_skinned_or_morphed_part_is_left_alone() {
    let mut gltf = rocks(6);
    let joint = gltf.node(None, json!({}));
    let binds = gltf.floats([meshtwin_scenes::glam::DMat4::IDENTITY.to_cols_array()]);
    gltf.json["nodes"][0]["skin"] =
        gltf.add("skins", json!({ "joints": [joint], "inverseBindMatrices": binds })).into();
    gltf.animate(json!({ "node": joint, "path": "translation" }), &[[0.0; 3], [1.0; 3]]);
    gltf.json["meshes"][1]["primitives"][0]["targets"] =
        json!([{ "POSITION": gltf.bounded(vec![[0.1; 3]; 52]) }]);
    let result = run(&gltf, Preset::Instance);
    assert_eq!(
        (result.count(Reason::Skinned), result.count(Reason::Morphed), result.triangles()),
        (1, 1, 300)
    );

    // Validators refuse a view that holds both.
    let view = |accessor: &Value| &result.get("accessors", accessor)["bufferView"];
    assert_ne!(
        view(&result.list("skins")[0]["inverseBindMatrices"]),
        view(&result.list("animations")[0]["samplers"][0]["output"])
    );
}

#[test]
fn blended_glass_stays_on_its_node_while_the_frame_batches() {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(1));
    let (wood, glass) =
        (gltf.material("wood", [1.0; 4]), gltf.material("glass", [1.0, 1.0, 1.0, 0.7]));
    for _ in 0..30 {
        let place = placement(&mut rng);
        let primitives = [(rock(), wood), (Solid::rod(4, 1.0, 1.5), glass)]
            .map(|(solid, material)| gltf.primitive(&solid.transformed(place), Some(material)));
        let mesh = gltf.add("meshes", json!({ "primitives": primitives }));
        gltf.node(None, json!({ "name": "window", "mesh": mesh }));
    }
    let result = run(&gltf, Preset::Instance);
    assert_eq!(
        (result.batches().len(), result.draw_calls(), result.count(Reason::Blended)),
        (1, 31, 30)
    );
    assert_eq!(run(&gltf, Preset::Web).draw_calls(), 31);
}

#[test]
fn lines_and_points_are_shared_but_not_batched() {
    for mode in 0..4 {
        let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(1));
        for index in 0..4 {
            gltf.part("wire", &rock().transformed(placement(&mut rng)), None);
            gltf.json["meshes"][index]["primitives"][0]["mode"] = mode.into();
        }
        let result = run(&gltf, Preset::Instance);
        assert_eq!((result.list("meshes").len(), result.count(Reason::NotTriangles)), (1, 4));
        run(&gltf, Preset::Web);
    }
}

#[test]
fn kept_nodes_stay_with_their_own_transform() {
    let mut gltf = rocks(8);
    gltf.json["nodes"][5]["translation"] = json!([1, 2, 3]);
    for preset in PRESETS {
        let mut options = options(preset);
        options.keep = vec!["* [35]".to_owned()];
        let result = run_with(&gltf.glb(), &options);
        assert_eq!(result.node("copy 5").unwrap()["translation"], json!([1, 2, 3]));
        assert_eq!(
            (result.node("copy 3").is_some(), result.node("copy 4").is_some()),
            (true, preset == Preset::Share)
        );
    }
}

#[test]
fn meshes_that_the_input_already_shares_are_batched_without_needless_attributes() {
    let mut gltf = Gltf::new();
    let mesh = gltf.mesh(&rock(), None);
    (0..20)
        .for_each(|x| _ = gltf.node(None, json!({ "mesh": mesh, "translation": [2 * x, 0, 0] })));
    let result = run(&gltf, Preset::Instance);
    let attributes =
        result.batches()[0]["extensions"][INSTANCING]["attributes"].as_object().unwrap();
    assert_eq!(attributes.keys().collect::<Vec<_>>(), ["TRANSLATION", "_FEATURE_ID_0"]);
}

#[test]
fn many_small_repeats_in_one_mesh_do_not_multiply_the_draw_calls() {
    let mut rng = Rng::with_seed(1);
    let shapes: Vec<Solid> =
        (0..30).map(|side| Solid::rod(3 + side % 6, 1.0, 1.0 + side as f64)).collect();
    let pieces = shapes.iter().chain(&shapes).map(|shape| shape.transformed(placement(&mut rng)));
    let mut options = options(Preset::Instance);
    let input = scattered([Solid::joined(pieces)]).glb();
    assert!(run_with(&input, &options).draw_calls() > 1);
    options.draw_call_cost = 100_000;
    assert_eq!(run_with(&input, &options).draw_calls(), 1);
}

#[test]
fn two_triangle_pieces_stay_in_their_mesh_when_instances_would_be_larger() {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(1));
    let corners = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)];
    let quads: Vec<DVec3> = (0..2000).map(|_| vector(&mut rng) * 100.0).collect();
    let whole: Vec<i16> = quads
        .iter()
        .flat_map(|at| {
            corners.map(|(x, y)| [at.x.round() + x, at.y.round() + y, at.z.round(), 0.0])
        })
        .flatten()
        .map(|value| value as i16)
        .collect();
    let view = gltf.view(&whole.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>());
    gltf.json["bufferViews"][view]["byteStride"] = 8.into();
    let positions = gltf.add(
        "accessors",
        json!({ "bufferView": view, "componentType": 5122, "count": 8000, "type": "VEC3" }),
    );
    let indices: Vec<u32> =
        (0..2000).flat_map(|quad| [0, 1, 2, 0, 2, 3].map(|corner| 4 * quad + corner)).collect();
    let primitive =
        json!({ "attributes": { "POSITION": positions }, "indices": gltf.indices(&indices) });
    gltf.add("meshes", json!({ "primitives": [primitive] }));
    gltf.node(None, json!({ "mesh": 0 }));
    assert!(run(&gltf, Preset::Instance).batches().is_empty());
}

#[test]
fn one_triangle_meshes_lose_their_json() {
    let triangle = Solid { indices: vec![0, 1, 10], ..rock() };
    let mut gltf = Gltf::new();
    let tiny = Solid {
        positions: [0, 1, 10].map(|vertex| triangle.positions[vertex]).into(),
        normals: vec![DVec3::Z; 3],
        indices: vec![0, 1, 2],
        uvs: Vec::new(),
    };
    (0..1000)
        .for_each(|x| _ = gltf.part("", &tiny.transformed(at(x as f64 / 10.0, 0.0, 0.0)), None));
    let result = run_unframed(&gltf, Preset::Instance);
    assert!(result.draw_calls() == 1 && result.bytes.len() < 25_000);
}

#[test]
fn cells_divide_a_wide_batch() {
    let mut gltf = Gltf::new();
    (0..40).for_each(|x| {
        _ = gltf.part("post", &rock().transformed(at(2.5 * x as f64 + 1.0, 1.0, 1.0)), None)
    });
    let mut options = options(Preset::Instance);
    options.cell_size = Some(25.0);
    assert_eq!(run_with(&gltf.glb(), &options).batches().len(), 4);
}

#[test]
fn a_batch_splits_where_f32_would_break_the_bound() {
    let mut gltf = Gltf::new();
    let mesh = gltf.mesh(&rock(), None);
    for index in 0..12 {
        gltf.node(None, json!({ "mesh": mesh, "translation": [(index % 2) as f64 * 3e6 + 0.123 * index as f64, 0, 0] }));
    }
    assert_eq!(run(&gltf, Preset::Instance).batches().len(), 2);
}

#[test]
fn optimizing_again_keeps_the_scene_and_every_identity() {
    let input = frame().glb();
    for first in PRESETS {
        let once = run_with(&input, &options(first));
        for second in PRESETS {
            let twice = run_with(&once.bytes, &options(second));
            let mut loose = options(Preset::Web);
            loose.tolerance = 1e-3;
            assert!(
                verify(Input::Bytes(&input), Input::Bytes(&twice.bytes), &loose).unwrap().is_same()
            );
        }
    }
}
