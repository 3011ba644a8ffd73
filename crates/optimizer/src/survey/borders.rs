//! The open edges of a mesh, and the seams that they form between its own primitives.

use meshtwin_core::geometry::thickness::{edge_balance, point_hash};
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
        let mut balances = Vec::new();
        for primitive in (0..shape.primitives().len()).map(PrimitiveId::new) {
            let own = open_edges(shape, primitive.index(), &mut balances);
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
///
/// Around most points, each neighbour that an edge runs to also has one that runs back. Summing the
/// neighbours' hashes finds the other points, and only the edges between those need sorting.
/// `balances` is the room for those sums. It holds only zeros, before and after.
fn open_edges(shape: &Shape, primitive: usize, balances: &mut Vec<u64>) -> Vec<Edge> {
    let is_closed = || shape.faces(primitive).map(edge_balance).fold(0, u64::wrapping_add) == 0;
    if shape.primitives()[primitive].topology != Topology::Triangles || is_closed() {
        return Vec::new();
    }
    balances.resize(shape.points().len(), 0);
    for [a, b, c] in shape.faces(primitive) {
        for (point, to, from) in [(a, b, c), (b, c, a), (c, a, b)] {
            let balance = &mut balances[point as usize];
            *balance = balance.wrapping_add(point_hash(to)).wrapping_sub(point_hash(from));
        }
    }

    // Each run is an edge's two points, the lower first, and then a bit for its direction.
    let mut runs: Vec<u64> = Vec::new();
    for [a, b, c] in shape.faces(primitive) {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            if balances[from as usize] != 0 && balances[to as usize] != 0 && from != to {
                let (low, high) = (u64::from(from.min(to)), u64::from(from.max(to)));
                runs.push(low << 33 | high << 1 | u64::from(from < to));
            }
        }
    }
    runs.sort_unstable();
    let is_open = |same: &&[u64]| 2 * same.iter().filter(|&run| run & 1 == 1).count() != same.len();
    let open = runs.chunk_by(|a, b| a >> 1 == b >> 1).filter(is_open);
    let edges: Vec<Edge> =
        open.map(|same| [(same[0] >> 33) as u32, (same[0] >> 1) as u32]).collect();
    edges.as_flattened().iter().for_each(|&point| balances[point as usize] = 0);
    edges
}
