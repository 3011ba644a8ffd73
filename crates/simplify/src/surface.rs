//! Triangles in a tree of boxes, for finding the one that is nearest to a point.

use glam::DVec3;
use meshtwin_core::geometry::Bounds;
use meshtwin_core::geometry::thickness::{Triangle, doubled_area, width};

use crate::mesh::Mesh;

const LEAF_SIZE: usize = 4;
/// A face that lies straight under a point, within this share of the radius, ends the search.
const NEAR_ENOUGH: f64 = 0.5;

pub(crate) struct Face {
    pub vertices: Triangle,
    pub corners: [DVec3; 3],
    /// Of unit length, or zero if the face has no area.
    pub normal: DVec3,
    /// The gradient of each corner's weight, which points away from the opposite edge.
    pub gradients: [DVec3; 3],
    pub width: f64,
    /// How far it may move along its normal, as for a [`Layer`](crate::Layer).
    pub room: f64,
    pub primitive: u32,
}

/// The point of a face that is nearest to another point.
#[derive(Clone, Copy)]
pub(crate) struct Nearest {
    /// The weights of the face's corners.
    pub weights: DVec3,
    pub distance_squared: f64,
}

impl Face {
    pub fn new(mesh: &Mesh, vertices: Triangle) -> Self {
        let bare = Self::bare(mesh.corners(vertices));
        let room_at = |point: u32| {
            mesh.layers.get(point as usize).map_or(f64::INFINITY, |at| at.room_along(bare.normal))
        };
        Self {
            vertices,
            room: mesh.points_of(vertices).map(room_at).into_iter().fold(f64::MIN, f64::max),
            primitive: mesh.vertex(vertices[0]).primitive,
            ..bare
        }
    }

    /// A face that belongs to no mesh. A line or a point repeats its last corner.
    #[inline]
    pub fn bare(corners: [DVec3; 3]) -> Self {
        let ([a, b, c], area) = (corners, doubled_area(corners));
        let across = if area == DVec3::ZERO { area } else { area / area.length_squared() };
        Self {
            vertices: Triangle::default(),
            corners,
            normal: area.normalize_or_zero(),
            room: f64::INFINITY,
            gradients: [across.cross(c - b), across.cross(a - c), across.cross(b - a)],
            width: width(corners),
            primitive: 0,
        }
    }

    /// The weights of the corners at the point's projection. One is negative beyond each edge.
    #[inline]
    pub fn weights(&self, point: DVec3) -> DVec3 {
        let offset = point - self.corners[0];
        let (b, c) = (offset.dot(self.gradients[1]), offset.dot(self.gradients[2]));
        DVec3::new(1.0 - b - c, b, c)
    }

    #[inline]
    pub fn nearest(&self, point: DVec3) -> Nearest {
        let ([a, b, c], weights) = (self.corners, self.weights(point));
        if self.width > 0.0 && weights.min_element() >= 0.0 {
            let foot = a + (b - a) * weights.y + (c - a) * weights.z;
            return Nearest { weights, distance_squared: foot.distance_squared(point) };
        }
        let mut best = Nearest { weights: DVec3::X, distance_squared: f64::INFINITY };
        for (opposite, from, to) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
            if weights[opposite] >= 0.0 && self.width > 0.0 {
                continue;
            }
            let (along, offset) =
                (self.corners[to] - self.corners[from], point - self.corners[from]);
            let share = offset.dot(along) / along.length_squared().max(f64::MIN_POSITIVE);
            let share = share.clamp(0.0, 1.0);
            let distance_squared = offset.distance_squared(along * share);
            if distance_squared < best.distance_squared {
                let weights = DVec3::AXES[from].lerp(DVec3::AXES[to], share);
                best = Nearest { weights, distance_squared };
            }
        }
        best
    }

    #[inline]
    fn bounds(&self) -> Bounds {
        let [a, b, c] = self.corners;
        Bounds { low: a.min(b).min(c), high: a.max(b).max(c) }
    }
}

pub(crate) struct Surface {
    /// In the order of the tree's leaves, so that neighbours in the list are mostly neighbours.
    pub faces: Vec<Face>,
    /// Node `n` has the children `2n + 1` and `2n + 2`, which each take half of its faces.
    boxes: Vec<Bounds>,
}

impl Surface {
    pub fn new(mesh: &Mesh, triangles: &[Triangle]) -> Self {
        let placed = triangles.iter().map(|&triangle| (centre(mesh, triangle), triangle));
        Self::of_placed(placed.collect(), |triangle| Face::new(mesh, triangle))
    }

    /// A surface of [bare](Face::bare) faces.
    pub fn bare(faces: impl Iterator<Item = [DVec3; 3]>) -> Self {
        let placed = faces.map(|corners| (corners.iter().sum::<DVec3>() / 3.0, corners));
        Self::of_placed(placed.collect(), Face::bare)
    }

    fn of_placed<T>(mut placed: Vec<(DVec3, T)>, face: impl Fn(T) -> Face) -> Self {
        sort_into_leaves(&mut placed);
        let count = placed.len();
        let faces = placed.into_iter().map(|(_, triangle)| face(triangle)).collect();
        let leaves = count.div_ceil(LEAF_SIZE).next_power_of_two();
        let mut surface = Self { faces, boxes: vec![Bounds::EMPTY; 2 * leaves] };
        surface.fit(0, 0, count);
        surface
    }

    pub fn bounds(&self) -> Bounds {
        self.boxes[0]
    }

    fn fit(&mut self, node: usize, start: usize, end: usize) -> Bounds {
        let middle = start.midpoint(end);
        self.boxes[node] = match end - start <= LEAF_SIZE {
            true => self.faces[start..end].iter().map(Face::bounds).collect(),
            false => {
                self.fit(2 * node + 1, start, middle).union(self.fit(2 * node + 2, middle, end))
            }
        };
        self.boxes[node]
    }

    /// The index of the nearest face within `radius` that `suits`, or of one that is [`NEAR_ENOUGH`].
    pub fn nearest(
        &self,
        point: DVec3,
        radius: f64,
        suits: impl Fn(&Face) -> bool,
    ) -> Option<usize> {
        let enough = if radius.is_finite() { (NEAR_ENOUGH * radius).powi(2) } else { 0.0 };
        let mut search =
            Search { surface: self, point, suits, enough, least: radius * radius, found: None };
        search.visit(0, 0, self.faces.len());
        search.found
    }
}

struct Search<'s, F> {
    surface: &'s Surface,
    point: DVec3,
    suits: F,
    /// The squared distance that is near enough.
    enough: f64,
    /// The squared distance to beat. It is negative once the search has ended.
    least: f64,
    found: Option<usize>,
}

impl<F: Fn(&Face) -> bool> Search<'_, F> {
    fn visit(&mut self, node: usize, start: usize, end: usize) {
        if end - start <= LEAF_SIZE {
            for (face, index) in self.surface.faces[start..end].iter().zip(start..) {
                let height = (self.point - face.corners[0]).dot(face.normal);
                if height * height <= self.least && (self.suits)(face) {
                    let Nearest { weights, distance_squared } = face.nearest(self.point);
                    if distance_squared <= self.enough && weights.min_element() > 0.0 {
                        (self.least, self.found) = (-1.0, Some(index));
                        return;
                    }
                    if distance_squared <= self.least {
                        (self.least, self.found) = (distance_squared, Some(index));
                    }
                }
            }
            return;
        }
        let (middle, left, right) = (start.midpoint(end), 2 * node + 1, 2 * node + 2);
        let mut near = (self.gap_to(left), left, start, middle);
        let mut far = (self.gap_to(right), right, middle, end);
        if far.0 < near.0 {
            std::mem::swap(&mut near, &mut far);
        }
        for (gap, child, start, end) in [near, far] {
            if gap <= self.least {
                self.visit(child, start, end);
            }
        }
    }

    /// The squared distance to a node's box.
    #[inline]
    fn gap_to(&self, node: usize) -> f64 {
        let Bounds { low, high } = self.surface.boxes[node];
        (low - self.point).max(self.point - high).max(DVec3::ZERO).length_squared()
    }
}

pub(crate) fn centre(mesh: &Mesh, triangle: Triangle) -> DVec3 {
    let [a, b, c] = mesh.corners(triangle);
    (a + b + c) / 3.0
}

/// Reorders triangles, each with its centre, so that the first half lies on one side of a plane.
pub(crate) fn halve<T>(placed: &mut [(DVec3, T)]) {
    let axis = Bounds::of(placed.iter().map(|(centre, _)| *centre)).half().max_position();
    placed.select_nth_unstable_by(placed.len() / 2, |a, b| a.0[axis].total_cmp(&b.0[axis]));
}

fn sort_into_leaves<T>(placed: &mut [(DVec3, T)]) {
    if placed.len() > LEAF_SIZE {
        halve(placed);
        let (low, high) = placed.split_at_mut(placed.len() / 2);
        sort_into_leaves(low);
        sort_into_leaves(high);
    }
}
