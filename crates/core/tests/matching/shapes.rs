use meshtwin_core::glam::{DVec3, Vec3};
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
