//! Checks that faces without a partner still lie on the other side's surface, as they do when a
//! flat region was triangulated another way.

use glam::DVec3;

use super::agreement::{FacePair, SampleAt, check_kind, compare_attributes};
use super::lookalikes::check_lookalikes;
use super::region::{Among, MOST_LAYERS, Region};
use super::simplified;
use crate::comparison::Change;
use crate::findings::Findings;
use crate::sides::{Both, Side};
use crate::world::Face;

/// The weights of the corners at a point inside a face that no regular cut runs through.
const INSIDE: DVec3 = DVec3::new(0.38, 0.33, 0.29);
/// The same for the middle of each edge, where two folds of a quad differ most, and the corners.
pub(super) const OUTLINE: [DVec3; 6] = [
    DVec3::new(0.5, 0.5, 0.0),
    DVec3::new(0.0, 0.5, 0.5),
    DVec3::new(0.5, 0.0, 0.5),
    DVec3::X,
    DVec3::Y,
    DVec3::Z,
];
/// A search for coincident faces, or for a cause, looks at no more faces than this.
pub(super) const MOST_NEIGHBOURS: usize = 256;
/// Faces at a larger cosine lie on one another, and the others cross.
pub(super) const PARALLEL: f64 = 0.9;

pub(crate) fn check_unpaired(region: &Region) -> Findings {
    let mut findings = Findings::default();
    for side in Side::BOTH {
        for face in region.unpaired(side) {
            if findings.is_settled(face.name) {
                continue;
            }
            match region.may_be_simplified(face) {
                true => simplified::check_face(region, side, face, &mut findings),
                false => check_face(region, side, face, &mut findings),
            }
        }
    }
    findings
}

fn check_face<'r>(region: &'r Region, side: Side, face: &'r Face, findings: &mut Findings) {
    let probe = |weights: DVec3| Probe::new(region, side, face, weights);
    let own = [INSIDE].into_iter().chain(OUTLINE).map(probe);
    let beyond = (0..3).filter_map(|edge| probe(OUTLINE[edge]).beyond_edge(edge));
    for probe in own.filter(|probe| region.bounds.holds(probe.point)).chain(beyond) {
        if let Err(change) = probe.check() {
            findings.note(probe.face.name, change, probe.point);
        }
    }
    if side == Side::Old
        && face.is_triangle()
        && let Err(change) = check_lookalikes(region, face)
    {
        findings.note(face.name, change, face.centroid());
    }
}

pub(super) fn cosine(a: &Face, b: &Face) -> f64 {
    a.area_vector().normalize_or_zero().dot(b.area_vector().normalize_or_zero())
}

/// A point on a face, which the other side must show too.
struct Probe<'r> {
    region: &'r Region<'r>,
    side: Side,
    face: &'r Face<'r>,
    weights: DVec3,
    point: DVec3,
}

impl<'r> Probe<'r> {
    fn new(region: &'r Region, side: Side, face: &'r Face, weights: DVec3) -> Self {
        Self { region, side, face, weights, point: face.point(weights) }
    }

    fn with(&self, other: &'r Face) -> FacePair<'r> {
        Both::seen_from(self.side, self.face, other)
    }

    fn others(&self, among: Among) -> impl Iterator<Item = &'r Face<'r>> + use<'r> {
        self.region.near(self.side.other(), among, self.point, self.face.bound())
    }

    /// A new face has no bound of its own, and takes the widest around it.
    fn bound(&self) -> f64 {
        match self.side {
            Side::Old => self.face.bound(),
            Side::New => {
                let near = self.others(Among::All).take(MOST_NEIGHBOURS);
                near.map(Face::bound).fold(0.0, f64::max)
            }
        }
    }

    fn check(&self) -> Result<(), Change> {
        // Faces that were cut another way have no partner on either side, and those are few.
        if self.check_among(Among::Unpaired).is_ok() {
            return Ok(());
        }
        self.check_among(Among::All)
            .or_else(
                |change| if self.face.is_negligible(self.bound()) { Ok(()) } else { Err(change) },
            )
            .map_err(|change| if change == Change::Doubled { change } else { self.cause(change) })
    }

    fn check_among(&self, among: Among) -> Result<(), Change> {
        let absent = if self.side == Side::Old { Change::Missing } else { Change::Added };
        let mut covers = self.others(among).filter(|other| self.compare_with(other).is_ok());
        let first = covers.next().ok_or(absent)?;
        if self.weights != INSIDE {
            return Ok(());
        }
        let more = self.layers(among, self.with(first).old.bound()).saturating_sub(1);
        match self.side {
            _ if covers.take(more).count() == more => Ok(()),
            Side::Old => Err(Change::Missing),
            Side::New => Err(Change::Doubled),
        }
    }

    /// Why the other side does not show this point. A face that has its partner is accounted for,
    /// and one that meets the probe at an angle explains nothing.
    fn cause(&self, absent: Change) -> Change {
        let is_parallel =
            |other: &&Face| !other.is_triangle() || cosine(self.face, other).abs() > PARALLEL;
        let near = self.others(Among::Unpaired).take(MOST_NEIGHBOURS).filter(is_parallel);
        near.filter_map(|other| self.compare_with(other).err()).fold(absent, Change::max)
    }

    fn compare_with(&self, other: &'r Face) -> Result<(), Change> {
        let (faces, nearest) = (self.with(other), other.nearest(self.point));
        let bound = faces.old.bound();
        if nearest.distance > bound {
            return Err(Change::Added);
        }
        if self.face.is_opposed_to(other) && !self.face.is_sliver(bound) && !other.is_sliver(bound)
        {
            return Err(Change::Facing);
        }
        check_kind(faces, self.region.limits)?;
        // The nearest point may lie twice the bound from the one that the probe became.
        let weights = Both::seen_from(self.side, self.weights, nearest.weights);
        let sample_at = SampleAt::Points { weights, uncertainty: 2.0 * bound };
        match compare_attributes(faces, sample_at, self.region.limits) {
            // Another triangulation may leave a sliver out, and cover its place with any neighbour.
            Err(Change::Normal | Change::Tangent | Change::Uv | Change::Attribute)
                if self.face.is_sliver(bound) =>
            {
                Ok(())
            }
            result => result.map(drop),
        }
    }

    /// How many faces of the probe's own side show the same at its point. Only those count that
    /// cannot be neighbours in one surface.
    fn layers(&self, among: Among, bound: f64) -> usize {
        let (face, limits, coincident) = (self.face, self.region.limits, bound / 16.0);
        let is_layer = |&other: &&Face| {
            let nearest = other.nearest(self.point);
            let overlaps = if face.is_triangle() {
                nearest.weights.min_element() * other.width() > bound / 4.0
                    && cosine(face, other) > PARALLEL
            } else {
                other.corners == face.corners
            };
            let faces = Both { old: face, new: other };
            let weights = Both { old: self.weights, new: nearest.weights };
            let is_equal = || {
                let sample_at = SampleAt::Points { weights, uncertainty: 0.0 };
                let gap = compare_attributes(faces, sample_at, limits);
                check_kind(faces, limits).is_ok()
                    && (face.name.digest == other.name.digest || !limits.keeps_names)
                    && gap.is_ok_and(|gap| gap.degrees < 1e-3 && gap.uv.max(gap.colour) < 1e-5)
            };
            // The face of a larger part may have moved further than this probe looks.
            let stays_near = other.bound() <= bound + coincident;
            overlaps && stays_near && nearest.distance <= coincident && is_equal()
        };
        let radius = if face.is_triangle() { coincident } else { 0.0 };
        let near = self.region.tree(self.side, among).within(self.point, radius);
        let near = near.take(MOST_NEIGHBOURS).map(|index| &self.region.faces[self.side][index]);
        near.filter(is_layer).take(MOST_LAYERS).count()
    }

    /// From the middle of an edge, a point of the other side just outside this face. It finds a
    /// hole that is too small for the probes of the face that should have had it filled.
    fn beyond_edge(&self, edge: usize) -> Option<Self> {
        if !self.region.bounds.holds(self.point) {
            return None;
        }
        let [from, to] = self.face.edge(edge);
        let outward = (to - from).cross(self.face.area_vector()).try_normalize()?;
        let bound = match self.side {
            Side::Old => self.face.bound(),
            Side::New => self.others(Among::Unpaired).next()?.bound(),
        };
        let outside = self.point + outward * 3.0 * bound;
        let side = self.side.other();
        let near = self.region.near(side, Among::Unpaired, outside, self.face.bound());
        near.take(MOST_NEIGHBOURS).find_map(|other| {
            let nearest = other.nearest(outside);
            (nearest.distance <= bound)
                .then(|| Self::new(self.region, side, other, nearest.weights))
        })
    }
}
