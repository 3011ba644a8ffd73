//! Tells each piece which of its points lie in an overlay.
//!
//! Both surfaces of an overlay keep to a quarter of their gap, measured from the input. So they keep their
//! order even when they are in different tiles, at different levels.

use glam::DAffine3;
use meshtwin_core::geometry::Bounds;
use meshtwin_rounding::PrecisePoints;
use meshtwin_simplify::coarse::{Clearance, HeldPoints, Piece};

use crate::survey::{BoundsIndex, Overlay, meeting, tree_of};

pub(in crate::tiles) struct OverlayPoints {
    /// The cap of each is the least room that an overlay gives it.
    points: PrecisePoints,
    /// For each of those, the coarsest level that any of its overlays matters to.
    coarsest: Vec<f64>,
    /// The box of each overlay.
    boxes: BoundsIndex,
}

impl OverlayPoints {
    /// The points of a piece may lie as far as `noise` from those of its part.
    pub fn new(overlays: Vec<Overlay>, noise: f64) -> Self {
        let bounds_of = |overlay: &Overlay| {
            Bounds::of(overlay.corners.iter().map(|corner| corner.position)).widened(noise)
        };
        let boxes = tree_of(overlays.iter().map(bounds_of));
        let (mut points, mut coarsest) = (PrecisePoints::new(noise), Vec::new());
        for overlay in overlays {
            for corner in overlay.corners {
                let index = points.insert(corner.position);
                coarsest.resize(points.points.len(), 0.0);
                coarsest[index] = overlay.coarsest.max(coarsest[index]);
                points.points[index].cap = corner.room.min(points.points[index].cap);
            }
        }
        Self { points, coarsest, boxes }
    }

    pub(super) fn of(&self, piece: &Piece, world: &DAffine3) -> HeldPoints {
        if meeting(&self.boxes, &piece.bounds(world)).next().is_none() {
            return HeldPoints::default();
        }
        HeldPoints::new(piece, |point| {
            let index = self.points.find(world.transform_point3(point))?;
            Some(Clearance { room: self.points.points[index].cap, coarsest: self.coarsest[index] })
        })
    }
}
