//! Seeded random scenes pass `verify` after every preset.

use crate::support::*;

fn random_transform(rng: &mut Rng, node: &mut Value) {
    let rotation = DQuat::from_scaled_axis(vector(rng) * 3.0);
    match rng.u8(..12) {
        0 | 1 => node["translation"] = json!((vector(rng) * 30.0).to_array()),
        2 | 3 => node["rotation"] = json!(rotation.to_array()),
        4 => node["scale"] = json!((vector(rng) * 0.5 + 1.0).to_array()),
        5 => node["scale"] = json!([-1, 1, 1]),
        6 => {
            node["matrix"] = json!(
                meshtwin_scenes::glam::DMat4::from(placement(rng) * scaling(0.01, 0.01, 0.01))
                    .to_cols_array()
            )
        }
        7 if rng.u8(..4) == 0 => node["translation"] = json!([5_447_439.535_6, 0, 1e5]),
        _ => {}
    }
}

fn disguised(solid: &Solid, rng: &mut Rng) -> Solid {
    let size = 0.1 + 3.0 * rng.f64();
    let change = [
        scaling(1.0, 1.0, 1.0),
        scaling(size, size, size),
        scaling(-1.0, 1.0, 1.0),
        scaling(1.0, 1.0, size),
    ][rng.usize(..4)];
    let mut copy = if rng.u8(..4) == 0 { solid.clone().recut() } else { solid.clone() };
    if rng.u8(..6) == 0 {
        let vertex = rng.usize(..copy.positions.len());
        copy.positions[vertex] += vector(rng) * 10_f64.powi(-rng.i32(2..7));
    }
    copy = copy.transformed(placement(rng) * change);
    if rng.bool() { copy.shuffled(rng) } else { copy }
}

fn random_primitive(gltf: &mut Gltf, shapes: &[Solid], rng: &mut Rng) -> Value {
    let kind = rng.usize(..shapes.len());
    let solid =
        Solid::joined((0..[1, 1, 1, 4][rng.usize(..4)]).map(|_| disguised(&shapes[kind], rng)));
    let mut primitive = gltf.primitive(&solid, [None, Some(0), Some(0), Some(1)][rng.usize(..4)]);
    match kind {
        0 => {
            primitive["attributes"]["COLOR_0"] =
                gltf.floats(vec![[0.25, 0.5, rng.u8(..2).into()]; solid.positions.len()]).into()
        }
        1 => {
            let tangents = solid
                .positions
                .iter()
                .zip(&solid.normals)
                .map(|(_, normal)| normal.extend(1.0).to_array());
            primitive["attributes"]["TANGENT"] = gltf.floats(tangents).into();
        }
        2 if rng.bool() => primitive["mode"] = rng.u8(..4).into(),
        _ => {}
    }
    primitive
}

pub fn random_scene(rng: &mut Rng) -> Gltf {
    let mut gltf = Gltf::new();
    gltf.material("solid", [1.0; 4]);
    gltf.material("glass", [0.5; 4]);
    let shapes = [
        Solid::lump(rng),
        Solid::lump(rng).mapped(),
        Solid::rod(rng.u32(3..20), 0.2, 2.0),
        Solid::cuboid(1.0, 2.0, 0.05).mapped(),
        Solid::sphere(8, 4),
    ];
    let mut meshes = 0;
    for index in 0..rng.usize(2..30) {
        let mut node = json!({});
        if rng.u8(..4) > 0 {
            node["name"] = format!("node {index}").into();
        }
        if meshes > 0 && rng.u8(..4) == 0 {
            node["mesh"] = rng.usize(..meshes).into();
        } else if rng.u8(..6) > 0 {
            let primitives: Vec<Value> = (0..[1, 1, 2, 3][rng.usize(..4)])
                .map(|_| random_primitive(&mut gltf, &shapes, rng))
                .collect();
            node["mesh"] = gltf.add("meshes", json!({ "primitives": primitives })).into();
            meshes += 1;
        }
        random_transform(rng, &mut node);
        let is_animated = node.get("matrix").is_none() && rng.u8(..12) == 0;
        gltf.node((index > 0 && rng.bool()).then(|| rng.usize(..index)), node);
        match is_animated.then(|| rng.u8(..3)) {
            Some(0) => gltf.animate(
                json!({ "node": index, "path": "translation" }),
                &[[0.0; 3], [9.0, 1.0, 0.0]],
            ),
            Some(1) => gltf
                .animate(json!({ "node": index, "path": "scale" }), &[[1.0; 3], [2.0, 0.7, 1.0]]),
            Some(_) => gltf.animate(
                json!({ "node": index, "path": "rotation" }),
                &[[0.0, 0.0, 0.0, 1.0], [0.6, 0.0, 0.0, 0.8]],
            ),
            None => 0,
        };
    }
    gltf
}

#[test]
fn random_scenes_look_the_same_after_every_preset() {
    let (seeds, mut changed) = (0..60, 0);
    for seed in seeds.clone() {
        let mut rng = Rng::with_seed(seed);
        let input = random_scene(&mut rng).glb();
        for preset in PRESETS {
            let mut options = options(preset);
            options.tolerance = [1e-4, 1e-4, 1e-2, 0.0][rng.usize(..4)];
            options.draw_call_cost = [2000, 0][rng.usize(..2)];
            options.max_error = (rng.u8(..8) == 0).then_some(1e-5);
            let result = std::panic::catch_unwind(|| run_with(&input, &options));
            changed += u64::from(
                result.unwrap_or_else(|_| panic!("seed {seed}, {options:?}")).report.changed,
            );
        }
    }
    assert!(changed > 2 * seeds.end);
}

#[test]
fn random_scenes_stay_within_the_distance_when_simplified() {
    let (seeds, mut lighter) = (0..30, 0);
    for seed in seeds.clone() {
        let input = random_scene(&mut Rng::with_seed(seed)).glb();
        let mut options = options(PRESETS[seed as usize % 3]);
        options.simplify = Some(Distance::Percent([0.1, 2.0][seed as usize % 2]));
        let result = std::panic::catch_unwind(|| run_with(&input, &options));
        let report = result.unwrap_or_else(|_| panic!("seed {seed}, {options:?}")).report;
        lighter += u64::from(report.after.drawn_triangles < report.before.drawn_triangles);
    }
    assert!(lighter > seeds.end / 3, "{lighter}");
}

#[test]
fn the_bytes_are_the_same_at_any_thread_count() {
    for (input, preset) in [large::plant(600), large::boxes(600), frame()]
        .iter()
        .flat_map(|gltf| PRESETS.map(|preset| (gltf.glb(), preset)))
    {
        let [one, two, eight] = [1, 2, 8].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| optimize_bytes(&input, &options(preset)).unwrap().0)
        });
        assert!(one == two && one == eight);
    }
}
