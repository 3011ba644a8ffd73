//! Groups the triangles that only one shape has into patches, each with one outline on both sides.

use glam::DVec3;

use super::face_list::WeldedFace;
use crate::math::union_find::UnionFind;
use crate::mesh::PointId;

/// An edge that both shapes have lies between two patches. So its two triangles on one side are
/// joined only if they are this much more parallel, as a cosine, than two from different sides.
const ACROSS_SIDES_BONUS: f64 = 0.5;
/// An edge with more triangles than this is not untangled.
const MOST_ON_AN_EDGE: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Prototype,
    Copy,
}

/// A triangle that only one of the two shapes has.
pub(super) struct LooseTriangle {
    pub side: Owner,
    pub points: [PointId; 3],
    pub vertices: [u32; 3],
    /// Where the copy has these points.
    pub corners: [DVec3; 3],
}

impl LooseTriangle {
    /// A vector along the triangle's normal, as long as twice its area.
    pub fn doubled_area(&self) -> DVec3 {
        let [a, b, c] = self.corners;
        (b - a).cross(c - a)
    }

    /// The height over the longest edge.
    pub fn width(&self) -> f64 {
        self.doubled_area().length() / self.longest_edge()
    }

    pub fn longest_edge(&self) -> f64 {
        let [a, b, c] = self.corners;
        a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a)).sqrt()
    }
}

#[derive(Clone, Copy)]
struct OutlineEdge {
    /// Its two points, with the lower in the upper bits.
    ends: u64,
    /// Opposite signs cancel: the same edge on the other side, or its reverse on the same side.
    positive: bool,
    triangle: u32,
}

/// A quick test that spares most wrong pairings the sorting of their edges.
///
/// Give each edge the number `from × to × (to − from)`, which changes sign with its direction.
/// Edges that cancel then sum to zero, and those of one triangle to the product below.
pub(super) fn edges_could_cancel(left_over: &[(Owner, WeldedFace)]) -> bool {
    let of_triangle = |(side, face): &(Owner, WeldedFace)| {
        let [a, b, c] = face.points.map(|point| i64::from(point.0));
        let sum = (a - b).wrapping_mul(b - c).wrapping_mul(c - a);
        if *side == Owner::Copy { sum } else { sum.wrapping_neg() }
    };
    left_over.iter().map(of_triangle).fold(0, i64::wrapping_add) == 0
}

/// Joins the triangles whose edges cancel. `None` if one does not, for then the outlines differ.
pub(super) fn join_along_edges(loose: &[LooseTriangle]) -> Option<UnionFind> {
    let mut edges: Vec<OutlineEdge> = Vec::with_capacity(3 * loose.len());
    for (triangle, index) in loose.iter().zip(0..) {
        let [a, b, c] = triangle.points;
        edges.extend([(a, b), (b, c), (c, a)].map(|(from, to)| OutlineEdge {
            ends: u64::from(from.min(to).0) << 32 | u64::from(from.max(to).0),
            positive: (from < to) == (triangle.side == Owner::Copy),
            triangle: index,
        }));
    }
    // One integer compares without branches, as a tuple does not.
    edges.sort_unstable_by_key(|edge| {
        u128::from(edge.ends) << 64 | u128::from(edge.positive) << 32 | u128::from(edge.triangle)
    });

    let normals: Vec<DVec3> =
        loose.iter().map(|triangle| triangle.doubled_area().normalize_or_zero()).collect();
    let affinity = |a: &OutlineEdge, b: &OutlineEdge| {
        let (a, b) = (a.triangle as usize, b.triangle as usize);
        let bonus = if loose[a].side == loose[b].side { 0.0 } else { ACROSS_SIDES_BONUS };
        normals[a].dot(normals[b]) + bonus
    };
    let mut sets = UnionFind::new(loose.len());
    for run in edges.chunk_by_mut(|a, b| a.ends == b.ends) {
        let (count, split) = (run.len(), run.partition_point(|edge| !edge.positive));
        if 2 * split != count || count > MOST_ON_AN_EDGE {
            return None;
        }
        let (negative, positive) = run.split_at_mut(split);
        // Of the edges not yet paired, the two whose triangles suit each other best go next.
        for next in 0..split {
            let (mut best, mut best_score) = ((next, next), f64::MIN);
            for (i, negative) in negative.iter().enumerate().skip(next) {
                for (j, positive) in positive.iter().enumerate().skip(next) {
                    let score = affinity(negative, positive);
                    if score >= best_score {
                        (best, best_score) = ((i, j), score);
                    }
                }
            }
            let (i, j) = best;
            negative.swap(next, i);
            positive.swap(next, j);
            sets.join(negative[next].triangle, positive[next].triangle);
        }
    }
    Some(sets)
}
