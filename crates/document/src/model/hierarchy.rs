//! Checks how the nodes hang together, without recursion, since a hierarchy may be very deep.

use crate::error::Error;
use crate::limits;
use crate::model::document::Document;
use crate::model::kind::Kind;

#[derive(Default)]
pub(crate) struct Hierarchy {
    parents: Vec<Option<u32>>,
    order: Vec<u32>,
    shared_node: Option<u32>,
}

impl Hierarchy {
    /// Refuses cycles. A node with several parents breaks the rules too, but viewers draw it.
    pub fn new(document: &Document) -> Result<Self, Error> {
        let nodes = &document.nodes;
        let (mut parents, mut waiting) = (vec![None; nodes.len()], vec![0_u32; nodes.len()]);
        for (node, parent) in nodes.iter().zip(0..) {
            for &child in &node.children {
                parents[child as usize].get_or_insert(parent);
                waiting[child as usize] += 1;
            }
        }
        let mut shared_node = waiting.iter().position(|&count| count > 1).map(|it| it as u32);

        // Depth first. A node is reached once all its parents have been.
        let mut stack: Vec<u32> =
            (0..nodes.len() as u32).rev().filter(|&it| waiting[it as usize] == 0).collect();
        let mut order = Vec::with_capacity(nodes.len());
        while let Some(node) = stack.pop() {
            order.push(node);
            for &child in nodes[node as usize].children.iter().rev() {
                waiting[child as usize] -= 1;
                stack.extend((waiting[child as usize] == 0).then_some(child));
            }
        }
        if order.len() < nodes.len() {
            let at = Kind::Node.at(node_on_cycle(document, &waiting)) + ".children";
            return Err(Error::invalid(at, "a cycle: the node is its own ancestor"));
        }

        let mut last_scene = vec![usize::MAX; nodes.len()];
        for (index, scene) in document.scenes.iter().enumerate() {
            for &root in &scene.nodes {
                let is_repeat = std::mem::replace(&mut last_scene[root as usize], index) == index;
                shared_node =
                    shared_node.or((is_repeat || parents[root as usize].is_some()).then_some(root));
            }
        }
        if shared_node.is_some() {
            check_paths(document, &order)?;
        }
        Ok(Self { parents, order, shared_node })
    }
}

/// Every node that is still waiting has a parent that is, so far enough up lies a cycle.
fn node_on_cycle(document: &Document, waiting: &[u32]) -> usize {
    let mut above = vec![0; waiting.len()];
    let stuck = (0..waiting.len()).filter(|&node| waiting[node] > 0);
    for parent in stuck.clone() {
        document.nodes[parent].children.iter().for_each(|&child| above[child as usize] = parent);
    }
    stuck.clone().fold(stuck.min().unwrap_or(0), |node, _| above[node])
}

/// A few dozen shared nodes could otherwise draw a mesh billions of times.
fn check_paths(document: &Document, order: &[u32]) -> Result<(), Error> {
    let mut below = vec![0_u64; order.len()];
    let total = |below: &[u64], nodes: &[u32]| {
        nodes.iter().fold(0_u64, |sum, &it| sum.saturating_add(below[it as usize]))
    };
    for &node in order.iter().rev() {
        below[node as usize] =
            total(&below, &document.nodes[node as usize].children).saturating_add(1);
    }
    document.scenes.iter().enumerate().try_for_each(|(index, scene)| {
        let (found, limit) =
            (total(&below, &scene.nodes), limits::REPEATED_NODES + order.len() as u64);
        limits::check(found, limit, "the number of paths to its nodes", || Kind::Scene.at(index))
    })
}

impl Document<'_> {
    /// Each node's parent.
    pub fn parents(&self) -> &[Option<u32>] {
        &self.hierarchy.parents
    }

    /// Every node, each after its parent.
    pub fn nodes_from_the_top(&self) -> &[u32] {
        &self.hierarchy.order
    }

    /// A node that hangs in more than one place in a scene, which glTF forbids. If there is one,
    /// [`Self::parents`] has only the first parent of each node.
    pub fn shared_node(&self) -> Option<u32> {
        self.hierarchy.shared_node
    }
}
