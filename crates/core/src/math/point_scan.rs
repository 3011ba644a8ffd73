//! Finds the nearest of a few points by measuring to all of them, four at a time.
//!
//! With the grid in its place, matching boxes takes 5% longer.

use glam::{Vec3, Vec4};

/// The corners of a box. Boxes are by far the most common shapes in buildings.
pub(super) const MOST_POINTS: usize = 8;

pub(crate) struct PointScan {
    /// The x, y and z of the first four points, then of the others. Absent ones are at infinity.
    halves: [[Vec4; 3]; 2],
    reach_squared: f32,
}

impl PointScan {
    /// Indexes `points`, of which there may be at most [`MOST_POINTS`].
    pub fn of(points: &[Vec3], reach: f64) -> Self {
        let mut halves = [[Vec4::INFINITY; 3]; 2];
        for (index, point) in points.iter().enumerate() {
            for axis in 0..3 {
                halves[index / 4][axis][index % 4] = point[axis];
            }
        }
        Self { halves, reach_squared: (reach * reach) as f32 }
    }

    /// The index of the nearest point within reach.
    #[inline]
    pub fn nearest(&self, point: Vec3) -> Option<u32> {
        let squared = |[x, y, z]: [Vec4; 3]| {
            let (x, y, z) = (x - point.x, y - point.y, z - point.z);
            x * x + y * y + z * z
        };
        let (low, high) = (squared(self.halves[0]), squared(self.halves[1]));
        let least = Vec4::splat(low.min(high).min_element().min(self.reach_squared));
        let nearest = low.cmpeq(least).bitmask() | high.cmpeq(least).bitmask() << 4;
        (nearest != 0).then(|| nearest.trailing_zeros())
    }
}
