//! The copy's side of a comparison.

use glam::DVec3;

use super::attributes::AttributeTransform;
use crate::deviation::Deviation;
use crate::mesh::{PointId, Shape};
use crate::subject::PrimitiveSet;

/// A copy whose points have been paired with the prototype's.
pub(crate) struct PairedCopy<'a> {
    pub shape: &'a Shape<'a>,
    /// For each point of the copy, the prototype's point that it is paired with.
    pub partners: &'a [PointId],
    /// Whether each point is paired with the one that has its own index.
    pub keeps_order: bool,
    pub transform: AttributeTransform,
    /// What the pairing of points has left of the tolerance.
    pub limit: Deviation,
    /// See [`Freedom::ordered`](crate::Freedom::ordered).
    pub ordered: PrimitiveSet,
}

impl PairedCopy<'_> {
    /// For each point of the prototype, where the copy has it, measured from the copy's centre.
    pub(super) fn positions_by_partner(&self) -> Vec<DVec3> {
        let mut positions = vec![DVec3::ZERO; self.partners.len()];
        for (point, partner) in self.shape.points.iter().zip(self.partners) {
            positions[partner.index()] = point.as_dvec3() - self.shape.centre;
        }
        positions
    }
}
