//! Checks how the nodes hang together, without recursion, since a hierarchy may be very deep.

use crate::error::Error;
use crate::limits;
use crate::model::hierarchy::NodeTree;
use crate::model::kind::Kind;
use crate::model::schema::{Node, Scene};

/// Refuses cycles. A node with several parents breaks the rules too, but viewers draw it.
pub(super) fn build(nodes: &[Node], scenes: &[Scene]) -> Result<NodeTree, Error> {
    let mut parents = vec![None; nodes.len()];
    let mut parent_counts = vec![0_u32; nodes.len()];
    for (node, parent) in nodes.iter().zip(0..) {
        for &child in &node.children {
            parents[child as usize].get_or_insert(parent);
            parent_counts[child as usize] += 1;
        }
    }
    let with_two_parents =
        parent_counts.iter().position(|&count| count > 1).map(|node| node as u32);
    let shared_node = with_two_parents.or_else(|| shared_root(scenes, &parents));
    let from_the_top = order_from_the_top(nodes, parent_counts)?;
    if shared_node.is_some() {
        check_path_counts(nodes, scenes, &from_the_top)?;
    }
    Ok(NodeTree { parents, from_the_top, shared_node })
}

/// A root that one scene lists twice, or that is also a child.
fn shared_root(scenes: &[Scene], parents: &[Option<u32>]) -> Option<u32> {
    let mut last_scene = vec![None; parents.len()];
    scenes.iter().enumerate().find_map(|(index, scene)| {
        scene.nodes.iter().copied().find(|&root| {
            let is_repeated = last_scene[root as usize].replace(index) == Some(index);
            is_repeated || parents[root as usize].is_some()
        })
    })
}

/// Depth first. A node is visited once it has no `unvisited_parents` left.
fn order_from_the_top(nodes: &[Node], mut unvisited_parents: Vec<u32>) -> Result<Vec<u32>, Error> {
    let roots = (0..nodes.len() as u32).filter(|&node| unvisited_parents[node as usize] == 0);
    let mut stack: Vec<u32> = roots.rev().collect();
    let mut order = Vec::with_capacity(nodes.len());
    while let Some(node) = stack.pop() {
        order.push(node);
        for &child in nodes[node as usize].children.iter().rev() {
            unvisited_parents[child as usize] -= 1;
            if unvisited_parents[child as usize] == 0 {
                stack.push(child);
            }
        }
    }
    if order.len() < nodes.len() {
        let unvisited: Vec<usize> =
            (0..nodes.len()).filter(|&node| unvisited_parents[node] > 0).collect();
        let at = Kind::Node.at(node_on_cycle(nodes, &unvisited)) + ".children";
        return Err(Error::invalid(at, "a cycle: the node is its own ancestor"));
    }
    Ok(order)
}

/// Each unvisited node has an unvisited parent. So climbing from one, for as many steps as there
/// are such nodes, ends on a cycle.
fn node_on_cycle(nodes: &[Node], unvisited: &[usize]) -> usize {
    let mut parent_of = vec![0; nodes.len()];
    for &parent in unvisited {
        nodes[parent].children.iter().for_each(|&child| parent_of[child as usize] = parent);
    }
    (0..unvisited.len()).fold(unvisited[0], |node, _| parent_of[node])
}

/// A few dozen shared nodes could otherwise draw a mesh billions of times.
fn check_path_counts(nodes: &[Node], scenes: &[Scene], from_the_top: &[u32]) -> Result<(), Error> {
    let sum = |paths: &[u64], nodes: &[u32]| {
        nodes.iter().fold(0_u64, |sum, &node| sum.saturating_add(paths[node as usize]))
    };
    // For each node, the paths that lead from it to itself or to a node below it.
    let mut paths = vec![0_u64; nodes.len()];
    for &node in from_the_top.iter().rev() {
        paths[node as usize] = sum(&paths, &nodes[node as usize].children).saturating_add(1);
    }
    let limit = limits::REPEATED_NODES + nodes.len() as u64;
    scenes.iter().enumerate().try_for_each(|(index, scene)| {
        let found = sum(&paths, &scene.nodes);
        limits::check(found, limit, "the number of paths to its nodes", || Kind::Scene.at(index))
    })
}
