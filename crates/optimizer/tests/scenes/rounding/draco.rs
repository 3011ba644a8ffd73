//! `--codec draco` keeps the bound, the names and the order that shows.

use crate::support::*;

#[test]
fn every_exhibit_keeps_its_bound_and_needs_no_meshopt() {
    for (name, gltf) in exhibits() {
        let result = run_with(&gltf.glb(), &draco_options());
        assert!(!result.file.json.to_string().contains("meshopt"), "{name}");
    }
}

#[test]
fn a_dense_surface_is_a_smaller_file_than_with_meshopt() {
    let mut gltf = rocks(30);
    gltf.part("ball", &Solid::sphere(120, 80), None);
    let result = run_with(&gltf.glb(), &draco_options());
    assert!(result.requires(DRACO) && !result.batches().is_empty());
    assert!(result.bytes.len() < run(&gltf, Preset::Web).bytes.len() * 2 / 3);
}

#[test]
fn blended_faces_stay_in_their_order() {
    let mut gltf = Gltf::new();
    let glass = gltf.material("glass", [0.2, 0.3, 0.95, 0.8]);
    gltf.part("ball", &Solid::sphere(40, 30).shuffled(&mut Rng::with_seed(1)), Some(glass));
    // Verifying compares the order.
    assert!(run_with(&gltf.glb(), &draco_options()).requires(DRACO));
}

#[test]
fn so_do_faces_that_only_a_variant_blends() {
    let mut gltf = Gltf::new();
    let [paint, glass] = [1.0, 0.8].map(|alpha| gltf.material("", [0.2, 0.3, 0.95, alpha]));
    gltf.part("ball", &Solid::sphere(40, 30).shuffled(&mut Rng::with_seed(1)), Some(paint));
    let mappings = json!({ "mappings": [{ "material": glass, "variants": [0] }] });
    gltf.extend("/meshes/0/primitives/0", "KHR_materials_variants", mappings);
    gltf.extend("", "KHR_materials_variants", json!({ "variants": [{ "name": "glass" }] }));
    assert!(run_with(&gltf.glb(), &draco_options()).requires(DRACO));
}

#[test]
fn morph_targets_still_fit_their_vertices() {
    let (mut gltf, ball, mut rng) = (Gltf::new(), Solid::sphere(40, 30), Rng::with_seed(1));
    gltf.part("ball", &ball, None);
    let offsets = gltf.floats(ball.positions.iter().map(|_| (vector(&mut rng) / 9.0).to_array()));
    gltf.json["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": offsets }]);
    assert!(run_with(&gltf.glb(), &draco_options()).requires(DRACO));
}

#[test]
fn a_codec_is_refused_under_a_preset_that_compresses_nothing() {
    let mut options = draco_options();
    options.preset = Preset::Instance;
    let message = optimize_bytes(&rocks(2).glb(), &options).unwrap_err().to_string();
    assert!(message.contains("only under the web preset"), "{message}");
}
