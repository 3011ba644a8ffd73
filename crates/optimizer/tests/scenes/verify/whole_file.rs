//! What extensions and names add to the picture.

use super::*;

/// What differs between the scenes that `build` makes for `false` and for `true`.
fn found(build: impl Fn(&mut Gltf, bool)) -> Option<Change> {
    let [before, after] = [false, true].map(|is_changed| {
        let mut gltf = scene(block());
        build(&mut gltf, is_changed);
        gltf
    });
    assert_eq!(change(&before, &before, &web()), None);
    change(&before, &after, &web())
}

fn swapped_if<T>(is_swapped: bool, [a, b]: [T; 2]) -> [T; 2] {
    if is_swapped { [b, a] } else { [a, b] }
}

#[test]
fn the_names_of_variants() {
    let change = found(|gltf, is_changed| {
        let variants = swapped_if(is_changed, ["red", "blue"]).map(|name| json!({ "name": name }));
        let mappings = [0, 1].map(|index| json!({ "material": index, "variants": [index] }));
        gltf.extend("", "KHR_materials_variants", json!({ "variants": variants }));
        let mappings = json!({ "mappings": mappings });
        gltf.extend("/meshes/1/primitives/0", "KHR_materials_variants", mappings);
    });
    assert_eq!(change, Some(Change::Material));
}

#[test]
fn the_edges_of_an_outline_but_not_how_often_they_are_listed() {
    let outlined = |after: &[u32]| {
        found(|gltf, is_changed| {
            let indices = gltf.indices(if is_changed { after } else { &[0, 1, 1, 2] });
            let outline = json!({ "indices": indices });
            gltf.extend("/meshes/1/primitives/0", "CESIUM_primitive_outline", outline);
        })
    };
    assert_eq!(outlined(&[2, 1, 0, 1, 1, 0]), None);
    assert_eq!(outlined(&[0, 1]), Some(Change::Missing));
}

#[test]
fn the_order_of_levels_of_detail() {
    let change = found(|gltf, is_changed| {
        let levels = [1.0, 2.0].map(|height| {
            let mesh = gltf.mesh(&Solid::cuboid(1.0, 1.0, height), None);
            gltf.add("nodes", json!({ "mesh": mesh }))
        });
        gltf.extend("/nodes/1", "MSFT_lod", json!({ "ids": swapped_if(is_changed, levels) }));
    });
    assert_eq!(change, Some(Change::Motion));
}

#[test]
fn the_scale_of_a_volume() {
    let rescaled = |thickness: f64| {
        found(|gltf, is_changed| {
            let volume = json!({ "thicknessFactor": thickness });
            gltf.extend("/materials/1", "KHR_materials_volume", volume);
            if is_changed {
                let half = block().transformed(scaling(0.5, 0.5, 0.5));
                gltf.json["nodes"][1]["mesh"] = gltf.mesh(&half, Some(1)).into();
                gltf.json["nodes"][1]["scale"] = json!([2, 2, 2]);
            }
        })
    };
    assert_eq!([0.0, 0.1].map(rescaled), [None, Some(Change::Material)]);
}

#[test]
fn the_centre_on_the_globe() {
    let change = found(|gltf, is_changed| {
        let centre = [6_378_137.0, if is_changed { 0.1 } else { 0.0 }, 0.0];
        gltf.extend("", "CESIUM_RTC", json!({ "center": centre }));
    });
    assert_eq!(change, Some(Change::Structure));
}

#[test]
fn the_names_of_animations() {
    let change = found(|gltf, is_changed| {
        for (height, name) in [1.0, 0.0].into_iter().zip(swapped_if(is_changed, ["open", "shut"])) {
            let target = json!({ "node": 1, "path": "translation" });
            let animation = gltf.animate(target, &[[0.0; 3], [0.0, height, 0.0]]);
            gltf.json["animations"][animation]["name"] = name.into();
        }
    });
    assert_eq!(change, Some(Change::Structure));
}

#[test]
fn instancing_that_is_no_longer_declared() {
    let change = found(|gltf, is_changed| {
        let attributes = json!({ "TRANSLATION": gltf.floats([[0.0; 3], [3.0, 0.0, 0.0]]) });
        gltf.extend("/nodes/1", INSTANCING, json!({ "attributes": attributes }));
        if is_changed {
            gltf.json["extensionsUsed"] = json!([]);
        }
    });
    assert_eq!(change, Some(Change::Structure));
}
