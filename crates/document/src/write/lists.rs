//! The JSON of the objects that survive an edit.

use crate::json::{Object, push_minified};
use crate::model::kind::{Kind, PerKind};
use crate::references::push_renumbered;
use crate::write::binary::set_offset;
use crate::write::edit::NewAccessor;
use crate::write::numbering::{Edited, Survivors};
use crate::write::pack::Move;
use gltf_json::accessor::ComponentType;
use rayon::prelude::*;

/// Stands in for an orphaned accessor where indices must not change.
const PLACEHOLDER_ACCESSOR: &str = r#"{"componentType":5121,"count":1,"type":"SCALAR"}"#;

/// Writes the text of the surviving objects under their new indices.
pub(crate) struct Writer<'e, 'a> {
    pub edited: Edited<'e, 'a>,
    pub survivors: &'e Survivors,
    pub new_indices: PerKind<Vec<u32>>,
    pub moves: Vec<Option<Move>>,
    pub first_stream: usize,
}

impl Writer<'_, '_> {
    pub fn new_index(&self, kind: Kind, index: usize) -> usize {
        self.new_indices[kind].get(index).map_or(index, |&new| new as usize)
    }

    /// Runs of elements, each already joined by commas.
    pub fn list(&self, kind: Kind) -> Vec<String> {
        const RUN: usize = 512;
        let document = self.edited.document;
        let count =
            if kind == Kind::Accessor { document.count(kind) } else { self.edited.count(kind) };
        let placed: Vec<usize> =
            (0..count).filter(|&it| self.survivors.has_place(document, kind, it)).collect();
        let run = |indices: &[usize]| {
            let mut out = String::new();
            for &index in indices {
                self.push_element(&mut out, kind, index);
                out.push(',');
            }
            out.pop();
            out.shrink_to_fit();
            out
        };
        placed.par_chunks(RUN).map(run).collect()
    }

    fn push_element(&self, out: &mut String, kind: Kind, index: usize) {
        if !self.survivors.alive[kind][index] {
            return out.push_str(&self.placeholder(kind));
        }
        let text = self.edited.text(kind, index);
        let renumber = |out: &mut String| {
            push_renumbered(out, Some(kind), text, |to, old| self.new_index(to, old))
        };
        match self.moves.get(index).copied().flatten().filter(|_| kind == Kind::Accessor) {
            None => renumber(out),
            Some(to) if self.edited.document.accessors[index].sparse.is_none() => {
                push_minified(out, &self.moved(Object::parse(text), to).to_string());
            }
            Some(to) => {
                let mut sparse = String::new();
                renumber(&mut sparse);
                *out += &self.moved(Object::parse(&sparse), to).to_string();
            }
        }
    }

    pub fn moved<'t>(&self, mut accessor: Object<'t>, to: Move) -> Object<'t> {
        accessor.set("bufferView", self.first_stream + to.stream as usize);
        set_offset(&mut accessor, to.offset);
        if to.narrowed {
            accessor.set("componentType", ComponentType::U16.as_gl_enum());
        }
        accessor
    }

    pub fn has_placeholder_meshes(&self) -> bool {
        let meshes = &self.survivors.alive[Kind::Mesh][..self.edited.document.count(Kind::Mesh)];
        self.survivors.keeps_indices && meshes.contains(&false)
    }

    fn placeholder(&self, kind: Kind) -> String {
        match kind {
            Kind::Accessor => PLACEHOLDER_ACCESSOR.to_owned(),
            Kind::Mesh => {
                // The positions that all placeholders share come after every other accessor.
                let last = self.survivors.alive[Kind::Accessor].len().checked_sub(1);
                let after = |last: usize| {
                    let has_place =
                        self.survivors.has_place(self.edited.document, Kind::Accessor, last);
                    self.new_index(Kind::Accessor, last) + usize::from(has_place)
                };
                format!(
                    r#"{{"primitives":[{{"attributes":{{"POSITION":{}}},"mode":0}}]}}"#,
                    last.map_or(0, after)
                )
            }
            _ => "{}".to_owned(),
        }
    }
}

pub(crate) fn describe(accessor: &NewAccessor) -> Object<'static> {
    let mut text = Object::default();
    text.set("componentType", accessor.format.component.as_gl_enum());
    if accessor.format.normalized {
        text.set("normalized", true);
    }
    text.set("type", accessor.format.shape);
    text.set("count", accessor.count);
    for (key, bound) in ["min", "max"].into_iter().zip(accessor.bounds.into_iter().flatten()) {
        let is_whole = bound.iter().all(|value| value.fract() == 0.0 && value.abs() < 1e9);
        if is_whole { text.set(key, bound.map(|it| it as i64)) } else { text.set(key, bound) }
    }
    text
}
