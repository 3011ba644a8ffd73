//! `web` rounds the parts that keep their vertices.

use crate::support::*;

fn ball() -> (Gltf, usize) {
    let (mut gltf, ball) = (Gltf::new(), Solid::sphere(40, 30));
    gltf.part("ball", &ball.transformed(placement(&mut Rng::with_seed(1))), None);
    (gltf, ball.positions.len())
}

/// The ball has as many vertices as before, and has moved by a little.
fn assert_rounded_in_place(gltf: &Gltf, vertices: usize, reason: Reason) {
    let result = run(gltf, Preset::Web);
    let attributes = &result.primitives().next().unwrap()["attributes"];
    assert_eq!(result.get("accessors", &attributes["POSITION"])["count"], vertices);
    assert_ne!(result.get("accessors", &attributes["NORMAL"])["componentType"], 5126);
    assert!(result.count(reason) == 1 && result.report.largest_error.distance > 0.0);
}

#[test]
fn a_part_with_feature_ids() {
    let (mut gltf, vertices) = ball();
    let features = json!({ "featureIds": [{ "featureCount": vertices }] });
    gltf.extend("/meshes/0/primitives/0", "EXT_mesh_features", features);
    assert_rounded_in_place(&gltf, vertices, Reason::HasFeatureIds);
}

#[test]
fn a_part_with_an_outline() {
    let (mut gltf, vertices) = ball();
    let outline = json!({ "indices": gltf.indices(&[1, 2, 2, 3]) });
    gltf.extend("/meshes/0/primitives/0", "CESIUM_primitive_outline", outline);
    assert_rounded_in_place(&gltf, vertices, Reason::Extension);
}

#[test]
fn a_part_whose_outline_names_floats() {
    let (mut gltf, vertices) = ball();
    let normals = gltf.json["meshes"][0]["primitives"][0]["attributes"]["NORMAL"].clone();
    let outline = json!({ "indices": normals });
    gltf.extend("/meshes/0/primitives/0", "CESIUM_primitive_outline", outline);
    assert_rounded_in_place(&gltf, vertices, Reason::Extension);
}

#[test]
fn a_part_with_normals_too_short_to_square() {
    let (mut gltf, mut ball) = (Gltf::new(), Solid::sphere(40, 30));
    // The one of no length rules out the octahedral filter.
    ball.normals[100] = DVec3::ZERO;
    ball.normals[200] = DVec3::Z * 4.4e-23;
    ball.normals[300] = DVec3::new(4.4e-23, 2.5e-23, 0.0);
    gltf.part("ball", &ball, None);
    let scales = gltf.floats([[1.0; 3], [20.0; 3]]);
    gltf.extend("/nodes/0", INSTANCING, json!({ "attributes": { "SCALE": scales } }));
    assert_rounded_in_place(&gltf, ball.positions.len(), Reason::AlreadyInstanced);
}

#[test]
fn a_batch_of_the_input() {
    let (mut gltf, vertices) = ball();
    let scales = gltf.floats([[1.0; 3], [20.0; 3]]);
    gltf.extend("/nodes/0", INSTANCING, json!({ "attributes": { "SCALE": scales } }));
    assert_rounded_in_place(&gltf, vertices, Reason::AlreadyInstanced);
}

#[test]
fn a_morphed_part() {
    let ((mut gltf, vertices), mut rng) = (ball(), Rng::with_seed(1));
    let offsets: Vec<_> = (0..vertices).map(|_| (vector(&mut rng) / 9.0).to_array()).collect();
    let target = gltf.bounded(offsets);
    gltf.json["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": target }]);
    gltf.animate(json!({ "node": 0, "path": "weights" }), &[[0.0], [1.0]]);
    assert_rounded_in_place(&gltf, vertices, Reason::Morphed);
}

#[test]
fn a_skinned_part() {
    let ((mut gltf, vertices), mut rng) = (ball(), Rng::with_seed(1));
    let joints = [0, 1].map(|_| gltf.node(None, json!({})));
    let weights = gltf
        .floats((0..vertices).map(|_| rng.f64()).map(|weight| [weight, 1.0 - weight, 0.0, 0.0]));
    let view = gltf.view(&[0, 1, 0, 0].repeat(vertices));
    let bones =
        json!({ "bufferView": view, "componentType": 5121, "count": vertices, "type": "VEC4" });
    let bones = gltf.add("accessors", bones);
    let attributes = &mut gltf.json["meshes"][0]["primitives"][0]["attributes"];
    (attributes["JOINTS_0"], attributes["WEIGHTS_0"]) = (bones.into(), weights.into());
    gltf.json["nodes"][0]["skin"] = gltf.add("skins", json!({ "joints": joints })).into();
    gltf.animate(json!({ "node": joints[1], "path": "translation" }), &[[0.0; 3], [1.0; 3]]);
    assert_rounded_in_place(&gltf, vertices, Reason::Skinned);
}

#[test]
fn morph_targets_that_move_different_vertices_do_not_share_the_bound() {
    const TARGETS: usize = 40;
    let ((mut gltf, vertices), mut rng) = (ball(), Rng::with_seed(1));
    let mut target = |target: usize| {
        let size = |vertex: usize| if vertex % TARGETS == target { 0.1 } else { 0.0 };
        let offsets: Vec<_> =
            (0..vertices).map(|vertex| (vector(&mut rng) * size(vertex)).to_array()).collect();
        json!({ "POSITION": gltf.bounded(offsets.clone()), "NORMAL": gltf.floats(offsets) })
    };
    let targets: Value = (0..TARGETS).map(&mut target).collect();
    gltf.json["meshes"][0]["primitives"][0]["targets"] = targets;
    gltf.json["meshes"][0]["weights"] = json!(vec![1; TARGETS]);
    let result = run(&gltf, Preset::Web);
    let target = &result.primitives().next().unwrap()["targets"][0]["POSITION"];
    let highest = result.get("accessors", target)["max"].as_array().unwrap();
    // An equal share for each target would take steps of 2^-20.
    assert!(
        highest.iter().all(|number| (number.as_f64().unwrap() as f32 * 65536.0).fract() == 0.0)
    );
}

#[test]
fn a_morph_target_with_a_large_weight() {
    let ((mut gltf, vertices), mut rng) = (ball(), Rng::with_seed(1));
    let offsets: Vec<_> = (0..vertices).map(|_| (vector(&mut rng) / 900.0).to_array()).collect();
    let target = gltf.bounded(offsets);
    gltf.json["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": target }]);
    gltf.json["meshes"][0]["weights"] = json!([100]);
    assert_rounded_in_place(&gltf, vertices, Reason::Morphed);
}

/// Three boxes in one mesh, each with a feature ID and an outline round its first face.
fn city_tile(features: Value) -> Gltf {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(1));
    let houses = [1.0, 2.0, 3.0]
        .map(|length| Solid::cuboid(length, 1.5, 2.5).transformed(placement(&mut rng)));
    let city = Solid::joined(houses);
    gltf.part("city", &city, None);
    let ids = gltf.floats((0..city.positions.len()).map(|vertex| [(vertex / 24) as f64]));
    let first_faces = city
        .indices
        .chunks(36)
        .flat_map(|corners| [corners[0], corners[1], corners[1], corners[2]]);
    let outline = json!({ "indices": gltf.indices(&first_faces.collect::<Vec<_>>()) });
    gltf.json["meshes"][0]["primitives"][0]["attributes"]["_FEATURE_ID_0"] = ids.into();
    gltf.extend("/meshes/0/primitives/0", "EXT_mesh_features", json!({ "featureIds": [features] }));
    gltf.extend("/meshes/0/primitives/0", "CESIUM_primitive_outline", outline);
    gltf
}

fn vertex_count(result: &Optimized) -> &Value {
    &result.get("accessors", &result.primitives().next().unwrap()["attributes"]["POSITION"])["count"]
}

/// The middle of each edge of the first primitive's outline.
fn outline_middles(glb: &[u8]) -> Vec<DVec3> {
    let source = meshtwin_document::Source::from_bytes(glb);
    let document = meshtwin_document::Document::read(&source).unwrap();
    let primitive = &document.meshes()[0].primitives[0];
    let extensions: Value = serde_json::from_str(primitive.extensions.unwrap().get()).unwrap();
    let outline = extensions["CESIUM_primitive_outline"]["indices"].as_u64().unwrap();
    let ends = document.floats(document.slot(outline as usize).unwrap());
    let positions = document.floats(primitive.attributes.get("POSITION").unwrap());
    let position = |end: &[f32]| glam::Vec3::from_slice(positions.get(end[0] as usize).unwrap());
    let ends: Vec<DVec3> = ends.iter().map(|end| position(end).into()).collect();
    ends.chunks(2).map(|edge| edge[0].midpoint(edge[1])).collect()
}

#[test]
fn flat_faces_with_feature_ids_weld_and_keep_their_outline() {
    let input = city_tile(json!({ "featureCount": 3, "attribute": 0 })).glb();
    let result = run_with(&input, &options_for(Preset::Web, &[Viewer::Three]));
    assert_eq!(vertex_count(&result), 3 * 8);
    let (before, after) = (outline_middles(&input), outline_middles(&result.bytes));
    assert_eq!(after.len(), before.len());
    assert!(before.iter().all(|was| after.iter().any(|now| now.distance(*was) < 0.01)));
}

#[test]
fn an_outline_follows_its_vertices_into_draco() {
    let input = city_tile(json!({ "featureCount": 3, "attribute": 0 })).glb();
    let result = run_with(&input, &draco_options());
    assert!(result.requires(DRACO));
    let (before, after) = (outline_middles(&input), outline_middles(&result.bytes));
    assert_eq!(after.len(), before.len());
    assert!(before.iter().all(|was| after.iter().any(|now| now.distance(*was) < 0.01)));
}

#[test]
fn vertices_that_are_feature_ids_keep_their_order_in_draco() {
    let input = city_tile(json!({ "featureCount": 3 * 24 })).glb();
    let result = run_with(&input, &draco_options());
    assert!(result.requires(DRACO));
    let (before, after) = (outline_middles(&input), outline_middles(&result.bytes));
    assert!(before.iter().zip(after).all(|(was, now)| now.distance(*was) < 0.01));
}

#[test]
fn flat_faces_keep_their_vertices_for_cesium_and_where_those_are_the_feature_ids() {
    let by_attribute = city_tile(json!({ "featureCount": 3, "attribute": 0 }));
    assert_eq!(vertex_count(&run(&by_attribute, Preset::Web)), 3 * 24);
    let by_vertex = city_tile(json!({ "featureCount": 3 * 24 }));
    assert_eq!(
        vertex_count(&run_with(&by_vertex.glb(), &options_for(Preset::Web, &[Viewer::Three]))),
        3 * 24
    );
}
