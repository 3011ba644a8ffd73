//! The bound holds across tiles and across inputs.

use crate::support::*;

/// A bumpy square of ground, which shares its open edges with its neighbours.
fn patch(column: u32, row: u32) -> Solid {
    const SIDE: u32 = 6;
    let mut patch = Solid::default();
    for (i, j) in (0..=SIDE).flat_map(|i| (0..=SIDE).map(move |j| (i, j))) {
        let [x, z] = [column * SIDE + i, row * SIDE + j].map(|step| f64::from(step) * 1.37);
        patch.positions.push(DVec3::new(x, (x * 0.7).sin() + (z * x * 0.03).cos(), z));
        patch.normals.push(DVec3::Y);
        if i < SIDE && j < SIDE {
            let (here, next) = (i * (SIDE + 1) + j, (i + 1) * (SIDE + 1) + j);
            patch.indices.extend([here, here + 1, next, next, here + 1, next + 1]);
        }
    }
    patch
}

#[test]
fn seams_stay_shut_between_tiles_and_between_inputs() {
    let patches: Vec<Solid> = (0..81).map(|index| patch(index % 9, index / 9)).collect();
    Site::of(&[&scene_of(&patches)]).assert_several_tiles_within_size();

    // Like the squares of a chessboard, so that every seam lies between the two.
    let [black, white] = [0, 1]
        .map(|first| scene_of(&patches.iter().skip(first).step_by(2).cloned().collect::<Vec<_>>()));
    Site::of(&[&black, &white]);
}

#[test]
fn a_sign_stays_in_front_of_a_wall_of_another_input() {
    let (mut walls, mut signs, mut rng) = (Gltf::new(), Gltf::new(), Rng::with_seed(4));
    let (grey, red) =
        (walls.material("grey", [0.5, 0.5, 0.5, 1.0]), signs.material("red", [1.0, 0.0, 0.0, 1.0]));
    for index in 0..30 {
        let place = at(f64::from(index) * 7.0, 0.0, 0.0) * placement(&mut rng);
        let wall = Solid::cuboid(4.0 + rng.f64(), 3.0, 0.3);
        let front = wall.positions.iter().map(|position| position.z).fold(f64::MIN, f64::max);
        let middle = wall.positions.iter().sum::<DVec3>() / wall.positions.len() as f64;
        let corners = [(0.0, 0.0), (0.9, 0.0), (0.0, 0.5 + 0.3 * rng.f64())];
        let sign = Solid {
            positions: corners
                .map(|(x, y)| DVec3::new(middle.x + x + 0.2, middle.y + y - 0.8, front + 0.002))
                .into(),
            normals: vec![DVec3::Z; 3],
            indices: vec![0, 1, 2],
            ..Solid::default()
        };
        walls.part("wall", &wall.transformed(place), Some(grey));
        signs.part("sign", &sign.transformed(place), Some(red));
    }
    Site::of(&[&walls, &signs]);
}

#[test]
fn a_stray_part_loosens_no_tile() {
    let mut solids = lumps(60);
    solids.push(solids[0].transformed(at(50_000.0, 0.0, 0.0)));
    Site::of(&[&scene_of(&solids)]);
}
