//! Chooses the origin and the kind of number that a merged mesh stores its points in.

use std::ops::Range;

use glam::DVec3;
use meshtwin_core::geometry::{Bounds, F32_ROUNDING, Trs};

use super::grids::{AxisLevels, LatticeLevel, on_grid, step_of, steps_of};
use super::rounded::{Rounded, Steps};
use crate::accessors::Positions;

/// Whole numbers take less memory than short floats, but all need the finest step. They are used
/// if that adds no more than this many bits to the mean coordinate.
const MOST_WASTED_BITS: f64 = 2.0;
/// A short float holds any whole number of steps below this.
const MOST_EXACT_STEPS: f64 = (1 << 22) as f64;
/// A short float has one bit less than a float.
const SHORT_ROUNDING: f64 = 2.0 * F32_ROUNDING;

/// The vertices of a merged mesh, in units of the lattice.
pub struct MergedPoints {
    points: Vec<DVec3>,
    /// The levels of the grids that each point lies on.
    levels: Vec<AxisLevels>,
    origin: DVec3,
    numbers: Numbers,
}

#[derive(Clone, Copy)]
enum Numbers {
    Whole {
        step: f64,
    },
    /// Short floats that hold every point as it is.
    ExactFloats,
    /// Short floats that round the fine points far from the origin.
    Floats,
}

impl MergedPoints {
    /// Gathers the points with the given indices of each copy that a lattice has rounded.
    pub fn new<'r>(copies: impl Iterator<Item = (&'r Rounded, &'r [u32])> + Clone) -> Self {
        let count = copies.clone().map(|(_, indices)| indices.len()).sum();
        let (mut points, mut levels) = (Vec::with_capacity(count), Vec::with_capacity(count));
        for (rounded, indices) in copies {
            let Steps::Levels(own_levels) = &rounded.steps else {
                unreachable!("a lattice gives every point its levels")
            };
            points.extend(indices.iter().map(|&point| rounded.points[point as usize]));
            levels.extend(indices.iter().map(|&point| own_levels[point as usize]));
        }
        let all = levels.as_flattened();
        let (finest, coarsest) =
            all.iter().fold((LatticeLevel::MAX, LatticeLevel::MIN), |(low, high), &level| {
                (low.min(level), high.max(level))
            });
        // On the coarsest lattice, the origin is on all the finer ones too.
        let on_coarsest = |point: DVec3| on_grid(point, [coarsest; 3]);
        let (bounds, step) = (Bounds::of(points.iter().copied()), step_of(finest));
        let centre = on_coarsest(bounds.centre());
        let steps_from_centre = (bounds.high - centre).max(centre - bounds.low) / step;
        let wasted =
            all.iter().map(|level| f64::from(level - finest)).sum::<f64>() / all.len() as f64;
        // A change of sign costs bytes, so the origin of floats is at a corner if they are exact from
        // there. Otherwise they are finest near their origin, and a stray part must not draw that away.
        let corner = on_coarsest(bounds.low - step_of(coarsest) / 2.0);
        let (origin, numbers) =
            if steps_from_centre.max_element() <= i16::MAX.into() && wasted <= MOST_WASTED_BITS {
                (centre, Numbers::Whole { step })
            } else if ((bounds.high - corner) / step).max_element() < MOST_EXACT_STEPS {
                (corner, Numbers::ExactFloats)
            } else {
                (on_coarsest(median(&points)), Numbers::Floats)
            };
        Self { points, levels, origin, numbers }
    }

    /// How far storing them may move any of these vertices.
    pub fn rounding_of(&self, vertices: Range<usize>) -> f64 {
        if !matches!(self.numbers, Numbers::Floats) {
            return 0.0;
        }
        let rounding = |vertex: usize| {
            let offset = (self.points[vertex] - self.origin).abs();
            let is_exact = offset.cmplt(steps_of(self.levels[vertex]) * MOST_EXACT_STEPS);
            DVec3::select(is_exact, DVec3::ZERO, offset).length() * SHORT_ROUNDING
        };
        vertices.map(rounding).fold(0.0, f64::max)
    }

    /// The node's transform, and the positions beneath it.
    pub fn store(self, unit: f64) -> (Trs, Positions) {
        let Self { mut points, levels, origin, numbers } = self;
        let node = |scale: f64| Trs {
            translation: origin * unit,
            scale: DVec3::splat(scale),
            ..Trs::IDENTITY
        };
        if let Numbers::Whole { step } = numbers {
            points.iter_mut().for_each(|point| *point = (*point - origin) / step);
            return (node(unit * step), Positions::whole(&points));
        }
        points.iter_mut().for_each(|point| *point -= origin);
        (node(unit), Positions::short(&points, levels.iter().map(|&level| steps_of(level))))
    }
}

fn median(points: &[DVec3]) -> DVec3 {
    const SAMPLE: usize = 255;
    DVec3::from([0, 1, 2].map(|axis| {
        let mut values: Vec<f64> =
            points.iter().step_by(points.len().div_ceil(SAMPLE)).map(|point| point[axis]).collect();
        let middle = values.len() / 2;
        *values.select_nth_unstable_by(middle, f64::total_cmp).1
    }))
}
