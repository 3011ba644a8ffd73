//! What the report says of the view that frames the site.

use crate::support::*;

#[test]
fn a_site_of_large_parts_is_fetched_whole_and_each_texture_counts_once() {
    let mut gltf = Gltf::new();
    let texture = gltf.texture();
    let colour = json!({ "baseColorTexture": { "index": texture } });
    let material = gltf.add("materials", json!({ "pbrMetallicRoughness": colour }));
    for solid in lumps(60) {
        gltf.part("part", &solid.mapped(), Some(material));
    }
    let site = Site::of(&[&gltf]);
    site.assert_several_tiles_within_size();
    let TileReport { framing_view: view, before, after, tiles, .. } = site.report;
    assert_eq!((view.tiles, view.bytes), (tiles.len() as u64, after.bytes));
    assert_eq!(view.triangles, before.stored_triangles);
}

#[test]
fn parts_too_small_to_see_are_not_counted_in_any_unit_or_place() {
    let mut solids = lumps(100);
    solids.push(Solid::cuboid(4000.0, 1.0, 4000.0).transformed(at(0.0, -5.0, 0.0)));
    let mut gltf = scene_of(&solids);
    gltf.extend("", "CESIUM_RTC", json!({ "center": [6_378_000, 0, 0] }));
    for units in [Units::Metres, Units::Millimetres] {
        let mut options = options();
        options.units = Some(units);
        let report = Site::unchecked(&[&gltf], &options).unwrap().report;
        assert!(report.tiles.len() > 3);
        assert_eq!((report.framing_view.tiles, report.framing_view.bytes), (1, report.first_bytes));
        assert!(report.tiles[0].distance.is_some());
        assert!((4..report.before.stored_triangles / 2).contains(&report.framing_view.triangles));
    }
}

#[test]
fn every_copy_counts_as_drawn() {
    let cube = Solid::cuboid(1.0, 2.0, 3.0);
    let copies: Vec<Solid> =
        (0..200).map(|index| cube.transformed(at(2.0 * index as f64, 0.0, 0.0))).collect();
    let report = Site::with(&[&scene_of(&copies)], &TileOptions::default()).report;
    assert!(report.after.stored_triangles < 100);
    assert_eq!(report.framing_view.triangles, 200 * 12);
}
