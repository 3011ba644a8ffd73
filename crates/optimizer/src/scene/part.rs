//! The unit that the error budget, the names and the report all refer to.

use crate::budget::ErrorBudget;
use crate::index::{MeshId, NodeId, UniqueMeshId};
use crate::reason::Reason;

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
}
