//! One type for each kind of index, so that an index cannot be used in the wrong list.

use meshtwin_document::{Document, Mesh, Node, Primitive};
pub(crate) use oxc_index::IndexVec;

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        $(oxc_index::define_index_type! { $(#[$doc])* pub(crate) struct $name = u32; })*
    };
}

indices! {
    /// A node of the input.
    NodeId,
    /// A mesh of the input.
    MeshId,
    /// A primitive, among those of its mesh.
    PrimitiveId,
    /// A material of the input.
    MaterialId,
    /// The same for material keys that look the same.
    AppearanceId,
    /// A part.
    PartId,
    /// Geometry that one or more meshes hold, number for number.
    UniqueMeshId,
    /// A material key.
    MaterialKeyId,
    /// A static root.
    RootId,
    /// A distinct list of the scenes that show a node.
    SceneSetId,
    /// A match class of whole meshes.
    MeshClassId,
    /// A submesh.
    SubmeshId,
    /// A match class of submeshes.
    SubmeshClassId,
    /// A stored shape.
    ShapeId,
}

/// Looks a document's objects up by typed indices.
pub(crate) trait Lookup<'a> {
    fn node(&self, node: NodeId) -> &Node<'a>;
    fn mesh(&self, mesh: MeshId) -> &Mesh<'a>;
    fn parent(&self, node: NodeId) -> Option<NodeId>;
    /// Every node, each after its parent.
    fn top_down(&self) -> impl DoubleEndedIterator<Item = NodeId> + Clone;

    fn primitive(&self, mesh: MeshId, primitive: PrimitiveId) -> &Primitive<'a> {
        &self.mesh(mesh).primitives[primitive.index()]
    }

    fn primitive_ids(&self, mesh: MeshId) -> impl ExactSizeIterator<Item = PrimitiveId> + Clone {
        (0..self.mesh(mesh).primitives.len()).map(PrimitiveId::new)
    }

    fn mesh_of(&self, node: NodeId) -> Option<MeshId> {
        self.node(node).mesh.map(MeshId::from_raw)
    }

    fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone;
}

impl<'a> Lookup<'a> for Document<'a> {
    fn node(&self, node: NodeId) -> &Node<'a> {
        &self.nodes()[node.index()]
    }

    fn mesh(&self, mesh: MeshId) -> &Mesh<'a> {
        &self.meshes()[mesh.index()]
    }

    fn parent(&self, node: NodeId) -> Option<NodeId> {
        self.parents()[node.index()].map(NodeId::from_raw)
    }

    fn top_down(&self) -> impl DoubleEndedIterator<Item = NodeId> + Clone {
        self.nodes_from_the_top().iter().copied().map(NodeId::from_raw)
    }

    fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        self.node(node).children.iter().copied().map(NodeId::from_raw)
    }
}

/// A list of `count` equal items.
pub(crate) fn filled<I: oxc_index::Idx, T: Clone>(item: T, count: usize) -> IndexVec<I, T> {
    vec![item; count].into()
}
