//! Measures how far two surfaces lie apart, by a definition in which no option appears.
//!
//! - The distance is the furthest that a corner or the middle of an edge, of either side, lies
//!   from the other side's surface.
//! - An attribute's deviation is the most that a corner of the original differs from the best of
//!   the new corners around it. It counts if one of those belongs to a face in the same plane.
//!   Where a wide tolerance has moved its face further, that face's corner is one of them.
//!
//! Which faces were paired does depend on the options. So, but for that far corner, a pair serves
//! only as an upper bound, which spares the search for every face that could not raise the result.
//!
//! The report's largest error is an upper bound on this, with rare exceptions for angles: among
//! overlapping faces that a wide tolerance has moved, and under a node that squeezes its mesh nearly
//! flat. The verdict does not use this measure.

use std::sync::Mutex;

use glam::DVec3;
use rustc_hash::FxHashSet;

use super::agreement::{SampleAt, check_kind, compare_attributes};
use super::probes::OUTLINE;
use super::region::{Among, Region};
use crate::comparison::Deviation;
use crate::limits::Limits;
use crate::sides::{Both, Side};
use crate::world::Face;

/// A triangle that draws nothing need not be kept, and is not measured. A new one has no bound to
/// tell that by, so it must be wider than this share of the scene's size.
const NARROWEST: f64 = 1.0 / (1 << 21) as f64;

/// The largest deviation so far, shared by all regions.
#[derive(Default)]
pub(crate) struct Gauge(Mutex<Deviation>);

impl Gauge {
    pub fn reading(&self) -> Deviation {
        self.raise(Deviation::default())
    }

    pub fn raise(&self, found: Deviation) -> Deviation {
        let mut largest = self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        *largest = largest.max(found);
        *largest
    }

    pub fn measure(&self, region: &Region, scene_size: f64) {
        let narrowest = NARROWEST * scene_size;
        for side in Side::BOTH {
            let (largest, covered) = (self.reading(), FxHashSet::default());
            let mut measurement = Measurement { region, narrowest, largest, covered };
            (0..region.faces[side].len()).for_each(|face| measurement.add(side, face));
            self.raise(measurement.largest);
        }
    }
}

/// Measures how far the faces of one side lie from those of the other.
struct Measurement<'r> {
    region: &'r Region<'r>,
    narrowest: f64,
    largest: Deviation,
    /// The points of paired faces that `largest` already covers, by the bits of their coordinates.
    /// Neighbours share their corners and edges, and one search answers for all of them.
    covered: FxHashSet<[u64; 3]>,
}

impl Measurement<'_> {
    #[inline]
    fn add(&mut self, side: Side, index: usize) {
        let (region, largest) = (self.region, self.largest);
        let pair = region.pair_of(side, index);
        let pair_bound =
            pair.and_then(|ids| region.partner(ids.old)).map(|partner| partner.agreement.deviation);
        let face = &region.faces[side][index];
        let may_lie_further = pair_bound.is_none_or(|bound| bound.distance > largest.distance);
        // A simplified surface has no corner that stands for one that it has lost.
        let may_differ_more = side == Side::Old
            && (pair.is_some() || !region.may_be_simplified(face))
            && pair_bound.is_none_or(|bound| {
                bound.distance > face.part.limits.usual_distance || exceeds(bound, largest)
            });
        let draws_nothing = || match side {
            Side::Old => face.is_negligible(face.part.limits.usual_distance),
            Side::New => face.is_triangle() && face.width() <= self.narrowest,
        };
        if !(may_lie_further || may_differ_more) || draws_nothing() {
            return;
        }
        let partner = pair.map(|pair| &region.faces[side.other()][pair[side.other()]]);
        if may_lie_further {
            let points = OUTLINE.map(|weights| face.point(weights));
            for point in points.into_iter().filter(|&point| region.bounds.holds(point)) {
                self.add_distance(side, face, point, partner);
            }
        }
        // Of a triangle narrower than the noise, the exporter's rounding decided the shading.
        if may_differ_more && (!face.is_triangle() || face.width() > face.part.limits.noise) {
            let moved = pair_bound.map_or(0.0, |bound| bound.distance);
            for corner in (0..3).filter(|&corner| region.bounds.holds(face.corners[corner])) {
                self.add_attributes(face, corner, partner, moved);
            }
        }
    }

    fn add_distance(&mut self, side: Side, face: &Face, point: DVec3, partner: Option<&Face>) {
        let (region, others) = (self.region, side.other());
        if partner.is_some() && !self.covered.insert(point.to_array().map(f64::to_bits)) {
            return;
        }
        let mut nearest = partner.map(|partner| partner.nearest(point).distance);
        for &among in searches(partner) {
            if nearest.is_some_and(|distance| distance <= self.largest.distance) {
                return;
            }
            let tree = region.tree(others, among);
            let mut search = match nearest {
                Some(distance) => tree.within(point, distance),
                None => tree.reaching(point, face.reach()),
            };
            while let Some(other) = search.next().map(|index| &region.faces[others][index]) {
                let distance = other.nearest(point).distance;
                if distance <= self.largest.distance {
                    return;
                }
                if distance < nearest.unwrap_or(face.reach().max(other.reach())) {
                    nearest = Some(distance);
                    search.narrow(distance);
                }
            }
        }
        self.largest.distance = self.largest.distance.max(nearest.unwrap_or(0.0));
    }

    /// The partner counts however far it has `moved`, or a neighbour could be measured in its place.
    fn add_attributes(&mut self, old: &Face, corner: usize, partner: Option<&Face>, moved: f64) {
        let (point, radius) = (old.corners[corner], old.part.limits.usual_distance);
        let searched = searches(partner)
            .iter()
            .flat_map(|&among| self.region.near(Side::New, among, point, radius));
        let (mut least, mut is_in_place) = (None::<Deviation>, false);
        let partner = partner.map(|other| (other, radius.max(moved)));
        for (new, reach) in partner.into_iter().chain(searched.map(|other| (other, radius))) {
            for gap in corner_gaps(Both { old, new }, corner, reach) {
                let least = least.insert(least.map_or(gap, |least| smaller(least, gap)));
                if !exceeds(*least, self.largest) {
                    return;
                }
                is_in_place |= lies_in_plane(Both { old, new }, radius);
            }
        }
        // A wide tolerance may take a face out of the radius, and leave only its neighbours there.
        if is_in_place {
            self.largest = self.largest.max(least.unwrap_or_default());
        }
    }
}

/// Whether the new face lies within `radius` of the old one's plane. Lines and points have none.
fn lies_in_plane(Both { old, new }: Both<&Face>, radius: f64) -> bool {
    let across = old.area_vector().normalize_or_zero();
    (new.centroid() - old.centroid()).dot(across).abs() <= radius
}

/// What is nearest to a face without a partner mostly has none either, and those are few.
fn searches(partner: Option<&Face>) -> &'static [Among] {
    if partner.is_some() { &[Among::All] } else { &[Among::Unpaired, Among::All] }
}

/// How far an old corner differs from each corner of the new face that could stand for it.
fn corner_gaps<'f>(
    faces: Both<&'f Face<'f>>,
    old: usize,
    radius: f64,
) -> impl Iterator<Item = Deviation> + use<'f> {
    let is_near =
        move |&new: &usize| faces.old.corners[old].distance(faces.new.corners[new]) <= radius;
    (0..3).filter(is_near).filter_map(move |new| {
        check_kind(faces, &Limits::GAUGE).ok()?;
        compare_attributes(faces, SampleAt::OneCorner(Both { old, new }), &Limits::GAUGE).ok()
    })
}

fn exceeds(gap: Deviation, largest: Deviation) -> bool {
    gap.degrees > largest.degrees || gap.uv > largest.uv || gap.colour > largest.colour
}

fn smaller(a: Deviation, b: Deviation) -> Deviation {
    Deviation {
        distance: a.distance.min(b.distance),
        degrees: a.degrees.min(b.degrees),
        uv: a.uv.min(b.uv),
        colour: a.colour.min(b.colour),
    }
}
