//! The verifier's own boxes and transforms. It shares none with the optimizer, so that a mistake in
//! either cannot cancel out.

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3};
use meshtwin_document::Node;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub low: DVec3,
    pub high: DVec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { low: DVec3::INFINITY, high: DVec3::NEG_INFINITY };

    #[inline]
    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        points
            .into_iter()
            .map(|point| Self { low: point, high: point })
            .fold(Self::EMPTY, Self::union)
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    #[inline]
    pub fn centre(&self) -> DVec3 {
        self.low.midpoint(self.high)
    }

    #[inline]
    pub fn half(&self) -> DVec3 {
        ((self.high - self.low) / 2.0).max(DVec3::ZERO)
    }

    #[inline]
    pub fn widened(&self, margin: f64) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
    }

    #[inline]
    pub fn holds(&self, point: DVec3) -> bool {
        self.low.cmple(point).all() && point.cmple(self.high).all()
    }

    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        self.low.cmple(other.high).all() && other.low.cmple(self.high).all()
    }

    /// The largest absolute coordinate on each axis.
    pub fn reach(&self) -> DVec3 {
        self.low.abs().max(self.high.abs())
    }
}

/// A scale, then a rotation, then a translation.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Trs {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

impl Trs {
    #[inline]
    pub fn of(node: &Node) -> Self {
        Self {
            translation: DVec3::from(*node.translation.as_deref().unwrap_or(&[0.0; 3])),
            rotation: DQuat::from_array(*node.rotation.as_deref().unwrap_or(&[0.0, 0.0, 0.0, 1.0])),
            scale: DVec3::from(*node.scale.as_deref().unwrap_or(&[1.0; 3])),
        }
    }

    pub fn matrix(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

pub(crate) fn local_transform(node: &Node) -> DAffine3 {
    let from_matrix = |columns| DAffine3::from_mat4(DMat4::from_cols_array(columns));
    node.matrix.as_deref().map_or_else(|| Trs::of(node).matrix(), from_matrix)
}

pub(crate) fn column_lengths(linear: DMat3) -> DVec3 {
    DVec3::from([0, 1, 2].map(|axis| linear.col(axis).length()))
}
