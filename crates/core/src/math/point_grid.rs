//! A hash grid that finds the nearest point within a fixed reach.
//!
//! Welding needs it, since it adds points between look-ups. Matching uses it for speed: with the
//! k-d tree in its place, pipes take 1.6 to 1.7 times as long.

use glam::{DVec3, Vec3};

const NONE: u32 = u32::MAX;

/// Cells this many reaches wide make most look-ups touch one cell, yet keep cells nearly empty.
const CELL_IN_REACHES: f64 = 16.0;
/// Welding starts with cells this many reaches wide, since its reach is far below the spacing of
/// the points.
const WELDING_CELL_IN_REACHES: f64 = 64.0;
/// Welded points are more than one reach apart, so a cell this narrow holds few of them.
const LEAST_CELL_IN_REACHES: f64 = 4.0;
/// A grid is crowded if a look-up visits more points than this on average.
const MOST_VISITS: usize = 16;
/// Welding narrows its cells once a look-up visits more points than this on average.
const MOST_WELDING_VISITS: usize = 4;
/// A grid is also crowded if any bucket holds more points than this.
const MOST_IN_BUCKET: usize = 256;

/// Welding remembers up to two to this power of the points that it met last.
const RECENT_BITS: u32 = 8;

pub(crate) struct PointGrid {
    points: Vec<Vec3>,
    reach: f64,
    cells_per_unit: f64,
    /// For each bucket, the point that was added last.
    first: Vec<u32>,
    /// For each point, the one before it in its bucket.
    next: Vec<u32>,
}

/// The result of a look-up.
pub(crate) struct Nearest {
    /// The index of the nearest point, or `None` if no point is within reach.
    pub index: Option<u32>,
    pub distance_squared: f32,
    /// How many points were looked at.
    visits: usize,
}

/// A grid that gathers points, no two of which are within reach of each other.
pub(crate) struct WeldingGrid {
    grid: PointGrid,
    /// Points that were met lately, by a hash of their bits. Flat shading and triangle soups repeat
    /// each position several times, exactly and soon.
    recent: [u32; 1 << RECENT_BITS],
    cell_in_reaches: f64,
    /// How many more points may be visited before the cells count as crowded.
    visits_left: usize,
    /// The squared distance of the furthest point that was welded to another.
    pub furthest_squared: f32,
}

impl WeldingGrid {
    /// Makes a grid with room for `capacity` calls of [`Self::weld`].
    pub fn new(capacity: usize, reach: f64) -> Self {
        Self {
            grid: PointGrid::with_cell(capacity, reach, WELDING_CELL_IN_REACHES * reach),
            recent: [NONE; 1 << RECENT_BITS],
            cell_in_reaches: WELDING_CELL_IN_REACHES,
            visits_left: MOST_WELDING_VISITS * capacity,
            furthest_squared: 0.0,
        }
    }

    /// The nearest point within reach. Without one, `point` is added.
    #[inline]
    pub fn weld(&mut self, point: Vec3) -> u32 {
        const ODD: u32 = 0x9E37_79B9;
        let [x, y, z] = [point.x.to_bits(), point.y.to_bits(), point.z.to_bits()];
        let hash = (x.rotate_left(21) ^ y.rotate_left(11) ^ z).wrapping_mul(ODD);
        let entry = (hash >> (u32::BITS - RECENT_BITS)) as usize;
        if self.grid.points.get(self.recent[entry] as usize) != Some(&point) {
            self.recent[entry] = self.search_or_insert(point);
        }
        self.recent[entry]
    }

    #[inline]
    fn search_or_insert(&mut self, point: Vec3) -> u32 {
        let Nearest { index, distance_squared, visits } = self.grid.nearest(point);
        match self.visits_left.checked_sub(visits) {
            Some(left) => self.visits_left = left,
            None => self.narrow_cells(),
        }
        let Some(index) = index else { return self.grid.insert(point) };
        self.furthest_squared = self.furthest_squared.max(distance_squared);
        index
    }

    /// Reads ahead what welding these points will need. In short loops, the reads overlap.
    /// Without this, the benchmark's merged plant takes about a tenth longer.
    pub fn prefetch(&self, points: impl Iterator<Item = Vec3>) {
        let grid = &self.grid;
        let Some(last) = grid.points.len().checked_sub(1) else { return };
        let buckets: Vec<usize> =
            points.map(|point| grid.bucket(grid.cell(point.as_dvec3()))).collect();
        let firsts: Vec<usize> =
            buckets.iter().map(|&bucket| last.min(grid.first[bucket] as usize)).collect();
        let read =
            |sum: u32, &index: &usize| sum ^ grid.next[index] ^ grid.points[index].x.to_bits();
        std::hint::black_box(firsts.iter().fold(0, read));
    }

    pub fn points(&self) -> &[Vec3] {
        &self.grid.points
    }

    /// The reach follows the size of the scene, so a small, dense shape can fill a few wide cells.
    #[cold]
    fn narrow_cells(&mut self) {
        const NARROWING: f64 = 4.0;
        let (capacity, reach) = (self.grid.points.capacity(), self.grid.reach);
        self.visits_left = MOST_WELDING_VISITS * capacity;
        if self.cell_in_reaches > LEAST_CELL_IN_REACHES {
            self.cell_in_reaches /= NARROWING;
            let mut narrower = PointGrid::with_cell(capacity, reach, self.cell_in_reaches * reach);
            self.grid.points.iter().for_each(|&point| _ = narrower.insert(point));
            self.grid = narrower;
        }
    }
}

impl PointGrid {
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

    /// Whether looking up its own points is slow.
    pub fn is_crowded(&self) -> bool {
        // Each point is visited by itself and by each one before it in its bucket, and visits those.
        let mut earlier: Vec<u32> = Vec::with_capacity(self.next.len());
        for &next in &self.next {
            earlier.push(earlier.get(next as usize).map_or(0, |count| count + 1));
        }
        let visits: u64 = earlier.iter().map(|&count| 1 + 2 * u64::from(count)).sum();
        visits > MOST_VISITS as u64 * earlier.len() as u64
            || earlier.iter().any(|&count| count as usize >= MOST_IN_BUCKET)
    }

    /// The nearest point within reach.
    #[inline(always)]
    pub fn nearest(&self, point: Vec3) -> Nearest {
        let (low, high) = self.cells_in_reach(point);
        let (mut best, mut distance_squared) = (NONE, (self.reach * self.reach) as f32);
        let mut visits = 0;
        let straddled = (0..3).fold(0, |axes, k| axes | usize::from(low[k] != high[k]) << k);
        // Counts down through the subsets of the axes on which the reach spans two cells. Mostly there is none.
        let mut upper = straddled;
        loop {
            let along = |k: usize| if upper >> k & 1 == 1 { high[k] } else { low[k] };
            let mut index = self.first[self.bucket([along(0), along(1), along(2)])];
            while index != NONE {
                let squared = self.points[index as usize].distance_squared(point);
                if squared <= distance_squared {
                    (best, distance_squared) = (index, squared);
                }
                visits += 1;
                index = self.next[index as usize];
            }
            if upper == 0 {
                break;
            }
            upper = (upper - 1) & straddled;
        }
        Nearest { index: (best != NONE).then_some(best), distance_squared, visits }
    }

    /// The lowest and the highest cell that the reach around `point` touches.
    #[inline]
    fn cells_in_reach(&self, point: Vec3) -> ([u64; 3], [u64; 3]) {
        let centre = point.as_dvec3();
        (self.cell(centre - self.reach), self.cell(centre + self.reach))
    }

    #[inline]
    fn cell(&self, point: DVec3) -> [u64; 3] {
        // Adding 1.5 × 2^52 rounds to a whole number without a call, and cannot saturate.
        const ROUND: f64 = (3_u64 << 51) as f64;
        let DVec3 { x, y, z } = point * self.cells_per_unit + ROUND;
        [x.to_bits(), y.to_bits(), z.to_bits()]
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
            let found = grid.nearest(query);
            assert_eq!(found.index.map(|_| found.distance_squared), expected);
        }
    }

    #[test]
    fn a_repeated_position_joins_the_nearest_point_that_there_is_by_then() {
        let mut welding = WeldingGrid::new(6, 1.0);
        let welded = [0.0, 0.9, 1.2, 0.9, 0.0, 1.2].map(|x| welding.weld(Vec3::X * x));
        assert_eq!(welded, [0, 0, 1, 1, 0, 1]);
    }

    #[test]
    fn welding_a_dense_cloud_narrows_the_cells_and_keeps_every_point() {
        let mut rng = fastrand::Rng::with_seed(1);
        let points: Vec<_> =
            (0..20_000).map(|_| Vec3::new(rng.f32(), rng.f32(), rng.f32())).collect();
        let mut welding = WeldingGrid::new(points.len(), 0.01);
        let welded: Vec<u32> = points.iter().map(|&point| welding.weld(point)).collect();
        for (point, index) in points.iter().zip(welded) {
            assert!(point.distance(welding.grid.points[index as usize]) <= 0.01);
            let found = welding.grid.nearest(*point);
            assert!(found.index.is_some() && found.visits < 4 * MOST_VISITS);
        }
    }
}
