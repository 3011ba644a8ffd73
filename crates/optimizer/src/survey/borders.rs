//! The open edges of a mesh, and the seams that they form between its own primitives.

use meshtwin_core::geometry::thickness::edge_balance;
use meshtwin_core::{Shape, Topology};
use rustc_hash::FxHashMap;

use crate::index::PrimitiveId;

/// An edge as two points of a shape, the one with the lower index first.
pub(super) type Edge = [u32; 2];

#[derive(Default)]
pub(super) struct Borders {
    /// The edges that are open in some primitive.
    pub edges: Box<[Edge]>,
    /// The primitives whose open edges touch those of another, in order.
    pub seamed_primitives: Box<[PrimitiveId]>,
}

impl Borders {
    pub fn of(shape: &Shape) -> Self {
        let (mut edges, mut seamed) = (Vec::new(), Vec::new());
        let mut first_at: FxHashMap<u32, PrimitiveId> = FxHashMap::default();
        for primitive in (0..shape.primitives().len()).map(PrimitiveId::new) {
            let own = open_edges(shape, primitive.index());
            for &point in own.as_flattened().iter().filter(|_| shape.primitives().len() > 1) {
                let first = *first_at.entry(point).or_insert(primitive);
                if first != primitive && !seamed.ends_with(&[first, primitive]) {
                    seamed.extend([first, primitive]);
                }
            }
            edges.extend(own);
        }
        edges.sort_unstable();
        edges.dedup();
        seamed.sort();
        seamed.dedup();
        Self { edges: edges.into(), seamed_primitives: seamed.into() }
    }
}

/// The edges that a primitive's triangles run along more often one way than the other.
fn open_edges(shape: &Shape, primitive: usize) -> Vec<Edge> {
    let is_closed = || shape.faces(primitive).map(edge_balance).fold(0, u64::wrapping_add) == 0;
    if shape.primitives()[primitive].topology != Topology::Triangles || is_closed() {
        return Vec::new();
    }
    let directed = shape.faces(primitive).flat_map(|[a, b, c]| [(a, b), (b, c), (c, a)]);
    let mut runs: Vec<(Edge, bool)> = directed
        .filter(|(from, to)| from != to)
        .map(|(from, to)| ([from.min(to), from.max(to)], from < to))
        .collect();
    runs.sort_unstable();
    let is_open =
        |same: &&[(Edge, bool)]| 2 * same.iter().filter(|side| side.1).count() != same.len();
    runs.chunk_by(|a, b| a.0 == b.0).filter(is_open).map(|same| same[0].0).collect()
}
