//! Orders welded flat faces so that each new vertex lies a short step from the one before.
//!
//! meshopt stores each vertex as its difference from the last, and vertices are numbered as the
//! faces first use them. Strips suit a smooth surface. But the flat faces of a CAD model have long
//! edges and short ones, mostly along the axes, and a walk that prefers the cheap ones is smaller.

use std::collections::VecDeque;

use glam::DVec3;
use meshtwin_core::geometry::exponent;

/// About how many bits it takes to say which edge a face lies across, by how many edges have been
/// opened since. meshopt remembers no more than these.
const EDGE_BITS: [i32; 15] = [0, 0, 5, 7, 9, 10, 11, 12, 13, 14, 14, 15, 15, 16, 16];
/// About how many it takes to change a coordinate at all, besides those of the distance.
const CHANGE_BITS: i32 = 3;
/// A coordinate that differs by less than this many steps will most likely be rounded alike.
const UNCHANGED: f64 = 0.05;

/// The search for the edge that runs back along another looks at no more edges than this.
const MOST_UNPAIRED_AT_A_VERTEX: usize = 256;
/// Stands for no edge.
const NONE: u32 = u32::MAX;

/// An index into the list of indices. It also stands for the edge that starts there.
type Corner = usize;

/// The same triangles in a new order. The vertices will be rounded by about `step`.
pub fn walk(indices: &[u32], positions: &[DVec3], step: f64) -> Vec<u32> {
    let mut walk = FaceWalk {
        indices,
        positions,
        step,
        across: edges_across(indices, positions.len()),
        is_face_done: vec![false; indices.len() / 3],
        is_vertex_used: vec![false; positions.len()],
        open_edges: VecDeque::new(),
        newest_vertex: DVec3::ZERO,
        ordered: Vec::with_capacity(indices.len()),
    };
    for face in 0..indices.len() / 3 {
        if !walk.is_face_done[face] {
            walk.start_at(face);
            while let Some(edge) = walk.cheapest_edge() {
                walk.add_face(edge);
            }
        }
    }
    walk.ordered
}

struct FaceWalk<'w> {
    indices: &'w [u32],
    positions: &'w [DVec3],
    step: f64,
    across: Vec<u32>,
    is_face_done: Vec<bool>,
    is_vertex_used: Vec<bool>,
    /// The edges of the latest faces, the newest first.
    open_edges: VecDeque<Corner>,
    newest_vertex: DVec3,
    ordered: Vec<u32>,
}

impl FaceWalk<'_> {
    /// Adds a face from the corner that makes its steps shortest.
    fn start_at(&mut self, face: usize) {
        let bits = |&first: &Corner| {
            let [a, b, c] =
                around(first).map(|corner| self.positions[self.indices[corner] as usize]);
            self.bits(a - self.newest_vertex) + self.bits(b - a) + self.bits(c - b)
        };
        let first = around(3 * face).into_iter().min_by_key(bits).unwrap_or(3 * face);
        self.open_edges.push_front(first);
        self.add_face(first);
    }

    /// Of the faces across the open edges, the cheapest to add, as its own side of that edge.
    fn cheapest_edge(&self) -> Option<Corner> {
        let (mut cheapest, mut least_bits) = (None, i32::MAX);
        for (&open, edge_bits) in self.open_edges.iter().zip(EDGE_BITS) {
            // The older an edge is, the more it costs.
            if edge_bits >= least_bits {
                break;
            }
            let edge = self.across[open] as usize;
            if self.across[open] == NONE || self.is_face_done[edge / 3] {
                continue;
            }
            let vertex = self.indices[around(edge)[2]] as usize;
            let vertex_bits = match self.is_vertex_used[vertex] {
                true => 0,
                false => self.bits(self.positions[vertex] - self.newest_vertex),
            };
            if edge_bits + vertex_bits < least_bits {
                (cheapest, least_bits) = (Some(edge), edge_bits + vertex_bits);
            }
        }
        cheapest
    }

    fn add_face(&mut self, edge: Corner) {
        let corners = around(edge);
        for vertex in corners.map(|corner| self.indices[corner]) {
            if !std::mem::replace(&mut self.is_vertex_used[vertex as usize], true) {
                self.newest_vertex = self.positions[vertex as usize];
            }
            self.ordered.push(vertex);
        }
        self.is_face_done[edge / 3] = true;
        self.open_edges.push_front(corners[1]);
        self.open_edges.push_front(corners[2]);
        self.open_edges.truncate(EDGE_BITS.len());
    }

    /// About how many bits a difference between two vertices takes.
    fn bits(&self, difference: DVec3) -> i32 {
        let steps = (difference.abs() / self.step).to_array();
        let changed = steps.into_iter().filter(|&step| step >= UNCHANGED);
        changed.map(|step| CHANGE_BITS + exponent(1.0 + step)).sum()
    }
}

/// The corners of a face, from this one on.
fn around(corner: Corner) -> [Corner; 3] {
    let (first, offset) = (corner - corner % 3, corner % 3);
    [corner, first + [1, 2, 0][offset], first + [2, 0, 1][offset]]
}

/// For each edge, one that runs back along it, or [`NONE`].
fn edges_across(indices: &[u32], vertex_count: usize) -> Vec<u32> {
    let end_of = |edge: u32| indices[around(edge as usize)[1]];
    let mut across = vec![NONE; indices.len()];
    // The edges that leave a vertex and have no partner yet form a chain, the latest first.
    let (mut latest, mut earlier) = (vec![NONE; vertex_count], vec![NONE; indices.len()]);
    for (&from, edge) in indices.iter().zip(0..) {
        let to = end_of(edge) as usize;
        let (mut later, mut back, mut passed) = (NONE, latest[to], 0);
        while back != NONE && end_of(back) != from && passed < MOST_UNPAIRED_AT_A_VERTEX {
            (later, back, passed) = (back, earlier[back as usize], passed + 1);
        }
        if back == NONE || end_of(back) != from {
            earlier[edge as usize] = std::mem::replace(&mut latest[from as usize], edge);
            continue;
        }
        (across[edge as usize], across[back as usize]) = (back, edge);
        let rest = earlier[back as usize];
        *if later == NONE { &mut latest[to] } else { &mut earlier[later as usize] } = rest;
    }
    across
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorted_faces(indices: &[u32]) -> Vec<[u32; 3]> {
        let from_least = |first: usize| {
            (first..first + 3).map(|start| around(start).map(|corner| indices[corner])).min()
        };
        let mut faces: Vec<_> = (0..indices.len()).step_by(3).filter_map(from_least).collect();
        faces.sort_unstable();
        faces
    }

    #[test]
    fn any_triangles_come_out_once_each_and_face_the_same_way() {
        let mut rng = fastrand::Rng::with_seed(1);
        for vertices in [1, 3, 8, 40] {
            let point = |_| DVec3::new(rng.f64(), rng.f64(), rng.f64());
            let positions: Vec<DVec3> = (0..vertices).map(point).collect();
            let indices: Vec<u32> = (0..600).map(|_| rng.u32(..vertices)).collect();
            assert_eq!(sorted_faces(&walk(&indices, &positions, 1e-3)), sorted_faces(&indices));
        }
    }

    #[test]
    fn the_nearer_of_two_vertices_comes_first() {
        let first_face = [DVec3::ZERO, DVec3::X, DVec3::new(1.0, 1.0, 0.0)];
        let (near, far) = (DVec3::new(1.1, 1.0, 0.0), DVec3::new(-50.0, 70.0, 9.0));
        for (others, second) in [([near, far], 3), ([far, near], 4)] {
            let positions = [&first_face[..], &others].concat();
            assert_eq!(walk(&[0, 1, 2, 2, 1, 3, 0, 2, 4], &positions, 1e-3)[5], second);
        }
    }
}
