//! Boxes that are turned to fit a piece.

use glam::{DAffine3, DMat3, DVec3};
use meshtwin_core::geometry::Bounds;

/// A box that is thinner than this share of its width counts as flat, and has only two sides.
const FLAT: f64 = 1e-3;
/// A box is shrunk by no more than this share of its thickness. That gives the box around a ball the
/// ball's area.
const MOST_SHRINKING: f64 = 0.28;
/// How often the range of the right amount to shrink by is halved.
const BISECTIONS: usize = 12;

#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    pub centre: DVec3,
    /// Right-handed and of unit length.
    pub axes: DMat3,
    /// Half its size along each axis.
    pub half: DVec3,
}

/// One side of a box.
pub(super) struct Side {
    pub normal: DVec3,
    /// Counter-clockwise from outside.
    pub corners: [DVec3; 4],
}

impl Side {
    /// The corners of its two triangles.
    pub const TRIANGLES: [[usize; 3]; 2] = [[0, 1, 2], [0, 2, 3]];
}

impl Block {
    /// The box of least area around some points, among those along the axes and those along an edge of
    /// one of their faces. The largest face of a box, a beam or a pipe has such an edge.
    pub fn around(points: impl Iterator<Item = DVec3> + Clone, [a, b, c]: [DVec3; 3]) -> Self {
        let normal = (b - a).cross(c - a).try_normalize();
        let along = |edge: DVec3| {
            let x = edge.try_normalize()?;
            let z = normal.unwrap_or_else(|| x.any_orthonormal_vector());
            Some(DMat3::from_cols(x, z.cross(x), z))
        };
        let fitted = |axes: DMat3| {
            let to_own = axes.transpose();
            let bounds = Bounds::of(points.clone().map(|point| to_own * (point - a)));
            Self { centre: a + axes * bounds.centre(), axes, half: bounds.half() }
        };
        let turned = [b - a, c - b, a - c].into_iter().filter_map(along).map(fitted);
        let smaller =
            |best: Self, other: Self| if other.area() < best.area() { other } else { best };
        turned.fold(fitted(DMat3::IDENTITY), smaller)
    }

    pub fn area(&self) -> f64 {
        let DVec3 { x, y, z } = self.half;
        8.0 * (x * y + y * z + z * x)
    }

    /// Its middle size: a plate is wide, and a rod is not.
    pub fn width(&self) -> f64 {
        2.0 * (self.half.element_sum() - self.half.min_element() - self.half.max_element())
    }

    /// The box with every side moved inwards until it has this area. Convex solids of equal area cover
    /// equally many pixels on average.
    pub fn shrunk_to(self, area: f64) -> Self {
        let by = |margin: f64| Self { half: self.half - margin, ..self };
        let (mut least, mut most) = (0.0, MOST_SHRINKING * self.half.min_element());
        for _ in 0..BISECTIONS {
            let middle = f64::midpoint(least, most);
            if by(middle).area() > area { least = middle } else { most = middle }
        }
        by(least)
    }

    /// From its centre to the middle of a side, along each axis, in the world.
    pub fn arms(&self, world: &DAffine3) -> [DVec3; 3] {
        [0, 1, 2].map(|axis| world.matrix3 * self.axes.col(axis) * self.half[axis])
    }

    /// The axes that have a side at each end.
    fn sided_axes(&self) -> impl Iterator<Item = usize> + use<> {
        let (half, least) = (self.half, FLAT * self.width() / 2.0);
        (0..3).filter(move |axis| half[(axis + 1) % 3].min(half[(axis + 2) % 3]) > least)
    }

    pub fn triangle_count(&self) -> usize {
        2 * Side::TRIANGLES.len() * self.sided_axes().count()
    }

    pub fn sides(self) -> impl Iterator<Item = Side> {
        let arm = move |axis: usize| self.axes.col(axis % 3) * self.half[axis % 3];
        self.sided_axes().flat_map(move |axis| {
            [1.0, -1.0].map(|sign| {
                let (middle, u, v) =
                    (self.centre + sign * arm(axis), arm(axis + 1), sign * arm(axis + 2));
                Side {
                    normal: sign * self.axes.col(axis),
                    corners: [middle - u - v, middle + u - v, middle + u + v, middle - u + v],
                }
            })
        })
    }

    pub fn triangles(self) -> impl Iterator<Item = [DVec3; 3]> {
        let of_side = |side: Side| {
            Side::TRIANGLES.map(|triangle| triangle.map(|corner| side.corners[corner]))
        };
        self.sides().flat_map(of_side)
    }
}
