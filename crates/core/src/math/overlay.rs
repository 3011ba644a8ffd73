//! Lays one triangulation of a plane over another and visits the corners of the overlaps.

use glam::{DVec2, DVec3};

use super::segment::{crossing, side};

/// A triangle in the plane, wound counter-clockwise.
pub(crate) type FlatTriangle = [DVec2; 3];

/// Two fans can overlap in every pair of triangles; the sweep gives up after this many pairs.
const MOST_PAIRS: usize = 1 << 22;

/// A point of a triangle, by the weights of its corners.
#[derive(Clone, Copy)]
pub(crate) struct Barycentric {
    pub triangle: usize,
    pub weights: DVec3,
}

/// Calls `visit` at each corner of each overlap of a triangle of `first` with one of `second`,
/// while it returns true. Returns whether all were visited.
pub(crate) fn for_each_overlap_corner(
    first: &[FlatTriangle],
    second: &[FlatTriangle],
    mut visit: impl FnMut(Barycentric, Barycentric) -> bool,
) -> bool {
    // A line sweeps from left to right; each triangle meets those that the line still cuts.
    let mut starts: Vec<(f64, usize, usize)> = Vec::new();
    for (layer, triangles) in [first, second].into_iter().enumerate() {
        let left = |[a, b, c]: &FlatTriangle| a.x.min(b.x).min(c.x);
        starts.extend(
            triangles.iter().enumerate().map(|(index, triangle)| (left(triangle), layer, index)),
        );
    }
    starts.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut cut: [Vec<usize>; 2] = Default::default();
    let mut pairs_left = MOST_PAIRS + 256 * starts.len();
    for (x, layer, index) in starts {
        let others = [second, first][layer];
        cut[1 - layer].retain(|&other| others[other].iter().any(|corner| corner.x > x));
        for &other in &cut[1 - layer] {
            let (a, b) = if layer == 0 { (index, other) } else { (other, index) };
            let mut visit_pair = |ours: DVec3, theirs: DVec3| {
                visit(
                    Barycentric { triangle: a, weights: ours },
                    Barycentric { triangle: b, weights: theirs },
                )
            };
            pairs_left -= 1;
            if pairs_left == 0 || !visit_overlap(first[a], second[b], &mut visit_pair) {
                return false;
            }
        }
        cut[layer].push(index);
    }
    true
}

fn visit_overlap(
    a: FlatTriangle,
    b: FlatTriangle,
    visit: &mut impl FnMut(DVec3, DVec3) -> bool,
) -> bool {
    // Triangles that only touch may differ where they do: attributes can jump across an edge.
    if has_parting_edge(a, b) || has_parting_edge(b, a) {
        return true;
    }
    let along = |edge: usize, t: f64| DVec3::AXES[edge].lerp(DVec3::AXES[(edge + 1) % 3], t);
    (0..3).all(|i| {
        weights_within(b, a[i]).is_none_or(|weights| visit(DVec3::AXES[i], weights))
            && weights_within(a, b[i]).is_none_or(|weights| visit(weights, DVec3::AXES[i]))
            && (0..3).all(|j| {
                crossing(edge(a, i), edge(b, j))
                    .is_none_or(|(s, t)| visit(along(i, s), along(j, t)))
            })
    })
}

fn edge(triangle: FlatTriangle, index: usize) -> [DVec2; 2] {
    [triangle[index], triangle[(index + 1) % 3]]
}

fn has_parting_edge(triangle: FlatTriangle, other: FlatTriangle) -> bool {
    let outside = |[from, to]: [DVec2; 2]| other.iter().all(|&point| side(from, to, point) <= 0.0);
    (0..3).any(|index| outside(edge(triangle, index)))
}

/// The weights of a point inside the triangle or on its rim.
fn weights_within([a, b, c]: FlatTriangle, point: DVec2) -> Option<DVec3> {
    let areas = DVec3::new(side(b, c, point), side(c, a, point), side(a, b, point));
    let weights = areas / areas.element_sum();
    (weights.min_element() >= -1e-9).then_some(weights)
}
