//! Copies the scene, its nodes, and whatever they refer to.

use std::cell::RefCell;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Copier, set_extensions};
use crate::json::Object;
use crate::model::extensions::names;
use crate::model::kind::Kind;
use crate::model::schema::Slot;
use crate::references::push_renumbered;

/// What a node is in the excerpt for.
#[derive(Clone, Copy)]
struct Purpose {
    draws_all: bool,
    keeps_camera_and_light: bool,
}

impl Copier<'_> {
    pub(super) fn copy_scene(&mut self, scene: usize) {
        let (model, excerpt) = (self.model, self.excerpt);
        let parent = |node: u32| model.hierarchy.parents[node as usize];
        let mut nodes = BTreeSet::new();
        let drawn =
            excerpt.whole.iter().chain(excerpt.partial.keys()).chain(excerpt.replaced.keys());
        for &node in drawn.chain(&excerpt.others) {
            let mut next = Some(node);
            while let Some(node) = next.filter(|&node| nodes.insert(node)) {
                next = parent(node);
            }
        }
        self.new_indices[Kind::Node] = nodes.iter().map(|&node| node as usize).zip(0..).collect();
        let mut children = FxHashMap::<Option<u32>, Vec<u32>>::default();
        nodes.iter().for_each(|&node| children.entry(parent(node)).or_default().push(node));

        let [whole, others] =
            [&excerpt.whole, &excerpt.others].map(|nodes| nodes.iter().collect::<FxHashSet<_>>());
        for node in nodes {
            let purpose = Purpose {
                draws_all: whole.contains(&node),
                keeps_camera_and_light: others.contains(&node),
            };
            let text = self.node(node, purpose, children.get(&Some(node)));
            self.lists[Kind::Node].push(&text);
        }

        let mut text = Object::parse(model.objects.text(Kind::Scene, scene));
        set_nodes(&mut text, "nodes", children.get(&None));
        if !excerpt.describes_file {
            text.remove("extras");
        }
        let text = self.renumbered(Some(Kind::Scene), &text.to_string());
        self.lists[Kind::Scene].push(&text);
    }

    fn node(&mut self, index: u32, purpose: Purpose, children: Option<&Vec<u32>>) -> String {
        let (model, excerpt) = (self.model, self.excerpt);
        let node = &model.nodes[index as usize];
        let original = model.objects.text(Kind::Node, index as usize);
        let is_plain_leaf =
            node.children.is_empty() && node.camera.is_none() && node.extensions.is_none();
        if is_plain_leaf && purpose.draws_all {
            return self.renumbered(Some(Kind::Node), original);
        }

        let (mut text, mut extensions) = (Object::parse(original), Object::of(node.extensions));
        set_nodes(&mut text, "children", children);
        if !purpose.draws_all {
            ["mesh", "skin", "weights"].iter().for_each(|key| text.remove(key));
            [names::INSTANCING, names::INSTANCE_FEATURES]
                .iter()
                .for_each(|name| extensions.remove(name));
        }
        if !purpose.keeps_camera_and_light {
            text.remove("camera");
            extensions.remove(names::LIGHTS);
        }
        set_extensions(&mut text, &extensions);
        let text = self.renumbered(Some(Kind::Node), &text.to_string());
        let mesh = match (node.mesh, excerpt.partial.get(&index), excerpt.replaced.get(&index)) {
            (Some(mesh), Some(faces), _) => self.copy_faces(mesh as usize, faces),
            (Some(mesh), _, Some(primitives)) => self.add_mesh_like(mesh as usize, primitives),
            _ => return text,
        };
        let mut text = Object::parse(&text);
        text.set("mesh", mesh);
        text.to_string()
    }

    /// The text with the excerpt's indices. What it refers to is copied on the way.
    pub(super) fn renumbered(&mut self, owner: Option<Kind>, text: &str) -> String {
        let (this, mut out) = (RefCell::new(self), String::with_capacity(text.len()));
        push_renumbered(&mut out, owner, text, |kind, index| this.borrow_mut().copy(kind, index));
        out
    }

    /// The index of an object in the excerpt.
    pub(super) fn copy(&mut self, kind: Kind, index: usize) -> usize {
        if let Some(&known) = self.new_indices[kind].get(&index) {
            return known;
        }
        if kind == Kind::BufferView {
            let view = self.views.add_alone(self.model.data.storage.view(index));
            self.new_indices[kind].insert(index, view);
            return view;
        }
        // A material may lead back to itself, through its levels of detail.
        self.new_indices[kind].insert(index, self.lists[kind].count);
        let text = match kind {
            Kind::Accessor => self.accessor(Slot(index as u32), None),
            Kind::Mesh => self.mesh(index),
            Kind::Material => self.material(index),
            Kind::Texture => self.texture(index),
            Kind::Image => self.image(index),
            _ => self.renumbered(Some(kind), self.model.objects.text(kind, index)),
        };
        let new_index = self.lists[kind].push(&text);
        self.new_indices[kind].insert(index, new_index);
        new_index
    }
}

fn set_nodes(owner: &mut Object, key: &str, nodes: Option<&Vec<u32>>) {
    match nodes {
        Some(nodes) => owner.set(key, nodes),
        None => owner.remove(key),
    }
}
