//! Decides whether one face is a layer over another. The searches only propose pairs for this.

use std::ops::Range;

use glam::DVec3;
use meshtwin_core::geometry::thickness::doubled_area;

/// Faces are parallel if the cosine between them is at least this.
pub(super) const PARALLEL: f64 = 0.9985;

/// A face in the world, where its vertices put it. Its welded points may lie a whole gap away, if
/// its part is baked far from the origin.
#[derive(Clone, Copy)]
pub(super) struct PlacedFace {
    pub corners: [DVec3; 3],
    pub centre: DVec3,
    pub normal: DVec3,
}

/// One side's say in which gaps between two faces matter.
#[derive(Clone, Copy)]
pub(super) struct GapLimits {
    /// Two faces have no order to keep if they are closer than this is for both.
    pub least: f64,
    /// A gap is safe if it is as wide as the reaches of both sides together.
    pub reach: f64,
}

impl GapLimits {
    /// The gaps that count, and that moving both sides could close by more than the rule allows.
    pub fn with(self, other: Self) -> Range<f64> {
        self.least.min(other.least)..self.reach + other.reach
    }

    /// The limits under which every gap matters that does under either.
    pub fn widest(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), reach: self.reach.max(other.reach) }
    }
}

impl PlacedFace {
    /// `front` is -1 under a mirror, and otherwise 1.
    #[inline]
    pub fn new(corners: [DVec3; 3], front: f64) -> Self {
        let [a, b, c] = corners;
        let normal = doubled_area(corners).normalize_or_zero() * front;
        Self { corners, centre: (a + b + c) / 3.0, normal }
    }

    /// The distance from this face's centre to `other`, if that is one of the `gaps`, and `other` is
    /// parallel and straight above or below the centre. With `may_oppose`, which holds if either is
    /// double-sided, the two may face opposite ways.
    pub fn gap_to(&self, other: &Self, gaps: &Range<f64>, may_oppose: bool) -> Option<f64> {
        let gap = (other.corners[0] - self.centre).dot(other.normal).abs();
        let cosine = self.normal.dot(other.normal);
        if !gaps.contains(&gap) || cosine.abs() < PARALLEL || cosine < 0.0 && !may_oppose {
            return None;
        }
        other.is_pierced(self.centre, self.normal).then_some(gap)
    }

    /// Whether the line through a point passes through this face, or touches it.
    #[inline]
    pub fn is_pierced(&self, point: DVec3, direction: DVec3) -> bool {
        let [a, b, c] = self.corners;
        let (a, b, c) = (a - point, b - point, c - point);
        let sides = [a.cross(b), b.cross(c), c.cross(a)].map(|cross| cross.dot(direction));
        sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0)
    }
}

/// The furthest that a layer's nearest point lies from a face's centre, if these gaps matter. It is
/// sought along the face's normal, and the gap is measured along the layer's.
pub(super) fn furthest_layer(gaps: &Range<f64>) -> f64 {
    gaps.end / PARALLEL
}

#[cfg(test)]
pub(super) mod tests {
    use glam::DQuat;

    use super::*;

    pub const LIMITS: GapLimits = GapLimits { least: 1e-5, reach: 1e-3 };

    /// Overlapping faces far from the origin, in a few directions. Many are coplanar, and many lie
    /// just inside or outside the [`LIMITS`] of each other.
    pub fn sheets(rng: &mut fastrand::Rng, count: usize) -> Vec<PlacedFace> {
        let heights = [0.0, 0.999e-5, 1.001e-5, 1e-3, 1.999e-3, 2.001e-3, 0.3];
        let tilts = [0.0, 0.002, 0.05, 1.0, std::f64::consts::PI];
        let sheet = |_| {
            let turn =
                DQuat::from_axis_angle(DVec3::new(0.6, 0.8, 0.0), rng.choice(tilts).unwrap());
            let height = rng.choice(heights).unwrap();
            let corner = |_| 5e4 + turn * DVec3::new(rng.f64() - 0.5, rng.f64() - 0.5, height);
            PlacedFace::new([0; 3].map(corner), 1.0)
        };
        (0..count).map(sheet).collect()
    }
}
