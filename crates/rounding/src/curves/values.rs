//! Rounds the values of a curve as coarsely as a tolerance allows.

use meshtwin_document::{Filtered, Format, NewAccessor, Type, Usage};

use super::{Curve, Quantity};

/// What stands still is rounded this many times finer than what moves. That costs little, and
/// keeps a part on the surface that it rests on or slides along.
pub(super) const STILL_FINENESS: f64 = 32.0;
/// The steps that are tried, as multiples of the tolerance.
const STEPS: [f64; 4] = [4.0, 2.0, 1.0, 0.5];
/// The bits that the codec's quaternion filter can give each component.
const QUATERNION_BITS: std::ops::RangeInclusive<u32> = 6..=16;

const SINGLE_VALUES: Usage = Usage::Other(6);
const VECTORS: Usage = Usage::Other(7);
const ROTATIONS: Usage = Usage::Other(8);

/// How the values of a curve are stored.
#[derive(Clone, Debug)]
pub(super) enum Storage {
    /// As floats with all their digits.
    Exact,
    /// As floats, each a multiple of a power of two no larger than its step here.
    ShortFloats(Vec<f64>),
    /// In the codec's quaternion filter, with this many bits.
    Quaternions(u32),
}

impl Curve {
    /// The curve as a viewer will see it, in the coarsest storage that keeps every key within the
    /// tolerance.
    pub(super) fn rounded(&self, tolerance: f64, filters_rotations: bool) -> (Self, Storage) {
        let attempt = |source: &Self, storage: Storage| {
            let values = source.filtered(&storage)?.decoded().into_iter().map(f64::from).collect();
            let rounded = Self { values, times: self.times.clone(), ..*self };
            let is_close = |(old, new)| self.quantity.gap(old, new) <= tolerance;
            let all_close = self.elements().zip(rounded.elements()).all(is_close);
            all_close.then_some((rounded, storage))
        };
        let closed = self.closed(tolerance / STILL_FINENESS);
        let rounded = if tolerance <= 0.0 {
            None
        } else if self.quantity == Quantity::Rotation && filters_rotations {
            // A component's step is about 2^-bits, so far fewer bits than that need no trial.
            let is_plausible = |&bits: &u32| tolerance * f64::from(1_u32 << bits) >= 1.0;
            let mut bits = QUATERNION_BITS.filter(is_plausible);
            bits.find_map(|bits| attempt(&closed, Storage::Quaternions(bits)))
        } else {
            let in_steps = |factor: f64| Storage::ShortFloats(closed.steps(factor * tolerance));
            STEPS.into_iter().find_map(|factor| attempt(&closed, in_steps(factor)))
        };
        rounded.unwrap_or_else(|| (self.clone(), Storage::Exact))
    }

    /// Makes a loop that closes within this gap close exactly, so that rounding cannot open it.
    pub(super) fn closed(&self, gap: f64) -> Self {
        let (mut closed, last) = (self.clone(), self.times.len() - 1);
        let (start, end) = (self.element(0), self.element(last));
        if self.quantity.gap(start, end) <= gap {
            let dot: f64 = start.iter().zip(end).map(|(start, end)| start * end).sum();
            let sign = if self.quantity == Quantity::Rotation { dot.signum() } else { 1.0 };
            for (number, start) in closed.values[last * self.width..].iter_mut().zip(start) {
                *number = sign * start;
            }
        }
        closed
    }

    /// The step for each number, if those that move take this one.
    fn steps(&self, step: f64) -> Vec<f64> {
        if self.quantity == Quantity::Scale {
            return self.values.iter().map(|scale| scale.abs() * step).collect();
        }
        let fine = step / STILL_FINENESS;
        let of_component = |k: usize| {
            let is_still = self.quantity == Quantity::Translation
                && self.elements().all(|value| (value[k] - self.values[k]).abs() <= fine / 4.0);
            if is_still { fine } else { step }
        };
        (0..self.width).map(of_component).collect::<Vec<_>>().repeat(self.times.len())
    }

    fn filtered(&self, storage: &Storage) -> Option<Filtered> {
        match storage {
            Storage::Exact => None,
            Storage::ShortFloats(steps) => {
                let numbers = self.values.iter().zip(steps);
                Some(Filtered::floats(numbers.map(|(&number, &step)| [(number, step)])))
            }
            Storage::Quaternions(bits) => {
                Some(Filtered::rotations(self.floats().as_chunks().0, *bits))
            }
        }
    }

    /// An accessor of its values.
    pub(super) fn accessor(&self, storage: &Storage) -> NewAccessor {
        let (usage, shape) = match self.quantity {
            Quantity::Translation | Quantity::Scale => (VECTORS, Type::Vec3),
            Quantity::Rotation => (ROTATIONS, Type::Vec4),
            Quantity::Weights => (VECTORS, Type::Scalar),
        };
        match self.filtered(storage) {
            Some(filtered) => NewAccessor::filtered(usage, shape, filtered),
            None if self.times.len() == 1 => {
                NewAccessor::new(SINGLE_VALUES, Format::floats(shape), self.floats())
            }
            None => NewAccessor::new(usage, Format::floats(shape), self.floats()),
        }
    }

    fn floats(&self) -> Vec<f32> {
        self.values.iter().map(|&number| number as f32).collect()
    }
}
