//! What seams and layers ask of the geometry that they belong to.

use glam::DVec3;
use meshtwin_rounding::PrecisePoints;

use crate::budget::ErrorBudget;

/// The limits that seams and layers put on moving some geometry.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Precision {
    /// Whether it shares an open edge with another part.
    pub has_seams: bool,
    /// The least distance that any of its points may move, in world units.
    pub cap: f64,
    /// Whether `cap` holds for all points of the geometry, and not only for the precise ones.
    pub is_capped_throughout: bool,
}

impl Precision {
    pub const NONE: Self =
        Self { has_seams: false, cap: f64::INFINITY, is_capped_throughout: false };

    /// The precision of geometry whose vertices lie at these positions in the world.
    pub fn for_points(positions: impl Iterator<Item = DVec3>, precise: &PrecisePoints) -> Self {
        let found =
            positions.filter_map(|position| precise.find(position)).map(|id| &precise.points[id]);
        let needs =
            found.map(|point| Self { has_seams: point.is_seam(), cap: point.cap, ..Self::NONE });
        needs.fold(Self::NONE, Self::and)
    }

    /// How far geometry with this precision and `budget` may move, in the units of its mesh.
    pub fn limit(&self, budget: &ErrorBudget) -> f64 {
        let seam = if self.has_seams { budget.for_seam() } else { f64::INFINITY };
        seam.min(self.cap / budget.mesh_to_world.distance)
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            has_seams: self.has_seams || other.has_seams,
            cap: self.cap.min(other.cap),
            is_capped_throughout: self.is_capped_throughout || other.is_capped_throughout,
        }
    }

    /// The cap that holds for all points of a copy which matching has `moved` so far in the world.
    /// One that has moved far would no longer be found by its precise points.
    pub fn overall_cap(&self, moved: f64, precise: &PrecisePoints) -> f64 {
        if self.is_capped_throughout || moved > precise.noise { self.cap } else { f64::INFINITY }
    }
}
