//! Brings a shape into the unit sphere, where all that can still differ is a rotation or a mirror.

use glam::{DMat3, Vec3};

use crate::math::matrix::scale_along;
use crate::mesh::Shape;
use crate::subject::Search;

/// The unit cloud's own f32 rounding needs this much tolerance.
const LEAST_TOLERANCE: f64 = 1e-6;
/// Beyond this, most shapes would be candidates for each other.
const MOST_TOLERANCE: f64 = 0.02;
/// Points on a surface lie about `1 / √count` apart. Beyond this share of that spacing, partners
/// could not be told apart.
const MOST_OF_SPACING: f64 = 0.25;

/// A shape's points, centred and scaled into the unit sphere.
pub(crate) struct UnitCloud {
    pub points: Vec<Vec3>,
    /// How far a point may lie from its partner, in these units.
    pub tolerance: f32,
    /// What the caller allowed. It is larger if `tolerance` had to be capped.
    pub full_tolerance: f32,
}

impl UnitCloud {
    /// For a stretch search the points are whitened first: scaled to equal spread in every
    /// direction, which undoes any stretch.
    pub fn new(shape: &Shape, tolerance: f64, search: Search) -> Self {
        let offsets = shape.points.iter().map(|point| point.as_dvec3() - shape.centre);
        let (to_unit, gain) = match search {
            Search::Rigid => (DMat3::IDENTITY / shape.radius, 1.0 / shape.radius),
            Search::Stretch => {
                // A flat direction holds only rounding noise, which must not be magnified.
                let solid = |spread: f64| spread > shape.resolution;
                let gains =
                    shape.spreads.map(|s| if solid(s) { s } else { shape.spreads.x }).recip();
                let whiten = scale_along(DMat3::from_quat(shape.principal), gains);
                let lengths = offsets.clone().map(|offset| (whiten * offset).length_squared());
                let radius = lengths.fold(0.0, f64::max).sqrt();
                (whiten / radius, gains.max_element() / radius)
            }
        };
        let widest = (MOST_OF_SPACING / (shape.points.len() as f64).sqrt()).min(MOST_TOLERANCE);
        let full_tolerance = (tolerance * gain).max(LEAST_TOLERANCE);
        Self {
            points: offsets.map(|offset| (to_unit * offset).as_vec3()).collect(),
            tolerance: full_tolerance.min(widest) as f32,
            full_tolerance: full_tolerance as f32,
        }
    }
}
