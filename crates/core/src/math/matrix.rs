//! Small constructions of 3×3 matrices.

use glam::{DMat3, DVec3};

/// The rotation whose x axis runs along `x` and whose y axis leans towards `y`. Where these say
/// too little, any rotation that fits.
pub(crate) fn rotation_through(x: DVec3, y: DVec3) -> DMat3 {
    let x = x.normalize_or(DVec3::X);
    let across = y.reject_from_normalized(x);
    let y = if across.length_squared() > 1e-12 * y.length_squared() {
        across.normalize_or(x.any_orthonormal_vector())
    } else {
        x.any_orthonormal_vector()
    };
    DMat3::from_cols(x, y, x.cross(y))
}

/// `a · bᵀ`.
#[inline]
pub(crate) fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

/// Scales by `factors` along the columns of the rotation `axes`.
pub(crate) fn scale_along(axes: DMat3, factors: DVec3) -> DMat3 {
    axes * DMat3::from_diagonal(factors) * axes.transpose()
}
