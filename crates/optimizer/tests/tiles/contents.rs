//! What each tile takes along from its input.

use crate::support::*;

fn count(tiles: &[Value], list: &str) -> usize {
    tiles.iter().filter_map(|tile| tile[list].as_array()).map(Vec::len).sum()
}

#[test]
fn every_exhibit_survives() {
    for (name, gltf) in meshtwin_scenes::exhibits() {
        let mut options = options();
        options.tile_size = 5000;
        let comparison = Site::unchecked(&[&gltf], &options).unwrap().compare().unwrap();
        assert!(comparison.is_same(), "{name}: {:?}", comparison.differences);
    }
}

#[test]
fn a_texture_is_written_once_and_named_only_by_the_tiles_that_use_it() {
    let mut gltf = Gltf::new();
    let (rare, common) = (gltf.painted_texture(|x, y| [x as u8, y as u8, 9]), gltf.texture());
    let plain = gltf.add(
        "materials",
        json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": common } } }),
    );
    let coated = gltf.add("materials", json!({}));
    let coat = json!({ "clearcoatFactor": 1, "clearcoatTexture": { "index": rare } });
    gltf.extend(&format!("/materials/{coated}"), "KHR_materials_clearcoat", coat);
    for (index, solid) in lumps(60).iter().enumerate() {
        gltf.part("part", &solid.clone().mapped(), Some(if index == 30 { coated } else { plain }));
    }
    let site = Site::of(&[&gltf]);
    site.assert_several_tiles_within_size();
    let textures = site
        .files
        .keys()
        .filter_map(|name| name.strip_prefix("tiles/"))
        .filter(|name| name.starts_with("texture-"));
    let mut users: Vec<usize> = textures.map(|name| site.leaves_with(name).len()).collect();
    users.sort_unstable();
    assert!(users.len() == 2 && users[0] == 1 && users[1] >= 3, "{users:?}");
    assert!(
        site.tiles_with("PNG").is_empty()
            && site.tiles_with("RIFF").is_empty()
            && site.report.warnings.is_empty()
    );
}

#[test]
fn an_animated_node_stays_whole_and_its_box_holds_its_whole_path() {
    let solids = lumps(70);
    let mut gltf = scene_of(&solids[..64]);
    for (index, loads) in solids[64..].chunks(3).enumerate() {
        let lift = gltf.node(None, json!({ "name": format!("lift {index}") }));
        for load in loads {
            let mesh = gltf.mesh(load, None);
            gltf.node(Some(lift), json!({ "name": format!("load of {index}"), "mesh": mesh }));
        }
        gltf.animate(json!({ "node": lift, "path": "translation" }), &[[0.0; 3], [0.0, 50.0, 0.0]]);
    }
    let site = Site::of(&[&gltf]);
    site.assert_several_tiles_within_size();
    assert_eq!(site.tiles_with("lift 1").len(), 1);
    assert_eq!(site.tiles_with("load of 1"), site.tiles_with("lift 1"));
    assert_eq!(count(&site.tiles(), "animations"), 2);
    let volume = &site.tileset()["root"]["boundingVolume"]["box"];
    let top = volume[2].as_f64().unwrap() + volume[11].as_f64().unwrap();
    assert!((50.0..52.0).contains(&top), "{top}");
}

#[test]
fn a_skinned_part_goes_with_its_joints() {
    let mut gltf = scene_of(&lumps(60));
    let solid = Solid::cuboid(1.0, 1.0, 1.0);
    let node = gltf.part("puppet", &solid, None);
    let joint = gltf.node(None, json!({ "name": "hip", "translation": [0, 40, 0] }));
    let weights = gltf.floats(solid.positions.iter().map(|_| [1.0, 0.0, 0.0, 0.0]));
    let (count_of, view) = (solid.positions.len(), gltf.view(&vec![0; 4 * solid.positions.len()]));
    let joints = gltf.add(
        "accessors",
        json!({ "bufferView": view, "componentType": 5121, "count": count_of, "type": "VEC4" }),
    );
    let attributes = &mut gltf.json["meshes"][node]["primitives"][0]["attributes"];
    (attributes["JOINTS_0"], attributes["WEIGHTS_0"]) = (joints.into(), weights.into());
    gltf.json["nodes"][node]["skin"] = gltf.add("skins", json!({ "joints": [joint] })).into();

    let site = Site::of(&[&gltf]);
    assert_eq!(site.tiles_with("\"hip\""), site.tiles_with("puppet"));
    assert_eq!(count(&site.tiles(), "skins"), 1);
    let volume = &site.tileset()["root"]["boundingVolume"]["box"];
    assert!(volume[2].as_f64().unwrap() + volume[11].as_f64().unwrap() > 40.0);
}

#[test]
fn cameras_lights_markers_and_the_files_extras_are_kept_once() {
    let mut gltf = Gltf::new();
    let camera = gltf
        .add("cameras", json!({ "type": "perspective", "perspective": { "yfov": 1, "znear": 1 } }));
    let storey =
        gltf.node(None, json!({ "name": "storey", "camera": camera, "translation": [1, 2, 3] }));
    gltf.extend("", "KHR_lights_punctual", json!({ "lights": [{ "type": "point" }] }));
    gltf.extend("/nodes/0", "KHR_lights_punctual", json!({ "light": 0 }));
    for solid in lumps(60) {
        let mesh = gltf.mesh(&solid, None);
        gltf.node(Some(storey), json!({ "name": "part", "mesh": mesh }));
    }
    gltf.node(Some(storey), json!({ "name": "survey point", "translation": [5, 0, 0] }));
    gltf.json["extras"] = json!({ "exported": "on Monday" });

    let site = Site::of(&[&gltf]);
    site.assert_several_tiles_within_size();
    assert_eq!(site.tileset()["root"]["refine"], "ADD");
    for text in ["perspective", "KHR_lights_punctual", "on Monday"] {
        assert_eq!(site.tiles_with(text), [0], "{text}");
    }
    assert_eq!(site.tiles_with("survey point").len(), 1);
    assert_eq!(site.tiles_with("storey").len(), site.report.tiles.len());
}

#[test]
fn parts_of_one_huge_accessor_take_only_their_own_vertices() {
    Site::of(&[&large::shared_positions(2000)]).assert_several_tiles_within_size();
}

#[test]
fn an_input_with_an_unknown_extension_stays_one_tile_and_says_why() {
    let mut gltf = scene_of(&lumps(60));
    gltf.extend("/nodes/3", "ACME_tag", json!({ "text": "fragile" }));
    let report = Site::of(&[&gltf]).report;
    assert_eq!(report.tiles.len(), 1);
    assert!(report.warnings[0].contains("stays one tile, since the unknown extension ACME_tag"));

    let mut options = options();
    options.options.label_extensions = vec!["ACME_tag".to_owned()];
    let site = Site::unchecked(&[&gltf], &options).unwrap();
    site.assert_several_tiles_within_size();
    assert_eq!(site.leaves_with("fragile").len(), 1);
}
