//! Proves that every point of a triangle lies within a distance of a surface.
//!
//! The distance to one triangle is a convex function, so over a convex polygon it is largest at a
//! corner. A polygon whose corners are all near the same face is therefore *covered* by that face.
//! Any other polygon is cut along the edges of the nearest face, and its parts are tried in turn.

use glam::{DVec3, Vec4};

use crate::mesh::{Mesh, is_direction};
use crate::surface::{Face, Surface};

/// A triangle that takes more cuts than this, plus a few for each face of the surface, counts as
/// uncovered.
const MOST_CUTS: usize = 64;
const CUTS_PER_FACE: usize = 8;
/// A cut must leave this share of the distance on both sides to be worth making.
const LEAST_CUT: f64 = 1.0 / 16.0;
/// A bump of height `d` and width `w` tilts its sides by about this many times `d / w`.
const TILT: f64 = 2.0;
/// A new face smears a wrong normal across its whole width, so a bump counts as no narrower than this
/// share of that.
const SMEAR: f64 = 0.25;

/// What a cover must have in common with what it covers. Each includes the one before.
#[derive(Clone, Copy)]
pub(crate) enum Compare<'c> {
    Place,
    PlaceAndFacing,
    /// Both must be faces of this mesh.
    PlaceAndAttributes(&'c Mesh<'c>),
}

pub(crate) struct Coverer<'c> {
    surface: &'c Surface,
    compare: Compare<'c>,
    /// The last face that covered something, which is likely to cover its neighbour too.
    recent: usize,
    /// The corners of the polygons that wait, one after the other.
    corners: Vec<DVec3>,
    /// Where each of those polygons starts.
    starts: Vec<usize>,
    polygon: Vec<DVec3>,
    /// The faces that cover the last triangle.
    pub covers: Vec<usize>,
}

impl<'c> Coverer<'c> {
    pub fn new(surface: &'c Surface, compare: Compare<'c>) -> Self {
        let (corners, starts, polygon, covers) = Default::default();
        Self { surface, compare, recent: 0, corners, starts, polygon, covers }
    }

    /// An upper bound on the distance from `face` to the surface, or else a point of `face` that may
    /// be past the limit.
    pub fn cover(&mut self, face: &Face, limit: f64) -> Result<f64, DVec3> {
        // A curved layer must be cut as finely as its room. A flat one may slide by the whole limit.
        let is_held = matches!(self.compare, Compare::PlaceAndAttributes(_))
            && (f64::MIN_POSITIVE..limit).contains(&face.room);
        let within_room = is_held.then(|| self.cover_within(face, face.room).ok()).flatten();
        within_room.map_or_else(|| self.cover_within(face, limit), Ok)
    }

    fn cover_within(&mut self, face: &Face, limit: f64) -> Result<f64, DVec3> {
        // Moving by the limit can turn over only a face that is narrower than twice that.
        let has_facing = face.width > 2.0 * limit && !matches!(self.compare, Compare::Place);
        let suits = |other: &Face| {
            other.primitive == face.primitive
                && (!has_facing || other.normal.dot(face.normal) > 0.0)
        };
        self.covers.clear();
        self.corners.clear();
        self.starts.clear();
        self.corners.extend(face.corners);
        self.starts.push(0);
        let (mut cuts_left, mut furthest) =
            (MOST_CUTS + CUTS_PER_FACE * self.surface.faces.len(), 0.0_f64);
        while let Some(start) = self.starts.pop() {
            self.polygon.clear();
            self.polygon.extend(self.corners.drain(start..));
            let recent = self.surface.faces.get(self.recent).filter(|other| suits(other));
            let mut found = recent.and_then(|other| self.distance_to(face, other, limit));
            if found.is_none() {
                let middle = self.polygon.iter().sum::<DVec3>() / self.polygon.len() as f64;
                self.recent = self.surface.nearest(middle, limit, suits).ok_or(middle)?;
                let nearest = &self.surface.faces[self.recent];
                found = self.distance_to(face, nearest, limit);
                if found.is_none() {
                    cuts_left = cuts_left.checked_sub(1).ok_or(middle)?;
                    if !self.cut_along(nearest, limit) {
                        // At a seam or in a thin wall, the nearest face may be of the other side.
                        let shows = |other: &Face| self.shows(face, other, &[middle], limit);
                        let alike = |other: &Face| {
                            let gap = || other.nearest(middle).distance_squared;
                            suits(other) && shows(other) && self.keeps_layer(face, other, gap())
                        };
                        self.recent = self.surface.nearest(middle, limit, alike).ok_or(middle)?;
                        let nearest = &self.surface.faces[self.recent];
                        found = self.distance_to(face, nearest, limit);
                        if found.is_none() && !self.cut_in_half(limit) {
                            return Err(middle);
                        }
                    }
                }
            }
            if let Some(distance_squared) = found {
                furthest = furthest.max(distance_squared);
                self.covers.push(self.recent);
            }
        }
        Ok(furthest.sqrt())
    }

    /// The squared distance from the polygon, which is part of `face`, to `other`, if that covers it.
    #[inline]
    fn distance_to(&self, face: &Face, other: &Face, limit: f64) -> Option<f64> {
        // The distance to the plane is quicker to find, and rules out most faces.
        let is_off = |&corner: &DVec3| (corner - other.corners[0]).dot(other.normal).abs() > limit;
        if self.polygon.iter().any(is_off) {
            return None;
        }
        let mut furthest = 0.0_f64;
        for &corner in &self.polygon {
            let distance_squared = other.nearest(corner).distance_squared;
            if distance_squared > limit * limit {
                return None;
            }
            furthest = furthest.max(distance_squared);
        }
        let is_alike = self.keeps_layer(face, other, furthest)
            && self.shows(face, other, &self.polygon, limit);
        is_alike.then_some(furthest)
    }

    /// Whether `other`, at this squared distance, stays within the room that `face` has as a layer.
    #[inline]
    fn keeps_layer(&self, face: &Face, other: &Face, distance_squared: f64) -> bool {
        let Compare::PlaceAndAttributes(mesh) = self.compare else { return true };
        if face.room == f64::INFINITY {
            return true;
        }
        let (noise, room) = (mesh.resolution, face.room.max(mesh.resolution));
        let is_level = |&corner: &DVec3| (corner - face.corners[0]).dot(face.normal).abs() <= room;
        (face.room >= 0.0 || other.room <= face.room + noise)
            && (distance_squared <= room * room || other.corners.iter().all(is_level))
    }

    /// Whether `other` has the attributes that `face` has at these points, as far as a move by `limit`
    /// explains: directions may tilt, and other values may slide.
    fn shows(&self, face: &Face, other: &Face, points: &[DVec3], limit: f64) -> bool {
        let Compare::PlaceAndAttributes(mesh) = self.compare else { return true };
        if face.width == 0.0 {
            return true;
        }
        let tilt = (TILT * limit / face.width.max(SMEAR * other.width)) as f32;
        mesh.kinds(face.vertices[0]).enumerate().all(|(attribute, kind)| {
            // No two directions are further apart than 2.
            if is_direction(kind) && tilt >= 2.0 {
                return true;
            }
            let values = |face: &Face| face.vertices.map(|vertex| mesh.value(vertex, attribute));
            let (ours, theirs, tolerance) = (values(face), values(other), mesh.tolerance_for(kind));
            let mut gaps = points.iter().map(|&point| {
                (blend(ours, face.weights(point)) - blend(theirs, other.nearest(point).weights))
                    .abs()
            });
            if !is_direction(kind) {
                let most = slope(face, ours) * limit as f32 + tolerance;
                return gaps.all(|gap| gap.cmple(most).all());
            }
            // If all corners agree well enough, so does any blend of them.
            let is_near = |gap: Vec4| gap.length_squared() <= (tolerance + tilt).powi(2);
            ours.iter().all(|&ours| theirs.iter().all(|&theirs| is_near(ours - theirs)))
                || gaps.all(is_near)
        })
    }

    /// Cuts the polygon at the edge of `face` that it reaches furthest beyond, if any crosses it.
    fn cut_along(&mut self, face: &Face, limit: f64) -> bool {
        let (mut best, mut furthest) = (None, LEAST_CUT * limit);
        for (opposite, gradient) in face.gradients.into_iter().enumerate() {
            let (origin, inward) = (face.corners[(opposite + 1) % 3], gradient.normalize_or_zero());
            let depths = self.polygon.iter().map(|&corner| (corner - origin).dot(inward));
            let (least, most) = depths
                .fold((0.0_f64, 0.0_f64), |(low, high), depth| (low.min(depth), high.max(depth)));
            if -least > furthest && most > LEAST_CUT * limit {
                (best, furthest) = (Some((origin, inward)), -least);
            }
        }
        best.map(|(origin, inward)| self.cut(origin, inward)).is_some()
    }

    /// Cuts the polygon across its length, unless it is too small for that to help.
    fn cut_in_half(&mut self, limit: f64) -> bool {
        let furthest_from = |from: DVec3| {
            let is_further = |a: &DVec3, b: &DVec3| {
                a.distance_squared(from).total_cmp(&b.distance_squared(from))
            };
            self.polygon.iter().copied().max_by(is_further).unwrap_or(from)
        };
        let from = furthest_from(self.polygon[0]);
        let to = furthest_from(from);
        let is_long = from.distance(to) > 2.0 * LEAST_CUT * limit;
        if is_long {
            self.cut(from.midpoint(to), to - from);
        }
        is_long
    }

    /// Puts both sides of the polygon on the stack. The side that `normal` points to comes off first.
    fn cut(&mut self, origin: DVec3, normal: DVec3) {
        for normal in [-normal, normal] {
            self.starts.push(self.corners.len());
            let mut from = self.polygon[self.polygon.len() - 1];
            for &to in &self.polygon {
                let (before, after) = ((from - origin).dot(normal), (to - origin).dot(normal));
                if before * after < 0.0 {
                    self.corners.push(from.lerp(to, before / (before - after)));
                }
                if after >= 0.0 {
                    self.corners.push(to);
                }
                from = to;
            }
        }
    }
}

/// Exact where the corners agree.
fn blend([a, b, c]: [Vec4; 3], weights: DVec3) -> Vec4 {
    a + (b - a) * weights.y as f32 + (c - a) * weights.z as f32
}

/// How fast each component of a value changes across a face, in its steepest direction.
pub(crate) fn slope(face: &Face, [a, b, c]: [Vec4; 3]) -> Vec4 {
    let (to_b, to_c) = ((b - a).as_dvec4(), (c - a).as_dvec4());
    let of = |k: usize| (face.gradients[1] * to_b[k] + face.gradients[2] * to_c[k]).length() as f32;
    Vec4::new(of(0), of(1), of(2), of(3))
}
