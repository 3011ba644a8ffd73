//! The layers that are safe from rounding, but not from simplifying, which moves surfaces further.

use glam::DVec3;
use meshtwin_rounding::PrecisePoints;

use super::layers::LayerCorner;
use super::precision::Precision;
use crate::budget;
use crate::index::{IndexVec, PartId, filled};
use crate::scene::Scene;

/// They are kept apart from the survey's other points, so that they change no match and no plan.
pub(crate) struct WideLayers {
    /// The corners of their faces, in the world.
    pub points: PrecisePoints,
    /// What those ask of each part.
    pub precision: IndexVec<PartId, Precision>,
}

impl WideLayers {
    pub(super) fn new(scene: &Scene, corners: Vec<LayerCorner>) -> Self {
        let noises = corners.iter().map(|corner| scene.parts[corner.part].budget.rule_noise());
        let mut layers = Self {
            points: PrecisePoints::new(noises.fold(0.0, f64::max)),
            precision: filled(Precision::NONE, scene.parts.len()),
        };
        corners
            .into_iter()
            .for_each(|corner| corner.add_to(&mut layers.points, &mut layers.precision));
        layers
    }

    /// How far the faces around a position may move, in the world.
    pub fn cap_at(&self, position: DVec3) -> f64 {
        self.points.find(position).map_or(f64::INFINITY, |point| self.points.points[point].cap)
    }
}

impl LayerCorner {
    pub(super) fn add_to(
        self,
        points: &mut PrecisePoints,
        precision: &mut IndexVec<PartId, Precision>,
    ) {
        let cap = budget::for_layer(self.gap);
        if let Some(position) = self.position {
            let point = points.entry(position);
            point.cap = point.cap.min(cap);
        }
        let needs = &mut precision[self.part];
        needs.cap = needs.cap.min(cap);
        needs.is_capped_throughout |= self.position.is_none();
    }
}
