//! Thin parts, seams, layers and the order of blending. Every change here is within the bound on
//! points, so only a rule can find it.

use super::*;

/// Parts in the materials 0 and 1, beside rocks that make the scene about 100 wide. Under `web`
/// a large part's points may move by 3 mm.
fn site(parts: &[(Solid, usize)]) -> Gltf {
    let mut gltf = scene(rock().transformed(at(95.0, 0.0, 0.0)));
    for (index, (solid, material)) in parts.iter().enumerate() {
        gltf.part(&format!("part {index}"), solid, Some(*material));
    }
    // A single far rock would count as a stray.
    gltf.part("third", &rock().transformed(at(90.0, 0.0, 0.0)), Some(1));
    gltf
}

fn found(before: &[(Solid, usize)], after: &[(Solid, usize)]) -> Option<Change> {
    let mut without_names = web();
    without_names.verify_names = false;
    let mut unnamed = site(after);
    unnamed.json["nodes"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|node| node["name"] = "".into());
    let found = change(&site(before), &site(after), &web());
    assert_eq!(change(&site(before), &unnamed, &without_names), found);
    found
}

fn raised(solid: &Solid, z: f64) -> Solid {
    solid.transformed(at(0.0, 0.0, z))
}

#[test]
fn a_cable_keeps_its_section() {
    let cable = |radius: f64| [(Solid::rod(8, radius, 50.0), 0)];
    assert_eq!(found(&cable(0.0025), &cable(0.0026)), None);
    assert_eq!(found(&cable(0.0025), &cable(0.004)), Some(Change::Thickness));
    assert_eq!(found(&cable(0.0025), &cable(0.0)), Some(Change::Thickness));
}

#[test]
fn a_plate_may_shift_but_not_thin() {
    let plate = |thickness: f64| Solid::cuboid(4.0, 4.0, thickness);
    assert_eq!(found(&[(plate(0.002), 0)], &[(raised(&plate(0.002), 0.002).recut(), 0)]), None);
    assert_eq!(found(&[(plate(0.002), 0)], &[(plate(0.0015).recut(), 0)]), Some(Change::Thickness));
}

#[test]
fn each_piece_of_a_part_keeps_its_section() {
    let mast = |radius: f64| {
        [(
            Solid::joined([Solid::cuboid(4.0, 4.0, 1.0), raised(&Solid::rod(6, radius, 9.0), 2.0)]),
            0,
        )]
    };
    assert_eq!(found(&mast(0.002), &mast(0.003)), Some(Change::Thickness));
}

#[test]
fn the_volume_of_a_huge_spike_is_not_mistaken_for_a_change() {
    let mut spike = Solid::rod(8, 0.004, 50.0);
    let tip = spike.positions[0];
    spike
        .positions
        .iter_mut()
        .filter(|position| **position == tip)
        .for_each(|position| position.x = -2.6e15);
    let [before, after] = [0.5356378, 0.5356379].map(|y: f64| {
        let mut gltf = scene(spike.clone());
        gltf.json["nodes"][1]["rotation"] = json!([-0.4185261, y, -0.7327639, 0.0313853]);
        gltf
    });
    assert_eq!(change(&before, &after, &web()), None);
}

#[test]
fn an_open_strip_keeps_its_width() {
    let strip = |width: f64| [(sheet(20.0, width, [1, 1]), 0)];
    assert_eq!(found(&strip(0.004), &strip(0.0042)), None);
    assert_eq!(found(&strip(0.004), &strip(0.002)), Some(Change::Thickness));
}

#[test]
fn a_seam_between_parts_stays_shut() {
    let floor = |[first, second]: [f64; 2]| {
        let tile = sheet(2.0, 2.0, [1, 1]);
        [
            (tile.transformed(at(first, 0.0, 0.0)), 0),
            (tile.transformed(at(2.0 + second, 0.0, 0.0)).recut(), 0),
        ]
    };
    assert_eq!(found(&floor([0.0, 0.0]), &floor([0.002, 0.002])), None);
    assert_eq!(found(&floor([0.0, 0.0]), &floor([0.0, 0.002])), Some(Change::Seam));
}

#[test]
fn a_crack_that_noise_left_in_a_surface_is_no_seam_with_its_double() {
    let half = |x: f64| sheet(2.0, 2.0, [1, 1]).transformed(at(x, 0.0, 0.0));
    let cracked = Solid::joined([half(-2.0), half(1e-9)]);
    let doubled = |shift: f64| [(cracked.clone(), 0), (raised(&cracked, shift), 0)];
    assert_eq!(found(&doubled(0.0), &doubled(0.002)), None);
}

#[test]
fn a_seam_between_the_materials_of_a_mirrored_part_stays_shut() {
    let [before, after] = [0.0, 0.002].map(|gap| {
        let (mut walls, mut lid) = (block(), raised(&block(), gap));
        walls.indices.truncate(30);
        lid.indices.drain(..30);
        let mut gltf = site(&[(walls, 0)]);
        let lid = gltf.primitive(&lid, Some(1));
        gltf.json["meshes"][2]["primitives"].as_array_mut().unwrap().push(lid);
        gltf.json["nodes"][2]["scale"] = json!([-1, 1, 1]);
        gltf
    });
    assert_eq!(change(&before, &after, &web()), Some(Change::Seam));
}

#[test]
fn closed_solids_that_touch_may_part_by_a_hair() {
    let stack = |gap: f64| [(block(), 0), (raised(&block(), 0.5 + gap), 1)];
    assert_eq!(found(&stack(0.0), &stack(0.002)), None);
}

#[test]
fn a_sign_stays_before_its_wall() {
    let signed = |gap: f64, material: usize| {
        let sign = sheet(0.5, 0.5, [1, 1]).transformed(at(2.0, 0.5, gap));
        [(sheet(4.0, 4.0, [1, 1]), 0), (sign, material)]
    };
    assert_eq!(found(&signed(0.001, 1), &signed(0.0006, 1)), None);
    assert_eq!(found(&signed(0.001, 1), &signed(0.0003, 1)), Some(Change::Layer));
    assert_eq!(found(&signed(0.001, 1), &signed(-0.001, 1)), Some(Change::Layer));
    // In one material no order shows, and a depth buffer cannot keep one this close.
    assert_eq!(found(&signed(0.001, 0), &signed(-0.001, 0)), None);
    assert_eq!(found(&signed(0.0002, 1), &signed(-0.0002, 1)), None);
}

#[test]
fn a_sign_that_faces_its_wall_stays_before_it_if_its_back_is_drawn() {
    let signed = |gap: f64, is_double_sided: bool| {
        let turned = at(2.0, 1.0, gap) * DAffine3::from_rotation_x(std::f64::consts::PI);
        let sign = sheet(0.5, 0.5, [1, 1]).transformed(turned);
        let mut gltf = site(&[(sheet(4.0, 4.0, [1, 1]), 0), (sign, 1)]);
        gltf.json["materials"][1]["doubleSided"] = is_double_sided.into();
        gltf
    };
    let found = |gap, both| change(&signed(0.001, both), &signed(gap, both), &web());
    assert_eq!(found(0.0006, true), None);
    assert_eq!(found(-0.001, true), Some(Change::Layer));
    assert_eq!(found(-0.001, false), None);
}

#[test]
fn a_poster_stays_before_a_wall_of_the_same_atlas() {
    let posted = |gap: f64| {
        let poster = sheet(0.5, 0.5, [1, 1]).mapped().transformed(at(2.0, 0.5, gap));
        let mut gltf = site(&[(sheet(4.0, 4.0, [1, 1]).mapped(), 0), (poster, 0)]);
        gltf.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] =
            json!({ "index": gltf.texture() });
        gltf
    };
    assert_eq!(change(&posted(0.001), &posted(0.0006), &web()), None);
    assert_eq!(change(&posted(0.001), &posted(-0.001), &web()), Some(Change::Layer));
}

#[test]
fn a_wide_ground_loosens_no_other_bound() {
    let village = |shift: f64| {
        let mut gltf = Gltf::new();
        gltf.part(
            "ground",
            &Solid::cuboid(4000.0, 1.0, 4000.0).transformed(at(0.0, -9.0, 0.0)),
            None,
        );
        for house in 0..3 {
            let place = at(f64::from(house) * 10.0 - 10.0 + shift, 0.0, 0.0);
            gltf.part(
                &format!("house {house}"),
                &Solid::cuboid(8.0, 8.0, 8.0).transformed(place),
                None,
            );
        }
        gltf
    };
    assert_eq!(change(&village(0.0), &village(0.003), &web()), None);
    assert_eq!(change(&village(0.0), &village(0.03), &web()), Some(Change::Missing));
}

#[test]
fn blended_triangles_keep_their_order_where_it_shows() {
    let vase = |order: [f64; 2], alpha: f64| {
        let mut gltf = Gltf::new();
        let glass = gltf.material("glass", [1.0, 1.0, 1.0, alpha]);
        let shells = order.map(|size| Solid::cuboid(size, size, size));
        gltf.part("vase", &Solid::joined(shells), Some(glass));
        gltf
    };
    let found =
        |alpha, options| change(&vase([1.0, 2.0], alpha), &vase([2.0, 1.0], alpha), &options);
    assert_eq!([found(0.5, exact()), found(0.5, web())], [Some(Change::BlendOrder); 2]);
    assert_eq!([found(0.1, exact()), found(1.0, exact())], [None; 2]);
    let mut dropping = web();
    dropping.drop.push(Droppable::BlendOrder);
    assert_eq!(found(0.5, dropping), None);
}

#[test]
fn blended_parts_are_merged_only_if_no_other_colour_could_come_between() {
    let windows = |is_merged: bool, other_colour: [f64; 4]| {
        let mut gltf = Gltf::new();
        let (glass, other) =
            (gltf.material("", [0.2, 0.5, 0.9, 0.5]), gltf.material("", other_colour));
        let panes = [0.0, 2.0].map(|z| raised(&sheet(1.0, 1.0, [1, 1]), z));
        let solids = if is_merged { vec![Solid::joined(panes)] } else { panes.to_vec() };
        solids.iter().for_each(|solid| _ = gltf.part("window", solid, Some(glass)));
        gltf.part("other", &raised(&sheet(1.0, 1.0, [1, 1]), 1.0), Some(other));
        gltf
    };
    let found = |other| change(&windows(false, other), &windows(true, other), &web());
    assert_eq!(found([0.9, 0.1, 0.1, 0.5]), Some(Change::BlendOrder));
    assert_eq!([found([0.2, 0.5, 0.85, 0.5]), found([0.9, 0.1, 0.1, 0.05])], [None; 2]);
}

#[test]
fn edges_that_end_at_different_huge_positions_are_no_seam() {
    let mut gltf = scene(block());
    // With these the huge parts are strays, and do not set the size of the scene.
    for place in 0..30 {
        gltf.part("small", &block().transformed(at(5.0 * f64::from(place), 9.0, 0.0)), None);
    }
    gltf.part("large", &sheet(1e31, 1e31, [1, 1]), None);
    gltf.part("larger", &sheet(2e31, 2e31, [1, 1]).transformed(at(0.0, -2e31, 0.0)), None);
    assert!(compare(&gltf, &gltf, &exact()).is_same());
}
