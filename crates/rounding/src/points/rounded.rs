//! The result of rounding some points.

use glam::DVec3;

use super::grids::{AxisLevels, steps_of};
use crate::accessors::Positions;

/// Rounded points, and how far rounding has moved them.
pub struct Rounded {
    /// The numbers to store. Multiplied by [`Self::unit`], they are positions.
    pub points: Vec<DVec3>,
    /// The most that any point has moved along each axis.
    pub moved: DVec3,
    /// The furthest that any point has moved.
    pub furthest: f64,
    pub(super) steps: Steps,
}

/// The grid that rounded points lie on.
pub(super) enum Steps {
    /// The points are whole numbers of these steps.
    Whole(DVec3),
    /// The points are floats that are multiples of these steps.
    Floats(DVec3),
    /// The points are floats, and each is on the grids of its own levels.
    Levels(Vec<AxisLevels>),
}

impl Steps {
    pub fn unit(&self) -> DVec3 {
        if let Self::Whole(steps) = self { *steps } else { DVec3::ONE }
    }

    pub fn at(&self, point: u32) -> DVec3 {
        match self {
            Self::Whole(steps) | Self::Floats(steps) => *steps,
            Self::Levels(levels) => steps_of(levels[point as usize]),
        }
    }
}

impl Rounded {
    /// Measures how far the `points` are from the `exact` ones.
    pub(super) fn measured(exact: &[DVec3], points: Vec<DVec3>, steps: Steps) -> Self {
        let (unit, mut moved, mut furthest) = (steps.unit(), DVec3::ZERO, 0.0_f64);
        for (exact, stored) in exact.iter().zip(&points) {
            let error = stored * unit - exact;
            (moved, furthest) = (moved.max(error.abs()), furthest.max(error.length_squared()));
        }
        Self { points, moved, furthest: furthest.sqrt(), steps }
    }

    /// The size of one stored unit along each axis.
    pub fn unit(&self) -> DVec3 {
        self.steps.unit()
    }

    /// An accessor of the points with these indices.
    pub fn positions(&self, indices: &[u32]) -> Positions {
        let points: Vec<DVec3> = indices.iter().map(|&point| self.points[point as usize]).collect();
        match self.steps {
            Steps::Whole(_) => Positions::whole(&points),
            _ => Positions::short(&points, indices.iter().map(|&point| self.steps.at(point))),
        }
    }
}
