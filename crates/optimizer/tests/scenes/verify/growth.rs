//! Scenes on which a careless comparison takes quadratic time. They are large enough that the
//! tests would then not end, and each must still give the right answer.

use super::*;

const MANY: usize = 20_000;

fn row_of_blocks(gltf: &mut Gltf, count: usize) {
    let mesh = gltf.mesh(&block(), None);
    for index in 0..count {
        gltf.node(None, json!({ "mesh": mesh, "translation": [2 * index, 0, 0] }));
    }
}

#[test]
fn a_face_that_is_drawn_many_times_over() {
    let repeated = |mut solid: Solid| {
        solid.indices = solid.indices.repeat(MANY / 4);
        scene(solid)
    };
    assert_eq!(changes(&repeated(block()), &repeated(block().recut())), []);
    assert_eq!(change(&repeated(block()), &scene(block()), &exact()), Some(Change::Missing));
}

#[test]
fn a_cloud_that_is_denser_than_its_bound() {
    let cloud = |step: f64, outlier: f64| {
        let mut rng = Rng::with_seed(1);
        let points = (0..2 * MANY).map(|_| (vector(&mut rng) * 0.02 / step).round() * step);
        let points: Vec<_> =
            points.chain([DVec3::X * outlier]).map(|point| point.to_array()).collect();
        let mut gltf = scene(block());
        *primitive(&mut gltf, 1) =
            json!({ "attributes": { "POSITION": gltf.bounded(points) }, "mode": 0 });
        gltf
    };
    assert_eq!(change(&cloud(1e-9, 1000.0), &cloud(0.02, 1000.0), &web()), None);
    assert_eq!(change(&cloud(1e-9, 1000.0), &cloud(0.02, 1001.0), &web()), Some(Change::Missing));
}

#[test]
fn many_channels_that_share_many_rounded_keys() {
    let pulsing = |error: f64| {
        let mut gltf = Gltf::new();
        row_of_blocks(&mut gltf, MANY / 2);
        let keys: Vec<_> =
            (0..MANY).map(|key| [1.0 + (key % 7) as f64 / 50.0 + error; 3]).collect();
        gltf.animate(json!({}), &keys);
        let channel = |node| json!({ "sampler": 0, "target": { "node": node, "path": "scale" } });
        gltf.json["animations"][0]["channels"] = (0..MANY / 2).map(channel).collect();
        gltf
    };
    assert_eq!(change(&pulsing(0.0), &pulsing(1e-3), &web()), None);
}

#[test]
fn many_animations_and_many_scenes() {
    let count = MANY / 4;
    let mut before = Gltf::new();
    row_of_blocks(&mut before, count);
    before.json["scenes"] = (0..count).map(|node| json!({ "nodes": [node] })).collect();
    for node in 0..count {
        before.animate(json!({ "node": node, "path": "scale" }), &[[1.0; 3], [2.0; 3]]);
    }
    let mut after = before.clone();
    after.json["animations"][count - 1]["samplers"][0]["output"] =
        after.floats([[1.0; 3], [3.0; 3]]).into();
    let differences = compare(&before, &after, &exact()).differences;
    assert_eq!(differences[0].moment.map(|(animation, _)| animation), Some(count - 1));
}

#[test]
fn one_mesh_of_many_primitives_under_a_long_name() {
    let mut before = scene(block());
    let blocks = (0..MANY / 4).map(|index| block().transformed(at(2.0 * index as f64, 0.0, 0.0)));
    before.json["meshes"][1]["primitives"] =
        blocks.map(|block| before.primitive(&block, None)).collect();
    before.json["nodes"][1]["name"] = "x".repeat(100 * MANY).into();
    let mut after = before.clone();
    primitive(&mut after, 1)["material"] = 0.into();
    assert_eq!(change(&before, &after, &exact()), Some(Change::Material));
}

#[test]
fn many_parts_in_one_place() {
    let count = MANY / 40;
    let by_colour = |mut gltf: Gltf| {
        let order = (0..count).rev().step_by(2).chain((0..count).step_by(2));
        gltf.json["scenes"][0]["nodes"] = order.collect();
        gltf
    };
    let mut before = meshtwin_scenes::large::stacked(count);
    let mut after = by_colour(before.clone());
    assert_eq!(changes(&before, &after), []);
    primitive(&mut after, 301)["material"] = 0.into();
    assert_eq!(changes(&before, &after), [("rod 301".to_owned(), Change::Material)]);

    (0..count).for_each(|node| before.json["nodes"][node]["name"] = "rod".into());
    assert_eq!(changes(&before, &by_colour(before.clone())), []);
}
