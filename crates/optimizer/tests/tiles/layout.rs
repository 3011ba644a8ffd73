//! Which parts go into which tiles.

use crate::support::*;

#[test]
fn a_site_that_fits_both_budgets_is_one_tile() {
    let tiles = |count| {
        Site::unchecked(&[&scene_of(&lumps(count))], &TileOptions::default()).unwrap().report.tiles
    };
    assert_eq!(tiles(990).len(), 1);
    let over_the_triangles = tiles(1010);
    assert!(
        over_the_triangles.len() > 2
            && over_the_triangles.iter().all(|tile| tile.triangles <= 100_000)
    );
}

#[test]
fn boxes_are_tight_and_z_up() {
    let block = Solid::cuboid(2.0, 4.0, 8.0).transformed(at(10.0, 20.0, 30.0));
    let middle = block.positions.iter().sum::<DVec3>() / block.positions.len() as f64;
    let tileset = Site::of(&[&scene_of(&[block])]).tileset();
    let found: Vec<f64> =
        serde_json::from_value(tileset["root"]["boundingVolume"]["box"].clone()).unwrap();
    let expected = [middle.x, -middle.z, middle.y, 1.0, 0.0, 0.0, 0.0, 4.0, 0.0, 0.0, 0.0, 2.0];
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.02), "{found:?}");
}

#[test]
fn a_mesh_that_merges_everything_is_divided_and_keeps_its_name() {
    let mut gltf = Gltf::new();
    gltf.part("the whole town", &Solid::joined(lumps(100)), None);
    let site = Site::of(&[&gltf]);
    site.assert_several_tiles_within_size();
    assert_eq!(site.tiles_with("the whole town").len(), site.report.tiles.len());
}

#[test]
fn copies_of_a_piece_that_is_over_the_size_stay_together() {
    let mut ball = Solid::sphere(80, 50);
    let mut rng = Rng::with_seed(2);
    ball.positions.iter_mut().for_each(|point| *point *= 1.0 + 0.02 * rng.f64());
    let balls: Vec<Solid> =
        (0..6).map(|index| ball.transformed(at(3.0 * f64::from(index), 0.0, 0.0))).collect();
    let report = Site::of(&[&scene_of(&balls)]).report;
    let leaves: Vec<_> = report.tiles.iter().filter(|tile| tile.distance.is_none()).collect();
    assert!(leaves.len() == 1 && leaves[0].bytes > TILE_SIZE);
    assert!(
        report.warnings[0].contains("over the tile size") && report.warnings[0].contains("part 0")
    );
}

#[test]
fn copies_of_a_shape_are_stored_about_once() {
    let (shapes, mut rng) = (lumps(40), Rng::with_seed(3));
    let copies = (0..400).map(|index| shapes[index % 40].transformed(placement(&mut rng)));
    let site = Site::of(&[&scene_of(&copies.collect::<Vec<_>>())]);
    site.assert_several_tiles_within_size();
    let once: usize = shapes.iter().map(|shape| shape.indices.len() / 3).sum();
    assert!(site.report.after.stored_triangles < 2 * once as u64, "{:?}", site.report.after);
}

#[test]
fn moving_one_part_changes_few_tiles() {
    let solids = lumps(400);
    let before = Site::unchecked(&[&scene_of(&solids)], &options()).unwrap();
    assert!(before.report.tiles.len() >= 25);
    for moved in [0, 155, 399] {
        let mut solids = solids.clone();
        solids[moved] = solids[moved].transformed(at(0.3, 0.2, 0.1));
        let after = Site::unchecked(&[&scene_of(&solids)], &options()).unwrap();
        let changed =
            after.report.tiles.iter().filter(|tile| !before.files.contains_key(&tile.uri));
        let (coarse, leaves): (Vec<_>, Vec<_>) = changed.partition(|tile| tile.distance.is_some());
        assert!((1..=2).contains(&leaves.len()), "part {moved}");
        assert!(10 * (coarse.len() + leaves.len()) <= after.report.tiles.len(), "part {moved}");
    }
}

#[test]
fn the_files_are_the_same_at_any_thread_count() {
    let gltf = large::plant(300);
    let [one, four] = [1, 4].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Site::unchecked(&[&gltf], &options()).unwrap().files)
    });
    assert!(one.len() > 3 && one == four);
}

#[test]
fn each_input_is_a_group_and_a_subtree() {
    let solids = lumps(100);
    let site = Site::of(&[&scene_of(&solids[..50]), &Gltf::new(), &scene_of(&solids[50..])]);
    assert_eq!(
        site.report.warnings,
        ["input 2: its default scene draws nothing, so it has no tiles"]
    );
    let tileset = site.tileset();
    assert_eq!(tileset["groups"][2]["properties"]["input"], "input 3");
    for (top, group) in tileset["root"]["children"].as_array().unwrap().iter().zip([0, 2]) {
        assert_eq!(top["content"]["group"], group);
        assert_eq!(top["children"][0]["content"]["group"], group);
    }
}

#[test]
fn options_that_make_no_sense_are_refused() {
    let problem = |json: &str| TileOptions::from_json(json).unwrap_err().to_string();
    assert!(problem(r#"{"tileSize": 2}"#).contains("give a unit"));
    assert!(problem(r#"{"origin": [52, 100, 0]}"#).contains("longitude comes first"));
    assert!(problem(r#"{"origin": [5, 52]}"#).contains("a height"));
    assert!(problem(r#"{"tilesize": 5000}"#).contains("tilesize"));
    let options = TileOptions::from_json(r#"{"tileSize": "2MB", "origin": [5, 52, 0]}"#).unwrap();
    assert_eq!((options.tile_size, options.options.preset), (2_000_000, Preset::Web));
    assert!(
        Site::unchecked(&[&Gltf::new()], &options)
            .is_err_and(|error| error.to_string().contains("nothing to tile"))
    );
}
