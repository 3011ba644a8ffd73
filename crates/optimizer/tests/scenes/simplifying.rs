//! `simplify` removes triangles within a true distance, and `verify` catches what goes further.

use meshtwin_scenes::glam::DVec2;

use crate::support::*;

fn within(preset: Preset, distance: f64) -> Options {
    let mut options = options(preset);
    options.simplify = Some(Distance::Units(distance));
    options
}

/// Also holds the report to the distance.
fn simplified(gltf: &Gltf, preset: Preset, distance: f64) -> Optimized {
    let result = run_with(&gltf.glb(), &within(preset, distance));
    assert!(result.report.largest_error.distance <= distance, "{:?}", result.report.largest_error);
    result
}

fn drawn(result: &Optimized) -> u64 {
    result.report.after.drawn_triangles
}

fn alone(solid: &Solid) -> Gltf {
    let mut gltf = Gltf::new();
    gltf.part("part", solid, None);
    gltf
}

fn ball() -> Solid {
    Solid::sphere(48, 24)
}

/// A unit square of so many cells a side, at the heights that `height` gives, with upright normals.
fn sheet(cells: u32, height: impl Fn(DVec2) -> f64) -> Solid {
    let side = cells + 1;
    let place =
        |vertex: u32| DVec2::new((vertex % side).into(), (vertex / side).into()) / f64::from(cells);
    let uvs: Vec<DVec2> = (0..side * side).map(place).collect();
    let corners = (0..cells * cells).map(|cell| cell / cells * side + cell % cells);
    Solid {
        positions: uvs.iter().map(|&place| place.extend(height(place))).collect(),
        normals: vec![DVec3::Z; uvs.len()],
        uvs,
        indices: corners
            .flat_map(|a| [a, a + 1, a + side + 1, a, a + side + 1, a + side])
            .collect(),
    }
}

fn soup(solid: &Solid) -> Solid {
    let corners = || solid.indices.iter().map(|&vertex| vertex as usize);
    Solid {
        positions: corners().map(|vertex| solid.positions[vertex]).collect(),
        normals: corners().map(|vertex| solid.normals[vertex]).collect(),
        uvs: corners().filter_map(|vertex| solid.uvs.get(vertex).copied()).collect(),
        indices: (0..solid.indices.len() as u32).collect(),
    }
}

fn changes(before: &Gltf, after: &Gltf, distance: f64) -> Vec<Change> {
    let (before, after, options) = (before.glb(), after.glb(), within(Preset::Web, distance));
    let comparison = verify(Input::Bytes(&before), Input::Bytes(&after), &options).unwrap();
    comparison.differences.iter().map(|difference| difference.change).collect()
}

#[test]
fn a_ball_loses_most_of_its_triangles_under_every_preset_also_as_a_soup() {
    for (preset, solid) in
        PRESETS.into_iter().flat_map(|preset| [(preset, ball()), (preset, soup(&ball()))])
    {
        let gltf = alone(&solid);
        let result = simplified(&gltf, preset, 0.03);
        assert!(
            drawn(&result) * 2 < result.report.before.drawn_triangles,
            "{preset}: {}",
            drawn(&result)
        );
        let strict =
            verify(Input::Bytes(&gltf.glb()), Input::Bytes(&result.bytes), &options(preset));
        assert!(!strict.unwrap().is_same());
    }
}

#[test]
fn copies_stay_copies_and_the_largest_sets_the_scale() {
    let egg = ball().transformed(scaling(1.0, 0.8, 0.6));
    let sized = |scales: &[f64]| {
        let gltf =
            scattered(scales.iter().map(|&scale| egg.transformed(scaling(scale, scale, scale))));
        let result = simplified(&gltf, Preset::Instance, 0.04);
        assert_eq!(result.report.shapes.len(), 1);
        assert_eq!(drawn(&result), scales.len() as u64 * result.triangles());
        result.triangles()
    };
    assert!(sized(&[1.0; 4]) < sized(&[1.0, 1.0, 1.0, 4.0]));
}

#[test]
fn a_flat_region_falls_to_its_outline_at_any_distance() {
    let askew = DAffine3::from_quat(DQuat::from_scaled_axis(DVec3::new(0.3, 0.5, 0.7)));
    // At a distance near the noise, the simplifier may refuse to turn a last sliver over.
    for (cells, distance, most) in [(10, 0.1, 2), (70, 0.1, 2), (10, 1e-5, 6), (70, 1e-5, 6)] {
        let gltf = alone(&sheet(cells, |_| 0.0).transformed(askew));
        let result = run_with(&gltf.glb(), &within(Preset::Instance, distance));
        assert!(drawn(&result) <= most, "{cells} cells within {distance}: {}", drawn(&result));
    }
}

#[test]
fn rough_ground_keeps_the_distance_and_its_spike() {
    for seed in 0..4 {
        let mut rng = Rng::with_seed(seed);
        let mut ground = sheet(50, |place| 0.03 * (9.0 * place.x).sin() * (7.0 * place.y).cos());
        ground.positions.iter_mut().for_each(|point| point.z += 0.002 * rng.f64());
        ground.positions[rng.usize(100..2500)].z += 0.02;
        let result = simplified(&alone(&ground), PRESETS[seed as usize % 3], 0.006);
        assert!(drawn(&result) < 2500, "{seed}: {}", drawn(&result));
    }
}

#[test]
fn small_and_thin_parts_survive_a_distance_that_is_larger_than_they_are() {
    let bead = ball().transformed(at(0.0, 0.0, 1.02) * scaling(0.01, 0.01, 0.01));
    let wire = ball().transformed(at(0.0, 1.1, 0.0) * scaling(1.0, 0.002, 0.002));
    let gltf = alone(&Solid::joined([ball(), bead, wire]));
    for preset in PRESETS {
        let result = simplified(&gltf, preset, 0.1);
        assert!(drawn(&result) * 2 < result.report.before.drawn_triangles, "{}", drawn(&result));
    }
}

#[test]
fn seams_between_parts_and_between_materials_stay_shut() {
    let halves = [0, 1].map(|half| {
        let mut solid = ball();
        solid.indices = solid.indices.chunks(solid.indices.len() / 2).nth(half).unwrap().to_vec();
        solid
    });
    for (preset, is_one_part) in [(Preset::Share, true), (Preset::Web, true), (Preset::Web, false)]
    {
        let mut gltf = Gltf::new();
        let paints = [0.1, 0.9].map(|red| gltf.material("paint", [red, 0.5, 0.5, 1.0]));
        let primitives = [0, 1].map(|half| gltf.primitive(&halves[half], Some(paints[half])));
        for (index, list) in primitives.chunks(if is_one_part { 2 } else { 1 }).enumerate() {
            let mesh = gltf.add("meshes", json!({ "primitives": list }));
            gltf.node(None, json!({ "name": format!("half {index}"), "mesh": mesh }));
        }
        let result = simplified(&gltf, preset, 0.03);
        assert!(drawn(&result) * 2 < result.report.before.drawn_triangles, "{}", drawn(&result));
    }
}

/// A label that floats 0.01 over a wall, each with its own bulge.
fn label_on_wall(wall_bulge: f64, label_bulge: f64) -> Gltf {
    let bulge = |place: DVec2| 16.0 * (place * (1.0 - place)).element_product();
    let mut gltf = Gltf::new();
    let paints = [0.1, 0.9].map(|red| gltf.material("paint", [red, 0.5, 0.5, 1.0]));
    gltf.part("wall", &sheet(12, |place| wall_bulge * bulge(place)), Some(paints[0]));
    gltf.part("label", &sheet(16, |place| 0.01 + label_bulge * bulge(place)), Some(paints[1]));
    gltf
}

#[test]
fn layers_keep_their_order_and_flat_ones_still_fall() {
    for preset in PRESETS {
        simplified(&label_on_wall(0.03, 0.03), preset, 0.05);
        assert!(drawn(&simplified(&label_on_wall(0.0, 0.0), preset, 0.05)) < 30);
    }
}

#[test]
fn hard_edges_morphs_and_ordered_blending_are_left_alone() {
    let mut glass = alone(&ball());
    let material = glass.material("glass", [0.9, 0.9, 0.9, 0.7]);
    dress(&mut glass, material);
    let mut morphed = alone(&ball());
    let offsets = morphed.bounded(ball().positions.iter().map(|point| [point.x, 0.0, 0.0]));
    morphed.json["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": offsets }]);
    for gltf in [glass, morphed, alone(&Solid::rod(24, 1.0, 1.0))] {
        let result = simplified(&gltf, Preset::Web, 0.05);
        assert_eq!(drawn(&result), result.report.before.drawn_triangles);
    }
}

#[test]
fn a_texture_does_not_slide_over_a_flat_region() {
    let mut warped = sheet(30, |_| 0.0);
    warped.uvs.iter_mut().for_each(|uv| uv.x *= uv.x);
    let count = drawn(&simplified(&alone(&warped), Preset::Web, 0.003));
    assert!((8..900).contains(&count), "{count}");
    assert_eq!(changes(&alone(&warped), &alone(&sheet(1, |_| 0.0)), 0.003), [Change::Uv]);
}

#[test]
fn the_max_error_caps_the_distance() {
    let mut options = within(Preset::Web, 0.1);
    options.max_error = Some(0.01);
    assert!(run_with(&alone(&ball()).glb(), &options).report.largest_error.distance <= 0.01);
}

#[test]
fn the_distance_is_read_as_units_or_as_a_share_and_nonsense_is_refused() {
    let read = |json: &str| Options::from_json(&format!(r#"{{"simplify":{json}}}"#));
    assert_eq!(read("0.002").unwrap().simplify, Some(Distance::Units(0.002)));
    for json in ["0", "-1", r#""nan%""#, r#""101%""#, r#""2mm""#, "true"] {
        assert_eq!(read(json).unwrap_err().code(), "options", "{json}");
    }
    let result = run_with(&alone(&ball()).glb(), &read(r#""0.5%""#).unwrap());
    let limit = 0.005 * 12_f64.sqrt();
    assert!((limit / 2.0..limit).contains(&result.report.largest_error.distance));
}

#[test]
fn inspecting_suggests_a_distance_with_its_gain() {
    let mut options = options(Preset::Web);
    options.advise = true;
    let report = optimize_bytes(&alone(&Solid::sphere(160, 80)).glb(), &options).unwrap().1;
    let advice = report.advice.iter().flatten().find(|advice| advice.flags == "--simplify 0.1%");
    assert!(advice.unwrap().after.drawn_triangles * 2 < report.after.drawn_triangles);
}

#[test]
fn verify_measures_the_distance_in_both_directions() {
    let mut spiked = sheet(20, |_| 0.0);
    spiked.positions[220].z = 0.012;
    let (spiked, flat) = (alone(&spiked), alone(&sheet(1, |_| 0.0)));
    assert_eq!(changes(&spiked, &flat, 0.013), []);
    assert_eq!(changes(&spiked, &flat, 0.011), [Change::Missing]);
    assert!(!changes(&flat, &spiked, 0.011).is_empty());
}

#[test]
fn verify_catches_what_the_distance_does_not_excuse() {
    let flat = || sheet(1, |_| 0.0);
    let fine = alone(&sheet(4, |_| 0.0));
    let tilted = Solid { normals: vec![DVec3::new(0.6, 0.0, 0.8); 4], ..flat() };
    assert_eq!(changes(&fine, &alone(&tilted), 0.01), [Change::Normal]);
    assert_eq!(changes(&fine, &alone(&flat().inside_out()), 0.01), [Change::Facing]);

    let mut renamed = alone(&flat());
    renamed.json["nodes"][0]["name"] = "other".into();
    assert!(changes(&fine, &renamed, 0.01).contains(&Change::Name));

    let bead = ball().transformed(at(0.0, 0.0, 1.02) * scaling(0.01, 0.01, 0.01));
    assert_eq!(
        changes(&alone(&Solid::joined([ball(), bead])), &alone(&ball()), 0.1),
        [Change::Thickness]
    );
    let plate = |thickness| alone(&Solid::cuboid(1.0, 1.0, thickness));
    assert_eq!(changes(&plate(0.02), &plate(0.015), 0.1), [Change::Thickness]);
    assert!(
        changes(&label_on_wall(0.0, 0.0), &label_on_wall(0.0, -0.02), 0.05)
            .contains(&Change::Layer)
    );
}

#[test]
fn verify_catches_a_seam_that_only_one_side_has_straightened() {
    let scene = |cells_of_left: u32| {
        let arch = |place: DVec2| 0.04 * place.y * (1.0 - place.y);
        let mut gltf = Gltf::new();
        gltf.part("left", &sheet(cells_of_left, arch), None);
        gltf.part("right", &sheet(8, arch).transformed(at(1.0, 0.0, 0.0)), None);
        gltf
    };
    assert_eq!(changes(&scene(8), &scene(1), 0.05), [Change::Seam]);
}

#[test]
fn the_gallery_and_random_crowds_keep_every_rule() {
    let crowds = (0..6).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let mut gltf = scattered((0..6).map(|_| {
            let scale = vector(&mut rng).abs() * 3.0 + 0.02;
            ball().mapped().transformed(scaling(scale.x, scale.y, -scale.z))
        }));
        let squeezed = json!({ "scale": [1.0, 0.3 + rng.f64(), 2.0] });
        adopt(&mut gltf, squeezed);
        gltf
    });
    for (index, gltf) in crowds.chain([gallery()]).enumerate() {
        let viewers = if index % 2 == 0 { Viewer::ALL } else { &[Viewer::Three][..] };
        let mut options = options_for(PRESETS[(index + 2) % 3], viewers);
        options.simplify = Some(Distance::Percent(0.2));
        let result = run_with(&gltf.glb(), &options);
        assert!(drawn(&result) < result.report.before.drawn_triangles, "{index}");
    }
}

#[test]
fn the_bytes_are_the_same_at_any_thread_count() {
    let (input, options) = (alone(&Solid::sphere(100, 50)).glb(), within(Preset::Web, 0.01));
    let [one, four] = [1, 4].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| optimize_bytes(&input, &options).unwrap().0)
    });
    assert!(one == four);
}
