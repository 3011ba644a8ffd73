//! The size of a model.

use serde::{Deserialize, Serialize};

/// The size of a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Totals {
    /// Of the file and every file that it refers to.
    pub bytes: u64,
    /// Triangles in the file. Those that several meshes share count once.
    pub stored_triangles: u64,
    /// Meshes in the file.
    pub meshes: u64,
    /// Nodes in the file.
    pub nodes: u64,
    /// Nodes that draw instances.
    pub batches: u64,
    /// One for each primitive of each node or batch in the default scene.
    pub draw_calls: u64,
}

impl Totals {
    /// What the cost model minimizes.
    pub(crate) fn cost(&self, draw_call_cost: u64) -> u128 {
        u128::from(self.bytes) + u128::from(draw_call_cost) * u128::from(self.draw_calls)
    }
}
