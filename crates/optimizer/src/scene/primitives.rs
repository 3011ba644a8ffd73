//! Lends a document's geometry to the matcher.

use meshtwin_core::{AttributeKind, Indices, Primitive, Topology, Values};
use meshtwin_document::{Document, Format, IndexData, Mode, Slot};
use meshtwin_rounding::Column;

use crate::index::{Lookup, MeshId};

pub(crate) fn attribute_kind(name: &str) -> AttributeKind {
    match name {
        "NORMAL" => AttributeKind::Normal,
        "TANGENT" => AttributeKind::Tangent,
        _ if name.starts_with("TEXCOORD_") => AttributeKind::Uv,
        _ if name.starts_with("COLOR_") => AttributeKind::Colour,
        _ => AttributeKind::Exact,
    }
}

/// The attributes of a primitive other than its positions, by name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Layout<'a>(pub Vec<(&'a str, Format)>);

impl<'a> Layout<'a> {
    pub(super) fn of(
        document: &'a Document,
        primitive: &'a meshtwin_document::Primitive,
        is_kept: impl Fn(&str) -> bool,
    ) -> Self {
        let others =
            primitive.attributes.iter().filter(|(name, _)| *name != "POSITION" && is_kept(name));
        Self(others.map(|(name, slot)| (name, document.format(slot))).collect())
    }

    /// An empty column for each attribute.
    pub fn columns(&self) -> Vec<Column<'a>> {
        self.0
            .iter()
            .map(|&(name, format)| Column::empty(name, attribute_kind(name), format))
            .collect()
    }
}

pub(super) fn topology(mode: Mode) -> Topology {
    match mode {
        Mode::Points => Topology::Points,
        Mode::Lines | Mode::LineLoop | Mode::LineStrip => Topology::Lines,
        Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan => Topology::Triangles,
    }
}

/// The primitives of a mesh that have positions.
pub(crate) fn core_primitives<'a>(document: &'a Document, mesh: MeshId) -> Vec<Primitive<'a>> {
    let sources = &document.mesh(mesh).primitives;
    let mut primitives = Vec::with_capacity(sources.len());
    primitives
        .extend(sources.iter().filter_map(|source| core_primitive(document, source, |_| true)));
    primitives
}

pub(super) fn core_primitive<'a>(
    document: &'a Document,
    source: &'a meshtwin_document::Primitive,
    is_kept: impl Fn(&str) -> bool,
) -> Option<Primitive<'a>> {
    let values = |slot: Slot| {
        let floats = document.floats(slot);
        Values::strided(floats.data, floats.width as u32, floats.stride as u32)
    };
    let indices = match (
        document.expanded_indices(source),
        source.indices.map(|slot| document.indices(slot)),
    ) {
        (Some(expanded), _) => Indices::U32(expanded.into()),
        (None, Some(IndexData::U16(indices))) => Indices::U16(indices),
        (None, Some(IndexData::U32(indices))) => Indices::U32(indices.into()),
        (None, None) => Indices::Sequential,
    };
    let bare =
        Primitive::new(topology(source.mode), values(source.attributes.get("POSITION")?), indices);
    let others = source.attributes.iter().filter(|(name, _)| *name != "POSITION" && is_kept(name));
    Some(others.fold(bare, |primitive, (name, slot)| {
        primitive.with(name, attribute_kind(name), values(slot))
    }))
}
