//! What no scene shows is compared too.

use super::*;

fn without_scenes(mut gltf: Gltf) -> Gltf {
    gltf.json.as_object_mut().unwrap().retain(|key, _| !key.starts_with("scene"));
    gltf
}

fn assert_compared(build: impl Fn(Solid) -> Gltf) {
    assert_eq!(changes(&build(block()), &build(block().recut())), []);
    for damaged in [Solid::cuboid(1.0, 2.0, 5.0).mapped(), block().inside_out()] {
        let differences = compare(&build(block()), &build(damaged), &web()).differences;
        assert!(differences.first().is_some_and(|difference| !difference.is_in_scene));
    }
}

#[test]
fn a_file_without_scenes() {
    assert_compared(|solid| without_scenes(scene(solid)));
}

#[test]
fn a_node_that_no_scene_lists() {
    assert_compared(|solid| {
        let mut gltf = scene(solid);
        gltf.json["scenes"][0]["nodes"] = json!([0]);
        gltf
    });
}

#[test]
fn a_mesh_that_no_node_draws() {
    let with_spare = |solids: &[Solid]| {
        let mut gltf = scene(rock());
        solids.iter().for_each(|solid| _ = gltf.mesh(solid, None));
        gltf
    };
    assert_compared(|solid| with_spare(&[solid]));
    assert_eq!(changes(&with_spare(&[block()]), &with_spare(&[rock(), block()])), []);
    assert_eq!(change(&with_spare(&[block()]), &with_spare(&[]), &exact()), Some(Change::Missing));
}

#[test]
fn a_file_that_needs_an_unknown_extension_is_the_same_only_as_its_copy() {
    let mut gltf = scene(block());
    gltf.extend("/accessors/0", "VENDOR_doubles", json!({}));
    gltf.add("extensionsRequired", "VENDOR_doubles".into());
    gltf.json["accessors"][0]["componentType"] = 5130.into();
    assert_eq!(changes(&gltf, &gltf), []);
    let mut other = gltf.clone();
    other.bin[0] ^= 1;
    assert!(verify(Input::Bytes(&gltf.glb()), Input::Bytes(&other.glb()), &exact()).is_err());
}
