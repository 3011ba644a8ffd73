//! Blended parts are merged, batched, split and reordered only where their order cannot show.

use crate::support::*;

const BLUE: [f64; 4] = [0.2, 0.3, 0.95, 0.45];
const RED: [f64; 4] = [0.9, 0.2, 0.1, 0.45];

/// Twelve baked copies in a row, which take turns with the colours.
fn row_of(solid: &Solid, colours: &[[f64; 4]]) -> Gltf {
    let mut gltf = Gltf::new();
    let materials: Vec<usize> =
        colours.iter().map(|&colour| gltf.material("glass", colour)).collect();
    for number in 0..12 {
        let placed = solid.transformed(at(number as f64 * 3.0, 0.0, (number % 3) as f64));
        gltf.part(&format!("part {number}"), &placed, Some(materials[number % materials.len()]));
    }
    gltf
}

fn pane() -> Solid {
    Solid::cuboid(1.2, 2.0, 0.02)
}

fn draw_calls(gltf: &Gltf, options: &Options) -> u64 {
    run_with(&gltf.glb(), options).draw_calls()
}

#[test]
fn panes_of_one_glass_are_merged_or_batched() {
    let windows = row_of(&pane(), &[BLUE]);
    for preset in [Preset::Instance, Preset::Web] {
        assert_eq!(draw_calls(&windows, &unframed_options(preset)), 1);
    }
}

#[test]
fn parts_of_several_colours_keep_a_draw_call_each() {
    let rooms = row_of(&pane(), &[BLUE, RED]);
    for options in
        PRESETS.map(options).into_iter().chain([options_for(Preset::Web, &[Viewer::Three])])
    {
        assert_eq!(draw_calls(&rooms, &options), 12);
    }
    assert_eq!(run(&rooms, Preset::Web).count(Reason::Blended), 12);
}

#[test]
fn solids_are_merged_only_if_they_are_too_faint_for_their_shading_to_show() {
    let draws = |alpha| {
        draw_calls(
            &row_of(&rock(), &[[0.7, 0.7, 0.0, alpha]]),
            &options_for(Preset::Web, &[Viewer::Three]),
        )
    };
    assert_eq!((draws(0.8), draws(0.15)), (12, 1));
}

#[test]
fn foliage_is_not_split_into_its_copies() {
    let mut gltf = Gltf::new();
    let leaves = gltf.material("leaves", [1.0, 1.0, 1.0, 0.99]);
    gltf.json["materials"][leaves]["pbrMetallicRoughness"]["baseColorTexture"] =
        json!({ "index": gltf.texture() });
    let tree = Solid::sphere(40, 30).mapped();
    let trees = (0..6).map(|number| tree.transformed(at(f64::from(number) * 3.0, 0.0, 0.0)));
    gltf.part("forest", &Solid::joined(trees), Some(leaves));
    let result = run(&gltf, Preset::Web);
    assert_eq!(
        (result.draw_calls(), result.triangles()),
        (1, result.report.before.stored_triangles)
    );
}

#[test]
fn dropping_the_order_is_advised_and_lifts_the_rule() {
    let (rooms, mut options) =
        (row_of(&pane(), &[BLUE, RED]), options_for(Preset::Web, &[Viewer::Three]));
    options.advise = true;
    let report = run_with(&rooms.glb(), &options).report;
    assert!(report.advice.unwrap().iter().any(|advice| advice.flags == "--drop blend-order"));
    options.drop.push(Droppable::BlendOrder);
    assert_eq!(draw_calls(&rooms, &options), 1);
}

#[test]
fn sorted_copies_keep_a_mesh_each_for_babylon() {
    let rooms = row_of(&rock(), &[BLUE, RED]).glb();
    let meshes = |viewer| run_with(&rooms, &options_for(Preset::Share, &[viewer])).report.after;
    assert_eq!((meshes(Viewer::Three).meshes, meshes(Viewer::Babylon).meshes), (2, 12));
    assert_eq!(meshes(Viewer::Babylon).stored_triangles, 100);
}

#[test]
fn a_turned_sorted_copy_is_shared_only_if_the_centre_of_its_box_stays() {
    let stored_copies = |solid: Solid, colours: [[f64; 4]; 2]| {
        let mut gltf = Gltf::new();
        let materials = colours.map(|colour| gltf.material("glass", colour));
        for number in 0..6_u8 {
            let turn = meshtwin_scenes::glam::DAffine3::from_rotation_z(0.25 * f64::from(number));
            let placed = solid.transformed(at(9.0 * f64::from(number), 0.0, 0.0) * turn);
            gltf.part("part", &placed, Some(materials[usize::from(number % 2)]));
        }
        let after = run_with(&gltf.glb(), &options(Preset::Share)).report.after;
        after.stored_triangles as usize / (solid.indices.len() / 3)
    };
    let mut egg = Solid::sphere(16, 8);
    egg.positions.iter_mut().for_each(|point| point.x *= 1.0 + 2.0 * point.x.max(0.0));
    assert_eq!(stored_copies(egg.clone(), [BLUE, RED]), 6);
    assert_eq!(stored_copies(egg, [[0.2, 0.3, 0.9, 1.0]; 2]), 1);
    assert_eq!(stored_copies(Solid::rod(32, 0.5, 3.0), [BLUE, RED]), 1);
}

#[test]
fn sorted_parts_get_no_indices_for_babylon() {
    let mut rooms = row_of(&Solid::sphere(30, 20), &[BLUE, RED]);
    for mesh in rooms.json["meshes"].as_array_mut().unwrap() {
        mesh["primitives"][0].as_object_mut().unwrap().remove("indices");
    }
    for accessor in rooms.json["accessors"].as_array_mut().unwrap() {
        accessor["count"] = (accessor["count"].as_u64().unwrap() / 3 * 3).into();
    }
    let has_indices = |options: Options| {
        run_with(&rooms.glb(), &options).primitives().any(|primitive| primitive["indices"].is_u64())
    };
    assert!(has_indices(options_for(Preset::Web, &[Viewer::Three])));
    assert!(!has_indices(options(Preset::Web)) && !has_indices(draco_options()));
}
