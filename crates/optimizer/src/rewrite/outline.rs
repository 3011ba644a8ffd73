//! The edges that `CESIUM_primitive_outline` draws on a primitive.

use meshtwin_document::{Document, NewAccessor, Object, Primitive, Slot, Usage, names};
use meshtwin_rounding::Surface;
use rustc_hash::FxHashSet;

pub(super) struct Outline {
    pub slot: Slot,
    /// Two vertices for each edge.
    pub ends: Vec<u32>,
}

/// Two vertices or two points, the lesser first.
type EndPair = [u32; 2];

fn edge(from: u32, to: u32) -> EndPair {
    [from.min(to), from.max(to)]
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
        let between_points =
            |&[from, to]: &[u32; 2]| Some(edge(point_of_vertex(from)?, point_of_vertex(to)?));
        let outlined: FxHashSet<EndPair> =
            self.ends.as_chunks().0.iter().map(between_points).collect::<Option<_>>()?;
        let on_points =
            |[from, to]: EndPair| edge(surface.points[from as usize], surface.points[to as usize]);
        let all =
            surface.triangles().iter().flat_map(|&[a, b, c]| [edge(a, b), edge(b, c), edge(c, a)]);
        let mut edges: Vec<EndPair> =
            all.filter(|&edge| outlined.contains(&on_points(edge))).collect();
        edges.sort_unstable();
        edges.dedup();
        let found: FxHashSet<EndPair> = edges.iter().map(|&edge| on_points(edge)).collect();
        (found.len() == outlined.len()).then(|| edges.into_flattened())
    }
}
