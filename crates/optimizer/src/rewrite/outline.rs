//! The edges that `CESIUM_primitive_outline` draws on a primitive.

use meshtwin_document::{
    Document, NewAccessor, Object, Primitive, Slot, Usage, moved_outline, names,
};
use meshtwin_rounding::Surface;

pub(super) struct Outline {
    pub slot: Slot,
    /// Two vertices for each edge.
    pub ends: Vec<u32>,
}

impl Outline {
    /// `None` if it has none, or one that is not a plain list of indices.
    pub fn of(document: &Document, primitive: &Primitive) -> Option<Self> {
        let extensions = Object::of(primitive.extensions);
        let slot = document.slot(extensions.object(names::OUTLINE).get("indices")?)?;
        let is_plain = document.format(slot).can_be_indices() && !document.is_unusual(slot);
        is_plain.then(|| Self { slot, ends: document.indices(slot).to_vec() })
    }

    pub fn accessor(ends: Vec<u32>) -> NewAccessor {
        NewAccessor::indices(Usage::Indices, ends)
    }

    /// The ends of the same edges, each once, on a surface that was made from the primitive. `None`
    /// if one of them is no edge of a triangle there.
    pub fn moved_to(
        &self,
        surface: &Surface,
        point_of_vertex: impl Fn(u32) -> Option<u32>,
    ) -> Option<Vec<u32>> {
        let point_of_new = |vertex: u32| surface.points.get(vertex as usize).copied();
        moved_outline(
            &self.ends,
            surface.triangles().iter().copied(),
            point_of_vertex,
            point_of_new,
        )
    }
}
