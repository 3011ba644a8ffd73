//! What some options let the optimizer do passes under those options, and only if it was sound.

use super::*;

fn without(mut gltf: Gltf, attribute: &str) -> Gltf {
    primitive(&mut gltf, 1)["attributes"].as_object_mut().unwrap().remove(attribute);
    gltf
}

fn whitened(mut gltf: Gltf) -> Gltf {
    gltf.json["materials"][1]["pbrMetallicRoughness"]["baseColorFactor"] = json!([1, 1, 1, 1]);
    gltf
}

#[test]
fn flat_faces_may_lose_their_normals_under_web() {
    let bare = |solid: Solid| without(scene(solid), "NORMAL");
    assert_eq!(change(&scene(block()), &bare(block().recut()), &web()), None);
    assert_eq!(change(&scene(block()), &bare(block()), &exact()), Some(Change::Layout));
    assert_eq!(change(&bare(block()), &scene(block()), &web()), Some(Change::Layout));
    assert_eq!(change(&scene(rock()), &bare(rock()), &web()), Some(Change::Normal));
}

#[test]
fn a_base_colour_may_move_to_the_vertices_under_web() {
    let moved = |from: Gltf, colour: [f64; 3]| {
        let mut gltf = whitened(from);
        primitive(&mut gltf, 1)["attributes"]["COLOR_0"] = gltf.floats(vec![colour; 24]).into();
        gltf
    };
    let (before, blue) = (scene(block()), [0.0, 0.0, 1.0]);
    assert_eq!(change(&before, &moved(before.clone(), blue), &web()), None);
    assert_eq!(change(&before, &moved(before.clone(), blue), &exact()), Some(Change::Material));
    assert_eq!(
        change(&before, &moved(before.clone(), [0.0, 0.01, 1.0]), &web()),
        Some(Change::Colour)
    );
    assert_eq!(change(&before, &whitened(before.clone()), &web()), Some(Change::Material));

    // Vertex colours would tint the variant too.
    let mut varied = before;
    let mappings = json!({ "mappings": [{ "material": 0, "variants": [0] }] });
    varied.extend("/meshes/1/primitives/0", "KHR_materials_variants", mappings);
    varied.extend("", "KHR_materials_variants", json!({ "variants": [{ "name": "red" }] }));
    assert_eq!(change(&varied, &moved(varied.clone(), blue), &web()), Some(Change::Material));
}

#[test]
fn a_base_colour_may_move_to_the_instances_unless_cesium_must_show_it() {
    let moved = |colour: [f64; 3]| {
        let mut gltf = whitened(scene(block()));
        let attributes = json!({ "_COLOR_0": gltf.floats([colour]) });
        gltf.extend("/nodes/1", INSTANCING, json!({ "attributes": attributes }));
        gltf
    };
    let mut for_three = web();
    for_three.viewers = vec![Viewer::Three];
    assert_eq!(change(&scene(block()), &moved([0.0, 0.0, 1.0]), &for_three), None);
    assert_eq!(change(&scene(block()), &moved([0.0, 0.0, 1.0]), &web()), Some(Change::Colour));
    assert_eq!(change(&scene(block()), &moved([0.0, 1.0, 0.0]), &for_three), Some(Change::Colour));
}

#[test]
fn only_attributes_that_nothing_reads_may_be_dropped_and_only_when_asked() {
    let mut dropping = exact();
    dropping.drop = vec![Droppable::UnusedAttributes];
    let found = |gltf: &Gltf, options| change(gltf, &without(gltf.clone(), "TEXCOORD_0"), options);
    let mut gltf = scene(block());
    assert_eq!(found(&gltf, &dropping), None);
    let keeping = exact();
    assert_eq!(found(&gltf, &keeping), Some(Change::Layout));
    gltf.json["materials"][1]["occlusionTexture"] = json!({ "index": gltf.texture() });
    assert_eq!(found(&gltf, &dropping), Some(Change::Layout));
}

#[test]
fn a_mirrored_part_may_be_stored_as_its_mirror_image() {
    let mut mirrored = scene(rock());
    mirrored.json["nodes"][1]["scale"] = json!([-1, 1, 1]);
    let baked = rock().transformed(scaling(-1.0, 1.0, 1.0));
    assert_eq!(changes(&mirrored, &scene(baked.clone())), []);
    assert_eq!(change(&mirrored, &scene(baked.inside_out()), &exact()), Some(Change::Facing));
}

#[test]
fn one_part_may_be_drawn_by_several_nodes() {
    let (mut near, mut far) = (block(), block());
    far.indices = near.indices.split_off(12);
    let mut split = scene(near);
    split.part("second", &far, Some(1));
    assert_eq!(changes(&scene(block()), &split), []);
}
