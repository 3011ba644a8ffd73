//! A hash grid that finds the nearest point within a fixed reach.

use glam::{DVec3, Vec3};

const NONE: u32 = u32::MAX;

/// Cells this many reaches wide make most look-ups touch one cell, yet keep cells nearly empty.
const CELL_IN_REACHES: f64 = 16.0;
/// The same for welding, whose reach is far below the spacing of the points.
const WELDING_CELL_IN_REACHES: f64 = 64.0;

pub(crate) struct PointGrid {
    pub points: Vec<Vec3>,
    reach: f64,
    cells_per_unit: f64,
    first: Vec<u32>,
    next: Vec<u32>,
}

impl PointGrid {
    /// An empty grid for welding.
    pub fn for_welding(capacity: usize, reach: f64) -> Self {
        Self::with_cell(capacity, reach, WELDING_CELL_IN_REACHES * reach)
    }

    pub fn of(points: &[Vec3], reach: f64) -> Self {
        let mut grid = Self::with_cell(points.len(), reach, CELL_IN_REACHES * reach);
        points.iter().for_each(|&point| _ = grid.insert(point));
        grid
    }

    fn with_cell(capacity: usize, reach: f64, cell: f64) -> Self {
        // In a small grid, empty buckets are cheaper than mispredicted branches.
        let buckets = (8 * capacity).min(capacity + capacity / 2 + 4096);
        Self {
            points: Vec::with_capacity(capacity),
            reach,
            cells_per_unit: 1.0 / cell.max(1e-30),
            first: vec![NONE; buckets.next_power_of_two()],
            next: Vec::with_capacity(capacity),
        }
    }

    #[inline]
    fn insert(&mut self, point: Vec3) -> u32 {
        let index = self.points.len() as u32;
        let bucket = self.bucket(self.cell(point.as_dvec3()));
        self.points.push(point);
        self.next.push(std::mem::replace(&mut self.first[bucket], index));
        index
    }

    /// Like [`Self::nearest`], but a point without a neighbour is added and is its own.
    #[inline]
    pub fn nearest_or_insert(&mut self, point: Vec3) -> (u32, f32) {
        self.nearest(point).unwrap_or_else(|| (self.insert(point), 0.0))
    }

    /// Whether it outgrows the processor's cache.
    pub fn is_large(&self) -> bool {
        self.first.len() > 1 << 17
    }

    /// Reads ahead what these points will need. No branch waits for these reads, so they overlap.
    pub fn prefetch(&self, points: impl Iterator<Item = Vec3>) {
        let Some(last) = self.points.len().checked_sub(1) else { return };
        let mut entries = Vec::with_capacity(2 * points.size_hint().0);
        for (low, high) in points.map(|point| self.cells_in_reach(point)) {
            entries.push(self.bucket(low));
            if low != high {
                entries.push(self.bucket(high));
            }
        }
        entries.iter_mut().for_each(|it| *it = last.min(self.first[*it] as usize));
        // Few buckets hold more than two points.
        for _ in 0..2 {
            for entry in &mut entries {
                std::hint::black_box(self.points[*entry].x);
                *entry = last.min(self.next[*entry] as usize);
            }
        }
    }

    /// The nearest point within reach, and its squared distance.
    #[inline]
    pub fn nearest(&self, point: Vec3) -> Option<(u32, f32)> {
        let (low, high) = self.cells_in_reach(point);
        let mut best = (NONE, (self.reach * self.reach) as f32);
        let straddled = (0..3).fold(0, |axes, k| axes | usize::from(low[k] != high[k]) << k);
        // Counts down through the subsets of the axes on which the reach spans two cells.
        let mut upper = straddled;
        loop {
            let cell = [0, 1, 2].map(|k| if upper >> k & 1 == 1 { high[k] } else { low[k] });
            let mut index = self.first[self.bucket(cell)];
            while index != NONE {
                let squared = self.points[index as usize].distance_squared(point);
                if squared <= best.1 {
                    best = (index, squared);
                }
                index = self.next[index as usize];
            }
            if upper == 0 {
                return (best.0 != NONE).then_some(best);
            }
            upper = (upper - 1) & straddled;
        }
    }

    /// The lowest and the highest.
    #[inline]
    fn cells_in_reach(&self, point: Vec3) -> ([u64; 3], [u64; 3]) {
        let centre = point.as_dvec3();
        (self.cell(centre - self.reach), self.cell(centre + self.reach))
    }

    #[inline]
    fn cell(&self, point: DVec3) -> [u64; 3] {
        // Adding 1.5 × 2^52 rounds to a whole number without a call, and cannot saturate.
        const ROUND: f64 = (3_u64 << 51) as f64;
        (point * self.cells_per_unit + ROUND).to_array().map(f64::to_bits)
    }

    #[inline]
    fn bucket(&self, [x, y, z]: [u64; 3]) -> usize {
        const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
        let mixed = x.wrapping_mul(ODD) ^ y.wrapping_mul(ODD.rotate_left(21) | 1) ^ z;
        ((mixed ^ mixed >> 29).wrapping_mul(ODD) >> 32) as usize & (self.first.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_scan_of_all_points() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut point = || Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5;
        let points: Vec<_> = (0..3000).map(|_| point()).collect();
        let grid = PointGrid::of(&points, 0.03125);
        for query in (0..3000).map(|_| point()) {
            let nearest = points.iter().map(|p| p.distance_squared(query)).reduce(f32::min);
            let expected = nearest.filter(|&squared| squared <= 0.03125 * 0.03125);
            assert_eq!(grid.nearest(query).map(|found| found.1), expected);
        }
    }
}
