//! Compares two curves by themselves. Many channels may share one, so each pair is compared once.

use rustc_hash::FxHashMap;

use crate::model::{AnimatedProperty, Curve, CurveId, moments_of};
use crate::sides::Both;

/// The most that two curves differ by, and the most that either reaches.
#[derive(Clone, Copy, Default)]
pub(super) struct CurveGap {
    /// The largest difference: a distance for translations, about an angle for rotations, and a
    /// factor for scales.
    pub largest: f64,
    /// The largest value of either curve, in the same unit as `largest`. It is not set for
    /// rotations.
    pub extent: f64,
}

#[derive(Default)]
pub(super) struct CurveGaps {
    known: FxHashMap<(usize, CurveId, CurveId, AnimatedProperty), CurveGap>,
}

impl CurveGaps {
    /// Measures the gap between two curves. `new_model` is the ordinal of the new curve's file, and
    /// all old curves must be of one file.
    pub fn of(
        &mut self,
        curves: Both<&Curve>,
        new_model: usize,
        property: AnimatedProperty,
    ) -> CurveGap {
        let key = (new_model, curves.old.id, curves.new.id, property);
        *self.known.entry(key).or_insert_with(|| {
            let moments = moments_of([curves.old, curves.new]).into_iter();
            let gaps = moments.map(|time| gap_at(curves, property, time));
            gaps.fold(CurveGap::default(), |most, gap| CurveGap {
                // A curve that is not a number somewhere is left to the exact comparison.
                largest: if gap.largest.is_nan() {
                    f64::INFINITY
                } else {
                    most.largest.max(gap.largest)
                },
                extent: most.extent.max(gap.extent),
            })
        })
    }
}

fn gap_at(curves: Both<&Curve>, property: AnimatedProperty, time: f64) -> CurveGap {
    if property == AnimatedProperty::Rotation {
        let Both { old, new } = curves.map(|curve| curve.rotation(time));
        // A quaternion and its negative are one rotation. No unit vector moves further than this.
        let largest = 2.0 * (old - new).length().min((old + new).length());
        return CurveGap { largest, extent: 0.0 };
    }
    let length = |vector: glam::DVec3| match property {
        AnimatedProperty::Scale => vector.abs().max_element(),
        _ => vector.length(),
    };
    let Both { old, new } = curves.map(|curve| curve.vector(time));
    CurveGap { largest: length(old - new), extent: length(old).max(length(new)) }
}
