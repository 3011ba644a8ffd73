//! How far two shapes differ, or may differ.

use std::ops::{Add, Sub};

/// The largest difference of each kind between two shapes: a measurement, or a limit on one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Deviation {
    /// The distance between points of the two surfaces, in the units of the copy.
    pub distance: f64,
    /// The angle between normals or between tangents, in radians.
    pub angle: f32,
    /// The difference between texture coordinates.
    pub uv: f32,
    /// The difference between colour components.
    pub colour: f32,
}

impl Deviation {
    /// A limit of `distance`, 1.5° on directions, 1e-4 on UVs and 1/255 on colours.
    pub fn allowing(distance: f64) -> Self {
        Self { distance, angle: 1.5_f32.to_radians(), uv: 1e-4, colour: 1.0 / 255.0 }
    }

    /// Whether no kind exceeds `limit`. NaN exceeds everything.
    #[inline]
    pub fn is_within(&self, limit: &Self) -> bool {
        self.distance <= limit.distance
            && self.angle <= limit.angle
            && self.uv <= limit.uv
            && self.colour <= limit.colour
    }

    /// Multiplies the distance by `factor`, as a change of units does.
    #[must_use]
    pub fn scaled(self, factor: f64) -> Self {
        Self { distance: self.distance * factor, ..self }
    }

    /// The smaller of each kind.
    #[must_use]
    pub fn min(self, other: Self) -> Self {
        self.zip(other, f64::min, f32::min)
    }

    /// The larger of each kind.
    #[must_use]
    pub fn max(self, other: Self) -> Self {
        self.zip(other, f64::max, f32::max)
    }

    #[inline]
    fn zip(self, other: Self, wide: fn(f64, f64) -> f64, narrow: fn(f32, f32) -> f32) -> Self {
        Self {
            distance: wide(self.distance, other.distance),
            angle: narrow(self.angle, other.angle),
            uv: narrow(self.uv, other.uv),
            colour: narrow(self.colour, other.colour),
        }
    }
}

impl Add for Deviation {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, f64::add, f32::add)
    }
}

/// What is left of a limit, never less than zero.
impl Sub for Deviation {
    type Output = Self;

    fn sub(self, used: Self) -> Self {
        self.zip(used, |a, b| (a - b).max(0.0), |a, b| (a - b).max(0.0))
    }
}
