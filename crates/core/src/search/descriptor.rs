//! What a shape looks like from any side: its sorted distances from its centre.

use glam::Vec4;
use md5::{Digest, Md5};

use crate::align::UnitCloud;
use crate::math::box_tree::Box4;
use crate::mesh::Shape;
use crate::subject::{Search, Subject};

/// Distances are rounded to four decimals.
const STEPS: f32 = 1e4;
/// What rounding to those steps can add to a difference.
const ROUNDING: f32 = 2.0 / STEPS;
/// Whitening keeps the mean error within the tolerance only to first order. This covers the rest.
const MEAN_MARGIN: f32 = 1.1;
/// An attribute key beyond this, or NaN, says nothing about a shape.
const LARGEST_KEY: f32 = 1e9;

/// A shape that has no class yet.
#[derive(Clone)]
pub(super) struct DescribedShape {
    /// The shape's index among the subjects.
    pub subject: usize,
    pub descriptor: Descriptor,
}

/// Shapes that may match each other, the best prototypes first.
pub(super) type Cluster = Vec<DescribedShape>;

#[derive(Clone)]
pub(super) struct Descriptor {
    /// Shapes with equal digests are candidates for each other. That never proves a match.
    pub digest: [u8; 16],
    /// A few numbers that near misses nearly share, to index them by.
    pub summary: [f32; 4],
    /// How far a copy's distances and summary may lie from these, rounding included.
    window: f32,
    /// The same for the first two numbers of the summary, which may be known more closely.
    narrow_window: f32,
    /// The same for the root mean square over all distances. Errors in the centre and the radius
    /// drop out of that, so it is about a third as wide, and spares most near misses an alignment.
    mean_window: f32,
    /// Whether the unit cloud allowed less than the subject's tolerance.
    pub is_capped: bool,
    distances: Box<[u16]>,
}

impl Descriptor {
    pub fn new(subject: &Subject, search: Search) -> Self {
        let cloud = UnitCloud::new(subject.shape, subject.tolerance.distance, search);
        Self::of(subject.shape, &cloud, cloud.tolerance, search)
    }

    /// With windows as wide as the subject's tolerance, even beyond the unit cloud's cap.
    pub fn uncapped(subject: &Subject, search: Search) -> Self {
        let cloud = UnitCloud::new(subject.shape, subject.tolerance.distance, search);
        // No two distances differ by more than the radius.
        Self::of(subject.shape, &cloud, cloud.full_tolerance.min(1.0), search)
    }

    fn of(shape: &Shape, cloud: &UnitCloud, tolerance: f32, search: Search) -> Self {
        let rounded = cloud.points.iter().map(|point| (point.length() * STEPS + 0.5) as u16);
        let mut distances: Box<[u16]> = rounded.collect();
        distances.sort_unstable();

        let count = distances.len();
        let sum: u64 = distances.iter().map(|&distance| u64::from(distance)).sum();
        // Every box has eight equal distances, so a rigid search adds the proportions.
        let [first, second] = match search {
            Search::Rigid => [1, 2].map(|axis| shape.spreads.normalize()[axis] as f32),
            Search::Stretch => [0, count / 2].map(|rank| f32::from(distances[rank]) / STEPS),
        };
        let key = if shape.attribute_key.abs() < LARGEST_KEY { shape.attribute_key } else { 0.0 };
        let summary = [first, second, sum as f32 / count as f32 / STEPS, key];

        let mut bytes = Vec::with_capacity(2 * count + 16);
        bytes.extend(distances.iter().flat_map(|distance| distance.to_le_bytes()));
        bytes.extend(summary.iter().flat_map(|value| ((value * STEPS + 0.5) as i32).to_le_bytes()));
        // The point, the centre and the radius can each be off by the tolerance.
        let window = 3.0 * tolerance + ROUNDING;
        let narrow_window = match search {
            Search::Rigid => tolerance * (shape.radius / shape.spreads.length()) as f32 + ROUNDING,
            Search::Stretch => window,
        };
        let mean_window = MEAN_MARGIN * cloud.full_tolerance + ROUNDING / 2.0;
        let is_capped = cloud.tolerance < cloud.full_tolerance;
        Self {
            digest: Md5::digest(bytes).into(),
            is_capped,
            summary,
            window,
            narrow_window,
            mean_window,
            distances,
        }
    }

    /// Makes the windows at least as wide as those of `other`.
    pub fn widen_to(&mut self, other: &Self) {
        self.window = self.window.max(other.window);
        self.narrow_window = self.narrow_window.max(other.narrow_window);
        self.mean_window = self.mean_window.max(other.mean_window);
    }

    /// The window of each number of the summary.
    pub fn windows(&self) -> Vec4 {
        Vec4::new(self.narrow_window, self.narrow_window, self.window, self.window)
    }

    /// The summaries that its prototype could have.
    pub fn reach(&self) -> Box4 {
        let summary = Vec4::from(self.summary);
        Box4 { low: summary - self.windows(), high: summary + self.windows() }
    }

    /// Whether a shape with this descriptor could be a copy of one with `prototype`, although
    /// their digests may differ.
    pub fn could_be_copy_of(&self, prototype: &Self) -> bool {
        let steps = (self.window * STEPS) as u16;
        let mut pairs = self.distances.iter().zip(&prototype.distances);
        self.digest == prototype.digest
            || pairs.all(|(a, b)| a.abs_diff(*b) <= steps)
                && self.mean_gap_to(prototype) <= f64::from(self.mean_window * STEPS)
    }

    /// The root mean square of the differences between the distances, in steps, at the scale that
    /// makes it least.
    fn mean_gap_to(&self, prototype: &Self) -> f64 {
        let (mut own, mut other, mut mixed) = (0_u64, 0_u64, 0_u64);
        for (&a, &b) in self.distances.iter().zip(&prototype.distances) {
            let (a, b) = (u64::from(a), u64::from(b));
            own += a * a;
            other += b * b;
            mixed += a * b;
        }
        let explained = mixed as f64 * mixed as f64 / other.max(1) as f64;
        ((own as f64 - explained).max(0.0) / self.distances.len() as f64).sqrt()
    }
}
