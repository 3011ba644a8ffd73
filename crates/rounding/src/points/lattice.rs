//! Rounds merged copies together, so that the seams between them stay shut.
//!
//! The lattice's steps are powers of two of one unit, so each coarser one is part of every finer
//! one. Each component takes the coarsest that keeps its budget and its geometry. The copies that
//! share a seam then agree on the finest of their steps there, and so on one position.

use meshtwin_core::geometry::{exponent, power_of_two};
use rayon::prelude::*;

use super::geometry::Geometry;
use super::grids::{LatticeLevel, grid_step};
use super::lattice_copy::{LatticeCopy, MergedBudget, Refinement, SeamLevels};
use super::precise::{PrecisePoint, PrecisePoints};
use super::rounded::Rounded;

/// The units to choose from. They are about evenly spread over one doubling, and short to write.
const UNITS: [f64; 8] = [1.0, 1.09, 1.19, 1.3, 1.41, 1.54, 1.68, 1.83];
/// Agreeing on seams can spoil a detail, and mending that can change other seams. For this many
/// rounds, it is mended a level at a time.
const GENTLE_ROUNDS: usize = 12;
/// After this many rounds, every component with a precise point takes a step that needs no checking.
const MOST_ROUNDS: usize = 24;

/// Finds the unit of a lattice that wastes the fewest bits on rounding its copies' steps down.
#[derive(Clone, Copy, Default)]
pub struct UnitChoice {
    waste: [f64; UNITS.len()],
}

impl UnitChoice {
    /// Counts so many vertices that may each move by `distance`.
    pub fn add(&mut self, vertices: usize, distance: f64) {
        let step = grid_step(distance);
        for (waste, unit) in self.waste.iter_mut().zip(UNITS) {
            *waste += vertices as f64 * step / unit / power_of_two(exponent(step / unit));
        }
    }

    /// The best unit for the vertices that were counted.
    pub fn best(&self) -> f64 {
        let least = self.waste.into_iter().zip(UNITS).min_by(|a, b| a.0.total_cmp(&b.0));
        least.map_or(1.0, |(_, unit)| unit)
    }
}

/// The points that merged copies must agree on.
pub struct Lattice<'l> {
    /// The ends of seams and the corners of layers.
    pub precise: &'l PrecisePoints,
    /// Whether all sides of a point's seam are among the copies, and on one lattice, so that it may move.
    pub may_move: &'l dyn Fn(&PrecisePoint) -> bool,
}

impl Lattice<'_> {
    /// Rounds each geometry within its budget. The results are in units of each one's lattice.
    pub fn round<'g>(
        &self,
        copies: impl IndexedParallelIterator<Item = (&'g Geometry, MergedBudget<'g>)>,
    ) -> Vec<Rounded> {
        let precise = self.precise;
        let mut copies: Vec<LatticeCopy> =
            copies.map(|(geometry, budget)| LatticeCopy::new(geometry, &budget, precise)).collect();
        let seam_levels = self
            .agree_on_seams(copies.iter_mut().filter(|copy| copy.has_precise_points()).collect());
        copies.into_par_iter().map(|copy| copy.rounded(precise, &seam_levels)).collect()
    }

    /// Settles the level of each seam point, and refines the copies that those levels would spoil.
    fn agree_on_seams(&self, mut copies: Vec<&mut LatticeCopy>) -> SeamLevels {
        if copies.is_empty() {
            return Vec::new();
        }
        let coarsest = |point: &PrecisePoint| {
            (!point.is_pinned && (self.may_move)(point)).then_some(LatticeLevel::MAX)
        };
        let (precise, free): (_, SeamLevels) =
            (self.precise, self.precise.points.iter().map(coarsest).collect());
        for round in 1.. {
            let mut levels = free.clone();
            copies.iter().for_each(|copy| copy.narrow(&mut levels));
            let refinement = match round {
                ..=GENTLE_ROUNDS => Refinement::OneLevel,
                MOST_ROUNDS => Refinement::SafeRegardless,
                _ => Refinement::Safe,
            };
            let refined = copies
                .par_iter_mut()
                .map(|copy| copy.refine_if_spoiled(precise, &levels, refinement));
            if refined.filter(|&has_changed| has_changed).count() == 0 {
                return levels;
            }
        }
        unreachable!("after the last round nothing is left to refine")
    }
}
