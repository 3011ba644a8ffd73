//! Stands in for a small round piece by an upright cube. All such cubes are copies of each other but for
//! their place and a few sizes, so each takes only a few bytes.

use std::f64::consts::PI;

use glam::{DAffine3, DMat3, DVec3};
use meshtwin_core::geometry::{anisotropy, largest_stretch};

use super::block::Block;
use super::stand_in::{Form, Measured, WIDEST_ROUND_PIECE};
use crate::surface::Face;

/// A piece is round if its box is no more than this many times as long as it is thick.
const ROUND: f64 = 1.6;
/// A cube's side is rounded to one of so many steps to a doubling.
const SIDES_PER_DOUBLING: f64 = 3.0;
/// The share by which a solid angle, or an even scale, may be off.
const ROUNDING: f64 = 1e-5;

/// A piece that surrounds its centre, so that every ray from there meets it between two radii.
pub(super) struct Ball {
    centre: DVec3,
    inner: f64,
    outer: f64,
    area: f64,
}

impl Ball {
    /// `None` unless the faces, which have this box and area, are round and closed.
    pub fn of(faces: impl Iterator<Item = [DVec3; 3]>, block: &Block, area: f64) -> Option<Self> {
        if block.half.max_element() > ROUND * block.half.min_element() {
            return None;
        }
        let (mut ball, mut angle) =
            (Self { centre: block.centre, inner: f64::INFINITY, outer: 0.0, area }, 0.0);
        for corners in faces {
            let corners = corners.map(|corner| corner - block.centre);
            ball.inner =
                ball.inner.min(Face::bare(corners).nearest(DVec3::ZERO).distance_squared.sqrt());
            ball.outer = corners.iter().map(|corner| corner.length()).fold(ball.outer, f64::max);
            angle += solid_angle(corners);
        }
        ((angle.abs() / (4.0 * PI) - 1.0).abs() <= ROUNDING).then_some(ball)
    }

    /// The cube of about its area along the world's axes, if that is within `distance` in the world.
    pub fn as_cube(&self, world: &DAffine3, distance: f64) -> Option<Measured> {
        let scale = largest_stretch(world.matrix3);
        if 2.0 * self.outer * scale > WIDEST_ROUND_PIECE * distance
            || anisotropy(world.matrix3) > 1.0 + ROUNDING
        {
            return None;
        }
        let steps = (libm::log2((self.area / 24.0).sqrt() * scale) * SIDES_PER_DOUBLING).round();
        let half = libm::exp2(steps / SIDES_PER_DOUBLING);
        // The same ray meets the cube between its half side and its half diagonal.
        let gap = (self.outer * scale - half).max(half * 3_f64.sqrt() - self.inner * scale);
        let DMat3 { x_axis, y_axis, .. } = world.matrix3.inverse() * scale;
        let axes = DMat3::from_cols(x_axis, y_axis, x_axis.cross(y_axis));
        let cube = Block { centre: self.centre, axes, half: DVec3::splat(half / scale) };
        (gap <= distance).then(|| Measured::new(Form::Block(cube), gap))
    }
}

/// The signed angle that a triangle spans from the origin, by the formula of Van Oosterom and Strackee.
fn solid_angle(corners: [DVec3; 3]) -> f64 {
    let [a, b, c] = corners.map(DVec3::normalize_or_zero);
    2.0 * libm::atan2(a.dot(b.cross(c)), 1.0 + a.dot(b) + b.dot(c) + c.dot(a))
}
