//! Axis-aligned boxes.

use glam::{DAffine3, DVec3};

use super::transform::column_lengths;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// The least coordinate on each axis.
    pub low: DVec3,
    /// The greatest coordinate on each axis.
    pub high: DVec3,
}

impl Bounds {
    /// The box that holds no point. Its union with any box is that box.
    pub const EMPTY: Self = Self { low: DVec3::INFINITY, high: DVec3::NEG_INFINITY };

    /// The box that reaches `half` from its centre along each axis.
    pub fn around(centre: DVec3, half: DVec3) -> Self {
        Self { low: centre - half, high: centre + half }
    }

    /// The least box around some points.
    #[inline]
    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        points
            .into_iter()
            .fold(Self::EMPTY, |all, point| all.union(Self { low: point, high: point }))
    }

    /// The least box around both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Whether it holds no point.
    pub fn is_empty(&self) -> bool {
        self.low.x > self.high.x
    }

    /// The point in its middle.
    #[inline]
    pub fn centre(&self) -> DVec3 {
        self.low.midpoint(self.high)
    }

    /// Half its size along each axis, which is zero if it is empty.
    #[inline]
    pub fn half(&self) -> DVec3 {
        ((self.high - self.low) / 2.0).max(DVec3::ZERO)
    }

    /// The distance between opposite corners, which is zero if it is empty.
    pub fn diagonal(&self) -> f64 {
        2.0 * self.half().length()
    }

    /// The box with each side moved outwards by `margin`.
    #[inline]
    pub fn widened(&self, margin: f64) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
    }

    /// Whether a point is inside it or on a side.
    #[inline]
    pub fn holds(&self, point: DVec3) -> bool {
        self.meets(&Self { low: point, high: point })
    }

    /// Whether the two overlap or touch.
    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        self.low.cmple(other.high).all() && other.low.cmple(self.high).all()
    }

    /// The largest absolute coordinate on each axis.
    pub fn reach(&self) -> DVec3 {
        self.low.abs().max(self.high.abs())
    }

    /// The box around the transformed box.
    pub fn transformed(&self, transform: &DAffine3) -> Self {
        Self::around(
            transform.transform_point3(self.centre()),
            transform.matrix3.abs() * self.half(),
        )
    }

    /// No point of the box lands further apart under the two transforms than this.
    pub fn gap(&self, a: &DAffine3, b: &DAffine3) -> f64 {
        let linear = a.matrix3 - b.matrix3;
        let at_centre = linear * self.centre() + (a.translation - b.translation);
        at_centre.length() + column_lengths(linear).dot(self.half())
    }
}

/// The least box around all of them.
impl FromIterator<Self> for Bounds {
    fn from_iter<I: IntoIterator<Item = Self>>(boxes: I) -> Self {
        boxes.into_iter().fold(Self::EMPTY, Self::union)
    }
}
