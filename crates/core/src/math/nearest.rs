//! Finds the nearest of a fixed set of points, through the index that suits how they lie.

use glam::Vec3;

use super::point_grid::PointGrid;
use super::point_tree::PointTree;

/// A grid is faster while its cells are nearly empty. They fill up under a wide reach, or where a
/// few distant points squeeze the rest together, and then each look-up would scan them all.
pub(crate) enum NearestPoints {
    Grid(PointGrid),
    Tree(PointTree),
}

impl NearestPoints {
    pub fn of(points: &[Vec3], reach: f64) -> Self {
        let grid = PointGrid::of(points, reach);
        if grid.is_crowded() { Self::Tree(PointTree::of(points, reach)) } else { Self::Grid(grid) }
    }

    /// The index of the nearest point within reach.
    #[inline]
    pub fn nearest(&self, point: Vec3) -> Option<u32> {
        match self {
            Self::Grid(grid) => grid.nearest(point).index,
            Self::Tree(tree) => tree.nearest(point),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crowded_points_get_a_tree_and_both_indices_agree_with_a_scan() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut point = || Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5;
        let points: Vec<_> = (0..2000).map(|_| point()).collect();
        for (reach, is_tree) in [(1.0 / 256.0, false), (1.0 / 16.0, true), (4.0, true)] {
            let index = NearestPoints::of(&points, f64::from(reach));
            assert_eq!(matches!(index, NearestPoints::Tree(_)), is_tree);
            for query in points.iter().step_by(4).map(|&near| near + point() * 2.0 * reach) {
                let squared = |point: &Vec3| point.distance_squared(query);
                let nearest = points.iter().map(squared).reduce(f32::min);
                let found = index.nearest(query).map(|it| squared(&points[it as usize]));
                assert_eq!(found, nearest.filter(|&it| it <= reach * reach));
            }
        }
    }
}
