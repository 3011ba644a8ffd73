//! A few copies are batched, not merged, where that saves a viewer a shader program.

use crate::support::*;

const PAINT: [f64; 4] = [0.8, 0.2, 0.1, 1.0];
const GLASS: [f64; 4] = [0.2, 0.3, 0.95, 0.2];

/// Forty rocks, which are worth a batch, and then some unique lumps. Each kind has a material.
fn rocks_and_lumps(lumps: usize, colour: [f64; 4]) -> Gltf {
    let mut rng = Rng::with_seed(3);
    let lumps = (0..lumps).map(|_| Solid::lump(&mut rng));
    let mut gltf = scattered(vec![rock(); 40].into_iter().chain(lumps));
    let [of_rocks, of_lumps] = ["rock", "lump"].map(|name| gltf.material(name, colour));
    gltf.json["materials"][of_lumps]["pbrMetallicRoughness"]["roughnessFactor"] = 0.9.into();
    for (index, mesh) in gltf.json["meshes"].as_array_mut().unwrap().iter_mut().enumerate() {
        mesh["primitives"][0]["material"] = if index < 40 { of_rocks } else { of_lumps }.into();
    }
    gltf
}

fn batches_and_draws(gltf: &Gltf, options: &Options) -> (usize, u64) {
    let result = run_with(&gltf.glb(), options);
    (result.batches().len(), result.draw_calls())
}

fn under_web(gltf: &Gltf) -> (usize, u64) {
    batches_and_draws(gltf, &unframed_options(Preset::Web))
}

#[test]
fn a_few_parts_beside_a_batch_of_their_shading_are_batched_too() {
    let result = run_unframed(&rocks_and_lumps(2, PAINT), Preset::Web);
    assert_eq!((result.batches().len(), result.draw_calls(), result.rows().len()), (3, 3, 42));
}

#[test]
fn more_parts_are_not_worth_their_draw_calls() {
    assert_eq!(under_web(&rocks_and_lumps(4, PAINT)), (1, 2));
}

#[test]
fn double_sided_glass_has_two_programs_to_save() {
    let mut gltf = rocks_and_lumps(4, GLASS);
    let mut options = unframed_options(Preset::Web);
    options.drop.push(Droppable::BlendOrder);
    assert_eq!(batches_and_draws(&gltf, &options), (1, 2));
    for material in 0..2 {
        gltf.json["materials"][material]["doubleSided"] = true.into();
    }
    assert_eq!(batches_and_draws(&gltf, &options), (5, 5));
}

#[test]
fn parts_of_another_shading_stay_merged() {
    let unlit = json!({ "KHR_materials_unlit": {} });
    for (key, value) in
        [("doubleSided", json!(true)), ("alphaMode", json!("MASK")), ("extensions", unlit)]
    {
        let mut gltf = rocks_and_lumps(2, PAINT);
        gltf.json["extensionsUsed"] = json!(["KHR_materials_unlit"]);
        gltf.json["materials"][1][key] = value;
        assert_eq!(under_web(&gltf), (1, 2), "{key}");
    }
}

#[test]
fn a_part_that_stays_a_node_needs_the_program_anyway() {
    let mut options = options_for(Preset::Web, &[Viewer::Three]);
    let gltf = rocks_and_lumps(2, PAINT);
    assert_eq!(batches_and_draws(&gltf, &options), (3, 3));
    options.keep.push("copy 0".into());
    assert_eq!(batches_and_draws(&gltf, &options), (1, 3));
}

#[test]
fn mirrored_and_sheared_parts_stay_merged() {
    let mut sheared = DAffine3::IDENTITY;
    sheared.matrix3.y_axis.x = 0.5;
    for transform in [scaling(-1.0, 1.0, 1.0), sheared] {
        let mut gltf = rocks_and_lumps(2, PAINT);
        gltf.json["nodes"][41]["matrix"] = json!(glam::DMat4::from(transform).to_cols_array());
        assert_eq!(under_web(&gltf), (1, 2));
    }
}

#[test]
fn a_large_part_stays_merged() {
    let mut gltf = rocks_and_lumps(1, PAINT);
    gltf.part("ball", &Solid::sphere(40, 30), Some(1));
    assert_eq!(under_web(&gltf), (1, 2));
}

#[test]
fn a_file_without_batches_gains_none() {
    let mut rng = Rng::with_seed(3);
    let gltf = scattered([Solid::lump(&mut rng), Solid::lump(&mut rng)]);
    assert!(!run_unframed(&gltf, Preset::Web).requires("EXT_mesh_gpu_instancing"));
}
