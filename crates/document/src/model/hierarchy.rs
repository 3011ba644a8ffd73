//! How the nodes hang together.

pub(crate) struct NodeTree {
    /// Each node's first parent.
    pub parents: Vec<Option<u32>>,
    /// Every node, each after its parents.
    pub from_the_top: Vec<u32>,
    /// A node that hangs in more than one place in a scene.
    pub shared_node: Option<u32>,
}
