//! The JSON of the objects that survive an edit, under their new indices.

use gltf_json::accessor::ComponentType;
use rayon::prelude::*;

use super::edit::Edited;
use super::survivors::Survivors;
use super::views::accessors::PackedAccessors;
use super::views::pack::PackedPlace;
use super::{defaults, placeholders};
use crate::json::{Object, minified, push_minified};
use crate::model::Model;
use crate::model::kind::{Kind, PerKind};
use crate::references::push_renumbered;

/// How many objects one task writes into one string.
const OBJECTS_PER_TASK: usize = 512;

pub(super) struct Renumberer<'e> {
    model: &'e Model<'e>,
    edited: Edited<'e>,
    survivors: &'e Survivors,
    accessors: PackedAccessors<'e>,
    /// The index of the first packed view in the output.
    first_packed_view: usize,
    new_indices: PerKind<Vec<u32>>,
    /// The accessor that placeholder meshes draw. It comes after every other.
    placeholder_positions: usize,
}

impl<'e> Renumberer<'e> {
    pub fn new(
        model: &'e Model<'e>,
        edited: Edited<'e>,
        survivors: &'e Survivors,
        accessors: PackedAccessors<'e>,
        first_packed_view: usize,
    ) -> Self {
        let new_indices = PerKind::from_fn(|kind| survivors.new_indices(kind));
        let placeholder_positions = survivors.placed(Kind::Accessor).count();
        Self {
            model,
            edited,
            survivors,
            accessors,
            first_packed_view,
            new_indices,
            placeholder_positions,
        }
    }

    pub fn root(&self, root: &Object) -> String {
        let mut out = String::new();
        self.push_renumbered(&mut out, None, &root.to_string());
        out
    }

    /// The objects of a kind other than views and buffers, as texts to be joined by commas.
    pub fn list(&self, kind: Kind) -> Vec<String> {
        let mut indices: Vec<usize> = self.survivors.placed(kind).collect();
        if kind == Kind::Accessor {
            indices.retain(|&index| index < self.model.objects.count(kind));
        }
        let mut list: Vec<String> =
            indices.par_chunks(OBJECTS_PER_TASK).map(|chunk| self.joined(kind, chunk)).collect();
        if kind == Kind::Accessor {
            let added = self.accessors.added.iter();
            list.extend(added.map(|(text, place)| match place {
                Some(place) => minified(&self.located(text.clone(), *place)),
                None => minified(&text.to_string()),
            }));
            if self.survivors.placeholders(Kind::Mesh).next().is_some() {
                list.push(placeholders::POSITIONS.to_owned());
            }
        }
        list
    }

    fn joined(&self, kind: Kind, indices: &[usize]) -> String {
        let mut out = String::new();
        for &index in indices {
            let text = self.edited.text(kind, index);
            let text =
                if self.edited.edit.recodes() { defaults::omit(kind, text) } else { text.into() };
            match (kind, self.survivors.is_alive[kind][index]) {
                (Kind::Accessor, true) => self.push_accessor(&mut out, index, &text),
                (_, true) => self.push_renumbered(&mut out, Some(kind), &text),
                (Kind::Accessor, false) => out += placeholders::ACCESSOR,
                (Kind::Mesh, false) => out += &placeholders::mesh(self.placeholder_positions),
                (_, false) => out += "{}",
            }
            out.push(',');
        }
        out.pop();
        out.shrink_to_fit();
        out
    }

    fn push_accessor(&self, out: &mut String, index: usize, text: &str) {
        let Some(location) = self.accessors.of_model[index] else {
            return self.push_renumbered(out, Some(Kind::Accessor), text);
        };
        // Only a sparse accessor refers to any view but the one that it is leaving.
        if self.model.data.accessors[index].sparse.is_some() {
            let mut renumbered = String::new();
            self.push_renumbered(&mut renumbered, Some(Kind::Accessor), text);
            *out += &self.located(Object::parse(&renumbered), location);
        } else {
            push_minified(out, &self.located(Object::parse(text), location));
        }
    }

    fn located(&self, mut accessor: Object, location: PackedPlace) -> String {
        accessor.set("bufferView", self.first_packed_view + location.packed_view as usize);
        match location.offset {
            0 => accessor.remove("byteOffset"),
            offset => accessor.set("byteOffset", offset),
        }
        if location.is_narrowed {
            accessor.set("componentType", ComponentType::U16.as_gl_enum());
        }
        accessor.to_string()
    }

    fn push_renumbered(&self, out: &mut String, owner: Option<Kind>, text: &str) {
        push_renumbered(out, owner, text, |kind, index| {
            self.new_indices[kind].get(index).map_or(index, |&new| new as usize)
        });
    }
}
