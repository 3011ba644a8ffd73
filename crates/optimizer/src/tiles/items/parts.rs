//! What of the input one item of the layout stands for.

use meshtwin_document::FaceRun;

use super::cuts::CutPoint;

use crate::index::{NodeId, PartId};
use meshtwin_layout::Role;

pub(in crate::tiles) type TileItem = meshtwin_layout::TileItem<ItemParts>;

/// A part, some faces of a part, or several parts that are tied together.
pub(in crate::tiles) struct ItemParts {
    /// The first of its parts.
    pub part: PartId,
    pub portion: Portion,
    /// The cameras, lights, joints and nodes without a mesh that go with it.
    pub other_nodes: Vec<NodeId>,
    /// Whether the file's extras go with it.
    pub describes_file: bool,
}

pub(in crate::tiles) enum Portion {
    Whole,
    /// One of its components, or a patch that was cut out of one.
    Faces {
        runs: Vec<FaceRun>,
        /// The points that a patch shares with others.
        cut: Vec<CutPoint>,
    },
    /// All of these parts.
    Tied(Vec<PartId>),
}

impl ItemParts {
    pub fn whole_parts(&self) -> &[PartId] {
        match &self.portion {
            Portion::Whole => std::slice::from_ref(&self.part),
            Portion::Faces { .. } => &[],
            Portion::Tied(parts) => parts,
        }
    }
}

/// Joins items that are not divided into one.
pub(super) fn joined(items: Vec<TileItem>) -> TileItem {
    let all = items.iter().map(|item| &item.payload);
    let parts = ItemParts {
        part: items[0].payload.part,
        portion: Portion::Tied(all.clone().flat_map(ItemParts::whole_parts).copied().collect()),
        describes_file: all.clone().any(|parts| parts.describes_file),
        other_nodes: all.flat_map(|parts| &parts.other_nodes).copied().collect(),
    };
    let anchor = items.iter().map(|item| item.role).find(|&role| role == Role::Anchor);
    let joined = TileItem::joined(&items, parts);
    TileItem { role: anchor.unwrap_or(joined.role), ..joined }
}
