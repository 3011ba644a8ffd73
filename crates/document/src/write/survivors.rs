//! Which objects survive an edit, and at which indices.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::edit::{Edit, Edited};
use crate::model::Model;
use crate::model::kind::{Kind, PerKind};
use crate::model::roles::{Role, RoleTable};
use crate::references;

/// What is still in use.
pub(super) struct Survivors {
    /// How the survivors refer to each object.
    pub roles: RoleTable,
    pub is_alive: PerKind<Vec<bool>>,
    /// Whether an unknown extension may hold indices, so that none may change.
    pub keeps_indices: bool,
    /// For each new accessor that has given way to an equal one, that one.
    merged_accessors: Vec<(usize, usize)>,
    /// The accessors of the input whose data the edit replaces.
    replaced_accessors: FxHashSet<usize>,
    counts_in_input: PerKind<usize>,
}

impl Survivors {
    pub fn find(model: &Model, edit: &Edit) -> Self {
        let edited = Edited { objects: &model.objects, edit };
        let mut this = Self {
            roles: RoleTable::new(|kind| edited.count(kind)),
            is_alive: PerKind::default(),
            keeps_indices: !model.extensions.unknown.is_empty(),
            merged_accessors: Vec::new(),
            replaced_accessors: edit.replaced_slots.keys().map(|slot| slot.index()).collect(),
            counts_in_input: PerKind::from_fn(|kind| model.objects.count(kind)),
        };
        if this.keeps_indices {
            this.link_unreferenced_data(model);
        }
        this.follow_references(None, &edit.root.to_string());
        for kind in Kind::all() {
            let is_alive: Vec<bool> = (0..edited.count(kind))
                .map(|index| this.survives(model, edit, kind, index))
                .collect();
            // Views refer only to buffers, which are all built anew.
            if kind != Kind::BufferView {
                let alive = (0..is_alive.len()).into_par_iter().filter(|&index| is_alive[index]);
                alive
                    .for_each(|index| this.follow_references(Some(kind), edited.text(kind, index)));
            }
            this.is_alive[kind] = is_alive;
        }
        this
    }

    /// Data that nothing known refers to is taken to belong to an unknown extension.
    fn link_unreferenced_data(&self, model: &Model) {
        for kind in [Kind::Accessor, Kind::BufferView] {
            for (before, after) in model.roles.of(kind).iter().zip(self.roles.of(kind)) {
                if before.is_empty() {
                    after.add(Role::Link);
                }
            }
        }
    }

    fn follow_references(&self, owner: Option<Kind>, text: &str) {
        references::for_each(owner, text, |to| {
            if let Some(target) = to.index.and_then(|index| self.roles.of(to.kind).get(index)) {
                target.add(to.role);
            }
        });
    }

    fn survives(&self, model: &Model, edit: &Edit, kind: Kind, index: usize) -> bool {
        let is_referenced = !self.roles.is_unreferenced(kind, index);
        // A mesh or material that the input never drew is there for the application.
        let was_never_drawn = model.roles.is_unreferenced(kind, index);
        let was_linked = model.roles.has(kind, index, Role::Link);
        match kind {
            Kind::Node => !edit.removed_nodes.contains(&index),
            Kind::Mesh => is_referenced || was_never_drawn || was_linked,
            Kind::Material => is_referenced || was_never_drawn || was_linked || self.keeps_indices,
            Kind::Accessor | Kind::BufferView => is_referenced,
            _ => true,
        }
    }

    /// Whether the data that an accessor of the input has in its view is still needed.
    pub fn needs_stored_data(&self, accessor: usize) -> bool {
        self.is_alive[Kind::Accessor][accessor] && !self.replaced_accessors.contains(&accessor)
    }

    /// Drops the views of the model for which `is_dropped` holds.
    pub fn drop_views(&mut self, is_dropped: &[bool]) {
        for (is_alive, &is_dropped) in self.is_alive[Kind::BufferView].iter_mut().zip(is_dropped) {
            *is_alive &= !is_dropped;
        }
    }

    /// Drops a new accessor, and sends what refers to it to an `equal` one.
    pub fn merge_accessor(&mut self, index: usize, equal: usize) {
        self.is_alive[Kind::Accessor][index] = false;
        self.merged_accessors.push((index, equal));
    }

    /// Whether an object takes a place in the output, if only as a placeholder.
    pub fn has_place(&self, kind: Kind, index: usize) -> bool {
        self.is_alive[kind][index] || self.keeps_indices && index < self.counts_in_input[kind]
    }

    /// The objects that have a place, in order.
    pub fn placed(&self, kind: Kind) -> impl Iterator<Item = usize> {
        (0..self.is_alive[kind].len()).filter(move |&index| self.has_place(kind, index))
    }

    /// The objects of the input that leave only a placeholder.
    pub fn placeholders(&self, kind: Kind) -> impl Iterator<Item = usize> {
        self.placed(kind).filter(move |&index| !self.is_alive[kind][index])
    }

    /// Those that survive of the objects of a kind that the edit has added, with their indices.
    pub fn among_added<T>(&self, kind: Kind, added: Vec<T>) -> impl Iterator<Item = (usize, T)> {
        (self.counts_in_input[kind]..)
            .zip(added)
            .filter(move |&(index, _)| self.is_alive[kind][index])
    }

    /// Each object's index in the output.
    pub fn new_indices(&self, kind: Kind) -> Vec<u32> {
        let mut next = 0;
        let new_index = |index: usize| {
            let own = next;
            next += u32::from(self.has_place(kind, index));
            own
        };
        let mut indices: Vec<u32> = (0..self.is_alive[kind].len()).map(new_index).collect();
        if kind == Kind::Accessor {
            self.merged_accessors
                .iter()
                .for_each(|&(index, equal)| indices[index] = indices[equal]);
        }
        indices
    }
}

/// Whether a buffer is copied as it is. One that no view uses is taken to belong to an unknown
/// extension, and is kept unless it is the first, where the output's data goes.
pub(super) fn is_kept_whole(model: &Model, buffer: usize, keeps_indices: bool) -> bool {
    keeps_indices && buffer > 0 && model.roles.is_unreferenced(Kind::Buffer, buffer)
}
