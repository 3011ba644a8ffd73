//! What coarse tiles keep of the leaves below them. `Site::of` holds each to its stated error.

use crate::support::*;

fn with_size(gltf: &Gltf, tile_size: u64) -> Site {
    let mut options = options();
    options.tile_size = tile_size;
    Site::with(&[gltf], &options)
}

fn top(site: &Site) -> &TileSummary {
    &site.report.tiles[0]
}

#[test]
fn a_surface_is_cut_and_its_top_tile_is_light_and_near() {
    let site = Site::of(&[&site::terrain(20_000)]);
    site.assert_several_tiles_within_size();
    assert_eq!(site.report.after.drawn_triangles, 20_000);
    assert_eq!(site.tiles_with("ground").len(), site.report.tiles.len());
    assert!(
        top(&site).triangles < 2000 && top(&site).distance.is_some_and(|distance| distance < 0.2),
        "{:?}",
        top(&site)
    );

    let root = &site.tileset()["root"];
    let stated = root["geometricError"].as_f64().unwrap() / top(&site).distance.unwrap();
    assert!(root["refine"] == "REPLACE" && (8.0..8.5).contains(&stated), "{stated}");
}

#[test]
fn a_cloud_is_cut_and_sampled() {
    let site = Site::of(&[&site::cloud(20_000)]);
    site.assert_several_tiles_within_size();
    assert!(top(&site).distance.is_some_and(|distance| distance < 1.5), "{:?}", top(&site));
}

#[test]
fn a_lattice_is_thinned_without_a_hole() {
    let site = Site::of(&[&site::lattice(2000)]);
    site.assert_several_tiles_within_size();
    let (top, all) = (top(&site), site.report.after.drawn_triangles);
    assert!(
        top.triangles < all / 6 && top.distance.is_some_and(|distance| distance < 1.5),
        "{top:?}"
    );
    assert!(site.tiles_with("strut").contains(&0));
}

#[test]
fn copies_stay_instances_of_one_simplified_shape() {
    let ball = Solid::sphere(60, 30);
    let balls = (0..50).map(|index| {
        ball.transformed(at(3.0 * f64::from(index % 7), 0.0, 3.0 * f64::from(index / 7)))
    });
    let site = Site::with(&[&scene_of(&balls.collect::<Vec<_>>())], &TileOptions::default());
    assert!(site.report.after.drawn_triangles > 100_000 && site.leaf_count() == 1);
    assert!(top(&site).triangles < 40_000 && top(&site).draw_calls == 1, "{:?}", top(&site));
    assert!(site.tiles()[0]["nodes"].to_string().contains("EXT_mesh_gpu_instancing"));
}

#[test]
fn mirrored_copies_face_outwards_in_a_coarse_tile() {
    let mut rng = Rng::with_seed(5);
    let mut rock = Solid::sphere(60, 30);
    let tilt = meshtwin_scenes::vector(&mut rng);
    rock.positions.iter_mut().for_each(|point| {
        *point *= 1.0 + 0.3 * point.dot(tilt) * point.x + 0.2 * point.y * point.z.max(0.0)
    });
    let hand = |index: u32| {
        meshtwin_scenes::glam::DAffine3::from_scale(DVec3::new(
            if index.is_multiple_of(2) { 1.0 } else { -1.0 },
            1.0,
            1.0,
        ))
    };
    let rocks: Vec<Solid> = (0..40)
        .map(|index| rock.transformed(at(3.0 * f64::from(index), 0.0, 0.0) * hand(index)))
        .collect();
    let gltf = scene_of(&rocks);
    let site = Site::with(&[&gltf], &TileOptions::default());

    // Unlike the check of a level, that of a simplified model compares the facing and the normals.
    let mut allowed = options().options;
    allowed.simplify = Some((4.0 * top(&site).distance.unwrap()).to_string().parse().unwrap());
    let comparison =
        verify(Input::Bytes(&gltf.glb()), Input::Bytes(&site.files[&top(&site).uri]), &allowed)
            .unwrap();
    let is_turned = |difference: &Difference| {
        matches!(difference.change, Change::Facing | Change::Normal | Change::Missing)
    };
    assert!(!comparison.differences.iter().any(is_turned), "{:?}", comparison.differences);
}

#[test]
fn textures_are_scaled_to_the_level_unless_they_are_to_be_kept() {
    let textures = |site: &Site| {
        let name = site.tiles()[0]["images"][0]["uri"].as_str().unwrap().to_owned();
        let all = site.files.iter().filter(|(path, _)| path.contains("texture-"));
        (
            site.files[&format!("tiles/{name}")].len(),
            all.map(|(_, bytes)| bytes.len()).max().unwrap(),
        )
    };
    let site = with_size(&site::yard(), 60_000);
    let (of_top, largest) = textures(&site);
    assert!(top(&site).distance.is_some() && 2 * of_top < largest, "{of_top} of {largest}");

    let mut options = options();
    (options.tile_size, options.options.textures) = (60_000, Some(Textures::Keep));
    let (of_top, largest) = textures(&Site::unchecked(&[&site::yard()], &options).unwrap());
    assert_eq!(of_top, largest);
}

#[test]
fn a_hidden_part_is_in_no_coarse_tile() {
    let mut gltf = site::lattice(2000);
    let node = gltf.part("curtain", &Solid::cuboid(12.0, 2.0, 12.0), None);
    gltf.extend(&format!("/nodes/{node}"), "KHR_node_visibility", json!({ "visible": false }));
    let site = Site::of(&[&gltf]);
    assert_eq!(site.tiles_with("curtain"), site.leaves_with("curtain"));
    assert!(
        site.leaf_count() < site.report.tiles.len() && site.tileset()["root"]["refine"] == "ADD"
    );
}

#[test]
fn a_blended_primitive_stays_whole_while_the_rest_of_its_mesh_is_cut() {
    let mut gltf = Gltf::new();
    let glass = gltf.material("glass", [0.2, 0.4, 0.9, 0.5]);
    let domes = Solid::joined([5.0, 35.0].map(|x| Solid::sphere(8, 4).transformed(at(x, 3.0, x))));
    let primitives =
        [gltf.primitive(&site::ground(10_000), None), gltf.primitive(&domes, Some(glass))];
    let mesh = gltf.add("meshes", json!({ "primitives": primitives }));
    gltf.node(None, json!({ "name": "park", "mesh": mesh }));
    let site = Site::of(&[&gltf]);
    site.assert_several_tiles_within_size();
    assert_eq!(site.leaves_with("BLEND").len(), 1);
}
