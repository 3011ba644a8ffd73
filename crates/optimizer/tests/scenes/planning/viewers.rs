//! Each viewer's restriction applies when that viewer is named, and only then. The browser tests
//! show that the pictures need them.

use crate::support::*;

fn exhibit(name: &str) -> Vec<u8> {
    exhibits().into_iter().find(|exhibit| exhibit.0 == name).unwrap().1.glb()
}

/// The reason is given for all viewers, and the flag that it names lifts it and saves something.
fn assert_lifted_by_its_flag(reason: Reason, input: &[u8]) {
    let restricted = run_with(input, &options_for(Preset::Instance, Viewer::ALL));
    assert!(restricted.count(reason) > 0, "{:?}", restricted.report.reasons);

    let names = reason.flag().unwrap().strip_prefix("--for ").unwrap().split(',');
    let viewers: Vec<Viewer> = serde_json::from_value(names.collect()).unwrap();
    let lifted = run_with(input, &options_for(Preset::Instance, &viewers));
    assert_eq!(lifted.count(reason), 0);
    run_with(input, &options_for(Preset::Web, Viewer::ALL));

    let freest = Viewer::ALL
        .iter()
        .map(|&viewer| run_with(input, &options_for(Preset::Instance, &[viewer])));
    let cost = |result: &Optimized| {
        result.bytes.len() as u64 + Options::default().draw_call_cost * result.draw_calls()
    };
    assert!(freest.map(|result| cost(&result)).min().unwrap() < cost(&restricted));
}

#[test]
fn normal_map() {
    assert_lifted_by_its_flag(Reason::NormalMap, &exhibit("normal-map"));
}

#[test]
fn tangents() {
    assert_lifted_by_its_flag(Reason::Tangents, &exhibit("tangents"));
}

#[test]
fn stretched_tangents() {
    assert_lifted_by_its_flag(Reason::StretchedTangents, &exhibit("stretched-tangents"));
}

#[test]
fn stretched_normals() {
    assert_lifted_by_its_flag(Reason::StretchedNormals, &exhibit("ellipsoids"));
}

#[test]
fn stretched_parent() {
    assert_lifted_by_its_flag(Reason::StretchedParent, &exhibit("stretched-parent"));
}

#[test]
fn mirrored_double_sided() {
    let mirrored = rock().transformed(scaling(-1.0, 1.0, 1.0));
    let mut gltf = scattered(std::iter::repeat_n(rock(), 8).chain([mirrored]));
    let material = gltf.material("both sides", [1.0; 4]);
    gltf.json["materials"][material]["doubleSided"] = true.into();
    dress(&mut gltf, material);
    assert_lifted_by_its_flag(Reason::MirroredDoubleSided, &gltf.glb());
}

#[test]
fn outermost() {
    assert_lifted_by_its_flag(Reason::Outermost, &rocks(30).glb());
}

#[test]
fn outermost_mirrored() {
    let mut gltf = rocks(10);
    for index in 0..10 {
        let place = at(200.0 + 3.0 * f64::from(index), 0.0, 0.0) * scaling(-1.0, 1.0, 1.0);
        gltf.part("mirrored", &rock().transformed(place), None);
    }
    let result = run_with(&gltf.glb(), &options_for(Preset::Instance, &[Viewer::Cesium]));
    assert!(result.count(Reason::OutermostMirrored) > 0);
    let result = run_with(&gltf.glb(), &options_for(Preset::Instance, &[Viewer::Three]));
    assert_eq!((result.count(Reason::OutermostMirrored), result.draw_calls()), (0, 2));
}

#[test]
fn off_centre() {
    // Centring this quantized mesh would turn it into floats, which cost more than a batch saves.
    let ball = Solid::sphere(100, 60).transformed(at(9e3, 9e3, 9e3) * scaling(1e3, 1e3, 1e3));
    let steps = ball.positions.iter().flat_map(|position| position.round().extend(0.0).to_array());
    let bytes: Vec<u8> = steps.flat_map(|step| (step as u16).to_le_bytes()).collect();
    let mut gltf = Gltf::new();
    let view = gltf.view(&bytes);
    gltf.json["bufferViews"][view]["byteStride"] = 8.into();
    let positions = json!({
        "bufferView": view, "componentType": 5123, "type": "VEC3", "count": ball.positions.len(),
        "min": [8000, 8000, 8000], "max": [10000, 10000, 10000],
    });
    let (positions, indices) = (gltf.add("accessors", positions), gltf.indices(&ball.indices));
    let primitive = json!({ "attributes": { "POSITION": positions }, "indices": indices });
    let mesh = gltf.add("meshes", json!({ "primitives": [primitive] }));
    for step in 0..4 {
        gltf.node(
            None,
            json!({ "name": "ball", "mesh": mesh, "translation": [3000 * step, 0, 0] }),
        );
    }
    gltf.json["extensionsUsed"] = json!(["KHR_mesh_quantization"]);
    gltf.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    assert_lifted_by_its_flag(Reason::OffCentre, &gltf.glb());
}

#[test]
fn a_mesh_far_from_its_origin_is_centred_before_it_is_batched() {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(1));
    let mesh = gltf.mesh(&rock().transformed(at(500.0, 0.0, 0.0)), None);
    for _ in 0..20 {
        let place = placement(&mut rng) * at(-500.0, 0.0, 0.0);
        let matrix = glam::DMat4::from(place).to_cols_array();
        gltf.node(None, json!({ "name": "rock", "mesh": mesh, "matrix": matrix }));
    }
    let result = run_with(&gltf.glb(), &options_for(Preset::Instance, &[Viewer::Cesium]));
    let primitive = &result.get("meshes", &result.batches()[0]["mesh"])["primitives"][0];
    let positions = result.get("accessors", &primitive["attributes"]["POSITION"]);
    assert!(positions["max"][0].as_f64().unwrap() < 10.0);
}

#[test]
fn stretched_and_unstretched_nodes_get_a_mesh_each_for_babylon() {
    let meshes = |viewer| {
        run_with(&exhibit("ellipsoids"), &options_for(Preset::Share, &[viewer]))
            .list("meshes")
            .len()
    };
    assert_eq!((meshes(Viewer::Three), meshes(Viewer::Babylon)), (1, 2));
}

#[test]
fn flat_faces_keep_their_normals_only_for_cesium() {
    let has_normals = |viewer| {
        let result = run_with(&exhibit("flat-faces"), &options_for(Preset::Web, &[viewer]));
        result.primitives().any(|primitive| primitive["attributes"].get("NORMAL").is_some())
    };
    assert!(has_normals(Viewer::Cesium) && !has_normals(Viewer::Three));
}

#[test]
fn colours_share_a_draw_call_except_for_cesium() {
    let mut gltf = rocks(60);
    for index in 0..60 {
        let material = gltf.material("paint", [(index % 6) as f64 / 6.0, 0.5, 0.0, 1.0]);
        gltf.json["meshes"][index]["primitives"][0]["material"] = material.into();
    }
    let draws = |viewer| run_with(&gltf.glb(), &options_for(Preset::Web, &[viewer])).draw_calls();
    assert_eq!((draws(Viewer::Three), draws(Viewer::Cesium)), (1, 6));
}

#[test]
fn no_viewer_is_given_the_meshopt_extension_that_older_loaders_lack() {
    for &viewer in Viewer::ALL {
        let result = run_with(&exhibit("gallery"), &options_for(Preset::Web, &[viewer]));
        assert!(result.requires("EXT_meshopt_compression"));
        assert!(!result.file.json.to_string().contains("KHR_meshopt_compression"));
    }
}
