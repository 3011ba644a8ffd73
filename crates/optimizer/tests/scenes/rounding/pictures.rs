//! Scenes in which a bound on each point alone would let the picture change.

use crate::support::*;

fn panel(width: f64, height: f64) -> Solid {
    let positions = [[0.0, 0.0], [width, 0.0], [width, height], [0.0, height]];
    let positions = positions.map(|[x, y]| DVec3::new(x, y, 0.0)).to_vec();
    Solid {
        positions,
        normals: vec![DVec3::Z; 4],
        uvs: Vec::new(),
        indices: vec![0, 1, 2, 0, 2, 3],
    }
}

#[test]
fn a_wide_ground_leaves_the_houses_their_own_bound() {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(3));
    gltf.part("ground", &Solid::cuboid(4000.0, 1.0, 4000.0).transformed(at(0.0, -9.0, 0.0)), None);
    for house in 0..12 {
        let place = at(f64::from(house % 4) * 9.1 - 14.0, 0.0, f64::from(house / 4) * 9.1 - 9.0);
        gltf.part(
            &format!("house {house}"),
            &Solid::lump(&mut rng).transformed(place * scaling(3.0, 3.0, 3.0)),
            None,
        );
    }
    // `run` verifies each house against a bound that the ground has no part in.
    assert!(run(&gltf, Preset::Web).report.changed);
}

#[test]
fn posters_stay_before_walls_of_the_same_atlas() {
    let mut gltf = Gltf::new();
    let atlas = gltf.material("atlas", [1.0; 4]);
    gltf.json["materials"][atlas]["pbrMetallicRoughness"]["baseColorTexture"] =
        json!({ "index": gltf.texture() });
    for number in 0..12 {
        let (size, place) =
            (f64::from(number) * 0.1, at(f64::from(number) * 7.3, 0.0, f64::from(number) * 5.17));
        gltf.part(
            &format!("wall {number}"),
            &panel(5.0 + size, 3.0).mapped().transformed(place),
            Some(atlas),
        );
        let poster = panel(1.0 + size, 1.0).mapped().transformed(place * at(1.0, 1.0, 0.001));
        gltf.part(&format!("poster {number}"), &poster, Some(atlas));
    }
    assert!(run(&gltf, Preset::Web).report.changed);
}

#[test]
fn a_roughness_texture_with_one_smooth_texel_keeps_normals_finer() {
    let degrees = |smoothest: u8| {
        let mut gltf = Gltf::new();
        let metal = gltf.material("metal", [1.0; 4]);
        let texture =
            gltf.painted_texture(|x, y| [0, if (x, y) == (3, 9) { smoothest } else { 255 }, 0]);
        gltf.json["materials"][metal]["pbrMetallicRoughness"]["metallicRoughnessTexture"] =
            json!({ "index": texture });
        gltf.part("ball", &Solid::sphere(60, 40).mapped(), Some(metal));
        let result = run(&gltf, Preset::Web);
        let comparison =
            verify(Input::Bytes(&gltf.glb()), Input::Bytes(&result.bytes), &options(Preset::Web));
        comparison.unwrap().largest_deviation.degrees
    };
    assert!(degrees(40) < 0.4 && degrees(200) > 0.6, "{} and {}", degrees(40), degrees(200));
}
