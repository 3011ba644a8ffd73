//! Fits a curve to a tolerance: its values are rounded, and the keys that interpolation then gives
//! back are dropped.

use meshtwin_document::{Format, NewAccessor, Type, Usage};

use super::values::{STILL_FINENESS, Storage};
use super::{Curve, Interpolation, Quantity};

/// A viewer turns the shorter way between two keys. Below this cosine of their quaternions they are
/// nearly a half turn apart, and rounding could make that the other way.
const COSINE_OF_A_HALF_TURN: f64 = 0.02;
/// Dropping keys leaves no span with a smaller cosine than this, at a turn of 120°.
const LEAST_COSINE_OF_A_SPAN: f64 = 0.5;
/// A float that ends in this many zero bits has been rounded, or was chosen to be round.
const ROUND_BITS: u32 = 4;
/// A curve that drops keys needs times of its own, and its remaining values lie further apart. So
/// each key that stays costs about this many of the others.
const COST_OF_A_KEPT_KEY: f64 = 1.5;
/// The accessor of those times costs about as much as this many keys.
const COST_OF_NEW_TIMES: f64 = 4.0;

/// What may be done to a curve.
#[derive(Clone, Copy)]
pub struct CurveBudget<'b> {
    /// The largest [gap](Quantity::gap) at any key. At zero, keys go only if nothing changes.
    pub tolerance: f64,
    /// Whether rotations may use the codec's quaternion filter, which gives normalized integers.
    pub filters_rotations: bool,
    /// Whether a constant curve must keep its last key as well as its first.
    pub keeps_end: bool,
    /// A value that many constant curves are likely to share, such as the one at rest.
    pub usual_value: Option<&'b [f64]>,
}

/// A curve with fewer keys or fewer digits.
pub struct FittedCurve {
    /// The curve as a viewer will see it.
    pub curve: Curve,
    /// The accessor of its values.
    pub values: NewAccessor,
    /// The largest [gap](Quantity::gap) at any key of the original.
    pub gap: f64,
}

impl FittedCurve {
    fn measured(original: &Curve, curve: Curve, values: NewAccessor) -> Self {
        let mut value = vec![0.0; curve.width];
        let gap_at = |(&time, key): (&f32, &[f64])| {
            curve.sample_into(time.into(), &mut value);
            curve.quantity.gap(key, &value)
        };
        let gap = original.times.iter().zip(original.elements()).map(gap_at).fold(0.0, f64::max);
        Self { curve, values, gap }
    }
    /// The accessor of its times.
    pub fn times(&self) -> NewAccessor {
        NewAccessor::new(Usage::Times, Format::floats(Type::Scalar), self.curve.times.clone())
    }
}

impl CurveBudget<'_> {
    /// Returns `None` for a cubic spline, and for a curve with two keys at one time.
    pub fn fit(&self, curve: &Curve) -> Option<FittedCurve> {
        if curve.interpolation == Interpolation::Cubic
            || !curve.times.is_sorted_by(|earlier, later| earlier < later)
        {
            return None;
        }
        let tolerance = if curve.must_stay_exact() { 0.0 } else { self.tolerance };
        if let Some(constant) = self.constant(curve, tolerance) {
            let values = constant.accessor(&Storage::Exact);
            return Some(FittedCurve::measured(curve, constant, values));
        }
        let (rounded, storage) = curve.rounded(tolerance, self.filters_rotations);
        let mut kept = curve.needed_keys(&rounded, tolerance);
        let cost = kept.len() as f64 * COST_OF_A_KEPT_KEY + COST_OF_NEW_TIMES;
        if kept.len() > 2 && cost > curve.times.len() as f64 {
            kept = (0..curve.times.len()).collect();
        }
        let (source, storage) = match storage {
            Storage::ShortFloats(steps) => {
                (&rounded, Storage::ShortFloats(picked(&steps, curve.width, &kept)))
            }
            // The filter may not give the same numbers for its own result, so it gets what it had.
            Storage::Quaternions(_) => (&curve.closed(tolerance / STILL_FINENESS), storage),
            Storage::Exact => (curve, storage),
        };
        let values = source.with_keys(&kept).accessor(&storage);
        Some(FittedCurve::measured(curve, rounded.with_keys(&kept), values))
    }

    /// The curve with one value, if that is within the tolerance of every key.
    fn constant(&self, curve: &Curve, tolerance: f64) -> Option<Curve> {
        let (first, fine) = (curve.with_keys(&[0]), tolerance / STILL_FINENESS);
        let is_near = |usual: &&[f64]| curve.quantity.gap(&first.values, usual) <= fine;
        let value: Vec<f64> = match self.usual_value.filter(is_near) {
            Some(usual) => usual.iter().map(|&number| f64::from(number as f32)).collect(),
            None => first.rounded(fine, false).0.values,
        };
        let is_constant = curve.elements().all(|key| curve.quantity.gap(key, &value) <= tolerance);
        let mut times = first.times;
        if self.keeps_end && curve.times.len() > 1 {
            times.push(curve.end());
        }
        is_constant.then(|| Curve { values: value.repeat(times.len()), times, ..*curve })
    }
}

impl Curve {
    fn must_stay_exact(&self) -> bool {
        let blends = self.interpolation == Interpolation::Linear;
        let has_half_turn =
            (1..self.times.len()).any(|key| self.cosine(key - 1, key) < COSINE_OF_A_HALF_TURN);
        // A part is turned inside out at the moment when its scale passes zero.
        let passes_zero = self.quantity == Quantity::Scale
            && self.values.iter().zip(&self.values[self.width..]).any(|(from, to)| from * to < 0.0);
        blends && (has_half_turn || passes_zero) || self.is_rounded_already()
    }

    /// Whether every component that moves has few digits. Rounding it again would add to its error.
    fn is_rounded_already(&self) -> bool {
        let moves = |&k: &usize| self.elements().any(|value| value[k] != self.values[k]);
        let is_round = |number: f64| (number as f32).to_bits().trailing_zeros() >= ROUND_BITS;
        let mut moving = (0..self.width).filter(moves).peekable();
        moving.peek().is_some() && moving.all(|k| self.elements().all(|value| is_round(value[k])))
    }

    /// The keys of `rounded` that keep it within the tolerance of every key of this curve. The first
    /// and the last are among them.
    fn needed_keys(&self, rounded: &Self, tolerance: f64) -> Vec<usize> {
        let mut value = vec![0.0; self.width];
        let mut may_join = |from: usize, to: usize| {
            let is_given_back = |key: usize| {
                rounded.blend(from, to, self.times[key].into(), &mut value);
                self.quantity.gap(self.element(key), &value) <= tolerance
            };
            rounded.cosine(from, to) >= LEAST_COSINE_OF_A_SPAN && (from + 1..to).all(is_given_back)
        };
        let (mut kept, mut from, last) = (vec![0], 0, self.times.len() - 1);
        while from < last {
            // Doubling the span and then bisecting keeps a long, straight run from taking
            // quadratic time.
            let (mut good, mut bad) = (from + 1, None);
            while good < last && bad != Some(good + 1) {
                let next = bad.map_or(last.min(2 * good - from), |bad| good.midpoint(bad));
                if may_join(from, next) { good = next } else { bad = Some(next) }
            }
            kept.push(good);
            from = good;
        }
        kept
    }

    fn with_keys(&self, keys: &[usize]) -> Self {
        let values = picked(&self.values, self.width, keys);
        Self { times: picked(&self.times, 1, keys), values, ..*self }
    }
}

/// The elements with these indices, of `width` numbers each.
fn picked<T: Copy>(numbers: &[T], width: usize, indices: &[usize]) -> Vec<T> {
    indices.iter().flat_map(|index| &numbers[index * width..][..width]).copied().collect()
}
