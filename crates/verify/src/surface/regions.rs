//! Cuts space into regions with a manageable number of faces each.

use std::sync::atomic::{AtomicUsize, Ordering};

use glam::DVec3;

use super::region::{Region, without_excess};
use crate::geometry::Bounds;
use crate::limits::Limits;
use crate::progress::{Cancelled, Listener, report};
use crate::sides::{Both, Side};
use crate::world::{DrawnScene, NearbyFaces};

/// A region with more faces than this is halved.
const MOST_FACES: usize = 1 << 15;
/// No check looks further from its point than this many bounds.
const MARGIN_IN_BOUNDS: f64 = 6.0;

/// Calls `check` with each region, in parallel. The results are in an order that does not depend
/// on the number of threads.
pub(crate) fn map_regions<T: Send>(
    drawings: Both<&DrawnScene>,
    limits: &Limits,
    listener: Listener,
    shares: std::ops::Range<f32>,
    check: impl Fn(&Region) -> T + Sync,
) -> Result<Vec<T>, Cancelled> {
    let everywhere = Bounds { low: DVec3::NEG_INFINITY, high: DVec3::INFINITY };
    let runs = drawings.map(|drawing| drawing.runs.iter().collect());
    let whole = Cutout { drawings, bounds: everywhere, runs };
    let (total, done) = (whole.face_count().max(1), AtomicUsize::new(0));
    visit(whole, &|cutout| {
        // Faces near a cut count more than once.
        let before = done.fetch_add(cutout.face_count(), Ordering::Relaxed);
        report(listener, &shares, (before as f32 / total as f32).min(1.0))?;
        Ok(check(&cutout.region(limits)))
    })
}

fn visit<T: Send>(
    cutout: Cutout,
    check: &(impl Fn(&Cutout) -> Result<T, Cancelled> + Sync),
) -> Result<Vec<T>, Cancelled> {
    let Some([low, high]) = cutout.halves() else { return Ok(vec![check(&cutout)?]) };
    drop(cutout);
    let (low, high) = rayon::join(|| visit(low, check), || visit(high, check));
    let mut results = low?;
    results.extend(high?);
    Ok(results)
}

/// A box, and the runs of faces that can matter to a point in it.
struct Cutout<'a> {
    drawings: Both<&'a DrawnScene<'a>>,
    bounds: Bounds,
    runs: Both<Vec<&'a NearbyFaces>>,
}

impl<'a> Cutout<'a> {
    fn all_runs(&self) -> impl Iterator<Item = &'a NearbyFaces> {
        self.runs.old.iter().chain(&self.runs.new).copied()
    }

    fn face_count(&self) -> usize {
        self.all_runs().map(|run| run.places.len()).sum()
    }

    /// How far outside `bounds` a face can matter. That is set by the old faces near enough to.
    fn margin(&self, bounds: &Bounds) -> f64 {
        let margin_of = |run: &&NearbyFaces| {
            let limits = self.drawings.old.parts[run.part as usize].limits;
            let margin = MARGIN_IN_BOUNDS
                * limits.distance.max(limits.usual_distance).max(limits.simplified);
            run.bounds.widened(margin).meets(bounds).then_some(margin)
        };
        self.runs.old.iter().filter_map(margin_of).fold(0.0, f64::max)
    }

    fn narrowed_to(&self, bounds: Bounds) -> Self {
        let surroundings = bounds.widened(self.margin(&bounds));
        let runs = self.runs.as_ref().map(|runs| {
            runs.iter().copied().filter(|run| run.bounds.meets(&surroundings)).collect()
        });
        Self { drawings: self.drawings, bounds, runs }
    }

    /// `None` if it is small enough, or if most of its runs would be in both halves of any cut.
    fn halves(&self) -> Option<[Self; 2]> {
        let face_count = Some(self.face_count()).filter(|&count| count > MOST_FACES)?;
        let Bounds { low, high } = self.bounds;
        let mut centres: Vec<DVec3> =
            self.all_runs().map(|run| run.bounds.centre().clamp(low, high)).collect();
        let extent = Bounds::of(centres.iter().copied()).half();
        let mut axes = [0, 1, 2];
        axes.sort_by(|&a, &b| extent[b].total_cmp(&extent[a]));
        axes.into_iter().find_map(|axis| {
            let middle = centres.len() / 2;
            let cut =
                centres.select_nth_unstable_by(middle, |a, b| a[axis].total_cmp(&b[axis])).1[axis];
            let (mut lower, mut upper) = (self.bounds, self.bounds);
            (lower.high[axis], upper.low[axis]) = (cut, cut);
            let halves = [lower, upper].map(|half| self.narrowed_to(half));
            let counts = halves.each_ref().map(Self::face_count);
            (counts[0] + counts[1] < face_count + face_count / 2 && !counts.contains(&face_count))
                .then_some(halves)
        })
    }

    fn region(&self, limits: &'a Limits) -> Region<'a> {
        let surroundings = self.bounds.widened(self.margin(&self.bounds));
        let faces = Both::from_fn(|side: Side| {
            let (drawing, runs) = (self.drawings[side], &self.runs[side]);
            let count: usize = runs.iter().map(|run| run.places.len()).sum();
            // No cut can divide a face that is drawn over and over.
            let (is_crowded, mut passes) = (count > MOST_FACES, without_excess(0));
            let mut faces = Vec::with_capacity(count.min(MOST_FACES));
            for run in runs {
                let primitive = drawing.primitive_of(run);
                let all =
                    drawing.faces(run.part, run.primitive, primitive.faces_in(run.places.clone()));
                all.filter(|face| {
                    face.bounds().meets(&surroundings) && (!is_crowded || passes(face))
                })
                .for_each(|face| faces.push(face));
            }
            faces
        });
        Region::new(self.bounds, faces, limits)
    }
}
