//! The keyframes of one animated property, and their fitting to a tolerance.

mod fit;
mod values;

use glam::{DQuat, DVec3, DVec4};

pub use fit::{CurveBudget, FittedCurve};

/// A span between two keys is sampled this many times if it is far from straight.
const SAMPLES_OF_A_BEND: u32 = 8;
/// A span counts as such if its quaternions have a smaller cosine than this, at a turn of 15°.
const COSINE_OF_A_BEND: f64 = 0.991;
/// A step's old value is sampled at this share of the way to the next key.
const BEFORE_A_STEP: f64 = 1.0 - 1e-9;
/// Quaternions with a larger cosine than this are blended along a straight line.
const COSINE_OF_A_LINE: f64 = 1.0 - 1e-12;

/// What a curve's values are, which decides how they blend and how a difference is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantity {
    /// A difference is a distance.
    Translation,
    /// A difference is an angle in radians.
    Rotation,
    /// A difference is a share of the scale, so zero must stay zero.
    Scale,
    /// The weights of morph targets. A difference is the largest of any weight.
    Weights,
}

impl Quantity {
    /// How far `new` is from `old`.
    pub fn gap(self, old: &[f64], new: &[f64]) -> f64 {
        let pairs = old.iter().zip(new);
        match self {
            Self::Translation => DVec3::from_slice(old).distance(DVec3::from_slice(new)),
            Self::Rotation => {
                // A quaternion and its negative are one rotation. Its length counts too, since
                // viewers do not normalize it.
                let (old, new) = (DVec4::from_slice(old), DVec4::from_slice(new));
                2.0 * old.distance(new).min(old.distance(-new))
            }
            Self::Scale => pairs
                .filter(|(old, new)| old != new)
                .map(|(old, new)| ((new - old) / old).abs())
                .fold(0.0, f64::max),
            Self::Weights => pairs.map(|(old, new)| (new - old).abs()).fold(0.0, f64::max),
        }
    }
}

/// How a curve gets from one key to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Interpolation {
    /// It holds each value until the next key.
    Step,
    /// Along a line, or for rotations along the shorter arc.
    Linear,
    /// Along a Hermite spline. Each key has a tangent, a value and another tangent.
    Cubic,
}

/// Keyframes with finite values, at times that never decrease.
#[derive(Clone, Debug)]
pub struct Curve {
    quantity: Quantity,
    interpolation: Interpolation,
    /// The numbers in one value.
    width: usize,
    times: Vec<f32>,
    values: Vec<f64>,
}

impl Curve {
    /// Returns `None` if the times and the values do not make such a curve.
    pub fn new(
        quantity: Quantity,
        interpolation: Interpolation,
        times: &[f32],
        values: &[f32],
    ) -> Option<Self> {
        let elements = times.len() * if interpolation == Interpolation::Cubic { 3 } else { 1 };
        let width = match quantity {
            Quantity::Translation | Quantity::Scale => 3,
            Quantity::Rotation => 4,
            Quantity::Weights => values.len().checked_div(elements)?,
        };
        let is_sound = !values.is_empty()
            && values.len() == elements * width
            && times.is_sorted()
            && times.iter().chain(values).all(|number| number.is_finite());
        let values = values.iter().copied().map(f64::from).collect();
        is_sound.then(|| Self { quantity, interpolation, width, times: times.to_vec(), values })
    }

    /// What its values are.
    pub fn quantity(&self) -> Quantity {
        self.quantity
    }

    /// The times of its keys. There is at least one.
    pub fn times(&self) -> &[f32] {
        &self.times
    }

    /// The time of its last key.
    pub fn end(&self) -> f32 {
        self.times[self.times.len() - 1]
    }

    /// The times at which to sample it: its keys, both sides of each step, and along each bend.
    pub fn moments(&self) -> Vec<f64> {
        let mut moments = vec![f64::from(self.end())];
        for (key, span) in self.times.windows(2).enumerate() {
            let (start, end) = (f64::from(span[0]), f64::from(span[1]));
            let at = |share: f64| start + (end - start) * share;
            moments.push(at(0.0));
            if self.interpolation == Interpolation::Step {
                moments.push(at(BEFORE_A_STEP));
            } else if self.interpolation == Interpolation::Cubic
                || self.cosine(key, key + 1) < COSINE_OF_A_BEND
            {
                let share = |sample: u32| f64::from(sample) / f64::from(SAMPLES_OF_A_BEND);
                moments.extend((1..SAMPLES_OF_A_BEND).map(share).map(at));
            }
        }
        moments
    }

    /// The value at a time, padded with zeros. Of weights it gives only the first four.
    pub fn sample(&self, time: f64) -> [f64; 4] {
        let mut value = [0.0; 4];
        self.sample_into(time, &mut value[..self.width.min(4)]);
        value
    }

    fn sample_into(&self, time: f64, value: &mut [f64]) {
        let later = self.times.partition_point(|&key| f64::from(key) <= time);
        self.blend(later.saturating_sub(1), later.min(self.times.len() - 1), time, value);
    }

    /// Writes the value that these two keys would give at a time, if they were neighbours.
    fn blend(&self, from: usize, to: usize, time: f64, value: &mut [f64]) {
        let start = f64::from(self.times[from]);
        let length = f64::from(self.times[to]) - start;
        let holds = length == 0.0 || self.interpolation == Interpolation::Step;
        let share = if holds { 0.0 } else { (time - start) / length };
        if self.interpolation == Interpolation::Cubic {
            let [first, leaving, arriving, last] =
                [3 * from + 1, 3 * from + 2, 3 * to, 3 * to + 1].map(|index| self.element(index));
            let (rest, eased) = (1.0 - share, share * share * (3.0 - 2.0 * share));
            for (k, number) in value.iter_mut().enumerate() {
                let tangents = share * rest * (rest * leaving[k] - share * arriving[k]);
                *number = first[k] + (last[k] - first[k]) * eased + length * tangents;
            }
        } else if self.quantity == Quantity::Rotation {
            let [first, last] = [from, to].map(|key| DVec4::from_slice(self.element(key)));
            slerp(first, last, share).write_to_slice(value);
        } else {
            let ends = self.element(from).iter().zip(self.element(to));
            for (number, (first, last)) in value.iter_mut().zip(ends) {
                *number = first + (last - first) * share;
            }
        }
    }

    fn element(&self, index: usize) -> &[f64] {
        &self.values[index * self.width..][..self.width]
    }

    fn elements(&self) -> impl Iterator<Item = &[f64]> + Clone {
        self.values.chunks_exact(self.width)
    }

    /// The cosine of half the turn from one key to another. It is 1 if they are not rotations.
    fn cosine(&self, from: usize, to: usize) -> f64 {
        let rotation = |key: usize| DQuat::from_slice(self.element(key));
        if self.quantity == Quantity::Rotation {
            rotation(from).dot(rotation(to)).abs()
        } else {
            1.0
        }
    }
}

/// Blends along the shorter arc, and keeps the quaternions' lengths as viewers do.
fn slerp(from: DVec4, to: DVec4, share: f64) -> DVec4 {
    let cosine = from.normalize_or_zero().dot(to.normalize_or_zero());
    let to = if cosine < 0.0 { -to } else { to };
    if share == 0.0 || cosine.abs() > COSINE_OF_A_LINE {
        return from + (to - from) * share;
    }
    let angle = libm::acos(cosine.abs());
    (from * libm::sin((1.0 - share) * angle) + to * libm::sin(share * angle)) / libm::sin(angle)
}
