//! The rules of the bound. `run` has `verify` hold every result to them, and each scene here is
//! one that a bound on points alone would spoil.

use meshtwin_scenes::glam::DVec2;

use crate::support::*;

/// Optimizes under every preset, with normals and without. A scene of 100 units or so lets `web`
/// move a large part's points by 3 mm.
fn assert_kept(mut gltf: Gltf) {
    gltf.part("landmark", &rock().transformed(at(95.0, 0.0, 0.0)), None);
    for preset in PRESETS {
        run(&gltf, preset);
    }
    for viewers in [Viewer::ALL, &[Viewer::Three]] {
        let result = run_with(&gltf.glb(), &options_for(Preset::Web, viewers));
        assert!(result.requires("KHR_mesh_quantization"), "nothing was rounded");
    }
}

fn two_colours() -> (Gltf, [usize; 2]) {
    let mut gltf = Gltf::new();
    let materials = [gltf.material("white", [1.0; 4]), gltf.material("red", [1.0, 0.0, 0.0, 1.0])];
    (gltf, materials)
}

/// A rectangle in the xy plane with open edges, facing up.
fn panel(width: f64, height: f64) -> Solid {
    let corners = [[0.0, 0.0], [width, 0.0], [width, height], [0.0, height]];
    Solid {
        positions: corners.map(|corner| DVec2::from(corner).extend(0.0)).into(),
        normals: vec![DVec3::Z; 4],
        uvs: Vec::new(),
        indices: vec![0, 1, 2, 0, 2, 3],
    }
}

#[test]
fn long_cables_keep_their_thickness() {
    let cable = |index: u32| Solid::rod(8, 0.0025, 40.0 + f64::from(index));
    assert_kept(scattered((0..30).map(cable)));
}

#[test]
fn a_cable_that_nearly_touches_a_panel_keeps_its_thickness() {
    assert_kept(nearly_touching_panels(|width| Solid::rod(8, width, 5.0)));
}

#[test]
fn a_ribbon_that_nearly_touches_a_panel_keeps_its_width() {
    assert_kept(nearly_touching_panels(|width| panel(width, -5.0)));
}

fn nearly_touching_panels(thin_part: impl Fn(f64) -> Solid) -> Gltf {
    let (mut gltf, materials) = two_colours();
    for index in 0..6 {
        let thin = thin_part(0.001 + 0.0002 * f64::from(index));
        let corner = thin.positions[0] + DVec3::new(5e-6, 0.0, 0.0);
        let wall =
            panel(8.0, 6.0 + f64::from(index)).transformed(DAffine3::from_translation(corner));
        let primitives = [(thin, materials[0]), (wall, materials[1])]
            .map(|(solid, material)| gltf.primitive(&solid, Some(material)));
        let mesh = gltf.add("meshes", json!({ "primitives": primitives }));
        gltf.node(None, json!({ "name": "lamp", "mesh": mesh, "translation": [10 * index, 0, 0] }));
    }
    gltf
}

#[test]
fn a_wire_within_its_noise_is_not_rounded_apart_in_a_batch_of_the_input() {
    for offset in 0..8 {
        let mut gltf = Gltf::new();
        let place = at(1e7 + 32.0 * f64::from(offset), 0.0, 0.0);
        gltf.part("wire", &Solid::cuboid(2.0, 30_000.0, 1.0).transformed(place), None);
        gltf.part("landmark", &rock(), None);
        let places = gltf.floats([[0.0; 3], [0.0, 0.0, 5000.0]]);
        gltf.extend("/nodes/0", INSTANCING, json!({ "attributes": { "TRANSLATION": places } }));
        let mut options = options(Preset::Web);
        options.tolerance = 0.01;
        run_with(&gltf.glb(), &options);
    }
}

#[test]
fn a_tiny_copy_does_not_flatten_the_mesh_of_a_large_one() {
    let mut gltf = Gltf::new();
    let mesh = gltf.mesh(&Solid::rod(8, 0.001, 30.0), None);
    for (index, scale) in [0.001, 1.0, 1.0, 0.001].into_iter().enumerate() {
        let (name, place) = (format!("cable {index}"), [index, 0, 0]);
        let scale = [scale; 3];
        gltf.node(
            None,
            json!({ "name": name, "mesh": mesh, "scale": scale, "translation": place }),
        );
    }
    assert_kept(gltf);
}

#[test]
fn a_huge_turned_part_that_only_seems_central_loosens_no_bound() {
    let mut gltf = scattered((0..5).map(|index| Solid::rod(8, 0.0025, 40.0 + f64::from(index))));
    // The box of its mesh is centred on the origin, and its box in the world is far from there.
    let outline = [[-1e6, -1e6], [1e6, -1e6], [-1e6, 1e6]].map(DVec2::from);
    let mesh = gltf.mesh(&Solid::prism(&outline, 1.0), None);
    let rotation = glam::DQuat::from_rotation_z(0.8).to_array();
    gltf.node(None, json!({ "name": "wedge", "mesh": mesh, "rotation": rotation }));
    assert_kept(gltf);
}

#[test]
fn cables_of_other_sections_are_not_swapped() {
    let round = |radius| Solid::rod(8, radius, 50.0);
    let cables = [round(0.004), round(0.0025), round(0.004).transformed(scaling(1.0, 0.6, 1.0))];
    assert_kept(scattered(cables.iter().cycle().take(30).cloned()));
}

#[test]
fn a_solid_stays_shut_where_its_material_changes() {
    let ((mut gltf, materials), mut rng) = (two_colours(), Rng::with_seed(4));
    for _ in 0..20 {
        let solid = Solid::lump(&mut rng).transformed(placement(&mut rng) * scaling(4.0, 4.0, 4.0));
        let halves = solid.indices.chunks(solid.indices.len() / 2).zip(materials);
        let primitives: Vec<Value> = halves
            .map(|(indices, material)| {
                gltf.primitive(&Solid { indices: indices.into(), ..solid.clone() }, Some(material))
            })
            .collect();
        let mesh = gltf.add("meshes", json!({ "primitives": primitives }));
        gltf.node(None, json!({ "name": "boulder", "mesh": mesh }));
    }
    assert_kept(gltf);
}

/// A chequered floor with this many tiles along each side.
fn floor(side: u32, place: DAffine3) -> Gltf {
    let (mut gltf, materials) = two_colours();
    for (x, y) in (0..side).flat_map(|x| (0..side).map(move |y| (x, y))) {
        let corner = at(1.37 * f64::from(x), 1.37 * f64::from(y), 0.0);
        let material = materials[(x + y) as usize % 2];
        gltf.part("tile", &panel(1.37, 1.37).transformed(place * corner), Some(material));
    }
    gltf
}

#[test]
fn floor_tiles_keep_their_shared_edges() {
    assert_kept(floor(30, placement(&mut Rng::with_seed(4))));
}

/// Ways to make a part that lies in the xy plane unfit to be measured, though viewers still draw
/// it. Its node and its mesh have the given index.
const SPOILERS: [fn(&mut Gltf, usize); 4] = [
    |gltf, part| gltf.json["nodes"][part]["scale"] = json!([1, 1, 0]),
    |gltf, part| {
        let ids = gltf.floats([[0.0]; 4]);
        gltf.json["accessors"][ids]["componentType"] = 5125.into();
        gltf.json["meshes"][part]["primitives"][0]["attributes"]["_BATCHID"] = ids.into();
    },
    |gltf, part| {
        let primitives = gltf.json["meshes"][part]["primitives"].as_array_mut().unwrap();
        let normals = primitives[0]["attributes"]["NORMAL"].clone();
        primitives.insert(0, json!({ "attributes": { "NORMAL": normals } }));
    },
    |gltf, part| {
        // Only one of a panel's two triangles has its last corner.
        let number = |value: &Value| value.as_u64().unwrap_or(0) as usize;
        let positions = &gltf.json["meshes"][part]["primitives"][0]["attributes"]["POSITION"];
        let view = number(&gltf.json["accessors"][number(positions)]["bufferView"]);
        let last_corner = number(&gltf.json["bufferViews"][view]["byteOffset"]) + 3 * 12;
        gltf.bin[last_corner..][..4].copy_from_slice(&f32::NAN.to_le_bytes());
    },
];

/// Enough smooth parts that rounding pays.
fn add_boulders(gltf: &mut Gltf) {
    let mut rng = Rng::with_seed(4);
    for _ in 0..30 {
        gltf.part("boulder", &Solid::lump(&mut rng).transformed(at(50.0, 0.0, 9.0)), Some(0));
    }
}

#[test]
fn a_mesh_too_small_to_measure_does_not_collapse() {
    for size in [1e-42, 1e-30, 1e-24, 1e-16, 1e-11] {
        let mut gltf = two_colours().0;
        let mesh = gltf.mesh(&rock().transformed(scaling(size, size, size)), None);
        for scale in [1.0, 1e17] {
            gltf.node(
                None,
                json!({ "name": "speck", "mesh": mesh, "scale": [scale, scale, scale] }),
            );
        }
        add_boulders(&mut gltf);
        assert_kept(gltf);
    }
}

#[test]
fn a_wide_face_that_its_node_squeezes_into_a_needle_keeps_its_width() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..8 {
        let mut gltf = two_colours().0;
        let mesh = gltf.mesh(&panel(500.0, 300.0).transformed(placement(&mut rng)), Some(0));
        gltf.node(None, json!({ "name": "needle", "mesh": mesh, "scale": [1e-4, 1, 1e-4] }));
        add_boulders(&mut gltf);
        assert_kept(gltf);
    }
}

#[test]
fn normals_that_only_a_flattening_node_tells_apart_are_not_swapped() {
    let mut gltf = two_colours().0;
    // The second is too small for f32 to square.
    for (name, lean) in [("upright", 0.0), ("leaning", 1e-24)] {
        let mut solid = rock();
        solid.normals.fill(DVec3::new(1.0, lean, 0.0));
        let node = gltf.part(name, &solid, Some(0));
        gltf.json["nodes"][node]["scale"] = json!([1, 1e-24, 1]);
        gltf.json["nodes"][node]["translation"] = json!([10 * node, 0, 0]);
    }
    for preset in PRESETS {
        assert_eq!(run(&gltf, preset).triangles(), 200);
    }
}

#[test]
fn a_part_that_cannot_be_measured_keeps_its_seams() {
    for spoil in SPOILERS {
        let mut gltf = floor(8, at(0.123, 0.456, 0.0));
        spoil(&mut gltf, 27);
        add_boulders(&mut gltf);
        assert_kept(gltf);
    }
}

#[test]
fn a_sign_that_cannot_be_measured_stays_before_its_wall() {
    for spoil in SPOILERS {
        let (mut gltf, [white, red]) = two_colours();
        gltf.part("sign", &panel(9.0, 9.0).transformed(at(3.0, 1.0, 0.0)), Some(red));
        gltf.part("wall", &panel(40.0, 30.0).transformed(at(0.0, 0.0, -0.0007)), Some(white));
        spoil(&mut gltf, 0);
        add_boulders(&mut gltf);
        assert_kept(gltf);
    }
}

#[test]
fn signs_stay_before_walls_that_are_nearly_equal() {
    let ((mut gltf, [white, red]), mut rng) = (two_colours(), Rng::with_seed(4));
    for index in 0..20 {
        let (place, thickness) = (placement(&mut rng), 0.3 - 0.002 * f64::from(index % 2));
        gltf.part("wall", &Solid::cuboid(40.0, 30.0, thickness).transformed(place), Some(white));
        let sign = panel(1.0, 1.0).transformed(place * at(3.0, 1.0, thickness + 0.001));
        gltf.part("sign", &sign, Some(red));
    }
    assert_kept(gltf);
}

#[test]
fn a_stray_part_loosens_no_bound() {
    let mut rng = Rng::with_seed(4);
    let mut gltf = scattered((0..30).map(|_| Solid::lump(&mut rng)));
    let error = |gltf: &Gltf| run(gltf, Preset::Web).report.largest_error.distance;
    let without = error(&gltf);
    let stray = gltf.part("stray", &rock(), None);
    gltf.json["nodes"][stray]["translation"] = json!([500_000, 0, 0]);
    assert!(error(&gltf) < 5.0 * without);
}

#[test]
fn uvs_are_rounded_for_their_texture_transform() {
    let mut rng = Rng::with_seed(4);
    let mut gltf = scattered((0..10).map(|_| Solid::lump(&mut rng).mapped()));
    let (material, texture) = (gltf.material("tiled", [1.0; 4]), gltf.texture());
    gltf.json["materials"][material]["pbrMetallicRoughness"]["baseColorTexture"] =
        json!({ "index": texture });
    let at = "/materials/0/pbrMetallicRoughness/baseColorTexture";
    gltf.extend(at, "KHR_texture_transform", json!({ "scale": [2000, 2000] }));
    dress(&mut gltf, material);
    assert_kept(gltf);
}

/// An accessor of a lump's vertex colours, from black to `brightest`.
fn colour_ramp(gltf: &mut Gltf, brightest: f64) -> usize {
    let vertices = rock().positions.len();
    gltf.floats((0..vertices).map(|vertex| [brightest * vertex as f64 / vertices as f64; 3]))
}

/// Ten lumps that share one ramp of dark colours.
fn dark_lumps() -> Gltf {
    let mut rng = Rng::with_seed(4);
    let mut gltf = scattered((0..10).map(|_| Solid::lump(&mut rng)));
    let ramp = colour_ramp(&mut gltf, 0.01);
    for mesh in 0..10 {
        gltf.json["meshes"][mesh]["primitives"][0]["attributes"]["COLOR_0"] = ramp.into();
    }
    gltf
}

#[test]
fn dark_colours_keep_their_levels() {
    assert_kept(dark_lumps());
}

#[test]
fn colours_are_rounded_for_a_base_colour_that_magnifies_them() {
    for factor in [255.0, -1.0, 1e38] {
        let mut gltf = dark_lumps();
        let material = gltf.material("glaring", [1.0, factor, 1.0, 1.0]);
        dress(&mut gltf, material);
        assert_kept(gltf);
    }
}

#[test]
fn colours_are_rounded_for_an_instance_that_magnifies_them() {
    let mut gltf = dark_lumps();
    let attributes = json!({ "_COLOR_0": gltf.floats([[1.0, 100.0, 1.0]]) });
    gltf.extend("/nodes/0", "EXT_mesh_gpu_instancing", json!({ "attributes": attributes }));
    // Data that several meshes share is not rounded in place.
    let own = colour_ramp(&mut gltf, 0.02);
    gltf.json["meshes"][0]["primitives"][0]["attributes"]["COLOR_0"] = own.into();
    assert_kept(gltf);
}

#[test]
fn glossy_surfaces_get_finer_normals() {
    let turned_by = |roughness: f64| {
        let mut gltf = scattered([Solid::sphere(40, 30)]);
        let material = gltf.material("paint", [1.0; 4]);
        gltf.json["materials"][material]["pbrMetallicRoughness"]["roughnessFactor"] =
            roughness.into();
        dress(&mut gltf, material);
        let (input, result) = (gltf.glb(), run(&gltf, Preset::Web));
        let measured =
            verify(Input::Bytes(&input), Input::Bytes(&result.bytes), &options(Preset::Web));
        measured.unwrap().largest_deviation.degrees
    };
    assert!(turned_by(0.1) <= 0.25 && turned_by(0.9) > 0.25);
}

#[test]
fn blended_copies_whose_layers_are_in_another_order_stay_apart() {
    let layers = [rock(), rock().transformed(scaling(0.5, 0.6, 0.7))];
    let [inward, outward] =
        [[0, 1], [1, 0]].map(|order| Solid::joined(order.map(|k| layers[k].clone())));
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(4));
    let glass = gltf.material("glass", [1.0, 1.0, 1.0, 0.3]);
    for solid in [&inward, &outward].into_iter().cycle().take(8) {
        let place = placement(&mut rng).translation;
        gltf.part("vase", &solid.transformed(at(place.x, place.y, place.z)), Some(glass));
    }
    assert_eq!(run(&gltf, Preset::Share).triangles(), 2 * 200);
}

#[test]
fn a_frame_may_be_reordered_although_its_glass_may_not() {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(4));
    let (wood, glass) =
        (gltf.material("wood", [1.0; 4]), gltf.material("glass", [1.0, 1.0, 1.0, 0.3]));
    for _ in 0..8 {
        let place = placement(&mut rng);
        let frame = gltf.primitive(&rock().transformed(place).shuffled(&mut rng), Some(wood));
        let pane = gltf.primitive(&Solid::cuboid(3.0, 2.0, 0.1).transformed(place), Some(glass));
        let mesh = gltf.add("meshes", json!({ "primitives": [frame, pane] }));
        gltf.node(None, json!({ "name": "window", "mesh": mesh }));
    }
    for preset in [Preset::Share, Preset::Instance] {
        assert_eq!(run(&gltf, preset).triangles(), 100 + 12);
    }
}

/// How far `web` moves anything, where large panels lie `gap` behind others, which `change` alters.
fn error_with_layers(gap: f64, layers: u32, change: impl Fn(&mut Gltf, Solid) -> Solid) -> f64 {
    let ((mut gltf, materials), askew) = (two_colours(), placement(&mut Rng::with_seed(4)));
    for (side, material) in materials.into_iter().enumerate() {
        let place = |k: u32| askew * at(0.37 * f64::from(k), 0.0, gap * side as f64);
        let panels = Solid::joined((0..layers).map(|k| panel(90.0, 60.0).transformed(place(k))));
        let solid = if side == 0 { panels } else { change(&mut gltf, panels) };
        for floor in 0..10 {
            let place = at(0.0, 3.7 * f64::from(floor), 0.0);
            gltf.part("panel", &solid.transformed(place), Some(material));
        }
    }
    // Enough small parts that compressing pays.
    let mut rng = Rng::with_seed(4);
    for _ in 0..30 {
        gltf.part("grit", &Solid::lump(&mut rng).transformed(scaling(0.005, 0.005, 0.005)), None);
    }
    let result = run(&gltf, Preset::Web);
    assert!(result.requires("KHR_mesh_quantization"));
    result.report.largest_error.distance
}

#[test]
fn a_double_sided_layer_counts_whichever_way_it_faces() {
    let turned_over = |double_sided: bool| {
        error_with_layers(0.001, 1, |gltf, solid| {
            gltf.json["materials"][1]["doubleSided"] = double_sided.into();
            solid.inside_out()
        })
    };
    let errors = [true, false].map(turned_over);
    assert!(errors[0] <= 0.001 / 4.0 && errors[1] > 0.001 / 4.0, "{errors:?}");
}

#[test]
fn more_layers_than_can_be_listed_keep_their_gap() {
    assert!(error_with_layers(0.001, 12, |_, solid| solid) <= 0.001 / 4.0);
}

#[test]
fn a_sheet_with_a_face_on_each_side_has_no_thickness_to_keep() {
    let sheet = |k: u32| {
        let front =
            panel(3.0 + f64::from(k), 2.0).transformed(placement(&mut Rng::with_seed(k.into())));
        let mut back = front.clone().recut().inside_out();
        back.normals.iter_mut().for_each(|normal| *normal = -*normal);
        Solid::joined([front, back])
    };
    let mut gltf = Gltf::new();
    (0..30).for_each(|k| _ = gltf.part("flag", &sheet(k), None));
    assert_kept(gltf);
}

#[test]
fn a_hairline_that_only_one_copy_draws_is_neither_lost_nor_spread() {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(4));
    for has_hairline in [true, false, false, true, false, true] {
        let mut solid = Solid::cuboid(1.0, 2.0, 3.0);
        if has_hairline {
            // Through the inside, and narrower than the noise of so large a scene.
            let corner = solid.positions[0];
            let opposite = DVec3::new(0.0, 0.0, 3.0) - corner;
            let first = solid.positions.len() as u32;
            solid.positions.extend([corner, corner + DVec3::X * 2e-4, opposite]);
            solid.normals.extend([DVec3::Y; 3]);
            solid.indices.extend(first..first + 3);
        }
        let far_off = at(rng.f64() * 5000.0, 0.0, 0.0);
        let node = gltf.part("crate", &solid.transformed(placement(&mut rng)), None);
        gltf.json["nodes"][node]["translation"] = json!(far_off.translation.to_array());
    }
    for preset in PRESETS {
        run(&gltf, preset);
    }
}

#[test]
fn parts_that_are_left_alone_count_among_those_that_a_stray_is_far_from() {
    let mut gltf = Gltf::new();
    let round = Solid::rod(16, 0.004, 50.0);
    let oval = round.transformed(scaling(1.2, 0.6, 1.0));
    for (index, solid) in [&round, &round, &round, &oval, &oval].into_iter().enumerate() {
        gltf.part("cable", &solid.transformed(at(0.1 * index as f64, 0.0, 0.0)), None);
    }
    gltf.part("stray", &rock().transformed(at(1e8, 0.0, 0.0) * scaling(99.0, 99.0, 99.0)), None);
    for mesh in [0, 1] {
        let positions = &gltf.json["meshes"][mesh]["primitives"][0]["attributes"]["POSITION"];
        gltf.extend(&format!("/accessors/{positions}"), "HYPAR_info", json!({}));
    }
    for preset in PRESETS {
        run(&gltf, preset);
    }
}
