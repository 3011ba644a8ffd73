//! What a report calls each part. No name from the model reaches a report in any other way.

use crate::index::{IndexVec, Lookup, NodeId, filled};
use crate::options::{Droppable, Options};
use crate::scene::Scene;

pub(crate) struct PartNames<'s> {
    scene: &'s Scene<'s>,
    /// Under `--drop names`, no part has one.
    are_dropped: bool,
    /// For each node, how many parts have its name as their own or inherit it.
    bearers: IndexVec<NodeId, u32>,
}

impl<'s> PartNames<'s> {
    pub fn new(scene: &'s Scene<'s>, options: &Options) -> Self {
        let mut bearers: IndexVec<NodeId, u32> = filled(0, scene.document.nodes().len());
        for named in scene.parts.iter().filter_map(|part| scene.hierarchy.nodes[part.node].named_by)
        {
            bearers[named] += 1;
        }
        Self { scene, are_dropped: options.drop.contains(&Droppable::Names), bearers }
    }

    /// The node's own name, else its nearest named ancestor's, else its mesh's. An ancestor's name
    /// that several parts share tells none of them apart, so then the mesh's comes first.
    pub fn name(&self, node: NodeId) -> &'s str {
        if self.are_dropped {
            return "";
        }
        let (document, named_by) = (self.scene.document, self.scene.hierarchy.nodes[node].named_by);
        let is_group_name = named_by.is_some_and(|named| named != node && self.bearers[named] > 1);
        let mesh_name = document.mesh_of(node).map_or("", |mesh| &document.mesh(mesh).name);
        if is_group_name && !mesh_name.is_empty() { mesh_name } else { self.scene.name(node) }
    }

    /// The name or, without one, the node's place in the input.
    pub fn label(&self, node: NodeId) -> String {
        match self.name(node) {
            "" => format!("nodes[{}]", node.index()),
            name => name.to_owned(),
        }
    }
}
