//! Compares the triangles that welding has collapsed.
//!
//! They take no part in cancelling, since rounding decides which copies have them. But a *needle*,
//! whose three corners differ before welding, still draws a hairline. So the other shape must
//! *cover* it: have a triangle that runs through its points and looks the same there.

use glam::{DVec3, Vec4};
use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::{AttributeTransform, widen};
use super::paired_copy::PairedCopy;
use crate::deviation::Deviation;
use crate::mesh::{Attribute, AttributeKind, PointId, Primitive, Shape, Topology, VertexMap};

/// A needle narrower than this share of its shape's largest coordinate is made of rounding. An
/// exporter's normals and UVs for it are arbitrary, and so is its facing.
const ROUNDING_WIDTH: f64 = 2.0 * f32::EPSILON as f64;
/// More uncovered needles than this on the same points are not searched for.
const MOST_COINCIDENT: usize = 64;

/// How far the needles of one primitive differ from their covers, if that is within the limit.
pub(super) fn compare_needles(
    prototype: &Shape,
    copy: &PairedCopy,
    primitive: usize,
) -> Option<Deviation> {
    let ours = Triangles::new(prototype, primitive, Frame::Turned(&copy.transform));
    let theirs = Triangles::new(copy.shape, primitive, Frame::Renumbered(copy.partners));
    let search = |owner, other| CoverSearch { owner, other, limit: copy.limit }.largest_deviation();
    Some(search(&ours, &theirs)?.max(search(&theirs, &ours)?))
}

/// What brings a shape to the common ground: the prototype's points, and the copy's directions.
enum Frame<'a> {
    /// The prototype keeps its points, and has its directions turned by this transform.
    Turned(&'a AttributeTransform),
    /// The copy keeps its directions, and has its points replaced by these partners.
    Renumbered(&'a [PointId]),
}

/// The triangles of one primitive of the prototype or the copy.
struct Triangles<'a> {
    shape: &'a Shape<'a>,
    primitive: &'a Primitive<'a>,
    map: &'a VertexMap,
    frame: Frame<'a>,
}

#[derive(Clone, Copy)]
struct Triangle {
    points: [PointId; 3],
    vertices: [u32; 3],
}

/// The two points that a needle lies between, lower first. Both are one if it has shrunk to that.
type Span = [PointId; 2];

impl Triangle {
    fn is_collapsed(&self) -> bool {
        let [a, b, c] = self.points;
        a == b || b == c || c == a
    }

    /// The two points that a collapsed triangle lies between.
    fn span(&self) -> Span {
        let [a, b, c] = self.points;
        [a.min(b).min(c), a.max(b).max(c)]
    }

    /// The spans that it runs through: its edges and its points.
    fn covered_spans(&self) -> [Span; 6] {
        let [a, b, c] = self.points;
        [(a, b), (b, c), (c, a), (a, a), (b, b), (c, c)].map(|(p, q)| [p.min(q), p.max(q)])
    }
}

impl<'a> Triangles<'a> {
    fn new(shape: &'a Shape<'a>, index: usize, frame: Frame<'a>) -> Self {
        Self { shape, primitive: &shape.primitives[index], map: &shape.weld.maps[index], frame }
    }

    fn count(&self) -> usize {
        if self.primitive.topology == Topology::Triangles { self.primitive.face_count() } else { 0 }
    }

    fn get(&self, index: usize) -> Triangle {
        let vertices = self.primitive.face(index);
        let point = |vertex: u32| match self.frame {
            Frame::Turned(_) => self.map.point(vertex),
            Frame::Renumbered(partners) => partners[self.map.point(vertex).index()],
        };
        Triangle { points: vertices.map(point), vertices }
    }

    /// The primitive's needles, each with its index among the faces.
    fn needles(&self) -> impl Iterator<Item = (usize, Triangle)> {
        let all = (0..self.count()).map(|index| (index, self.get(index)));
        all.filter(|(_, triangle)| triangle.is_collapsed() && self.draws(triangle))
    }

    /// The positions of a triangle's corners before welding.
    fn corners(&self, triangle: &Triangle) -> [DVec3; 3] {
        triangle.vertices.map(|vertex| self.primitive.positions.vec3(vertex).as_dvec3())
    }

    /// Whether a triangle draws anything. One with two equal corners does not, so it neither needs
    /// a cover nor gives one.
    fn draws(&self, triangle: &Triangle) -> bool {
        let [a, b, c] = self.corners(triangle);
        a != b && b != c && c != a
    }

    fn is_made_of_rounding(&self, triangle: &Triangle) -> bool {
        let [a, b, c] = self.corners(triangle);
        let longest_edge = a.distance(b).max(b.distance(c)).max(c.distance(a));
        let largest_coordinate = self.shape.centre.abs().max_element() + self.shape.radius;
        (b - a).cross(c - a).length() <= ROUNDING_WIDTH * largest_coordinate * longest_edge
    }

    fn front(&self, triangle: &Triangle) -> DVec3 {
        let [a, b, c] = self.corners(triangle);
        let front = (b - a).cross(c - a).normalize_or_zero();
        match self.frame {
            Frame::Turned(transform) => transform.turn_normal(front),
            Frame::Renumbered(_) => front,
        }
    }

    fn value(&self, attribute: &Attribute, vertex: u32) -> Vec4 {
        match self.frame {
            Frame::Turned(transform) => transform.apply(attribute, vertex),
            Frame::Renumbered(_) => attribute.values.padded(vertex),
        }
    }
}

/// Looks for a cover for each needle of one shape among the triangles of the other.
struct CoverSearch<'a> {
    owner: &'a Triangles<'a>,
    other: &'a Triangles<'a>,
    limit: Deviation,
}

impl CoverSearch<'_> {
    /// The most that any needle differs from its cover, or `None` if one has no cover.
    fn largest_deviation(&self) -> Option<Deviation> {
        let mut largest = Deviation::default();
        if self.owner.shape.weld.spread == 0.0 {
            // Only equal positions were welded.
            return Some(largest);
        }
        let mut is_covered = |needle: &Triangle, cover: &Triangle| {
            self.deviation(needle, cover).inspect(|&gap| largest = largest.max(gap)).is_some()
        };

        let mut uncovered: FxHashMap<Span, Vec<Triangle>> = FxHashMap::default();
        for (index, needle) in self.owner.needles() {
            // Exporters usually keep the order of the faces, and that needs no search.
            let in_its_place = (index < self.other.count()).then(|| self.other.get(index));
            if !in_its_place
                .is_some_and(|cover| cover.is_collapsed() && is_covered(&needle, &cover))
            {
                uncovered.entry(needle.span()).or_default().push(needle);
            }
        }
        if uncovered.is_empty() {
            return Some(largest);
        }
        if uncovered.values().any(|needles| needles.len() > MOST_COINCIDENT) {
            return None;
        }

        // Where the other shape has a needle too, a wider neighbour must not hide its facing.
        let has_needle: FxHashSet<Span> =
            self.other.needles().map(|(_, needle)| needle.span()).collect();
        for cover in (0..self.other.count()).map(|index| self.other.get(index)) {
            for span in cover.covered_spans() {
                let Some(needles) = uncovered.get_mut(&span) else { continue };
                let may_cover = |needle: &Triangle| {
                    cover.is_collapsed()
                        || !has_needle.contains(&span)
                        || self.owner.is_made_of_rounding(needle)
                };
                needles.retain(|needle| !(may_cover(needle) && is_covered(needle, &cover)));
                if needles.is_empty() {
                    uncovered.remove(&span);
                }
            }
        }
        uncovered.is_empty().then_some(largest)
    }

    /// How far a triangle of the other shape differs from a needle, if it covers that.
    fn deviation(&self, needle: &Triangle, cover: &Triangle) -> Option<Deviation> {
        let is_shaded = !self.owner.is_made_of_rounding(needle);
        // A wider neighbour may meet the needle at any angle.
        let is_turned_over =
            || cover.is_collapsed() && self.owner.front(needle).dot(self.other.front(cover)) < 0.0;
        if !self.other.draws(cover) || is_shaded && is_turned_over() {
            return None;
        }
        let mut largest = Deviation::default();
        for (point, from) in needle.points.into_iter().zip(needle.vertices) {
            let there =
                cover.points.into_iter().zip(cover.vertices).filter(|corner| corner.0 == point);
            let mut gaps = there.map(|(_, to)| self.gap(from, to, is_shaded));
            largest = largest.max(gaps.find(|gap| gap.is_within(&self.limit))?);
        }
        Some(largest)
    }

    /// How far the attributes differ between a vertex of a needle and one of its cover.
    fn gap(&self, from: u32, to: u32, is_shaded: bool) -> Deviation {
        let mut gap = Deviation::default();
        let attributes = self.owner.primitive.attributes.iter();
        for (ours, theirs) in attributes.zip(&self.other.primitive.attributes) {
            if is_shaded || matches!(ours.kind, AttributeKind::Colour | AttributeKind::Exact) {
                let (a, b) = (self.owner.value(ours, from), self.other.value(theirs, to));
                widen(&mut gap, ours.kind, a, b);
            }
        }
        gap
    }
}
