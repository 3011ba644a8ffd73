//! The limits on normals, UVs, colours and instance attributes.

use super::*;

#[test]
fn uvs_count_after_their_texture_transform() {
    let tiled = |scale: f64, shift: f64| {
        let mut solid = block();
        solid.uvs.iter_mut().for_each(|uv| uv.x += shift);
        let mut gltf = scene(solid);
        let texture = json!({ "index": gltf.texture() });
        gltf.json["materials"][1]["emissiveTexture"] = texture;
        gltf.extend(
            "/materials/1/emissiveTexture",
            "KHR_texture_transform",
            json!({ "scale": [scale, 1] }),
        );
        gltf
    };
    assert_eq!(change(&tiled(1.0, 0.0), &tiled(1.0, 1e-4), &web()), None);
    assert_eq!(change(&tiled(2000.0, 0.0), &tiled(2000.0, 1e-4), &web()), Some(Change::Uv));
    assert_eq!(change(&tiled(0.01, 0.0), &tiled(0.01, 1e-2), &web()), None);
}

#[test]
fn colours_count_as_srgb() {
    let grey = |level: f64| {
        let mut gltf = scene(block());
        primitive(&mut gltf, 1)["attributes"]["COLOR_0"] = gltf.floats(vec![[level; 3]; 24]).into();
        gltf
    };
    assert_eq!(change(&grey(0.9), &grey(0.905), &web()), None);
    assert_eq!(change(&grey(0.002), &grey(0.003), &web()), Some(Change::Colour));
}

#[test]
fn normals_of_glossy_smooth_surfaces_are_held_more_finely() {
    let shaded = |solid: &Solid, roughness: f64, degrees: f64| {
        let mut solid = solid.clone();
        solid
            .normals
            .iter_mut()
            .for_each(|normal| *normal = DQuat::from_rotation_z(degrees.to_radians()) * *normal);
        let mut gltf = scene(solid);
        gltf.json["materials"][1]["pbrMetallicRoughness"]["roughnessFactor"] = roughness.into();
        gltf
    };
    let found = |solid: Solid, roughness: f64| {
        change(&shaded(&solid, roughness, 0.0), &shaded(&solid, roughness, 2.0), &web())
    };
    assert_eq!(found(Solid::sphere(8, 3), 0.1), Some(Change::Normal));
    assert_eq!(found(Solid::sphere(8, 3), 0.5), None);
    assert_eq!(found(block(), 0.1), None);
}

#[test]
fn a_roughness_texture_is_as_glossy_as_its_smoothest_texel() {
    let shaded = |smoothest: u8, degrees: f64| {
        let mut solid = Solid::sphere(8, 3).mapped();
        let turn = DQuat::from_rotation_z(f64::to_radians(degrees));
        solid.normals.iter_mut().for_each(|normal| *normal = turn * *normal);
        let mut gltf = scene(solid);
        let texture =
            gltf.painted_texture(|x, y| [0, if (x, y) == (3, 9) { smoothest } else { 255 }, 0]);
        gltf.json["materials"][1]["pbrMetallicRoughness"]["metallicRoughnessTexture"] =
            json!({ "index": texture });
        gltf
    };
    let found = |smoothest| change(&shaded(smoothest, 0.0), &shaded(smoothest, 2.0), &web());
    assert_eq!([found(40), found(200)], [Some(Change::Normal), None]);
}

#[test]
fn normals_count_under_a_node_that_flattens_them() {
    let flattened = |normal: DVec3| {
        let mut solid = block();
        solid.normals.fill(normal);
        let mut gltf = scene(solid);
        gltf.json["nodes"][1]["scale"] = json!([1, 1e-24, 1]);
        gltf
    };
    assert_eq!(change(&flattened(DVec3::X), &flattened(DVec3::Z), &web()), Some(Change::Normal));
}

#[test]
fn the_attributes_of_instances() {
    let batch = |name: &str, values: [f64; 2]| {
        let mut gltf = scene(block());
        let translations = gltf.floats([[0.0; 3], [3.0, 0.0, 0.0]]);
        let attributes = json!({ "TRANSLATION": translations, name: gltf.floats(values.map(|value| [value; 3])) });
        gltf.extend("/nodes/1", INSTANCING, json!({ "attributes": attributes }));
        gltf
    };
    for (name, expected) in [("_COLOR_0", Change::Colour), ("_TEMPERATURE", Change::Attribute)] {
        let before = batch(name, [0.2, 0.8]);
        assert_eq!(change(&before, &before, &web()), None);
        assert_eq!(change(&before, &batch(name, [0.8, 0.2]), &web()), Some(expected));
    }
}

#[test]
fn the_feature_ids_of_the_input() {
    let [before, after] = [3.0, 4.0].map(|id| {
        let mut gltf = scene(block());
        primitive(&mut gltf, 1)["attributes"]["_FEATURE_ID_0"] = gltf.floats(vec![[id]; 24]).into();
        gltf
    });
    assert_eq!(change(&before, &after, &web()), Some(Change::Attribute));
}

#[test]
fn the_colour_of_a_deck_of_hairlines() {
    for strip_width in [3e-5, 3e-6] {
        let before = scene(sheet(100.0 * strip_width, 50.0, [100, 1]));
        let mut after = before.clone();
        primitive(&mut after, 1)["material"] = 0.into();
        assert_eq!(change(&before, &after, &exact()), Some(Change::Material));
    }
}

#[test]
fn a_normal_counts_by_its_direction_however_short_it_is() {
    let mut tiny = block();
    tiny.normals.iter_mut().for_each(|normal| *normal *= 5e-23);
    assert_eq!(change(&scene(tiny), &scene(block()), &exact()), None);
}
