//! Rounds a shape that is stored once to the coarsest grid that suits all its copies.

use glam::DVec3;
use meshtwin_core::geometry::{exponent, power_of_two, short_step};

use super::geometry::{DetailLimits, Geometry};
use super::rounded::{Rounded, Steps};
use crate::accessors::short_floats;

/// A grid that spoils a detail is tried again with its steps multiplied by this.
const REFINEMENT: f64 = 0.75;
/// After so many refinements a grid is finer than any float.
const MOST_REFINEMENTS: usize = 48;
/// The most steps from the origin that fit 16 bits, with room for the steps to be shortened.
const MOST_WHOLE_STEPS: f64 = 32000.0;

/// The error that the copies of a shape allow, in the units of the shape.
pub struct SharedBudget {
    /// The widest step along each axis that keeps every copy's points within their bound.
    pub steps: DVec3,
    /// The shape's largest absolute coordinate on each axis.
    pub reach: DVec3,
    /// Whether the copies' transforms may be scaled, so that the points can be whole numbers.
    pub may_scale: bool,
    /// The distinct scales at which the shape is drawn.
    pub sizes: Vec<CopySize>,
}

/// The copies of a shape that are drawn at one scale.
pub struct CopySize {
    /// Their scale along each axis of the shape.
    pub scale: DVec3,
    /// The least that they scale any direction by, if they are sheared so that `scale` does not tell.
    pub sheared_scale: Option<f64>,
    /// The strictest limits of these copies, in units that include their scale.
    pub limits: DetailLimits,
}

impl SharedBudget {
    /// Rounds to the coarsest grid that keeps every detail at every size.
    pub fn round(&self, geometry: &Geometry) -> Rounded {
        let (mut widest, mut refinements) = (self.steps, 0);
        loop {
            let rounded = self.on_grid(&geometry.points, widest);
            refinements += 1;
            if refinements == MOST_REFINEMENTS || self.keeps_details(geometry, &rounded) {
                return rounded;
            }
            widest *= REFINEMENT;
        }
    }

    fn on_grid(&self, points: &[DVec3], widest: DVec3) -> Rounded {
        if self.may_scale && (self.reach / widest).cmplt(DVec3::splat(MOST_WHOLE_STEPS)).all() {
            let steps = widest.map(short_step);
            let whole = points.iter().map(|point| (point / steps + 0.5).floor()).collect();
            Rounded::measured(points, whole, Steps::Whole(steps))
        } else {
            let steps = widest.map(|step| power_of_two(exponent(step)));
            Rounded::measured(points, short_floats(points, steps), Steps::Floats(steps))
        }
    }

    fn keeps_details(&self, geometry: &Geometry, stored: &Rounded) -> bool {
        let (steps, unit) = (stored.steps.at(0), stored.unit());
        geometry.components.iter().all(|component| {
            self.sizes.iter().all(|CopySize { scale, sheared_scale, limits }| {
                let exact = |point: u32| geometry.points[point as usize] * scale;
                let rounded = |point: u32| stored.points[point as usize] * unit * scale;
                // A copy that is squeezed along one axis may be that much thinner.
                let safe_step =
                    component.safe_step() * sheared_scale.unwrap_or(scale.min_element());
                let is_safe = (steps * scale).max_element() <= safe_step.max(limits.noise);
                let keeps_section = || {
                    sheared_scale.is_none()
                        && steps.min_element() <= component.coarsest_step()
                        && component.keeps_section(exact, rounded, limits.noise)
                };
                (is_safe || keeps_section()) && component.keeps_slopes(exact, rounded, limits)
            })
        })
    }
}
