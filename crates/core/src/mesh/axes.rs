//! The axes along which a shape was most likely drawn, and so may be stretched.

use glam::{DMat3, DQuat, DVec3};

use super::primitive::Topology;
use super::shape::Shape;
use crate::math::matrix::rotation_through;

/// The share of the area that right triangles must have for their corners to be no accident.
const SQUARE_SHARE: f64 = 0.1;
/// A corner whose cotangent is below this is square, however exact the positions are.
const ALWAYS_SQUARE: f64 = 1e-6;
/// A corner whose cotangent is above this is not square, however coarse the positions are.
const NEVER_SQUARE: f64 = 0.01;

impl Shape<'_> {
    /// The shape's own axes: those of its largest square corner or, without such corners, its
    /// principal axes. Of the ways to name them, this is the one nearest the coordinate axes.
    pub fn own_axes(&self) -> DQuat {
        self.canonical_axes(self.square_axes().unwrap_or_else(|| DMat3::from_quat(self.principal)))
    }

    /// Boxes, beams and pipes are covered in rectangles, whose sides run along their axes. Their
    /// principal axes would not do: a cube has none, and an angle bar's are askew.
    pub(crate) fn square_axes(&self) -> Option<DMat3> {
        let (mut total, mut square) = (0.0, 0.0);
        let (mut largest_area, mut largest_sides) = (0.0, [DVec3::ZERO; 2]);
        for primitive in
            self.primitives.iter().filter(|primitive| primitive.topology == Topology::Triangles)
        {
            for face in 0..primitive.face_count() {
                let [a, b, c] = primitive.face_positions(face);
                let [short, long] = two_shortest([b - a, c - b, a - c]);
                let area = long.cross(short).length();
                total += area;
                let lean = long.dot(short).abs();
                let rounding = 2.0 * self.resolution * long.length();
                if lean <= rounding + ALWAYS_SQUARE * area && lean < NEVER_SQUARE * area {
                    square += area;
                    if area > largest_area {
                        (largest_area, largest_sides) = (area, [long, short]);
                    }
                }
            }
        }
        (square > SQUARE_SHARE * total)
            .then(|| rotation_through(largest_sides[0], largest_sides[1]))
    }

    /// Reorders and flips `axes` to lie nearest the coordinate axes, and snaps to those when the
    /// difference is rounding noise.
    pub(crate) fn canonical_axes(&self, axes: DMat3) -> DQuat {
        let mut columns = vec![axes.x_axis, axes.y_axis, axes.z_axis];
        let [x, y] = [0, 1].map(|k| {
            columns.sort_by(|a, b| a[k].abs().total_cmp(&b[k].abs()));
            columns.pop().map_or(DVec3::ZERO, |column| column * column[k].signum())
        });
        let rotation = DQuat::from_mat3(&rotation_through(x, y)).normalize();
        let furthest_move = 2.0 * rotation.xyz().length() * self.radius;
        if furthest_move <= 0.25 * self.resolution { DQuat::IDENTITY } else { rotation }
    }
}

/// The shortest edge and the next. Of equal ones, the earlier counts as shorter.
#[inline]
fn two_shortest([a, b, c]: [DVec3; 3]) -> [DVec3; 2] {
    let in_order =
        |first: DVec3, second: DVec3| match second.length_squared() < first.length_squared() {
            true => [second, first],
            false => [first, second],
        };
    let [short, long] = in_order(a, b);
    in_order(short, in_order(long, c)[0])
}
