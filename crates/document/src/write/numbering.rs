//! Which objects survive an edit, and at which indices.

use rayon::prelude::*;

use crate::model::document::Document;
use crate::model::kind::{Kind, PerKind};
use crate::references::{self, Role, Roles};
use crate::write::edit::Edit;

/// The objects of a document and of an edit, as one list of each kind.
pub(crate) struct Edited<'e, 'a> {
    pub document: &'e Document<'a>,
    pub edit: &'e Edit<'a>,
}

impl<'e> Edited<'e, '_> {
    pub fn count(&self, kind: Kind) -> usize {
        self.document.count(kind)
            + match kind {
                Kind::Accessor => self.edit.accessors.len(),
                Kind::BufferView => self.edit.views.len(),
                _ => self.edit.added[kind].len(),
            }
    }

    pub fn text(&self, kind: Kind, index: usize) -> &'e str {
        let added = index.checked_sub(self.document.count(kind));
        let changed = match added {
            Some(added) => self.edit.added[kind].get(added),
            None => self.edit.replaced[kind].get(&index),
        };
        changed.map_or(self.document.text(kind, index), String::as_str)
    }
}

/// What is still in use.
pub(crate) struct Survivors {
    /// How the survivors refer to each object.
    pub roles: PerKind<Vec<Roles>>,
    pub alive: PerKind<Vec<bool>>,
    /// Whether an unknown extension may hold indices, so that none may change.
    pub keeps_indices: bool,
}

impl Survivors {
    pub fn find(edited: &Edited) -> Self {
        let document = edited.document;
        let keeps_indices = !document.unknown_extensions.is_empty();
        let roles = Roles::for_counts(|kind| edited.count(kind));
        let mark = |owner: Option<Kind>, text: &str| {
            references::for_each(owner, text, |to| {
                if let Some(target) = to.index.and_then(|index| roles[to.kind].get(index)) {
                    target.add(to.role);
                }
            });
        };
        mark(None, &edited.edit.root.to_string());

        let mut alive = PerKind::<Vec<bool>>::default();
        for kind in Kind::all() {
            let survives = |index: usize| {
                let before = document.roles[kind].get(index);
                let was_unreferenced = before.is_some_and(Roles::is_empty);
                let is_referenced = !roles[kind][index].is_empty();
                match kind {
                    Kind::Node => !edited.edit.removed_nodes.contains(&index),
                    // One that was never drawn is there for the application.
                    Kind::Mesh => is_referenced || was_unreferenced,
                    Kind::Material => {
                        let is_linked = before.is_some_and(|roles| roles.has(Role::Link));
                        is_referenced || was_unreferenced || is_linked || keeps_indices
                    }
                    Kind::Accessor | Kind::BufferView => {
                        if was_unreferenced && keeps_indices {
                            roles[kind][index].add(Role::Link);
                        }
                        !roles[kind][index].is_empty()
                    }
                    _ => true,
                }
            };
            alive[kind] = (0..edited.count(kind)).map(survives).collect();
            if kind != Kind::BufferView {
                let survivors = alive[kind].par_iter().enumerate().filter(|(_, alive)| **alive);
                survivors.for_each(|(index, _)| mark(Some(kind), edited.text(kind, index)));
            }
        }
        Self { roles, alive, keeps_indices }
    }

    /// Whether an object takes a place in the output, if only as a placeholder.
    pub fn has_place(&self, document: &Document, kind: Kind, index: usize) -> bool {
        self.alive[kind][index] || self.keeps_indices && index < document.count(kind)
    }

    /// For each object, how many before it have a place.
    pub fn new_indices(&self, document: &Document, kind: Kind) -> Vec<u32> {
        let places = (0..self.alive[kind].len()).map(|index| self.has_place(document, kind, index));
        places
            .scan(0, |next, has_place| Some(std::mem::replace(next, *next + u32::from(has_place))))
            .collect()
    }
}
