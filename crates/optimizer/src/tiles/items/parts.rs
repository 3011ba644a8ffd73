//! What of the input one item of the layout stands for.

use meshtwin_document::FaceRun;

use crate::index::{NodeId, PartId};

pub(in crate::tiles) type TileItem = meshtwin_layout::TileItem<ItemParts>;

/// A part, one component of a part, or several parts that are tied together.
pub(in crate::tiles) struct ItemParts {
    /// The first of its parts.
    pub part: PartId,
    pub portion: Portion,
    /// The cameras, lights, joints and nodes without a mesh that go with it.
    pub other_nodes: Vec<NodeId>,
}

pub(in crate::tiles) enum Portion {
    Whole,
    Faces(Vec<FaceRun>),
    /// All of these parts.
    Tied(Vec<PartId>),
}

impl ItemParts {
    pub fn whole_parts(&self) -> &[PartId] {
        match &self.portion {
            Portion::Whole => std::slice::from_ref(&self.part),
            Portion::Faces(_) => &[],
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
        other_nodes: all.flat_map(|parts| &parts.other_nodes).copied().collect(),
    };
    TileItem::joined(&items, parts)
}
