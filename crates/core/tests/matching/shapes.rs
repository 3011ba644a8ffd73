use meshtwin_core::geometry::thickness::Solidity;
use meshtwin_core::glam::{DAffine3, DVec3, Vec3};
use meshtwin_core::*;

use crate::meshes::*;

#[test]
fn faces_name_the_welded_points_at_their_corners() {
    let mesh = cuboid(DVec3::new(1.0, 2.0, 3.0));
    let data = mesh.interleaved();
    let primitive = mesh.primitive(&data);
    let shape = Shape::new(vec![primitive.clone()], 1e-6).unwrap();
    assert_eq!(shape.points().len(), 8);
    let welded = shape.faces(0).flatten().map(|point| shape.points()[point as usize]);
    let stored = primitive
        .corners()
        .map(|vertex| Vec3::from_slice(primitive.positions.get(vertex).unwrap()));
    assert!(welded.eq(stored));
}

#[test]
fn solidity_tells_whether_a_shape_is_closed_and_in_one_piece() {
    let plate = cuboid(DVec3::new(10.0, 10.0, 0.01));
    let mut pair = cuboid(DVec3::ONE).moved(DAffine3::from_translation(DVec3::splat(20.0)));
    pair.append(&plate);
    let mut tray = plate.clone();
    tray.quads.pop();
    for (mesh, expected) in [(plate, (true, true)), (pair, (true, false)), (tray, (false, true))] {
        let data = mesh.interleaved();
        let shape = Shape::new(vec![mesh.primitive(&data)], 1e-6).unwrap();
        let Solidity { thinnest, is_closed, is_one_piece } = Solidity::of(&shape, 1e-6);
        assert_eq!((is_closed, is_one_piece), expected);
        assert_eq!(is_one_piece, shape.pieces()[0].is_empty());
        assert!(!is_closed || (thinnest - 0.01).abs() < 1e-4);

        // Each of two primitives may be open, or a piece, although together they are neither.
        let halves = Shape::new(vec![mesh.primitive(&data); 2], 1e-6).unwrap();
        let solidity = Solidity::of(&halves, 1e-6);
        assert!(!solidity.is_closed && !solidity.is_one_piece);
    }
}
