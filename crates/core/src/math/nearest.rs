//! Finds the nearest of a fixed set of points, through the index that suits how they lie.
//!
//! Each index states what it saves. The figures are the processor time of
//! [`find_twins`](crate::find_twins) on one thread, for turned copies with shuffled vertices:
//! 20,000 boxes, 600 pipes of 512 points, and 12 pipes of 20,000. With `rstar` in the place of all
//! three indices, the boxes take 1.3 times as long, and the pipes 3.6 to 6 times.

use glam::Vec3;

use super::point_grid::PointGrid;
use super::point_scan::{MOST_POINTS, PointScan};
use super::point_tree::PointTree;

/// Beyond a few points, a grid is fastest while its cells are nearly empty. They fill up under a
/// wide reach, or where distant points squeeze the rest together, and then a tree takes over.
pub(crate) enum NearestPoints {
    Scan(PointScan),
    Grid(PointGrid),
    Tree(PointTree),
}

impl NearestPoints {
    pub fn of(points: &[Vec3], reach: f64) -> Self {
        if points.len() <= MOST_POINTS {
            return Self::Scan(PointScan::of(points, reach));
        }
        let grid = PointGrid::of(points, reach);
        if grid.is_crowded() { Self::Tree(PointTree::of(points, reach)) } else { Self::Grid(grid) }
    }

    /// The index of the nearest point within reach.
    #[inline]
    pub fn nearest(&self, point: Vec3) -> Option<u32> {
        match self {
            Self::Scan(scan) => scan.nearest(point),
            Self::Grid(grid) => grid.nearest(point).index,
            Self::Tree(tree) => tree.nearest(point),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crowded_points_get_a_tree_and_every_index_agrees_with_a_scan() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut point = || Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5;
        let all: Vec<_> = (0..2000).map(|_| point()).collect();
        for (count, reach, is_tree) in [
            (5, 0.25, false),
            (8, 0.5, false),
            (2000, 1.0 / 256.0, false),
            (2000, 1.0 / 16.0, true),
            (2000, 4.0, true),
        ] {
            let points = &all[..count];
            let index = NearestPoints::of(points, f64::from(reach));
            assert_eq!(matches!(index, NearestPoints::Tree(_)), is_tree);
            for query in points.iter().cycle().take(500).map(|&near| near + point() * 2.0 * reach) {
                let squared = |point: &Vec3| point.distance_squared(query);
                let nearest = points.iter().map(squared).reduce(f32::min);
                let found = index.nearest(query).map(|found| squared(&points[found as usize]));
                assert_eq!(found, nearest.filter(|&least| least <= reach * reach));
            }
        }
    }
}
