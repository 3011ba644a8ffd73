//! The unit that the error budget, the names and the report all refer to.

use glam::DVec3;

use crate::budget::ErrorBudget;
use crate::index::{MeshId, NodeId, UniqueMeshId};
use crate::precise::PrecisePoints;
use crate::reason::Reason;

/// One drawing of a mesh.
pub(crate) struct Part {
    pub node: NodeId,
    pub mesh: MeshId,
    /// Its geometry, or why it must be left alone.
    pub unique_mesh: Result<UniqueMeshId, Reason>,
    pub budget: ErrorBudget,
    pub care: Care,
}

impl Part {
    pub fn may_change(&self) -> bool {
        self.unique_mesh.is_ok()
    }

    /// Whether it could be measured. That is so for all that may change, and for most others.
    pub fn has_budget(&self) -> bool {
        self.budget.mesh_to_world.distance > 0.0
    }

    /// How far geometry of this part that needs such `care` may move, in the units of its mesh.
    pub fn cap(&self, care: Care) -> f64 {
        let seam = if care.has_seams { self.budget.for_seam() } else { f64::INFINITY };
        seam.min(care.cap / self.budget.mesh_to_world.distance)
    }
}

/// What the precise points of some geometry ask of it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Care {
    /// Whether it shares an open edge with another part.
    pub has_seams: bool,
    /// The least cap of its points, in the world.
    pub cap: f64,
    /// Whether that holds for all its points, and not only for the precise ones.
    pub is_capped_throughout: bool,
}

impl Care {
    pub const NONE: Self =
        Self { has_seams: false, cap: f64::INFINITY, is_capped_throughout: false };

    /// What geometry with vertices at these positions in the world needs.
    pub fn for_points(positions: impl Iterator<Item = DVec3>, precise: &PrecisePoints) -> Self {
        let found = positions.filter_map(|it| precise.find(it)).map(|id| &precise.points[id]);
        let cares = found.map(|it| Self { has_seams: it.is_seam(), cap: it.cap, ..Self::NONE });
        cares.fold(Self::NONE, Self::and)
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
