//! The singular value decomposition of a 3×3 matrix.

use glam::{DMat3, DVec3};

use super::matrix::rotation_through;

/// `matrix = left · diagonal(values) · rightᵀ`. Both factors are rotations, so the last value
/// carries the sign of the determinant. The values descend in size.
pub(crate) struct Svd {
    pub left: DMat3,
    pub values: DVec3,
    pub right: DMat3,
}

/// One-sided Jacobi. It never forms `MᵀM`, so it keeps the small values of thin shapes.
pub(crate) fn svd(matrix: DMat3) -> Svd {
    let mut columns = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    let mut right = DVec3::AXES;
    let negligible = 1e-30 * columns.iter().map(|column| column.length_squared()).sum::<f64>();
    for _sweep in 0..12 {
        let mut settled = true;
        for (i, j) in [(0, 1), (0, 2), (1, 2)] {
            let (a, b) = (columns[i].length_squared(), columns[j].length_squared());
            let overlap = columns[i].dot(columns[j]);
            if overlap * overlap <= 1e-26 * a * b || a.min(b) <= negligible {
                continue;
            }
            // Each sweep squares the error, so one that starts this close is the last.
            settled &= overlap * overlap <= 1e-18 * a * b;
            let cot_double_angle = (b - a) / (2.0 * overlap);
            let tangent = cot_double_angle.signum()
                / (cot_double_angle.abs() + (1.0 + cot_double_angle * cot_double_angle).sqrt());
            let cosine = (1.0 + tangent * tangent).sqrt().recip();
            for pair in [&mut columns, &mut right] {
                let (p, q) = (pair[i], pair[j]);
                (pair[i], pair[j]) = ((p - q * tangent) * cosine, (q + p * tangent) * cosine);
            }
        }
        if settled {
            break;
        }
    }
    let mut order = [0, 1, 2];
    order.sort_by(|&i, &j| columns[j].length_squared().total_cmp(&columns[i].length_squared()));
    let [first, second, _] = order;
    let right = DMat3::from_cols(right[first], right[second], right[first].cross(right[second]));
    let left = rotation_through(columns[first], columns[second]);
    let values = DVec3::from([0, 1, 2].map(|k| left.col(k).dot(matrix * right.col(k))));
    Svd { left, values, right }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::matrix::outer;

    #[test]
    fn factors_matrices_of_every_rank() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut vector = || DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 0.5;
        for case in 0..400 {
            let matrix = (0..case % 4).fold(DMat3::ZERO, |sum, _| sum + outer(vector(), vector()));
            let Svd { left, values, right } = svd(matrix);
            let product = left * DMat3::from_diagonal(values) * right.transpose();
            assert!(product.abs_diff_eq(matrix, 1e-12));
            for rotation in [left, right] {
                assert!((rotation * rotation.transpose()).abs_diff_eq(DMat3::IDENTITY, 1e-9));
                assert!(rotation.determinant() > 0.0);
            }
        }
    }
}
