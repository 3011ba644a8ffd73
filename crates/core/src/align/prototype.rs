//! Matches candidates to one shape: pair the points, solve for the transform, compare the faces.

use std::cell::OnceCell;
use std::sync::OnceLock;

use glam::{DMat3, Mat3A, Vec3};

use super::anchors::{ANCHOR_TOLERANCES, Anchors, CandidateCloud};
use super::pairing::{PointPairing, SolvedTransform, inverse_covariance};
use super::partners::{Partners, Unpaired};
use super::symmetries::Symmetries;
use super::unit_cloud::UnitCloud;
use crate::compare::{
    AttributeTransform, FaceAgreement, FaceIndex, PairedCopy, SortingCentres, orders_could_agree,
};
use crate::deviation::Deviation;
use crate::math::nearest::NearestPoints;
use crate::mesh::PointId;
use crate::subject::{Freedom, Search, Subject};

/// The search for a rotation may visit each point this many times, plus [`EFFORT_FOR_ANY_SHAPE`].
const EFFORT_PER_POINT: usize = 96;
const EFFORT_FOR_ANY_SHAPE: usize = 1 << 15;
/// Making a rotation and trying it on one point costs about as much as this many visits.
const EFFORT_OF_ROTATION: usize = 4;
/// Comparing the faces costs about as much as this many visits to each point.
const EFFORT_OF_FACES: usize = 8;

/// A rotation aimed by two noisy points misses the others by up to this many tolerances.
const REACH_IN_TOLERANCES: f32 = 4.0;
/// Partners are sought at least this far, as a share of the usual spacing of the points.
const LEAST_REACH_IN_SPACINGS: f32 = 0.05;
/// Two pairings of one candidate each lie within the reach, so they differ by twice that. The
/// symmetry between them is aimed by noisy points too, and is sought this many reaches wide.
const SYMMETRY_IN_REACHES: f32 = 3.0;
/// A shape with more points than this seldom has enough near misses to repay finding its symmetries.
const MOST_POINTS_FOR_SYMMETRIES: usize = 128;
/// How far f32 positions can change the spreads of a shape, as a share of the largest.
const SPREAD_ROUNDING: f64 = 1e-7;

/// What a candidate turned out to be.
pub(crate) enum Verdict {
    Match(Match),
    /// The points fit under this linear map, which shears the axes that were offered.
    Sheared(DMat3),
    Different,
    /// The shape fits itself in so many ways that the search was cut short.
    GaveUp,
}

/// How a prototype lies over a copy.
pub(crate) struct Match {
    pub alignment: SolvedTransform,
    pub agreement: FaceAgreement,
}

/// A shape prepared for comparison with many others. Each index is built on first use.
pub(crate) struct Prototype<'a> {
    pub subject: &'a Subject<'a>,
    pub search: Search,
    inverse_covariance: DMat3,
    faces: OnceLock<FaceIndex<'a>>,
    points: OnceLock<PointIndex>,
    symmetries: OnceLock<Option<Symmetries>>,
}

/// The prototype's unit cloud, ready for the search for a rotation.
struct PointIndex {
    cloud: NearestPoints,
    anchors: Anchors,
    /// How far from a point its partner is sought.
    reach: f32,
}

impl<'a> Prototype<'a> {
    pub fn new(subject: &'a Subject<'a>, search: Search) -> Self {
        let inverse_covariance = inverse_covariance(subject.shape);
        Self {
            subject,
            search,
            inverse_covariance,
            faces: OnceLock::new(),
            points: OnceLock::new(),
            symmetries: OnceLock::new(),
        }
    }

    /// Looks for a transform onto `candidate`, which has as many points. It may stretch along
    /// `axes`.
    pub fn judge(&self, candidate: &Subject, axes: Option<DMat3>) -> Verdict {
        let freedom = self.subject.freedom.and(candidate.freedom);
        if !orders_could_agree(self.subject.shape, candidate.shape, freedom.ordered) {
            return Verdict::Different;
        }
        let cloud = OnceCell::new();
        let mut attempt = TransformSearch {
            prototype: self,
            candidate,
            cloud: &cloud,
            freedom,
            axes: axes.filter(|_| freedom.scale),
            mirrored: false,
            effort_left: 0,
            failure: Verdict::Different,
            outlook: Outlook::Unknown,
            centres: None,
        };
        let mut found = attempt.run();
        if found.is_none() && freedom.mirror && attempt.outlook != Outlook::Hopeless {
            attempt.mirrored = true;
            found = attempt.run();
        }
        found.map_or(attempt.failure, Verdict::Match)
    }

    fn faces(&self) -> &FaceIndex<'a> {
        self.faces.get_or_init(|| FaceIndex::new(self.subject.shape))
    }

    fn points(&self) -> &PointIndex {
        self.points.get_or_init(|| {
            let shape = self.subject.shape;
            let cloud = UnitCloud::new(shape, self.subject.tolerance.distance, self.search);
            let least_reach = LEAST_REACH_IN_SPACINGS / (cloud.points.len() as f32).sqrt();
            let reach = (REACH_IN_TOLERANCES * cloud.tolerance).max(least_reach);
            PointIndex {
                cloud: NearestPoints::of(&cloud.points, reach.into()),
                anchors: Anchors::new(shape, &cloud),
                reach,
            }
        })
    }

    pub(super) fn symmetries(&self) -> Option<&Symmetries> {
        let find = || {
            let Subject { shape, tolerance, .. } = self.subject;
            if shape.rank() < 3 || shape.points.len() > MOST_POINTS_FOR_SYMMETRIES {
                return None;
            }
            let reach = SYMMETRY_IN_REACHES * self.points().reach;
            let mut cloud = UnitCloud::new(shape, tolerance.distance, self.search);
            cloud.tolerance = reach / ANCHOR_TOLERANCES;
            let own = CandidateCloud::new(shape, cloud);
            Symmetries::of(shape, &self.inverse_covariance, &own, &self.points().anchors, reach)
        };
        self.symmetries.get_or_init(find).as_ref()
    }
}

/// What the prototype's symmetries say of the pairings that have not been tried.
#[derive(Clone, Copy, PartialEq)]
enum Outlook {
    /// They have not been asked.
    Unknown,
    Open,
    Hopeless,
}

/// The search for one candidate's transform.
struct TransformSearch<'a, 'p> {
    prototype: &'a Prototype<'p>,
    candidate: &'a Subject<'a>,
    /// The candidate's unit cloud, made only if a rotation must be searched for.
    cloud: &'a OnceCell<CandidateCloud<'a>>,
    freedom: Freedom,
    axes: Option<DMat3>,
    mirrored: bool,
    /// The work that the search may still do, counted in visits to a point.
    effort_left: usize,
    /// The verdict if no match is found.
    failure: Verdict,
    outlook: Outlook,
    /// They are measured for the first pairing that fits.
    centres: Option<SortingCentres>,
}

impl TransformSearch<'_, '_> {
    fn run(&mut self) -> Option<Match> {
        let count = self.candidate.shape.points.len();
        self.effort_left = EFFORT_PER_POINT * count + EFFORT_FOR_ANY_SHAPE;
        // Exporters usually keep the order of the vertices, and that needs no search.
        let same_order: Vec<PointId> = (0..count as u32).map(PointId).collect();
        match self.try_pairing(&same_order, false) {
            None if self.outlook != Outlook::Hopeless => self.try_rotations(),
            found => found,
        }
    }

    /// Tries each rotation that lays the anchors on points like them.
    fn try_rotations(&mut self) -> Option<Match> {
        let PointIndex { cloud, anchors, .. } = self.prototype.points();
        let candidate = self.cloud.get_or_init(|| {
            let Subject { shape, tolerance, .. } = self.candidate;
            let cloud = UnitCloud::new(shape, tolerance.distance, self.prototype.search);
            CandidateCloud::new(shape, cloud)
        });
        let points = &candidate.cloud.points;
        let count = points.len();
        let mut partners = Partners::new(count);
        let flip = if self.mirrored { Vec3::new(-1.0, 1.0, 1.0) } else { Vec3::ONE };
        let partner_of = |back: &Mat3A, point: Vec3| cloud.nearest(*back * point).map(PointId);

        // A point that had no partner under one rotation, such as a dent in a sphere, tends to have
        // none under the next. So it is tested first.
        let mut last_miss = points[0];
        for first in anchors.first_partners(candidate) {
            let mut tested = 0;
            let rotations = anchors.rotations(candidate, flip, first, |back| {
                tested += 1;
                partner_of(back, last_miss).is_some()
            });
            self.spend(count + EFFORT_OF_ROTATION * (tested - rotations.len()))?;
            for back in rotations {
                if partner_of(&back, last_miss).is_none() {
                    self.spend(EFFORT_OF_ROTATION)?;
                    continue;
                }
                let result = partners.pair(points.iter().map(|&point| partner_of(&back, point)));
                let paired = partners.list().len();
                self.spend(paired + EFFORT_OF_ROTATION)?;
                match result {
                    Err(Unpaired::NoPartner) => last_miss = points[paired],
                    Err(Unpaired::PartnerTaken) => {}
                    Ok(()) => {
                        last_miss = points[0];
                        let found = self.try_pairing(partners.list(), true);
                        if found.is_some() || self.outlook == Outlook::Hopeless {
                            return found;
                        }
                    }
                }
            }
        }
        None
    }

    /// Charges `effort` to the search. If none was left, gives up and returns `None`.
    fn spend(&mut self, effort: usize) -> Option<()> {
        if self.effort_left == 0 {
            self.failure = Verdict::GaveUp;
            return None;
        }
        self.effort_left = self.effort_left.saturating_sub(effort);
        Some(())
    }

    /// The match in which each point of the candidate lies on its partner, if there is one.
    /// `is_near` says whether a rotation is known to bring the two within reach of each other.
    fn try_pairing(&mut self, partners: &[PointId], is_near: bool) -> Option<Match> {
        let (prototype, candidate) = (self.prototype.subject.shape, self.candidate);
        let weights = &self.prototype.inverse_covariance;
        let pairing =
            PointPairing::new(prototype, weights, candidate.shape, partners, self.mirrored);
        let Some((alignment, distance)) = self.align(&pairing) else {
            if self.outlook == Outlook::Unknown && (is_near || self.is_sheared()) {
                self.outlook = self.outlook_after(&pairing);
            }
            return None;
        };

        let used = self.deviation_of_points(&alignment, distance);
        if !used.is_within(&candidate.tolerance) || !candidate.shape.has_layout_of(prototype) {
            return None;
        }

        self.effort_left = self.effort_left.saturating_sub(EFFORT_OF_FACES * partners.len());
        let centres = self.centres.get_or_insert_with(|| {
            SortingCentres::new(prototype, candidate.shape, self.axes, self.freedom.sorted)
        });
        if !centres.agree_under(&alignment.transform) {
            return None;
        }
        let FaceAgreement { gap, leeway } = self.prototype.faces().compare(&PairedCopy {
            shape: candidate.shape,
            partners,
            keeps_order: partners.is_sorted(),
            transform: AttributeTransform::new(alignment.transform.matrix3),
            limit: candidate.tolerance - used,
            ordered: self.freedom.ordered,
        })?;

        // Where the triangles differ, the shading must bear the distance that the points moved.
        let leeway_needed = if self.freedom.recut {
            used.distance.max(candidate.shape.resolution)
        } else {
            f64::INFINITY
        };
        let agreement = FaceAgreement { gap: used + gap, leeway };
        (leeway >= leeway_needed).then_some(Match { alignment, agreement })
    }

    fn is_sheared(&self) -> bool {
        matches!(self.failure, Verdict::Sheared(_))
    }

    /// Whether another pairing could change the verdict, now that this one has not fitted.
    fn outlook_after(&self, pairing: &PointPairing) -> Outlook {
        let Some(axes) = self.axes else { return Outlook::Open };
        let Some(symmetries) = self.prototype.symmetries() else { return Outlook::Open };
        let limit = self.candidate.tolerance.distance;
        let is_open = match self.is_sheared() {
            true => symmetries.allow_stretch(pairing, axes, limit),
            false => symmetries.allow_linear(pairing, limit),
        };
        if is_open { Outlook::Open } else { Outlook::Hopeless }
    }

    /// The simplest transform that brings every point within the tolerance of its partner, and the
    /// furthest that it leaves one.
    fn align(&mut self, pairing: &PointPairing) -> Option<(SolvedTransform, f64)> {
        let limit = self.candidate.tolerance.distance;
        if !pairing.is_nearly_linear(limit) {
            return None;
        }
        if proportions_agree(self.prototype.subject, self.candidate)
            && let Some(similarity) = pairing.similarity(self.freedom.scale)
            && let Some(distance) = pairing.distance_under(&similarity, limit)
        {
            return Some((similarity, distance));
        }
        let axes = self.axes?;
        if pairing.could_be_stretch(axes, limit)
            && let Some(stretch) = pairing.stretch(axes)
            && let Some(distance) = pairing.distance_under(&stretch, limit)
        {
            return Some((stretch, distance));
        }
        // What is a shear along these axes is a stretch along others, which the caller may try.
        if matches!(self.failure, Verdict::Different)
            && let Some(linear) = pairing.shear_within(limit)
        {
            self.failure = Verdict::Sheared(linear);
        }
        None
    }

    /// What an alignment that leaves the points `distance` apart uses of the tolerance.
    fn deviation_of_points(&self, alignment: &SolvedTransform, distance: f64) -> Deviation {
        let their_weld = self.candidate.shape.weld.spread;
        let our_weld = self.prototype.subject.shape.weld.spread * alignment.scales.max_element();
        Deviation {
            distance: distance + their_weld + our_weld,
            // Stretch magnifies the f32 rounding of a normal.
            angle: (alignment.anisotropy() - 1.0) as f32 * 2.0 * f32::EPSILON,
            ..Deviation::default()
        }
    }
}

/// Whether the spreads of two shapes are in nearly the same ratios. If not, no rotation with one
/// scale can bring their points within the tolerance.
pub(crate) fn proportions_agree(prototype: &Subject, candidate: &Subject) -> bool {
    let (ours, theirs) = (prototype.shape.spreads, candidate.shape.spreads);
    theirs.reject_from(ours).length() <= candidate.tolerance.distance + SPREAD_ROUNDING * theirs.x
}
