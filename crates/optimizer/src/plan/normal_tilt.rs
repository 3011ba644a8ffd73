//! How far a stretch along the axes turns a shape's normals. It does not turn those of a box at
//! all, nor those of a pipe that is only made longer.

use glam::{DMat3, DVec3, Vec3, Vec3Swizzles};
use meshtwin_core::{AttributeKind, Primitive};

/// A viewer may shade a normal this far off, in radians, without it showing.
const UNSEEN: f64 = 1_f64.to_radians();
/// The pairs of axes, in the order of [`NormalTilt::coupling`].
const PAIRS: [[usize; 2]; 3] = [[0, 1], [1, 2], [2, 0]];

#[derive(Clone, Copy)]
pub(crate) struct NormalTilt {
    /// For each pair of axes, the largest product of a normal's components along them.
    coupling: DVec3,
}

impl NormalTilt {
    /// For a shape that any stretch changes, as it does one with a tangent frame.
    pub const ANY_STRETCH: Self = Self { coupling: DVec3::ONE };

    /// `frame` takes the shape as stored to these primitives.
    pub fn of(primitives: &[Primitive], frame: DMat3) -> Self {
        let (to_stored, mut coupling) = (frame.transpose().as_mat3(), Vec3::ZERO);
        for primitive in primitives {
            let normals = primitive
                .attributes
                .iter()
                .filter(|attribute| attribute.kind == AttributeKind::Normal);
            let used = normals.flat_map(|attribute| {
                primitive.corners().filter_map(|vertex| attribute.values.get(vertex))
            });
            for normal in
                used.map(|stored| (to_stored * Vec3::from_slice(stored)).normalize_or_zero())
            {
                coupling = coupling.max((normal * normal.yzx()).abs());
            }
        }
        Self { coupling: coupling.into() }
    }

    /// The largest ratio of scales along a pair of axes that does not show.
    fn widest_ratio(&self, pair: usize) -> f64 {
        1.0 + UNSEEN / self.coupling[pair].max(f64::MIN_POSITIVE)
    }

    pub fn is_unseen(&self, scale: DVec3) -> bool {
        let scale = scale.abs();
        let is_even = |(pair, [i, j]): (usize, [usize; 2])| {
            scale[i].max(scale[j]) <= scale[i].min(scale[j]) * self.widest_ratio(pair)
        };
        PAIRS.into_iter().enumerate().all(is_even)
    }

    /// Equal for scales that differ by no visible stretch, and zero for those that are none.
    pub fn proportions(&self, scale: DVec3) -> [i32; 3] {
        [0, 1, 2].map(|pair| {
            let [i, j] = PAIRS[pair];
            (libm::log(scale[i] / scale[j]) / libm::log(self.widest_ratio(pair))).round() as i32
        })
    }

    /// Steps no wider than these, that are equal along any axes where a difference could show.
    pub fn evened(&self, mut steps: DVec3) -> DVec3 {
        /// The copies' own stretch may use all of the tilt, so a grid gets next to none.
        const FREE_COUPLING: f64 = 1e-5;
        // Evening one pair can upset an earlier one, but only once.
        for (pair, [i, j]) in PAIRS.into_iter().enumerate().cycle().take(2 * PAIRS.len()) {
            if self.coupling[pair] > FREE_COUPLING {
                (steps[i], steps[j]) = (steps[i].min(steps[j]), steps[i].min(steps[j]));
            }
        }
        steps
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PIPE: NormalTilt = NormalTilt { coupling: DVec3::new(0.5, 0.0, 0.0) };

    #[test]
    fn a_pipe_may_grow_longer_but_not_oval() {
        assert!(PIPE.is_unseen(DVec3::new(2.0, 2.0, 90.0)));
        assert!(!PIPE.is_unseen(DVec3::new(2.0, 2.2, 2.0)));
        assert_eq!(PIPE.proportions(DVec3::new(2.0, 2.0, 90.0)), [0; 3]);
        assert_ne!(PIPE.proportions(DVec3::new(2.0, 2.2, 2.0)), [0; 3]);
        assert_eq!(PIPE.evened(DVec3::new(3.0, 2.0, 9.0)), DVec3::new(2.0, 2.0, 9.0));
    }
}
