//! Small scenes that each show one fault which a random crowd once found. They were shrunk from
//! those crowds, so their numbers matter. `run_with` holds each result to the bound.

use super::crowds::assert_measured_alike;
use crate::support::*;

const RED: usize = 0;
const GREEN: usize = 1;
const BLUE: usize = 2;

#[test]
fn a_rod_that_its_nodes_shear_keeps_its_thickness() {
    // The lengths of its axes alone make the rod seem thicker than it is drawn.
    let mut gltf = three_colours();
    add_part(&mut gltf, block([0.001, 0.05, 0.001], 1), RED);
    add_node(&mut gltf, json!({ "mesh": 0 }));
    add_part(&mut gltf, block([0.005, 0.001, 30.0], 3).transformed(turn(6.0)), RED);
    gltf.animate(json!({ "node": 2, "path": "scale" }), &[[1.0, 1.0, 1.0], [1.0, 0.1, 1.0]]);
    adopt(&mut gltf, json!({ "scale": [1.0, 1.0, 0.01] }));
    run_with(&gltf.glb(), &options_with(Preset::Web, 0.01, Viewer::ALL));
}

#[test]
fn layers_in_a_stray_part_keep_their_gap() {
    // The first part is so large that its own size would hide a gap of half a millimetre.
    let mut gltf = three_colours();
    add_joined(
        &mut gltf,
        [
            (block([0.0505, 2.0, 1.0], 3), RED),
            (block([0.05, 1.0, 1.0], 3).transformed(at(100.0, 100.0, 100.0)), RED),
            (block([0.05, 1.0, 2.0], 3), GREEN),
        ],
    );
    add_part(&mut gltf, block([0.05, 30.0, 3.0], 1), RED);
    gltf.json["nodes"][1]["translation"] = json!([100.0, 100.0, 100.0]);
    let mut options = options_with(Preset::Web, 0.0001, &[Viewer::Three]);
    options.draw_call_cost = 0;
    run_with(&gltf.glb(), &options);
}

#[test]
fn plates_that_differ_only_in_a_narrow_side_are_not_swapped_once_squeezed() {
    // The narrow sides count once the wide one is squeezed.
    let mut gltf = three_colours();
    add_part(&mut gltf, block([3.0, 0.002, 3.0], 3), RED);
    add_part(&mut gltf, block([3.0, 0.001, 3.0], 3).transformed(turn(2.0)), RED);
    gltf.json["nodes"][1]["scale"] = json!([1.0, 1.0, 0.0006]);
    run_with(&gltf.glb(), &options_with(Preset::Share, 0.1, &[Viewer::Three]));
}

#[test]
fn merged_parts_keep_their_thickness_under_a_squeezing_root() {
    let mut gltf = three_colours();
    add_part(&mut gltf, block([5e-5, 0.0005, 0.3], 6), RED);
    add_part(&mut gltf, block([5e-5, 0.0005, 0.3], 6), RED);
    add_part(&mut gltf, block([1e-5, 5e-5, 0.06], 3), RED);
    let root = adopt(&mut gltf, json!({ "scale": [0.001, 1.0, 1.0] }));
    gltf.animate(
        json!({ "node": root, "path": "translation" }),
        &[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]],
    );
    run_with(&gltf.glb(), &options_with(Preset::Web, 0.1, &[Viewer::Three]));
}

#[test]
fn a_thin_part_does_not_snap_to_the_seam_of_a_noisier_one() {
    // The first ribbon is baked far from the origin, and the second is exact under its node.
    let mut gltf = three_colours();
    add_part(&mut gltf, block([0.0001, 0.3, 0.3], 1).transformed(at(100.02, 100.03, 100.02)), RED);
    add_part(&mut gltf, block([5e-5, 0.3, 0.3], 1), RED);
    gltf.json["nodes"][1]["translation"] = json!([100.02, 100.03, 100.02]);
    run_with(&gltf.glb(), &options_with(Preset::Web, 0.01, Viewer::ALL));
}

#[test]
fn a_safe_step_is_judged_at_the_scale_of_each_copy() {
    let mut gltf = three_colours();
    add_part(&mut gltf, block([5.0, 30_000.0, 10.0], 6), RED);
    add_part(&mut gltf, block([1.0, 60_000.0, 6000.0], 6), RED);
    add_part(&mut gltf, block([5.0, 50.0, 3000.0], 1).transformed(turn(2.0)), RED);
    add_part(&mut gltf, block([5.0, 30_300.0, 10.0], 6), RED);
    run_with(&gltf.glb(), &options_with(Preset::Web, 0.0001, &[Viewer::Three]));
}

#[test]
fn a_safe_step_is_judged_in_the_units_of_the_lattice() {
    let mut gltf = three_colours();
    add_part(&mut gltf, block([30_000.0, 30_000.0, 6000.0], 6), RED);
    add_part(&mut gltf, block([60_000.0, 30_000.0, 50.0], 6), RED);
    run_with(&gltf.glb(), &options_with(Preset::Web, 0.01, &[Viewer::Three]));
}

#[test]
fn an_open_piece_is_not_measured_with_the_material_that_it_nearly_touches() {
    let mut gltf = three_colours();
    let far = |x: f64, y: f64, z: f64| at(1e7 + x, 1e7 + y, 1e7 + z);
    let beam = block([50.0, 10.0, 3000.0], 3).transformed(far(3000.0, 1005.0, 3005.0));
    let sheet = block([1.0, 1000.0, 1000.0], 3).transformed(far(3001.0, 1005.0, 3005.0));
    add_joined(&mut gltf, [(block([1.0, 2000.0, 1000.0], 3), RED), (beam, BLUE), (sheet, RED)]);
    gltf.json["nodes"][0]["translation"] = json!([1e7, 1e7, 1e7]);
    for length in [6000.0, 3000.0] {
        add_part(&mut gltf, block([50.0, 5.0, length], 3).transformed(far(0.0, 0.0, 0.0)), BLUE);
    }
    run_with(&gltf.glb(), &options_with(Preset::Web, 0.0001, Viewer::ALL));
}

#[test]
fn a_retry_with_cheaper_draw_calls_costs_no_more_than_the_input() {
    let mut gltf = three_colours();
    add_part(&mut gltf, block([0.002, 0.05, 3.0], 6).transformed(at(100.0, 100.0, 100.0)), BLUE);
    gltf.json["nodes"][0]["rotation"] =
        json!(DQuat::from_array([0.7, 0.3, 0.6, -0.2]).normalize().to_array());
    add_node(&mut gltf, json!({ "mesh": 0 }));
    add_part(&mut gltf, block([60.0, 30.0, 1.0], 3), RED);
    run_with(&gltf.glb(), &options_with(Preset::Web, 0.01, Viewer::ALL));
}

#[test]
fn a_face_that_slides_far_is_measured_against_its_own_partner() {
    // Measured against a neighbour in its plane, its shading would exceed the reported error.
    let mut gltf = three_colours();
    add_part(&mut gltf, block([50.0, 100.0, 30_000.0], 6).transformed(turn(2.0)), RED);
    add_part(
        &mut gltf,
        block([1.0, 30_000.0, 30_000.0], 6).transformed(at(1.0002e7, 1e7, 1.0003e7) * turn(3.18)),
        RED,
    );
    add_part(&mut gltf, block([5.0, 1.0, 30_000.0], 6).transformed(turn(1.57)), RED);
    gltf.json["nodes"][2]["translation"] = json!([1.0002e7, 1e7, 1.0003e7]);
    run_with(&gltf.glb(), &options_with(Preset::Web, 0.1, Viewer::ALL));
}

#[test]
fn a_wider_tolerance_measures_the_same_deviation() {
    // Some faces lose their normals, and are slivers only under the wider tolerance.
    let mut gltf = three_colours();
    add_part(&mut gltf, block([0.001, 30.0, 0.05], 6).transformed(turn(3.0)), RED);
    add_part(&mut gltf, block([0.01, 0.002, 30.0], 6), RED);
    add_part(&mut gltf, block([0.001, 30.0, 0.05], 6), RED);
    gltf.json["nodes"][2]["translation"] = json!([3.0, 1.0, 3.0]);
    adopt(&mut gltf, json!({ "scale": [1.0, 5e-5, 1.0] }));
    assert_measured_alike(&gltf, options_with(Preset::Web, 0.0001, &[Viewer::Three]));
}

fn options_with(preset: Preset, tolerance: f64, viewers: &[Viewer]) -> Options {
    let mut options = options_for(preset, viewers);
    options.tolerance = tolerance;
    options
}

fn three_colours() -> Gltf {
    let mut gltf = Gltf::new();
    for colour in [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]] {
        gltf.material("paint", colour);
    }
    gltf
}

/// The first `sides` sides of a box that has one corner at the origin.
fn block([x, y, z]: [f64; 3], sides: usize) -> Solid {
    let mut solid = Solid::cuboid(x, y, z);
    solid.indices.truncate(6 * sides);
    solid.transformed(at(x / 2.0, y / 2.0, 0.0))
}

fn turn(radians: f64) -> DAffine3 {
    DAffine3::from_rotation_y(radians)
}

fn add_part(gltf: &mut Gltf, solid: Solid, material: usize) {
    add_joined(gltf, [(solid, material)]);
}

/// Adds a part whose mesh has a primitive for each solid and material.
fn add_joined<const N: usize>(gltf: &mut Gltf, solids: [(Solid, usize); N]) {
    let primitives = solids.map(|(solid, material)| gltf.primitive(&solid, Some(material)));
    let mesh = gltf.add("meshes", json!({ "primitives": primitives.as_slice() }));
    add_node(gltf, json!({ "mesh": mesh }));
}

fn add_node(gltf: &mut Gltf, mut node: Value) {
    node["name"] = format!("part {}", gltf.json["nodes"].as_array().map_or(0, Vec::len)).into();
    gltf.node(None, node);
}
