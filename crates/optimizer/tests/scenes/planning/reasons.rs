//! The reasons for leaving a part alone. Those that belong to a feature are tested with it.

use crate::support::*;

/// The names of the parts that the report gives this reason for.
fn parts_with(result: &Optimized, reason: Reason) -> Vec<&str> {
    let parts = result.report.parts.iter().filter(|part| part.reason == Some(reason));
    let names: Vec<&str> = parts.map(|part| part.name.as_str()).collect();
    assert_eq!(result.count(reason), names.len() as u64);
    names
}

/// Of eight copies, one is changed so that it must keep its own mesh.
fn assert_left_alone(reason: Reason, change_copy_2: impl FnOnce(&mut Gltf)) {
    let mut gltf = rocks(8);
    change_copy_2(&mut gltf);
    let result = run_unframed(&gltf, Preset::Instance);
    assert_eq!(parts_with(&result, reason), ["copy 2"]);
    assert_eq!((result.triangles(), result.draw_calls()), (200, 2));
}

/// Eight copies share a mesh, and are not batched.
fn assert_only_shared(reason: Reason, gltf: &Gltf, options: &Options) {
    let result = run_with(&gltf.glb(), options);
    assert_eq!(parts_with(&result, reason).len(), 8);
    assert_eq!((result.triangles(), result.batches().len()), (100, 0));
}

fn rocks_with_material_extension(name: &str, extension: Value) -> Gltf {
    let mut gltf = rocks(8);
    let material = gltf.material("special", [1.0; 4]);
    gltf.extend("/materials/0", name, extension);
    dress(&mut gltf, material);
    gltf
}

#[test]
fn blocking_extension() {
    let mut gltf = rocks(3);
    gltf.extend("", "ACME_secret", json!({}));
    gltf.json["extensionsRequired"] = json!(["ACME_secret"]);
    assert_eq!(parts_with(&run(&gltf, Preset::Instance), Reason::BlockingExtension).len(), 3);
}

#[test]
fn shared_node() {
    let mut gltf = rocks(3);
    adopt(&mut gltf, json!({}));
    gltf.node(None, json!({ "children": [0] }));
    assert_eq!(parts_with(&run(&gltf, Preset::Instance), Reason::SharedNode).len(), 3);
}

#[test]
fn has_feature_ids() {
    assert_left_alone(Reason::HasFeatureIds, |gltf| {
        let features = json!({ "featureIds": [{ "featureCount": 52 }] });
        gltf.extend("/meshes/2/primitives/0", "EXT_mesh_features", features);
    });
}

#[test]
fn linked() {
    assert_left_alone(Reason::Linked, |gltf| {
        let avatar = json!({ "humanoid": { "humanBones": { "hips": { "node": 2 } } } });
        gltf.extend("", "VRMC_vrm", avatar);
    });
}

#[test]
fn unusual_data() {
    assert_left_alone(Reason::UnusualData, |gltf| {
        let matrices = gltf.floats(vec![[1.0; 16]; rock().positions.len()]);
        gltf.json["meshes"][2]["primitives"][0]["attributes"]["_STRAIN"] = matrices.into();
    });
}

#[test]
fn collapsed() {
    assert_left_alone(Reason::Collapsed, |gltf| gltf.json["nodes"][2]["scale"] = json!([1, 0, 1]));
}

#[test]
fn search_limit() {
    // Their points are equal, so each is a candidate for all the others. Their normals are not.
    let mut rng = Rng::with_seed(5);
    let reshaded = (0..100).map(|_| {
        let mut rock = rock();
        rock.normals.iter_mut().for_each(|normal| *normal = vector(&mut rng).normalize());
        rock
    });
    let result = run(&scattered(reshaded), Preset::Share);
    assert!(parts_with(&result, Reason::SearchLimit).len() > 30);
    assert_eq!(result.triangles(), 100 * 100);
}

#[test]
fn no_gain() {
    // Both draw the same mesh already, and two are too few for a batch when draw calls are free.
    let mut gltf = rocks(1);
    gltf.node(None, json!({ "name": "again", "mesh": 0, "translation": [9, 0, 0] }));
    let mut options = options(Preset::Instance);
    options.draw_call_cost = 0;
    assert_eq!(parts_with(&run_with(&gltf.glb(), &options), Reason::NoGain), ["copy 0", "again"]);
}

#[test]
fn copies_that_share_a_mesh_already_are_told_what_keeps_them_out_of_a_batch() {
    let mut gltf = rocks(1);
    let glass = gltf.material("glass", [1.0, 1.0, 1.0, 0.5]);
    gltf.json["materials"][glass]["alphaMode"] = "BLEND".into();
    dress(&mut gltf, glass);
    for step in 1..8 {
        gltf.node(None, json!({ "name": "again", "mesh": 0, "translation": [9 * step, 0, 0] }));
    }
    assert_only_shared(Reason::Blended, &gltf, &options(Preset::Instance));
}

#[test]
fn few_copies() {
    let mut gltf = rocks(8);
    for index in 0..8 {
        let material = gltf.material("paint", [index as f64 / 8.0, 0.0, 0.0, 1.0]);
        gltf.json["meshes"][index]["primitives"][0]["material"] = material.into();
    }
    assert_only_shared(Reason::FewCopies, &gltf, &options(Preset::Instance));
}

#[test]
fn kept() {
    let mut options = options(Preset::Instance);
    options.keep = vec!["copy *".to_owned()];
    assert_only_shared(Reason::Kept, &rocks(8), &options);
}

#[test]
fn volume() {
    let gltf =
        rocks_with_material_extension("KHR_materials_volume", json!({ "thicknessFactor": 1 }));
    assert_only_shared(Reason::Volume, &gltf, &options(Preset::Instance));
}

#[test]
fn unknown_material() {
    let gltf = rocks_with_material_extension("ACME_materials_fur", json!({}));
    assert_only_shared(Reason::UnknownMaterial, &gltf, &options(Preset::Instance));
}

#[test]
fn sheared() {
    // A copy is turned into place and then stretched by its node, which together is a shear. Only
    // the copy that is stored needs no turn.
    let mut gltf = rocks(8);
    (0..8).for_each(|node| gltf.json["nodes"][node]["scale"] = json!([1, 2, 3]));
    let result = run(&gltf, Preset::Instance);
    assert!(parts_with(&result, Reason::Sheared).len() >= 7);
    assert_eq!((result.triangles(), result.draw_calls()), (100, 8));
}

#[test]
fn not_in_scene() {
    let mut gltf = rocks(8);
    gltf.json["scenes"][0]["nodes"].as_array_mut().unwrap().remove(2);
    let result = run_unframed(&gltf, Preset::Instance);
    assert_eq!(parts_with(&result, Reason::NotInScene), ["copy 2"]);
    assert_eq!((result.triangles(), result.draw_calls()), (100, 1));
}
