//! Whether and where two segments of a plane cross.

use glam::DVec2;

/// Positive when `point` is to the left of the line from `from` to `to`.
#[inline]
pub(crate) fn side(from: DVec2, to: DVec2, point: DVec2) -> f64 {
    (to - from).perp_dot(point - from)
}

/// How far along `ab` and along `cd` the two cross, as fractions.
///
/// They cross when the ends of each lie on opposite sides of the other. Segments that touch or
/// are collinear do not cross: they meet at an end of one of them, which callers visit anyway.
#[inline]
pub(crate) fn crossing([a, b]: [DVec2; 2], [c, d]: [DVec2; 2]) -> Option<(f64, f64)> {
    let (at_a, at_b) = (side(c, d, a), side(c, d, b));
    let (at_c, at_d) = (side(a, b, c), side(a, b, d));
    // By Cramer's rule, the same four products solve `a + s·(b − a) = c + t·(d − c)`.
    (at_a * at_b < 0.0 && at_c * at_d < 0.0).then(|| (at_a / (at_a - at_b), at_c / (at_c - at_d)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn against_the_x_axis(c: [f64; 2], d: [f64; 2]) -> Option<(f64, f64)> {
        crossing([DVec2::ZERO, DVec2::new(4.0, 0.0)], [c.into(), d.into()])
    }

    #[test]
    fn finds_the_crossing_point() {
        assert_eq!(against_the_x_axis([1.0, -1.0], [1.0, 1.0]), Some((0.25, 0.5)));
    }

    #[test]
    fn distant_parallel_touching_and_collinear_segments_do_not_cross() {
        assert_eq!(against_the_x_axis([5.0, -1.0], [5.0, 1.0]), None);
        assert_eq!(against_the_x_axis([0.0, 1.0], [4.0, 1.0]), None);
        assert_eq!(against_the_x_axis([1.0, 0.0], [1.0, 1.0]), None);
        assert_eq!(against_the_x_axis([1.0, 0.0], [6.0, 0.0]), None);
    }
}
