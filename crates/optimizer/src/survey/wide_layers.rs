//! The layers that simplifying could harm. It moves surfaces further than rounding, so they are more.

use glam::DVec3;
use meshtwin_rounding::PrecisePoints;
use meshtwin_simplify::{Layer, Layers};

use super::drawings::Drawing;
use super::layers::{LayerCorner, LayerCorners};
use super::precision::Precision;
use crate::budget;
use crate::index::{IndexVec, PartId, filled};
use crate::scene::Scene;

/// They are kept apart from the survey's other points, so that they change no match and no plan.
pub(crate) struct WideLayers {
    /// The corners of their faces, in the world.
    pub points: PrecisePoints,
    /// For each of those points, its layers. Their room is for all steps together.
    at_points: Vec<Layers>,
    /// What those ask of each part.
    pub precision: IndexVec<PartId, Precision>,
}

impl WideLayers {
    pub(super) fn new(scene: &Scene, drawings: &[Drawing], corners: &LayerCorners) -> Self {
        let corners = corners.iter().flatten();
        let noises =
            corners.clone().map(|corner| scene.parts[corner.part(drawings)].budget.rule_noise());
        let mut points = PrecisePoints::new(noises.fold(0.0, f64::max));
        let mut precision = filled(Precision::NONE, scene.parts.len());
        corners.clone().for_each(|corner| corner.add_to(drawings, &mut points, &mut precision));
        let mut at_points = vec![Layers::default(); points.points.len()];
        for corner in corners {
            if let Some(point) =
                corner.position(drawings).and_then(|position| points.find(position))
            {
                let (normal, room) =
                    (corner.normal.as_dvec3(), budget::for_layer(corner.gap.into()));
                at_points[point].add(Layer { normal, room });
            }
        }
        Self { points, at_points, precision }
    }

    /// The layers that have a corner at a position in the world.
    pub fn at(&self, position: DVec3) -> impl Iterator<Item = Layer> {
        self.points.find(position).into_iter().flat_map(|point| self.at_points[point].iter())
    }
}

impl LayerCorner {
    pub(super) fn part(&self, drawings: &[Drawing]) -> PartId {
        drawings[self.drawing as usize].part
    }

    /// Where it is in the world, unless it stands for every point of its part.
    fn position(&self, drawings: &[Drawing]) -> Option<DVec3> {
        self.point.map(|point| drawings[self.drawing as usize].position(point))
    }

    pub(super) fn add_to(
        &self,
        drawings: &[Drawing],
        points: &mut PrecisePoints,
        precision: &mut IndexVec<PartId, Precision>,
    ) {
        let cap = budget::for_layer(self.gap.into());
        if let Some(position) = self.position(drawings) {
            let point = points.entry(position);
            point.cap = point.cap.min(cap);
        }
        let needs = &mut precision[self.part(drawings)];
        needs.cap = needs.cap.min(cap);
        needs.is_capped_throughout |= self.point.is_none();
    }
}
