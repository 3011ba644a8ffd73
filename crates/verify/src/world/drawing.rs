//! The parts that one side draws in one pose, with their boxes and the size of the scene.

use std::ops::Range;

use glam::{DVec3, Vec4};
use rayon::prelude::*;

use super::part::DrawnPart;
use crate::geometry::Bounds;
use crate::limits::{PartLengths, PartLimits};
use crate::model::StoredPrimitive;

/// The size is at most this many times the diagonal of the parts that reach least far from the middle.
const SPREAD: f64 = 4.0;
/// Reaches that differ by less than this share count as equal, since they were rounded.
const SAME_REACH: f64 = 1e-6;
/// How many vertices a run remembers having measured.
const RECENT_VERTICES: usize = 128;

pub(crate) struct DrawnScene<'a> {
    pub parts: Vec<DrawnPart<'a>>,
    /// In the order of their parts.
    pub runs: Vec<NearbyFaces>,
}

/// Faces of one primitive of one part that lie close together.
pub(crate) struct NearbyFaces {
    pub part: u32,
    pub primitive: u32,
    pub places: Range<u32>,
    pub bounds: Bounds,
    /// The largest stored coordinate, in world units.
    largest_stored: f64,
}

impl<'a> DrawnScene<'a> {
    pub fn new(parts: Vec<DrawnPart<'a>>) -> Self {
        let mut runs = Vec::with_capacity(parts.len());
        for (drawn, part) in parts.iter().zip(0..) {
            for (stored, primitive) in drawn.primitives().iter().zip(0..) {
                let bounds = Bounds::EMPTY;
                let run =
                    |places| NearbyFaces { part, primitive, places, bounds, largest_stored: 0.0 };
                runs.extend(stored.runs().map(run));
            }
        }
        runs.par_iter_mut().for_each(|run| run.measure(&parts[run.part as usize]));
        runs.retain(|run| run.bounds.low.is_finite());
        Self { parts, runs }
    }

    /// Gives each part the limits that `limits_of` makes of those it has and of its lengths.
    pub fn set_limits(&mut self, limits_of: impl Fn(PartLimits, PartLengths) -> PartLimits) {
        for runs in self.runs.chunk_by(|a, b| a.part == b.part) {
            let bounds = bounds_of(runs);
            let lengths = PartLengths {
                radius: bounds.half().length(),
                largest_stored: runs.iter().map(|run| run.largest_stored).fold(0.0, f64::max),
                largest_placed: bounds.reach().max_element(),
            };
            let part = &mut self.parts[runs[0].part as usize];
            part.limits = limits_of(part.limits, lengths);
        }
    }

    /// The scene's diagonal, except that a few stray or huge parts cannot raise it by much.
    pub fn size(&self) -> f64 {
        let boxes: Vec<Bounds> =
            self.runs.chunk_by(|a, b| a.part == b.part).map(bounds_of).collect();
        let whole = diagonal(boxes.iter());
        if boxes.len() < 2 {
            return whole;
        }
        let nth_smallest = |n: usize, of_box: &dyn Fn(&Bounds) -> f64| {
            let mut values: Vec<f64> = boxes.iter().map(of_box).collect();
            *values.select_nth_unstable_by(n, f64::total_cmp).1
        };
        let median = |axis: usize| nth_smallest(boxes.len() / 2, &|bounds| bounds.centre()[axis]);
        let middle = DVec3::from_array([0, 1, 2].map(median));
        let reach = |bounds: &Bounds| ((bounds.centre() - middle).abs() + bounds.half()).length();
        let farthest = nth_smallest(boxes.len() * 9 / 10 - 1, &reach) * (1.0 + SAME_REACH);
        whole.min(SPREAD * diagonal(boxes.iter().filter(|bounds| reach(bounds) <= farthest)))
    }

    pub fn primitive_of(&self, run: &NearbyFaces) -> &'a StoredPrimitive<'a> {
        &self.parts[run.part as usize].primitives()[run.primitive as usize]
    }

    /// For each primitive of each part, its first run and the box of all its runs.
    pub fn primitive_boxes(&self) -> impl Iterator<Item = (&NearbyFaces, Bounds)> {
        let of_primitives =
            self.runs.chunk_by(|a, b| (a.part, a.primitive) == (b.part, b.primitive));
        of_primitives.map(|runs| (&runs[0], bounds_of(runs)))
    }
}

fn bounds_of(runs: &[NearbyFaces]) -> Bounds {
    runs.iter().fold(Bounds::EMPTY, |all, run| all.union(run.bounds))
}

fn diagonal<'b>(boxes: impl Iterator<Item = &'b Bounds>) -> f64 {
    2.0 * boxes.fold(Bounds::EMPTY, |all, &bounds| all.union(bounds)).half().length()
}

impl NearbyFaces {
    fn measure(&mut self, part: &DrawnPart) {
        let primitive = &part.primitives()[self.primitive as usize];
        let (mut bounds, mut largest) = (Bounds::EMPTY, Vec4::ZERO);
        // A vertex is in up to six faces, and adds nothing after the first.
        let mut recent = [u32::MAX; RECENT_VERTICES];
        for face in primitive.faces_in(self.places.clone()) {
            for vertex in primitive.face(face) {
                if std::mem::replace(&mut recent[vertex as usize % RECENT_VERTICES], vertex)
                    == vertex
                {
                    continue;
                }
                let point = part.position(primitive, vertex);
                if point.is_finite() {
                    bounds = bounds.union(Bounds { low: point, high: point });
                    largest = largest.max(primitive.positions.unmorphed(vertex).abs());
                }
            }
        }
        self.bounds = bounds;
        self.largest_stored = (largest.truncate().as_dvec3() * part.scales()).max_element();
    }
}
