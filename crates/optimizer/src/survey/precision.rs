//! What seams and layers ask of the geometry that they belong to.

use glam::DVec3;
use meshtwin_rounding::PrecisePoints;

use crate::budget::ErrorBudget;

/// What the precise points of some geometry ask of it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Precision {
    /// Whether it shares an open edge with another part.
    pub has_seams: bool,
    /// The least cap of its points, in the world.
    pub cap: f64,
    /// Whether that holds for all its points, and not only for the precise ones.
    pub is_capped_throughout: bool,
}

impl Precision {
    pub const NONE: Self =
        Self { has_seams: false, cap: f64::INFINITY, is_capped_throughout: false };

    /// What geometry with vertices at these positions in the world needs.
    pub fn for_points(positions: impl Iterator<Item = DVec3>, precise: &PrecisePoints) -> Self {
        let found =
            positions.filter_map(|position| precise.find(position)).map(|id| &precise.points[id]);
        let needs =
            found.map(|point| Self { has_seams: point.is_seam(), cap: point.cap, ..Self::NONE });
        needs.fold(Self::NONE, Self::and)
    }

    /// How far geometry with this budget may then move, in the units of its mesh.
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
