//! Puts the new meshes into the node tree, and takes out the nodes that have nothing left to do.

use glam::{DAffine3, DMat3};
use meshtwin_core::Deviation;
use meshtwin_core::geometry::{Bounds, Trs, angle_gap, largest_stretch};
use meshtwin_core::grouping::OrderedMap;
use meshtwin_document::{Edit, Kind, Object};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::identity::PartNode;
use crate::budget::shares;
use crate::index::{IndexVec, Lookup, MeshId, NodeId, RootId, filled};
use crate::plan::ShapeCopy;
use crate::scene::labels::has_other_extension;
use crate::scene::{Scene, local_transform, write_transform};

/// A copy that its part's own node, or a new child of it, draws.
pub(super) struct NodeDrawing {
    pub copy: ShapeCopy,
    pub mesh: MeshId,
    pub bounds: Bounds,
    pub remaining: Deviation,
}

/// What a node whose mesh is replaced has in its place.
#[derive(Clone, Default)]
struct NodeChange {
    mesh: Option<MeshId>,
    transform: Option<Box<Trs>>,
}

/// A new child of a part's node, which draws one copy.
struct NewChild {
    mesh: MeshId,
    transform: Trs,
}

/// Where the drawings of one part have gone.
struct PlacedDrawings {
    node: NodeId,
    change: NodeChange,
    new_children: Vec<NewChild>,
    /// In the world.
    deviation: Deviation,
}

pub(super) struct Tree<'t> {
    scene: &'t Scene<'t>,
    changes: IndexVec<NodeId, Option<NodeChange>>,
    new_children: FxHashMap<NodeId, Vec<usize>>,
    /// The new children that draw copies, each with its parent and its index.
    drawing_children: Vec<(NodeId, usize, NewChild)>,
    /// By scene.
    new_top_nodes: FxHashMap<usize, Vec<usize>>,
    /// The new nodes of the static roots that have a frame of their own.
    in_frames: OrderedMap<RootId, Vec<usize>>,
    pub added: usize,
}

impl<'t> Tree<'t> {
    pub fn new(scene: &'t Scene<'t>) -> Self {
        Self {
            scene,
            changes: filled(None, scene.document.nodes().len()),
            new_children: FxHashMap::default(),
            drawing_children: Vec::new(),
            new_top_nodes: FxHashMap::default(),
            in_frames: OrderedMap::default(),
            added: 0,
        }
    }

    /// Takes a node's mesh away, and gives it `mesh` in the same place.
    pub fn replace_mesh(&mut self, node: NodeId, mesh: Option<MeshId>) {
        self.changes[node] = Some(NodeChange { mesh, transform: None });
    }

    /// Adds a node to a static root.
    pub fn attach(&mut self, edit: &mut Edit, root: RootId, text: String) {
        let index = edit.add(Kind::Node, text);
        self.added += 1;
        match self.scene.hierarchy.roots[root].frame {
            Some(_) => self.in_frames.entry(root).or_default().push(index),
            None => self.adopt(root, index),
        }
    }

    /// Adds a node for each frame that has been attached to.
    pub fn add_frames(&mut self, edit: &mut Edit) {
        for (root, children) in std::mem::take(&mut self.in_frames) {
            let mut text = Object::default();
            text.set("children", children);
            let frame = &self.scene.hierarchy.roots[root].frame;
            frame.iter().for_each(|frame| write_transform(&mut text, frame));
            self.added += 1;
            self.adopt(root, edit.add(Kind::Node, text.to_string()));
        }
    }

    /// Makes a new node a child of whatever a static root stands in.
    fn adopt(&mut self, root: RootId, index: usize) {
        let hierarchy = &self.scene.hierarchy;
        match hierarchy.roots[root].node {
            Some(parent) => self.new_children.entry(parent).or_default().push(index),
            None => {
                for &scene in hierarchy.scenes_of(root) {
                    self.new_top_nodes.entry(scene).or_default().push(index);
                }
            }
        }
    }

    /// Gives each drawing to its part's node or to a new child. Returns the largest deviation.
    pub fn place(&mut self, edit: &mut Edit, mut drawings: Vec<NodeDrawing>) -> Deviation {
        drawings.sort_by_key(|drawing| drawing.copy.part);
        let by_part = drawings.par_chunk_by(|a, b| a.copy.part == b.copy.part);
        let placed: Vec<PlacedDrawings> = by_part.map(|run| self.place_on_one_node(run)).collect();
        let mut largest = Deviation::default();
        for PlacedDrawings { node, change, new_children, deviation } in placed {
            self.changes[node] = Some(change);
            self.added += new_children.len();
            for child in new_children {
                let mut text = Object::default();
                text.set("mesh", child.mesh.index());
                write_transform(&mut text, &child.transform);
                let index = edit.add(Kind::Node, text.to_string());
                self.new_children.entry(node).or_default().push(index);
                self.drawing_children.push((node, index, child));
            }
            largest = largest.max(deviation);
        }
        largest
    }

    fn place_on_one_node(&self, drawings: &[NodeDrawing]) -> PlacedDrawings {
        let part = &self.scene.parts[drawings[0].copy.part];
        let mesh = self.changes[part.node].as_ref().and_then(|change| change.mesh);
        let mut change = NodeChange { mesh, transform: None };
        // A leaf that draws nothing else can take the copy's transform into its own.
        let may_fold = mesh.is_none() && drawings.len() == 1 && self.is_static_leaf(part.node);
        let local = local_transform(self.scene.document.node(part.node));
        let (mut new_children, mut largest) = (Vec::new(), Deviation::default());
        for drawing in drawings {
            let folded = || may_fold.then(|| drawing.under(&local));
            let rounding = if change.mesh.is_none() && drawing.copy.transform == DAffine3::IDENTITY
            {
                change.mesh = Some(drawing.mesh);
                Deviation::default()
            } else if let Some(folded) =
                folded().filter(|fold| fold.error.is_within(&drawing.remaining))
            {
                change =
                    NodeChange { mesh: Some(drawing.mesh), transform: Some(folded.trs.into()) };
                folded.error
            } else {
                let own = drawing.under(&DAffine3::IDENTITY);
                new_children.push(NewChild { mesh: drawing.mesh, transform: own.trs });
                own.error
            };
            largest =
                largest.max(part.budget.mesh_to_world.apply(drawing.copy.deviation + rounding));
        }
        PlacedDrawings { node: part.node, change, new_children, deviation: largest }
    }

    /// Every node that draws some of a part, other than the batches and the merged meshes.
    pub fn part_nodes(&self) -> Vec<PartNode<'t>> {
        let (scene, mut nodes) = (self.scene, Vec::new());
        let mut children = self.drawing_children.iter().peekable();
        for part in &scene.parts {
            let (change, world) =
                (self.changes[part.node].as_ref(), scene.hierarchy.world(part.node).matrix3);
            if let Some(mesh) = change.map_or(Some(part.mesh), |change| change.mesh) {
                let above = || {
                    scene
                        .document
                        .parent(part.node)
                        .map_or(DMat3::IDENTITY, |parent| scene.hierarchy.world(parent).matrix3)
                };
                let folded = change.and_then(|change| change.transform.as_ref());
                let to_world =
                    folded.map_or(world, |transform| above() * transform.matrix().matrix3);
                nodes.push(PartNode {
                    part,
                    node: part.node.index(),
                    mesh: mesh.index(),
                    to_world,
                });
            }
            while let Some((_, node, child)) = children.next_if(|(parent, ..)| *parent == part.node)
            {
                let to_world = world * child.transform.matrix().matrix3;
                nodes.push(PartNode { part, node: *node, mesh: child.mesh.index(), to_world });
            }
        }
        nodes
    }

    /// Whether nothing but its mesh depends on the node's frame.
    fn is_static_leaf(&self, node: NodeId) -> bool {
        self.scene.document.node(node).children.is_empty() && self.is_expendable(node)
    }

    fn is_expendable(&self, id: NodeId) -> bool {
        let node = self.scene.document.node(id);
        self.scene.hierarchy.nodes[id].pin.is_none()
            && node.camera.is_none()
            && !has_other_extension(self.scene.document, node.extensions, &[])
    }

    /// The nodes whose drawings have all moved away, and the groups that hold nothing else. A leaf
    /// that never drew anything marks a place, and stays.
    pub fn idle_nodes(&self) -> IndexVec<NodeId, bool> {
        let document = self.scene.document;
        let mut is_idle: IndexVec<NodeId, bool> = filled(false, self.changes.len());
        if document.unknown_extensions().next().is_some() {
            return is_idle;
        }
        for node in document.top_down().rev() {
            let change = &self.changes[node];
            let has_drawn = change.is_some() || document.children(node).next().is_some();
            is_idle[node] = has_drawn
                && change.as_ref().map_or(document.mesh_of(node), |change| change.mesh).is_none()
                && !self.new_children.contains_key(&node)
                && self.is_expendable(node)
                && !document.is_listed_in_table(node.index())
                && document.children(node).all(|child| is_idle[child]);
        }
        is_idle
    }

    pub fn write(self, edit: &mut Edit, is_removed: &IndexVec<NodeId, bool>) {
        let document = self.scene.document;
        let all = (0..self.changes.len()).into_par_iter().map(NodeId::new);
        let texts = all.filter(|&node| !is_removed[node]).filter_map(|node| {
            let (old, new) = (&document.node(node).children, self.new_children.get(&node));
            Some((node, self.changed_text(node, relisted(old, new, is_removed))?))
        });
        for (node, text) in texts.collect::<Vec<_>>() {
            edit.replace(Kind::Node, node.index(), text);
        }
        let removed = is_removed.indices().filter(|&node| is_removed[node]);
        removed.for_each(|node| edit.remove_node(node.index()));
        for (index, scene) in document.scenes().iter().enumerate() {
            let mut text = Object::parse(document.text(Kind::Scene, index));
            let nodes = relisted(&scene.nodes, self.new_top_nodes.get(&index), is_removed);
            set_list(&mut text, "nodes", nodes);
            edit.replace(Kind::Scene, index, text.to_string());
        }
    }

    /// `None` if the node stays as it is.
    fn changed_text(&self, node: NodeId, children: Option<Vec<usize>>) -> Option<String> {
        let change = self.changes[node].as_ref();
        if children.is_none() && change.is_none() {
            return None;
        }
        let mut text = Object::parse(self.scene.document.text(Kind::Node, node.index()));
        set_list(&mut text, "children", children);
        if let Some(NodeChange { mesh, transform }) = change {
            match mesh {
                Some(mesh) => text.set("mesh", mesh.index()),
                None => ["mesh", "weights"].into_iter().for_each(|key| text.remove(key)),
            }
            transform.iter().for_each(|transform| write_transform(&mut text, transform));
        }
        Some(text.to_string())
    }
}

/// A list of nodes without the removed and with the new ones, if that changes it.
fn relisted(
    old: &[u32],
    new: Option<&Vec<usize>>,
    is_removed: &IndexVec<NodeId, bool>,
) -> Option<Vec<usize>> {
    let staying = old.iter().copied().map(NodeId::from_raw).filter(|&node| !is_removed[node]);
    (new.is_some() || staying.clone().count() < old.len())
        .then(|| staying.map(NodeId::index).chain(new.into_iter().flatten().copied()).collect())
}

fn set_list(text: &mut Object, key: &str, list: Option<Vec<usize>>) {
    match list {
        Some(list) if list.is_empty() => text.remove(key),
        Some(list) => text.set(key, list),
        None => {}
    }
}

/// A node's transform in few digits, and the error of that in its part's mesh.
struct ShortTransform {
    trs: Trs,
    error: Deviation,
}

impl NodeDrawing {
    /// Its transform, after `local`.
    fn under(&self, local: &DAffine3) -> ShortTransform {
        let exact = *local * self.copy.transform;
        let to_mesh = largest_stretch(local.matrix3.inverse().transpose());
        let allowed = self.remaining.distance * shares::DIGITS / to_mesh;
        let angle = f64::from(self.remaining.angle) * shares::DIGITS;
        let trs = Trs::nearest(&exact).shortened(&self.bounds, allowed, angle);
        let error = Deviation {
            distance: self.bounds.gap(&trs.matrix(), &exact) * to_mesh,
            angle: angle_gap(trs.matrix().matrix3, exact.matrix3),
            ..Deviation::default()
        };
        ShortTransform { trs, error }
    }
}
