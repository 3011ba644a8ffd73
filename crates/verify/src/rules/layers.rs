//! Layers keep their order and half their gap: overlapping faces that may differ in colour and can be
//! seen from the same side, as a sign and its wall can.

use glam::DVec3;

use crate::comparison::Change;
use crate::findings::Findings;
use crate::sides::Side;
use crate::surface::{Among, BoxTree, Region, TreeEntry};
use crate::world::Face;

/// Faces closer than this share of the scene's size have no order in a depth buffer anyway.
const LEAST_GAP: f64 = 1.0 / (1 << 18) as f64;
/// The cosine of the angle up to which faces are parallel.
const PARALLEL: f64 = 0.999;
/// The same for what a face has become, which rounding may have tilted.
const ROUGHLY_PARALLEL: f64 = 0.8;
/// A face is sampled if it is this many bounds wide, so that it surely stays over its centroid.
const WIDTH_IN_BOUNDS: f64 = 16.0;
/// The other face must hold the sample this many of its bounds inside its edges.
const INSET_IN_BOUNDS: f64 = 2.0;
/// No more faces than this are tried as the other layer of one.
const MOST_NEIGHBOURS: usize = 64;

/// The line through a face's centroid, along its normal.
#[derive(Clone, Copy)]
struct PlumbLine {
    foot: DVec3,
    up: DVec3,
}

/// What rules out most neighbours of a face without a look at the neighbours themselves.
struct Plane {
    normal: DVec3,
    point: DVec3,
    /// Its face's share of the widest gap that could lose half its width.
    reach: f64,
}

impl Plane {
    fn of(face: &Face, reach: f64) -> Self {
        Self { normal: face.area_vector().normalize_or_zero(), point: face.corners[0], reach }
    }

    /// Whether the line crosses it squarely, within the reaches of both faces.
    fn is_close_to(&self, line: PlumbLine, reach: f64) -> bool {
        // A face that rounding has tilted crosses the line further away than it has moved.
        self.normal.dot(line.up).abs() >= PARALLEL
            && self.normal.dot(self.point - line.foot).abs() * ROUGHLY_PARALLEL
                <= self.reach + reach
    }
}

/// An old face, and the height at which a plumb line crosses it.
#[derive(Clone, Copy)]
struct Crossing {
    index: usize,
    height: f64,
    /// Whether the face looks down the line.
    is_opposed: bool,
}

pub(super) fn check(region: &Region, scene_size: f64) -> Findings {
    let (faces, mut findings) = (&region.faces.old, Findings::default());
    if faces.iter().all(|face| look_alike(face, &faces[0])) {
        return findings;
    }
    // Two faces that move by their bounds keep half of any gap that is twice their sum.
    let reach = |face: &Face| 2.0 * face.reach();
    let is_wide =
        |face: &Face, bounds: f64| face.is_triangle() && face.width() >= bounds * face.bound();
    let holders = faces.iter().enumerate().filter(|(_, face)| is_wide(face, 2.0 * INSET_IN_BOUNDS));
    let tree = BoxTree::new(holders.map(|(id, face)| TreeEntry {
        bounds: face.bounds(),
        reach: reach(face),
        id,
    }));

    let planes: Vec<Plane> = faces.iter().map(|face| Plane::of(face, reach(face))).collect();

    // In the order of the tree, each search meets much the same faces as the last.
    for index in tree.ids() {
        let (face, plane) = (&faces[index], &planes[index]);
        if !is_wide(face, WIDTH_IN_BOUNDS) || !region.bounds.holds(face.centroid()) {
            continue;
        }
        let line = PlumbLine { foot: face.centroid(), up: plane.normal };
        let near = tree.reaching(line.foot, plane.reach).take(MOST_NEIGHBOURS);
        let close =
            near.filter(|&other| other != index && planes[other].is_close_to(line, plane.reach));
        for other in close.filter(|&other| !look_alike(face, &faces[other])) {
            let inset = INSET_IN_BOUNDS * faces[other].bound();
            let is_opposed = face.is_opposed_to(&faces[other])
                && [face, &faces[other]]
                    .iter()
                    .any(|side| side.primitive.appearance.is_double_sided);
            let gap = line.height_of(&faces[other], is_opposed, PARALLEL, inset);
            if let Some(height) = gap.filter(|gap| gap.abs() >= LEAST_GAP * scene_size)
                && has_sunk(
                    region,
                    line,
                    Crossing { index, height: 0.0, is_opposed: false },
                    Crossing { index: other, height, is_opposed },
                )
            {
                findings.note(face.name, Change::Layer, line.foot);
            }
        }
    }
    findings
}

/// Faces of one textured material may show different parts of an atlas.
fn look_alike(a: &Face, b: &Face) -> bool {
    a.primitive.appearance.is_same_as(&b.primitive.appearance)
        && a.primitive.appearance.uv_reads.is_empty()
}

fn has_sunk(region: &Region, line: PlumbLine, own: Crossing, other: Crossing) -> bool {
    let noise: f64 =
        [own, other].map(|layer| region.faces.old[layer.index].part.limits.noise).iter().sum();
    let least = other.height.abs() / 2.0 - noise;
    let is_kept = |ours: f64, theirs: f64| (theirs - ours) * other.height.signum() >= least;
    if let Some((ours, theirs)) = own.in_partner(region, line).zip(other.in_partner(region, line))
        && is_kept(ours, theirs)
    {
        return false;
    }
    let (ours, theirs) = (own.candidates(region, line), other.candidates(region, line));
    let is_in_order = ours.iter().any(|&ours| theirs.iter().any(|&theirs| is_kept(ours, theirs)));
    !is_in_order && !ours.is_empty() && !theirs.is_empty()
}

impl Crossing {
    fn in_partner(&self, region: &Region, line: PlumbLine) -> Option<f64> {
        line.height_of(
            &region.faces.new[region.partner(self.index)?.face],
            self.is_opposed,
            ROUGHLY_PARALLEL,
            0.0,
        )
    }

    /// The height of every new face that this one may have become.
    fn candidates(&self, region: &Region, line: PlumbLine) -> Vec<f64> {
        let (face, point) = (&region.faces.old[self.index], line.foot + line.up * self.height);
        let faces = region.counterparts(Side::Old, face, Among::All, point).into_iter();
        // The line may run just along an edge between two of them.
        faces
            .filter_map(|new| {
                line.height_of(new, self.is_opposed, ROUGHLY_PARALLEL, -1e-6 * face.bound())
            })
            .collect()
    }
}

impl PlumbLine {
    /// Where it crosses a triangle that faces up, or down if it `is_opposed`, and that is at least
    /// `inset` inside its edges.
    fn height_of(
        &self,
        face: &Face,
        is_opposed: bool,
        least_cosine: f64,
        inset: f64,
    ) -> Option<f64> {
        let (normal, front) =
            (face.area_vector().try_normalize()?, if is_opposed { -self.up } else { self.up });
        let is_inside = |corner: usize| {
            let [from, to] = face.edge(corner);
            (to - from).cross(self.foot - from).dot(front) >= inset * from.distance(to)
        };
        (normal.dot(front) >= least_cosine && (0..3).all(is_inside))
            .then(|| (face.corners[0] - self.foot).dot(normal) / normal.dot(self.up))
    }
}
