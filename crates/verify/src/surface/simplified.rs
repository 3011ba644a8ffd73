//! Checks that a face which simplifying may have removed, or made, lies near the other surface.
//!
//! The face is sampled on a lattice. Each sample needs a face of the same kind within the distance,
//! and on the original's side one that shows its attributes as well as that distance can explain.

use glam::DVec3;

use super::agreement::{SampleAt, check_kind, compare_attributes};
use super::region::{Among, Region};
use crate::comparison::Change;
use crate::findings::Findings;
use crate::limits::Limits;
use crate::sides::{Both, Side};
use crate::world::Face;

/// Samples are this many distances apart along a face's longest edge.
const SPACING: f64 = 2.0;
/// An edge is divided into no fewer steps than the first of these, and no more than the second.
const STEPS: [f64; 2] = [2.0, 12.0];
/// Directions may turn by this many times the distance over the width of the original face.
const TILT: f64 = 4.0;
/// Other attributes may be those of a point this many distances away.
const SLIDE: f64 = 3.0;
/// The usual limits on attributes apply this many times: to simplifying, and to the other steps.
const STEPS_THAT_CHANGE_ATTRIBUTES: f64 = 2.0;

pub(super) fn check_face(region: &Region, side: Side, face: &Face, findings: &mut Findings) {
    let Some(own) = scale_of(region, side, face) else {
        if region.bounds.holds(face.centroid()) && face.width() > 0.0 {
            findings.note(face.name, Change::Added, face.centroid());
        }
        return;
    };
    if face.is_negligible(own.bound()) {
        return;
    }
    let longest = (0..3).map(|corner| face.edge(corner)).map(|[from, to]| from.distance(to));
    let steps = (longest.fold(0.0, f64::max) / (SPACING * own.reach())).clamp(STEPS[0], STEPS[1]);
    // Neighbouring samples mostly lie on the same face.
    let mut recent = None;
    for weights in lattice(steps.ceil() as u32) {
        let sample = Sample { region, side, face, weights, point: face.point(weights) };
        if !region.bounds.holds(sample.point)
            || recent.is_some_and(|other| sample.compare_with(other).is_ok())
        {
            continue;
        }
        match sample.find_cover() {
            Ok(cover) => recent = Some(cover),
            Err(change) => return findings.note(face.name, change, sample.point),
        }
    }
}

/// An original face whose limits suit this one. A new face has none of its own.
fn scale_of<'r>(region: &'r Region, side: Side, face: &'r Face) -> Option<&'r Face<'r>> {
    let inside = face.centroid().clamp(region.bounds.low, region.bounds.high);
    let near = || region.near(Side::Old, Among::All, inside, 0.0).next();
    if side == Side::Old { Some(face) } else { near().or(region.faces.old.first()) }
}

/// The weights of the centroid, and of the points of a triangular lattice with so many steps a side.
pub(crate) fn lattice(steps: u32) -> impl Iterator<Item = DVec3> {
    let rows = (0..=steps).flat_map(move |a| (0..=steps - a).map(move |b| [a, b, steps - a - b]));
    let points = rows.map(move |counts| DVec3::from(counts.map(f64::from)) / f64::from(steps));
    std::iter::once(DVec3::splat(1.0 / 3.0)).chain(points)
}

struct Sample<'r> {
    region: &'r Region<'r>,
    side: Side,
    face: &'r Face<'r>,
    weights: DVec3,
    point: DVec3,
}

impl<'r> Sample<'r> {
    /// A face of the other side that shows this point, or else the likeliest reason why none does.
    fn find_cover(&self) -> Result<&'r Face<'r>, Change> {
        let mut cause = None;
        for other in self.region.near(self.side.other(), Among::All, self.point, self.face.reach())
        {
            match self.compare_with(other) {
                Ok(()) => return Ok(other),
                Err(change) => cause = cause.max(change),
            }
        }
        Err(cause.unwrap_or(if self.side == Side::Old { Change::Missing } else { Change::Added }))
    }

    /// The error is `None` if the other face is out of reach.
    fn compare_with(&self, other: &'r Face) -> Result<(), Option<Change>> {
        let (faces, nearest) =
            (Both::seen_from(self.side, self.face, other), other.nearest(self.point));
        let reach = faces.old.reach();
        if nearest.distance > reach || !other.can_be_simplified() {
            return Err(None);
        }
        if self.face.is_opposed_to(other) && !self.face.is_sliver(reach) {
            return Err(Some(Change::Facing));
        }
        check_kind(faces, self.region.limits)?;
        if self.side == Side::New {
            return Ok(());
        }
        let weights = Both { old: self.weights, new: nearest.weights };
        let limits = widened(self.region.limits, reach / self.face.width());
        compare_attributes(faces, SampleAt::Slid { weights, distance: SLIDE * reach }, &limits)?;
        Ok(())
    }
}

/// The limits on the attributes of a face that may move by this many times its width.
fn widened(usual: &Limits, widths: f64) -> Limits {
    // The tilt is a chord between two directions, which reaches 2 where they are opposed.
    let tilt = (2.0 * libm::asin((TILT * widths / 2.0).min(1.0))).to_degrees();
    let mut limits = *usual;
    limits.degrees = STEPS_THAT_CHANGE_ATTRIBUTES * usual.degrees + tilt;
    limits.glossy_degrees = limits.degrees;
    limits.uv *= STEPS_THAT_CHANGE_ATTRIBUTES;
    limits.colour *= STEPS_THAT_CHANGE_ATTRIBUTES;
    limits
}
