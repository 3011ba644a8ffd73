//! One prototype tries the candidates in the pool, and keeps those that match.

use std::collections::VecDeque;

use glam::{DMat3, DQuat, DVec3};
use rayon::prelude::*;

use super::limits::{RULED_OUT_PER_FAILURE, SearchTally};
use super::pool::{GroupId, LookupEnd, NearbyGroups, Pool, PoolEntry};
use crate::align::{Match, Prototype, Verdict, proportions_agree};
use crate::class::{Class, Twin};
use crate::math::svd::svd;
use crate::subject::{Search, Subject};

/// A task with fewer points than this costs more to hand to another thread than to do.
const LEAST_POINTS_PER_TASK: usize = 256;
/// The fixed cost of judging one candidate, counted in points that take as long to compare.
const POINTS_PER_CANDIDATE: usize = 48;
/// How many groups a prototype looks up at first. Listing them all would take quadratic time where
/// thousands of shapes are near each other and none match.
const FIRST_GROUPS: usize = 64;
/// How many sheared candidates are looked at to infer the axes of a stretch.
const MOST_SHEARS: usize = 16;

/// The class of `prototype`, which was taken from the pool as `own`. Its copies leave the pool.
pub(super) fn claim(
    subjects: &[Subject],
    pool: &mut Pool,
    own: PoolEntry,
    prototype: &Prototype,
    failure_limit: usize,
) -> (Class, SearchTally) {
    let NearbyGroups { groups, end } = pool.near(own.group, FIRST_GROUPS);
    let mut class = Class::unique(own.subject);
    if groups.is_empty() {
        class.cut_short = end != LookupEnd::Complete;
        return (class, SearchTally::default());
    }
    let mut claim = CopySearch {
        subjects,
        pool,
        prototype,
        own_group: own.group,
        groups: groups.into(),
        end,
        failure_limit,
        candidates: Vec::new(),
    };

    let may_stretch = prototype.search == Search::Stretch;
    class.axes = may_stretch.then(|| prototype.subject.shape.own_axes());
    claim.try_candidates(class.axes);
    if !claim.candidates.iter().any(Candidate::is_stretched) {
        class.axes = claim.infer_axes();
        if class.axes.is_some() {
            claim.try_candidates(class.axes);
        }
    }
    let tally = claim.tally();
    class.twins.reserve_exact(tally.copies);
    claim.settle(&mut class);
    (class, tally)
}

/// One prototype's search for its copies.
struct CopySearch<'a, 'p> {
    subjects: &'a [Subject<'a>],
    pool: &'a mut Pool,
    prototype: &'a Prototype<'p>,
    own_group: GroupId,
    /// The groups of the last look-up that may still hold untried shapes.
    groups: VecDeque<GroupId>,
    /// How that look-up ended.
    end: LookupEnd,
    failure_limit: usize,
    candidates: Vec<Candidate>,
}

/// A shape that was taken from the pool to be compared with the prototype.
struct Candidate {
    shape: PoolEntry,
    /// Whether its proportions differ from the prototype's, so that no transform is sought.
    ruled_out: bool,
    verdict: Verdict,
}

impl Candidate {
    fn is_stretched(&self) -> bool {
        matches!(&self.verdict, Verdict::Match(found) if found.alignment.anisotropy() > 1.0)
    }

    fn shear(&self) -> Option<DMat3> {
        if let Verdict::Sheared(linear) = self.verdict { Some(linear) } else { None }
    }
}

impl CopySearch<'_, '_> {
    /// Works in rounds whose sizes depend on results alone, never on the number of threads.
    fn try_candidates(&mut self, axes: Option<DQuat>) {
        let (subjects, prototype, axes) =
            (self.subjects, self.prototype, axes.map(DMat3::from_quat));
        let points_of_each = prototype.subject.shape.points.len() + POINTS_PER_CANDIDATE;
        let least_per_task = (LEAST_POINTS_PER_TASK / points_of_each).max(1);
        loop {
            let start = self.candidates.len();
            self.borrow_round();
            let round = &mut self.candidates[start..];
            if round.is_empty() {
                return;
            }
            round.par_iter_mut().with_min_len(least_per_task).for_each(|candidate| {
                if !candidate.ruled_out {
                    candidate.verdict = prototype.judge(&subjects[candidate.shape.subject], axes);
                }
            });
        }
    }

    /// Borrows as many candidates as could all fail within the limit.
    fn borrow_round(&mut self) {
        let mut room = self.tally().failures_left(self.failure_limit) * RULED_OUT_PER_FAILURE;
        while room > 0
            && let Some(shape) = self.borrow_next()
        {
            let ruled_out = self.prototype.search == Search::Rigid
                && !proportions_agree(self.prototype.subject, &self.subjects[shape.subject]);
            room = room.saturating_sub(if ruled_out { 1 } else { RULED_OUT_PER_FAILURE });
            self.candidates.push(Candidate { shape, ruled_out, verdict: Verdict::Different });
        }
    }

    fn borrow_next(&mut self) -> Option<PoolEntry> {
        loop {
            if let Some(&group) = self.groups.front() {
                match self.pool.lend(group) {
                    Some(shape) => return Some(shape),
                    None => _ = self.groups.pop_front(),
                }
            } else if self.end == LookupEnd::Enough {
                // A look-up passes over what is on loan again, so each asks for as many more.
                let nearby = self.pool.near(self.own_group, self.candidates.len());
                (self.groups, self.end) = (nearby.groups.into(), nearby.end);
            } else {
                return None;
            }
        }
    }

    fn tally(&self) -> SearchTally {
        let mut tally = SearchTally::default();
        for candidate in &self.candidates {
            match candidate.verdict {
                Verdict::Match(_) => tally.copies += 1,
                _ if candidate.ruled_out => tally.ruled_out += 1,
                _ => tally.failures += 1,
            }
        }
        tally
    }

    /// Finds other axes, along which the candidates that seemed sheared are stretched copies. It
    /// tries the prototype's principal axes, which suit an oval duct, then the axes of a shear.
    fn infer_axes(&mut self) -> Option<DQuat> {
        // Axes are best determined where the three scales differ most.
        let separation = |s: DVec3| (s.x - s.y).min(s.y - s.z.abs()) / s.x;
        let shears = self.candidates.iter().filter_map(Candidate::shear).take(MOST_SHEARS).map(svd);
        let clearest =
            shears.max_by(|a, b| separation(a.values).total_cmp(&separation(b.values)))?;
        let shape = self.prototype.subject.shape;
        [DMat3::from_quat(shape.principal), clearest.right]
            .map(|axes| shape.canonical_axes(axes))
            .into_iter()
            .find(|&axes| self.adopt_axes(axes))
    }

    /// Judges the sheared candidates again along `axes`, and keeps the matches if they show that
    /// these are the shape's true axes.
    ///
    /// One match may be chance, since every linear map is a stretch along some axes. So if either
    /// shape has square corners, which point to other axes, a second match is needed.
    fn adopt_axes(&mut self, axes: DQuat) -> bool {
        let (subjects, prototype, axes) = (self.subjects, self.prototype, DMat3::from_quat(axes));
        let matches: Vec<(&mut Candidate, Verdict)> = (self.candidates.par_iter_mut())
            .filter(|candidate| candidate.shear().is_some())
            .filter_map(|candidate| {
                let verdict = prototype.judge(&subjects[candidate.shape.subject], Some(axes));
                matches!(verdict, Verdict::Match(_)).then_some((candidate, verdict))
            })
            .collect();
        let is_square = |subject: &Subject| subject.shape.square_axes().is_some();
        let is_convincing = match matches.as_slice() {
            [] => false,
            [(only, _)] => {
                !is_square(prototype.subject) && !is_square(&subjects[only.shape.subject])
            }
            _ => true,
        };
        if is_convincing {
            for (candidate, verdict) in matches {
                candidate.verdict = verdict;
            }
        }
        is_convincing
    }

    /// Moves the copies into `class`, and gives the other candidates back to the pool.
    fn settle(self, class: &mut Class) {
        class.cut_short = !self.groups.is_empty() || self.end != LookupEnd::Complete;
        for candidate in self.candidates.into_iter().rev() {
            let stretched = candidate.is_stretched();
            match candidate.verdict {
                Verdict::Match(Match { alignment, agreement }) => {
                    self.pool.end_loan(candidate.shape);
                    class.twins.push(Twin {
                        subject: candidate.shape.subject,
                        transform: alignment.transform,
                        stretched,
                        deviation: agreement.gap,
                        leeway: agreement.leeway,
                    });
                }
                failure => {
                    class.cut_short |= matches!(failure, Verdict::GaveUp);
                    self.pool.give_back(candidate.shape);
                }
            }
        }
        class.twins.sort_unstable_by_key(|twin| twin.subject);
    }
}
