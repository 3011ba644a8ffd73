//! `web`: merging, quantizing and compressing.

use crate::support::*;

fn unique_parts(count: usize) -> Gltf {
    let mut rng = Rng::with_seed(3);
    scattered((0..count).map(|_| Solid::lump(&mut rng).mapped()).collect::<Vec<_>>())
}

#[test]
fn unique_parts_merge_by_material_whatever_its_name() {
    let mut gltf = unique_parts(12);
    for index in 0..12 {
        let material = gltf.material(
            &format!("paint {index}"),
            [1.0, 1.0, 1.0, if index < 6 { 1.0 } else { 0.2 }],
        );
        gltf.json["meshes"][index]["primitives"][0]["material"] = material.into();
    }
    let result = run(&gltf, Preset::Web);
    assert_eq!(
        (result.draw_calls(), result.list("materials").len(), result.rows().len()),
        (2, 2, 12)
    );
    assert_eq!(
        result.report.required_extensions,
        ["KHR_mesh_quantization", "EXT_meshopt_compression"]
    );
    assert!(result.report.after.bytes < result.report.before.bytes / 2);
}

#[test]
fn a_speck_is_not_merged_under_an_origin_that_is_too_far_for_its_floats() {
    let mut rng = Rng::with_seed(3);
    let mut gltf = Gltf::new();
    for _ in 0..12 {
        let place = at(15.0, 15.0, 15.0) * scaling(0.5, 0.5, 0.5) * placement(&mut rng);
        gltf.part("rock", &Solid::lump(&mut rng).transformed(place), None);
    }
    gltf.part("speck", &Solid::lump(&mut rng).transformed(scaling(1e-5, 1e-5, 1e-5)), None);
    assert_eq!(run(&gltf, Preset::Web).draw_calls(), 2);
}

#[test]
fn screws_stay_accurate_in_a_large_scene() {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(3));
    for size in [0.005, 0.005, 0.005, 10.0, 10.0, 10.0] {
        let solid = Solid::lump(&mut rng).transformed(
            scaling(3.0, 3.0, 3.0)
                * placement(&mut rng)
                * scaling(size / 3.0, size / 3.0, size / 3.0),
        );
        gltf.part("part", &solid, None);
    }
    // `run` holds each screw to a hundredth of its radius, which one 16-bit grid would not. So few
    // parts are cheaper as one mesh of floats than as two meshes.
    assert_eq!(run(&gltf, Preset::Web).draw_calls(), 1);
}

#[test]
fn the_output_is_outside_the_exact_bound() {
    let gltf = unique_parts(4);
    let result = run(&gltf, Preset::Web);
    assert!(
        !verify(Input::Bytes(&gltf.glb()), Input::Bytes(&result.bytes), &options(Preset::Instance))
            .unwrap()
            .is_same()
    );
    let mut strict = options(Preset::Web);
    strict.max_error = Some(1e-5);
    assert!(run_with(&gltf.glb(), &strict).report.largest_error.distance <= 1e-5);
}

#[test]
fn tiled_uvs_stay_floats() {
    let mut tiled = Solid::sphere(30, 20).mapped();
    tiled.uvs.iter_mut().for_each(|uv| *uv *= 40.0);
    let mut gltf = scattered([tiled]);
    let texture = gltf.texture();
    let material = gltf.add("materials", json!({ "emissiveTexture": { "index": texture } }));
    dress(&mut gltf, material);
    let result = run(&gltf, Preset::Web);
    assert!(result.report.changed);
    let uvs = result
        .get("accessors", &result.list("meshes")[0]["primitives"][0]["attributes"]["TEXCOORD_0"]);
    assert_eq!(uvs["componentType"], 5126);
}

#[test]
fn a_copy_cut_another_way_slides_no_further_than_its_shading_allows() {
    // Around a thin pipe, normals turn by 30° in 5 mm.
    let mut pipe = Solid::rod(12, 0.01, 1.0);
    (0..48)
        .for_each(|vertex| pipe.normals[vertex] = pipe.positions[vertex].with_z(0.0).normalize());
    let pipes = |cut: Solid| {
        run(&scattered((0..8).flat_map(|_| [pipe.clone(), cut.clone()])), Preset::Web).report
    };
    let (alike, recut) = (pipes(pipe.clone()), pipes(pipe.clone().recut()));
    assert_eq!(recut.shapes[0].copies, 16);
    assert!(recut.largest_error.distance < alike.largest_error.distance / 4.0);
}

#[test]
fn normals_that_are_nan_or_zero_do_not_stop_the_rest() {
    let mut gltf = unique_parts(6);
    let start = gltf.json["bufferViews"][1]["byteOffset"].as_u64().unwrap() as usize;
    gltf.bin[start..start + 4].copy_from_slice(&f32::NAN.to_le_bytes());
    gltf.bin[start + 12..start + 24].fill(0);
    assert_eq!(run(&gltf, Preset::Web).draw_calls(), 1);
}
