//! The unit that the error budget, the names and the report all refer to.

use meshtwin_report::Reason;

use crate::budget::ErrorBudget;
use crate::index::{MeshId, NodeId, UniqueMeshId};

/// One drawing of a mesh.
pub(crate) struct Part {
    pub node: NodeId,
    pub mesh: MeshId,
    /// Its geometry, or why it must be left alone.
    pub unique_mesh: Result<UniqueMeshId, Reason>,
    pub budget: ErrorBudget,
}

impl Part {
    pub fn may_change(&self) -> bool {
        self.unique_mesh.is_ok()
    }

    /// Whether it could be measured. That is so for all that may change, and for most others.
    pub fn has_budget(&self) -> bool {
        self.budget.mesh_to_world.distance > 0.0
    }
}
