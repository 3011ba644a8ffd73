//! The points in the world that must stay more precise than their parts' budgets: the ends of
//! seams, and the corners of faces that have another layer close by.

use glam::DVec3;
use meshtwin_core::grouping::stable_hash;
use rustc_hash::FxHashMap;

/// A vertex is found by its precise point from this many times the noise away: the two may have
/// differed by that much, and matching and welding may each have moved the vertex by half of it.
const REACH_IN_NOISE: f64 = 2.5;
/// With cells this many reaches wide, most look-ups touch one.
const CELL_IN_REACHES: f64 = 8.0;

/// The end of a seam, or a corner of a layer.
#[derive(Clone, Debug)]
pub struct PrecisePoint {
    /// Where it is in the world.
    pub position: DVec3,
    /// How far the point may move without closing the gap of a layer, or infinity if it is in no
    /// layer.
    pub cap: f64,
    /// The numbers of the parts whose seam ends here. They must all put it in one place.
    pub seam_of: Vec<u32>,
    /// Whether a seam ends here whose other side is not in this model, so that it cannot move.
    pub is_pinned: bool,
}

impl PrecisePoint {
    /// Whether a seam ends here.
    pub fn is_seam(&self) -> bool {
        self.is_pinned || !self.seam_of.is_empty()
    }
}

/// A hash grid, in which points closer than the noise are one.
#[derive(Clone, Debug, Default)]
pub struct PrecisePoints {
    /// The points, in the order in which they were added.
    pub points: Vec<PrecisePoint>,
    /// The largest noise of any part that has such points.
    pub noise: f64,
    /// For the hash of each cell, its latest point. Cells with one hash share a chain.
    first_in_cell: FxHashMap<u32, u32>,
    /// For each point, the one before it in its chain.
    next_in_cell: Vec<Option<u32>>,
}

impl PrecisePoints {
    /// Makes an empty grid for parts with up to this much noise.
    pub fn new(noise: f64) -> Self {
        Self { noise, ..Self::default() }
    }

    /// Copies the points into a grid for parts with at least this much noise.
    pub fn with_noise(&self, noise: f64) -> Self {
        let mut noisier = Self::new(self.noise.max(noise));
        self.points.iter().for_each(|point| noisier.inherit(point));
        noisier
    }

    /// Adds a point of another model, whose parts mean nothing here.
    pub fn inherit(&mut self, point: &PrecisePoint) {
        let ours = self.entry(point.position);
        ours.cap = ours.cap.min(point.cap);
        ours.is_pinned |= point.is_seam();
    }

    /// How far from its precise point a vertex can be.
    pub fn reach(&self) -> f64 {
        REACH_IN_NOISE * self.noise
    }

    /// The precise point that a vertex at `position` stands for, if any.
    pub fn find(&self, position: DVec3) -> Option<usize> {
        self.nearest(position, self.reach())
    }

    /// Returns the point at `position`. If there is none, it adds one that has no cap and no seam
    /// yet.
    pub fn entry(&mut self, position: DVec3) -> &mut PrecisePoint {
        let id = self.insert(position);
        &mut self.points[id]
    }

    /// Likewise, but returns the point's index.
    pub fn insert(&mut self, position: DVec3) -> usize {
        self.nearest(position, self.noise).unwrap_or_else(|| {
            let point = PrecisePoint {
                position,
                cap: f64::INFINITY,
                seam_of: Vec::new(),
                is_pinned: false,
            };
            let (id, cell) = (self.points.len(), cell_of(position, self.cell()));
            self.points.push(point);
            self.next_in_cell.push(self.first_in_cell.insert(hash_of(cell), id as u32));
            id
        })
    }

    fn cell(&self) -> f64 {
        CELL_IN_REACHES * self.reach()
    }

    fn nearest(&self, position: DVec3, reach: f64) -> Option<usize> {
        let mut nearest: Option<(f64, usize)> = None;
        for cell in cells_near(position, reach, self.cell()) {
            let first = self.first_in_cell.get(&hash_of(cell)).copied();
            for id in std::iter::successors(first, |&id| self.next_in_cell[id as usize]) {
                let distance = self.points[id as usize].position.distance(position);
                if distance <= reach && nearest.is_none_or(|(least, _)| distance < least) {
                    nearest = Some((distance, id as usize));
                }
            }
        }
        nearest.map(|(_, id)| id)
    }
}

/// The cell that holds a position. Models are often drawn to round numbers, so the cells are
/// centred on those.
fn cell_of(position: DVec3, cell: f64) -> [i64; 3] {
    // Unlike `floor`, this is no call on processors without SSE 4.1.
    let floor =
        |value: f64| (value as i64).saturating_sub(i64::from((value as i64) as f64 > value));
    let shifted = position / cell + 0.5;
    [floor(shifted.x), floor(shifted.y), floor(shifted.z)]
}

fn hash_of(cell: [i64; 3]) -> u32 {
    stable_hash(cell.map(|coordinate| coordinate as u32)) as u32
}

/// The cells within `reach` of a position, which must be under half a `cell`.
pub fn cells_near(position: DVec3, reach: f64, cell: f64) -> impl Iterator<Item = [i64; 3]> {
    let (low, high) = (cell_of(position - reach, cell), cell_of(position + reach, cell));
    let straddled = (0..3).fold(0, |axes, k| axes | u8::from(low[k] != high[k]) << k);
    // Counts up through the subsets of the axes on which the reach spans two cells.
    let next =
        move |&upper: &u8| (upper != straddled).then(|| upper.wrapping_sub(straddled) & straddled);
    let subsets = std::iter::successors(Some(0), next);
    subsets.map(move |upper| [0, 1, 2].map(|k| if upper >> k & 1 == 1 { high[k] } else { low[k] }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_points_across_the_borders_of_cells() {
        let mut points = PrecisePoints::new(1e-3);
        let spread = (0..500).map(|index| DVec3::new(0.0101, -0.0303, 0.0707) * f64::from(index));
        spread.clone().for_each(|position| _ = points.entry(position));
        for (position, id) in spread.zip(0..) {
            assert_eq!(points.find(position + 1.4e-3), Some(id));
            assert_eq!(points.find(position - 1.4e-3), Some(id));
            assert_eq!(points.find(position + 1.5e-3), None);
        }
        points.entry(DVec3::splat(5e-4));
        assert_eq!(points.points.len(), 500);
    }
}
