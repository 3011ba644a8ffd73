//! Faces that have moved, turned over, come or gone.

use super::*;

/// Damages the block as it is, and cut another way.
fn assert_found(change: Change, damage: impl Fn(&mut Solid)) {
    for mut solid in [block(), block().recut()] {
        damage(&mut solid);
        assert_eq!(changes(&scene(block()), &scene(solid)), [("second".to_owned(), change)]);
    }
}

fn assert_found_in_json(change: Change, damage: impl Fn(&mut Gltf)) {
    for mut after in [scene(block()), scene(block().recut())] {
        damage(&mut after);
        assert_eq!(changes(&scene(block()), &after)[0], ("second".to_owned(), change));
    }
}

#[test]
fn order_triangulation_and_spelling_do_not_matter() {
    let mut after = scene(block().recut().shuffled(&mut Rng::with_seed(1)));
    after.json["materials"][1]["name"] = "other".into();
    after.json["materials"][1]["doubleSided"] = false.into();
    assert_eq!(changes(&scene(block()), &after), []);
}

#[test]
fn a_moved_part() {
    assert_found_in_json(Change::Missing, |gltf| {
        gltf.json["nodes"][1]["scale"] = json!([1.001, 1.001, 1.001])
    });
    assert_eq!(changes(&scene(block()), &scene(block().transformed(at(0.0, 2e-4, 0.0)))).len(), 1);
}

#[test]
fn a_flipped_face() {
    assert_found(Change::Facing, |solid| solid.indices.swap(0, 1));
}

#[test]
fn a_dropped_part_or_face() {
    assert_found_in_json(Change::Missing, |gltf| gltf.json["scenes"][0]["nodes"] = json!([0]));
    assert_found(Change::Missing, |solid| solid.indices.truncate(33));
}

#[test]
fn a_doubled_part() {
    assert_found_in_json(Change::Doubled, |gltf| {
        _ = gltf.node(None, json!({ "name": "second", "mesh": 1 }))
    });
}

#[test]
fn one_of_two_coincident_parts_dropped() {
    assert_eq!(changes(&scene(Solid::joined([block(), block()])), &scene(block())).len(), 1);
}

#[test]
fn a_swapped_material() {
    assert_found_in_json(Change::Material, |gltf| {
        gltf.json["meshes"][1]["primitives"][0]["material"] = 0.into()
    });
}

#[test]
fn a_changed_name() {
    assert_found_in_json(Change::Name, |gltf| gltf.json["nodes"][1]["name"] = "third".into());
}

#[test]
fn a_changed_normal_or_uv() {
    assert_found(Change::Normal, |solid| {
        solid.normals[2] = DQuat::from_rotation_z(0.04) * solid.normals[2]
    });
    assert_found(Change::Uv, |solid| solid.uvs[2].x += 1e-3);
}

#[test]
fn a_quad_folded_the_other_way() {
    let mut bent = block();
    bent.positions[2].y -= 0.01;
    assert_eq!(changes(&scene(bent.clone()), &scene(bent.recut())).len(), 1);
}

#[test]
fn a_small_hole_in_a_face_that_was_cut_more_finely() {
    let flat = |corners: &[(f64, f64)], indices: &[u32]| Solid {
        positions: corners.iter().map(|&(x, y)| DVec3::new(x, y, 0.0)).collect(),
        normals: vec![DVec3::Z; corners.len()],
        uvs: Vec::new(),
        indices: indices.to_vec(),
    };
    let corners = [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (0.1, 0.1), (0.12, 0.1), (0.1, 0.12)];
    let ring = [0, 1, 4, 0, 4, 3, 1, 2, 5, 1, 5, 4, 2, 0, 3, 2, 3, 5];
    let whole = scene(flat(&corners, &[0, 1, 2]));
    assert_eq!(changes(&whole, &scene(flat(&corners, &[&ring[..], &[3, 4, 5]].concat()))), []);
    assert_eq!(
        changes(&whole, &scene(flat(&corners, &ring))),
        [("second".to_owned(), Change::Missing)]
    );
}

#[test]
fn a_moved_camera() {
    let [before, after] = [0, 1].map(|x| {
        let mut gltf = scene(block());
        gltf.add(
            "cameras",
            json!({ "type": "perspective", "perspective": { "yfov": 1, "znear": 0.1 } }),
        );
        gltf.node(None, json!({ "name": "eye", "camera": 0, "translation": [x, 0, 0] }));
        gltf
    });
    assert_eq!(changes(&before, &after), [("eye".to_owned(), Change::CameraOrLight)]);
}

#[test]
fn one_damaged_part_in_a_scene_of_many_regions() {
    let before = large::plant(1500);
    let mut after = before.clone();
    after.json["nodes"][777]["translation"] = json!([0.01, 0, 0]);
    assert_eq!(changes(&before, &before), []);
    assert_eq!(changes(&before, &after), [("part 777".to_owned(), Change::Missing)]);
}

#[test]
fn another_default_scene() {
    let mut before = scene(block());
    before.add("scenes", json!({ "nodes": [0] }));
    let mut after = before.clone();
    after.json["scene"] = 1.into();
    assert_eq!(changes(&before, &after), [(String::new(), Change::Structure)]);
}

#[test]
fn a_part_that_moved_is_not_blamed_on_what_it_lay_against() {
    let [before, after] = [0.0, 0.1].map(|x| {
        let mut gltf = scene(block().transformed(at(x, 0.0, 0.0)));
        gltf.part("floor", &Solid::cuboid(9.0, 9.0, 0.5), Some(0));
        gltf
    });
    assert_eq!(changes(&before, &after), [("second".to_owned(), Change::Missing)]);
}

/// Each triangle is a fifth as wide as its bound.
fn strips() -> Solid {
    sheet(100.0, 0.1, [1, 100])
}

#[test]
fn slivers_that_are_flipped() {
    let mut one_flipped = strips();
    one_flipped.indices.swap(300, 301);
    for after in [strips().inside_out(), one_flipped] {
        for options in [exact(), web()] {
            assert_eq!(
                change(&scene(strips()), &scene(after.clone()), &options),
                Some(Change::Facing)
            );
        }
    }
    assert_eq!(changes(&scene(strips()), &scene(strips().recut())), []);
}

#[test]
fn a_flipped_mesh_that_is_denser_than_its_bound() {
    let dense =
        |patch: Solid| scene(Solid::joined([patch, rock().transformed(at(90.0, 0.0, 0.0))]));
    let patch = sheet(0.05, 0.05, [40, 40]);
    assert_eq!(
        change(&dense(patch.clone()), &dense(patch.inside_out()), &web()),
        Some(Change::Facing)
    );
}

#[test]
fn slivers_with_other_attributes() {
    let painted = |colour: [f64; 3]| {
        let mut gltf = scene(strips());
        gltf.json["materials"][1]["pbrMetallicRoughness"]["baseColorFactor"] = json!([1, 1, 1, 1]);
        primitive(&mut gltf, 1)["attributes"]["COLOR_0"] = gltf.floats(vec![colour; 202]).into();
        gltf
    };
    assert_eq!(
        change(&painted([0.0, 0.0, 1.0]), &painted([1.0, 0.0, 0.0]), &exact()),
        Some(Change::Colour)
    );

    let mut bent = strips();
    bent.normals[100] = DVec3::X;
    assert_eq!(change(&scene(strips()), &scene(bent), &exact()), Some(Change::Normal));
}

#[test]
fn a_stray_part_loosens_no_bound() {
    let [before, after] = [0.0, 0.005].map(|x| {
        let mut gltf = scene(block().transformed(at(x, 0.0, 0.0)));
        for (index, x) in [3.0, 6.0, 9.0, 5000.0].into_iter().enumerate() {
            gltf.part(&format!("other {index}"), &block().transformed(at(x, 0.0, 0.0)), None);
        }
        gltf
    });
    assert_eq!(change(&before, &after, &web()), Some(Change::Missing));
}

#[test]
fn a_face_that_crosses_another_at_a_probe_is_not_its_double() {
    let floor = sheet(1.0, 1.0, [1, 1]);
    let recut = floor.clone().recut();
    let [a, b, c] = [0, 1, 2].map(|corner| recut.positions[recut.indices[corner] as usize]);
    let probed = DAffine3::from_translation(a * 0.38 + b * 0.33 + c * 0.29);
    // Upright but for rounding, which leans it one way before and the other way after.
    let wall = |lean: f64| {
        let upright = DAffine3::from_rotation_x(90_f64.to_radians() + lean);
        sheet(1.0, 1.0, [1, 1]).transformed(probed * upright * at(-0.7, -0.3, 0.0))
    };
    let bare = |floor: Solid, lean: f64| {
        let mut gltf = scene(Solid::joined([floor, wall(lean)]));
        primitive(&mut gltf, 1)["attributes"].as_object_mut().unwrap().remove("NORMAL");
        gltf
    };
    assert_eq!(changes(&bare(floor, 1e-5), &bare(recut, -1e-5)), []);
}

#[test]
fn a_face_of_a_huge_part_may_leave_its_double_in_a_small_one() {
    let [before, after] = [0.0, 0.05].map(|shift| {
        let tile = sheet(1.0, 1.0, [1, 1]);
        let far = tile.transformed(at(2000.0, 0.0, 0.0));
        let huge = Solid::joined([tile.clone(), far]).transformed(at(0.0, 0.0, shift));
        let mut gltf = Gltf::new();
        [huge, tile].iter().for_each(|solid| _ = gltf.part("tile", solid, None));
        gltf
    });
    assert_eq!(changes(&before, &after), []);
}
