//! How a prototype lies over a copy, and how exactly it must.

use glam::DAffine3;
use meshtwin_core::{Deviation, Freedom, Shape, Subject, Twin};
use meshtwin_rounding::SRGB_SLOPE;

use crate::budget;

/// How a prototype is laid over a copy.
#[derive(Clone, Copy)]
pub(crate) struct Alignment {
    pub transform: DAffine3,
    /// In the units of the copy.
    pub deviation: Deviation,
    /// See [`Twin::leeway`].
    pub leeway: f32,
    pub stretched: bool,
}

impl Default for Alignment {
    /// A shape over itself.
    fn default() -> Self {
        Self {
            transform: DAffine3::IDENTITY,
            deviation: Deviation::default(),
            leeway: f32::INFINITY,
            stretched: false,
        }
    }
}

impl Alignment {
    /// This alignment, after `inner`. It must itself be without stretch.
    pub fn after(&self, inner: &Self) -> Self {
        Self {
            transform: self.transform * inner.transform,
            deviation: self.deviation + inner.deviation.scaled(self.scale()),
            leeway: self.leeway.min(inner.leeway * self.scale() as f32),
            stretched: inner.stretched,
        }
    }

    /// The scale of an alignment without stretch.
    pub(super) fn scale(&self) -> f64 {
        self.transform.matrix3.x_axis.length()
    }
}

impl From<&Twin> for Alignment {
    fn from(twin: &Twin) -> Self {
        let &Twin { transform, mut deviation, leeway, stretched, .. } = twin;
        deviation.colour *= SRGB_SLOPE;
        Self { transform, deviation, leeway: leeway as f32, stretched }
    }
}

/// What a prototype must satisfy to replace a shape.
#[derive(Clone, Copy)]
pub(super) struct MatchLimits {
    pub tolerance: Deviation,
    pub freedom: Freedom,
    /// How far the exporter's rounding may have moved the shape's points.
    pub noise: f64,
    /// The most that its nodes make it thinner.
    pub anisotropy: f64,
}

impl MatchLimits {
    pub fn stricter(self, other: Self) -> Self {
        Self {
            tolerance: self.tolerance.min(other.tolerance),
            freedom: self.freedom.and(other.freedom),
            noise: self.noise.min(other.noise),
            anisotropy: self.anisotropy.max(other.anisotropy),
        }
    }

    /// How far one round may move the sides of something this thick.
    pub fn for_thickness(&self, thickness: f64) -> f64 {
        budget::for_matching_thin(thickness / self.anisotropy, self.noise)
    }

    /// Narrows a prototype's limits so that, if a later round replaces it in turn, its `copy`
    /// still stays within its own.
    pub fn narrow_for(&mut self, copy: &Self, alignment: &Alignment) {
        let scale = alignment.scale();
        let remaining = (copy.tolerance - alignment.deviation).scaled(scale.recip());
        *self = self.stricter(Self { tolerance: remaining, noise: copy.noise / scale, ..*copy });
    }

    pub fn subject<'s>(&self, shape: &'s Shape) -> Subject<'s> {
        let mut subject = Subject::new(shape, self.tolerance);
        subject.freedom = self.freedom;
        // The matcher compares linear colours, and the budget is in sRGB.
        subject.tolerance.colour /= SRGB_SLOPE;
        subject
    }
}
