//! The range of numbers that the optimizer works with.
//!
//! A part with any number outside it is left alone as the scene is read, with a warning. So no later
//! stage meets such a number, and none checks for one.

use glam::DAffine3;
use meshtwin_core::geometry::anisotropy;

use crate::budget::MOST_ANISOTROPY;

/// The largest position or element of a transform. Those are multiplied in 32-bit floats, and two
/// factors of this size still fit one.
pub(super) const LARGEST_NUMBER: f64 = 1e18;
/// The least radius of a mesh. Distances are squared in 32-bit floats too, and in a smaller mesh those
/// that matter would vanish.
pub(super) const SMALLEST_RADIUS: f64 = 1e-12;

/// Whether any element of a transform is NaN, or past [`LARGEST_NUMBER`].
pub(super) fn is_too_large(transform: DAffine3) -> bool {
    !transform.to_cols_array().iter().all(|number| number.abs() <= LARGEST_NUMBER)
}

/// Whether a transform is in range, and does not flatten its mesh.
pub(super) fn is_sound(world: &DAffine3) -> bool {
    !is_too_large(*world) && anisotropy(world.matrix3) <= MOST_ANISOTROPY
}
