//! Writes the identity table, in which parts keep their names, and the feature IDs that lead to it.

mod columns;
mod node_features;
mod table;

pub(super) use node_features::{NodeFeatures, PartNode};
pub(super) use table::{INSTANCE_ROWS, IdentityTable, VERTEX_ROWS};
