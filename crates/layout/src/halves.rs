//! Divides a list in two, at a value that a change to one of its entries seldom shifts.

use glam::DVec3;

/// Each half gets at least about this share of the weight.
const LEAST_SHARE: f64 = 0.35;
/// Spreads within one step of so many to a doubling count as equal.
const SPREADS_PER_DOUBLING: f64 = 2.0;

/// An entry's place along some line, and how much it counts.
#[derive(Clone, Copy)]
struct Sample {
    value: f64,
    weight: f64,
}

/// A plane across one of the axes.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    axis: usize,
    offset: f64,
}

impl Plane {
    /// The plane that halves some points, across the axis along which they spread most. There is none
    /// if they all coincide.
    pub fn between(points: &[DVec3], weights: &[f64]) -> Option<Self> {
        let along = |axis: usize| points.iter().map(move |point| point[axis]);
        let spreads = [0, 1, 2].map(|axis| coarse_spread(along(axis).collect()));
        let mut axes = [0, 2, 1];
        axes.sort_by_key(|&axis| std::cmp::Reverse(spreads[axis]));
        axes.into_iter().find_map(|axis| {
            let samples = along(axis).zip(weights).map(|(value, &weight)| Sample { value, weight });
            Some(Self { axis, offset: threshold(samples.collect())? })
        })
    }

    /// Whether a point is in the first half.
    pub fn is_first(&self, point: DVec3) -> bool {
        point[self.axis] < self.offset
    }
}

/// For each point, whether it is in the first half. Points that all coincide are halved by their order.
pub fn in_space(points: &[DVec3], weights: &[f64]) -> Vec<bool> {
    match Plane::between(points, weights) {
        Some(plane) => points.iter().map(|&point| plane.is_first(point)).collect(),
        None => (0..points.len()).map(|index| 2 * index < points.len()).collect(),
    }
}

fn coarse_spread(values: Vec<f64>) -> i32 {
    (libm::log2(spread(values)) * SPREADS_PER_DOUBLING).floor() as i32
}

/// The range of some values, without the tenth at each end. There must be one.
fn spread(mut values: Vec<f64>) -> f64 {
    let (outer, last) = (values.len() / 10, values.len() - 1);
    let mut nth = |index: usize| *values.select_nth_unstable_by(index, f64::total_cmp).1;
    nth(last - outer) - nth(outer)
}

/// The roundest number that leaves enough weight below it, and enough at or above it. `None` if
/// all values are equal.
fn threshold(mut samples: Vec<Sample>) -> Option<f64> {
    samples.sort_by(|a, b| a.value.total_cmp(&b.value));
    let least = LEAST_SHARE * samples.iter().map(|sample| sample.weight).sum::<f64>();
    let low = value_at(samples.iter(), least)?;
    let high = value_at(samples.iter().rev(), least)?;
    if low < high {
        return Some(roundest(low, high));
    }
    // One value holds the middle. It goes to the side that has less.
    let (below, above) = (
        &samples[..samples.partition_point(|sample| sample.value < low)],
        &samples[samples.partition_point(|sample| sample.value <= low)..],
    );
    let weight = |side: &[Sample]| side.iter().map(|sample| sample.weight).sum::<f64>();
    match (below.last(), above.first()) {
        (Some(before), None) => Some(roundest(before.value, low)),
        (Some(before), _) if weight(below) > weight(above) => Some(roundest(before.value, low)),
        (_, after) => after.map(|after| roundest(low, after.value)),
    }
}

fn value_at<'s>(mut samples: impl Iterator<Item = &'s Sample>, mut weight: f64) -> Option<f64> {
    let reaches = |sample: &&Sample| {
        weight -= sample.weight;
        weight <= 0.0
    };
    samples.find(reaches).map(|sample| sample.value)
}

/// The multiple of the largest power of two that is above `low` and at most `high`.
fn roundest(low: f64, high: f64) -> f64 {
    let largest = libm::exp2(libm::log2(low.abs().max(high.abs())).ceil());
    let steps = std::iter::successors(Some(largest), |step| {
        Some(step / 2.0).filter(|half| half.is_normal())
    });
    steps.map(|step| (high / step).floor() * step).find(|&boundary| boundary > low).unwrap_or(high)
}

/// The entries that are marked, and the others.
pub fn apply<T>(entries: Vec<T>, is_first: &[bool]) -> [Vec<T>; 2] {
    let mut halves = [Vec::new(), Vec::new()];
    for (entry, &is_first) in entries.into_iter().zip(is_first) {
        halves[usize::from(!is_first)].push(entry);
    }
    halves
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(values: impl IntoIterator<Item = f64>) -> Option<f64> {
        threshold(values.into_iter().map(|value| Sample { value, weight: 1.0 }).collect())
    }

    #[test]
    fn one_moved_value_does_not_shift_the_threshold() {
        let values = || (0..100).map(|index| 3.3 + f64::from(index) * 1.1);
        assert_eq!(of(values()), Some(64.0));
        assert_eq!(of(values().skip(1).chain([1e6])), Some(64.0));
    }

    #[test]
    fn neither_half_is_ever_empty() {
        assert_eq!(of([5.0, 5.0, 5.0, 5.0, 7.0]), Some(6.0));
        assert_eq!(of([-1.0, 5.0, 5.0, 5.0, 5.0]), Some(0.0));
        assert_eq!(of([5.0, 5.0]), None);
        assert_eq!(in_space(&[DVec3::ONE; 3], &[1.0; 3]), [true, true, false]);
    }
}
