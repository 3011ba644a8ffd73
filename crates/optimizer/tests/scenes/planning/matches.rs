//! Mirrors, stretch and pieces, from file to file, and what must not be merged.

use meshtwin_document::{Document, Source};

use crate::support::*;

fn both_hands(solid: &Solid) -> Gltf {
    scattered(
        (0..10).map(|index| {
            solid.transformed(scaling(if index % 2 == 0 { 1.0 } else { -1.0 }, 1.0, 1.0))
        }),
    )
}

#[test]
fn mirrored_copies_get_their_own_batch_and_no_instance_is_negative() {
    let gltf = both_hands(&rock());
    assert_eq!(run(&gltf, Preset::Share).triangles(), 100);
    let result = run(&gltf, Preset::Instance);
    assert_eq!((result.triangles(), result.batches().len()), (100, 2));
    assert_eq!(result.batches().iter().filter(|batch| batch["scale"][0] == -1).count(), 1);

    let varied = scattered((0..10).map(|index| {
        rock().transformed(
            scaling(if index % 2 == 0 { 1.0 } else { -1.0 }, 1.0, 1.0)
                * scaling(1.0 + index as f64, 1.0 + index as f64, 1.0 + index as f64),
        )
    }));
    let source = Source::from_bytes(run(&varied, Preset::Instance).bytes);
    let document = Document::read(&source).unwrap();
    let scales: Vec<_> =
        document.nodes().iter().filter_map(|node| node.instances()?.get("SCALE")).collect();
    assert!(
        scales.len() == 2
            && scales.iter().all(|&slot| document
                .floats(slot)
                .data
                .iter()
                .all(|&scale| scale > 0.0))
    );
}

#[test]
fn a_symmetric_shape_is_turned_rather_than_mirrored() {
    assert_eq!(
        run_unframed(&both_hands(&Solid::rod(9, 1.0, 3.0)), Preset::Instance).batches().len(),
        1
    );
}

#[test]
fn a_normal_mapped_mesh_is_not_mirrored() {
    let mut gltf = both_hands(&rock().mapped());
    let texture = gltf.texture();
    let material = gltf.add("materials", json!({ "normalTexture": { "index": texture } }));
    dress(&mut gltf, material);
    assert_eq!(run(&gltf, Preset::Share).triangles(), 200);
}

#[test]
fn a_volume_material_is_not_scaled() {
    let mut gltf =
        scattered([1.0, 1.0, 2.0, 2.0].map(|size| rock().transformed(scaling(size, size, size))));
    assert_eq!(run(&gltf, Preset::Share).triangles(), 100);
    gltf.material("glass", [1.0; 4]);
    gltf.extend("/materials/0", "KHR_materials_volume", json!({ "thicknessFactor": 0.1 }));
    dress(&mut gltf, 0);
    for preset in PRESETS {
        let result = run(&gltf, preset);
        assert!(
            result.triangles() == 200
                && result.list("nodes").iter().all(|node| node.get("scale").is_none())
        );
    }
}

#[test]
fn pipes_of_many_lengths_and_boxes_of_many_sizes_share_one_mesh_each() {
    let pipes = (1..9).map(|length| Solid::rod(16, 0.1, length as f64));
    let boxes = (1..9).map(|length| Solid::cuboid(length as f64, 1.0 / length as f64, 0.7).recut());
    let gltf = scattered(pipes.chain(boxes));
    for preset in [Preset::Share, Preset::Instance] {
        let result = run(&gltf, preset);
        assert_eq!(result.triangles(), 60 + 12);
        assert!(
            result.report.shapes.iter().all(|shape| shape.kinds.contains(&MatchKind::Stretched))
        );
    }
}

#[test]
fn thousands_of_prisms_with_one_vertex_count_are_told_apart() {
    let result = run(&large::boxes(2000), Preset::Instance);
    assert_eq!(result.report.shapes[0].copies, 1000);
}

#[test]
fn repeated_pieces_leave_their_part_and_the_rest_stays_together() {
    let mut rng = Rng::with_seed(9);
    let joints = (0..6).map(|_| {
        let pieces = [rock(), rock(), rock(), Solid::lump(&mut rng), Solid::lump(&mut rng)];
        Solid::joined(pieces.map(|piece| piece.transformed(placement(&mut rng))))
    });
    let gltf = scattered(joints.collect::<Vec<_>>());
    let result = run(&gltf, Preset::Instance);
    assert_eq!((result.triangles(), result.draw_calls()), (100 + 6 * 200, 7));
    assert_eq!(result.report.parts[0].outcomes, [Outcome::Shared, Outcome::Batched]);
    assert!(!run(&gltf, Preset::Share).report.changed);
}

#[test]
fn pieces_that_always_repeat_together_are_one_shape() {
    let mut rng = Rng::with_seed(9);
    let bolt = Solid::joined([rock(), Solid::lump(&mut rng).transformed(at(0.0, 0.0, 2.0))]);
    let bolts = (0..12).map(|_| bolt.transformed(placement(&mut rng)));
    let result = run_unframed(&scattered([Solid::joined(bolts)]), Preset::Instance);
    assert_eq!((result.triangles(), result.draw_calls()), (200, 1));
}

#[test]
fn soups_strips_and_fans_match_their_indexed_copies() {
    let fan =
        Solid { indices: (1..19).flat_map(|vertex| [0, vertex, vertex + 1]).collect(), ..rock() };
    let strip = Solid {
        indices: (0..18)
            .flat_map(|vertex| {
                if vertex % 2 == 0 {
                    [vertex, vertex + 1, vertex + 2]
                } else {
                    [vertex, vertex + 2, vertex + 1]
                }
            })
            .collect(),
        ..rock()
    };
    for (list, mode) in [(fan, 6), (strip, 5)] {
        let pick =
            |values: &[DVec3]| list.indices.iter().map(|&vertex| values[vertex as usize]).collect();
        let soup = Solid {
            positions: pick(&list.positions),
            normals: pick(&list.normals),
            ..list.clone()
        };
        let mut gltf = Gltf::new();
        for (solid, x) in
            [(&list, 0.0), (&soup, 3.0), (&Solid { indices: (0..20).collect(), ..rock() }, 6.0)]
        {
            gltf.part("", &solid.transformed(at(x, 0.0, 0.0)), None);
        }
        gltf.json["meshes"][1]["primitives"][0].as_object_mut().unwrap().remove("indices");
        gltf.json["meshes"][2]["primitives"][0]["mode"] = mode.into();
        assert_eq!(run(&gltf, Preset::Share).triangles(), 18);
    }
}

#[test]
fn long_normals_and_degenerate_triangles_do_not_hide_a_copy() {
    let mut gltf = rocks(3);
    let mut untidy = rock();
    untidy.normals.iter_mut().for_each(|normal| *normal *= 3.0);
    untidy.indices.extend([4, 4, 9, 7, 7, 7]);
    gltf.part("untidy", &untidy, None);
    assert_eq!(run_unframed(&gltf, Preset::Instance).draw_calls(), 1);
}

#[test]
fn a_dent_is_merged_only_within_the_tolerance_and_the_max_error() {
    let mut dented = rock();
    dented.positions[20].z += 0.002;
    let input = scattered([rock(), dented]).glb();
    let mut options = options(Preset::Share);
    assert_eq!(run_with(&input, &options).triangles(), 200);
    options.tolerance = 0.01;
    let merged = run_with(&input, &options);
    assert!(
        merged.triangles() == 100 && (0.001..0.003).contains(&merged.report.largest_error.distance)
    );
    options.max_error = Some(0.001);
    assert_eq!(run_with(&input, &options).triangles(), 200);
}

#[test]
fn custom_attributes_must_be_equal() {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(1));
    for (index, id) in [1.0, 1.0, 2.0, 2.0].into_iter().enumerate() {
        gltf.part("", &rock().transformed(placement(&mut rng)), None);
        gltf.json["meshes"][index]["primitives"][0]["attributes"]["_BATCHID"] =
            gltf.floats(vec![[id]; 52]).into();
    }
    assert_eq!(run(&gltf, Preset::Share).triangles(), 200);
    run(&gltf, Preset::Web);
}

#[test]
fn smooth_faces_are_not_cut_another_way_under_a_stretched_node() {
    let mut gltf = scattered([Solid::sphere(8, 4).mapped(), Solid::sphere(8, 4).mapped().recut()]);
    assert_eq!(run(&gltf, Preset::Share).triangles(), 64);
    adopt(&mut gltf, json!({ "scale": [1, 2, 1] }));
    assert_eq!(run(&gltf, Preset::Share).triangles(), 128);
}

#[test]
fn normals_whose_length_does_not_fit_an_f32_have_no_direction() {
    for length in [1e30, 1e-30] {
        let mut gltf = rocks(4);
        for (copy, direction) in [(0, 1.0), (1, -1.0)] {
            gltf.json["meshes"][copy]["primitives"][0]["attributes"]["NORMAL"] =
                gltf.floats(vec![[direction * length, 0.0, 0.0]; 52]).into();
        }
        assert_eq!(run(&gltf, Preset::Share).triangles(), 200);
        run(&gltf, Preset::Web);
    }
}

#[test]
fn large_spheres_match_unless_one_vertex_differs() {
    let sphere = Solid::sphere(100, 50);
    let dented = |vertex: usize| {
        let mut copy = sphere.clone();
        copy.positions[vertex] *= 1.01;
        copy
    };
    // The last two are dented on one ring, and so are copies of each other.
    let gltf = scattered([sphere.clone(), sphere.clone(), dented(700), dented(1500), dented(1533)]);
    assert_eq!(run(&gltf, Preset::Share).triangles(), 3 * 10_000);
}
