//! Least-squares transforms between two shapes whose points have been paired.

use glam::{DAffine3, DMat3, DVec3};

use crate::geometry::column_lengths;
use crate::math::matrix::{outer, scale_along};
use crate::math::svd::{Svd, svd};
use crate::mesh::{PointId, Shape};

/// Beyond this ratio between its scales, a transform magnifies the rounding of normals too much.
const MOST_ANISOTROPY: f64 = 1e4;
/// How many points [`PointPairing::is_nearly_linear`] looks at.
const QUICK_TEST_POINTS: usize = 8;
/// A least-squares map can miss a point by more than the best map does, so that test allows this
/// many times the limit.
const QUICK_TEST_MARGIN: f64 = 3.0;

/// [`PointPairing::could_be_stretch`] allows this many times the limit, for the rounding of thin shapes.
const STRETCH_TEST_MARGIN: f64 = 2.0;

/// The inverse of the covariance of a shape's points. It is zero along the shape's flat directions.
pub(super) fn inverse_covariance(shape: &Shape) -> DMat3 {
    let weight =
        |spread: f64| if spread > shape.resolution { 1.0 / (spread * spread) } else { 0.0 };
    scale_along(DMat3::from_quat(shape.principal), shape.spreads.map(weight))
}

/// A transform without shear along some three perpendicular axes.
#[derive(Clone, Copy)]
pub(crate) struct SolvedTransform {
    pub transform: DAffine3,
    pub scales: DVec3,
}

impl SolvedTransform {
    /// The largest scale over the smallest: exactly 1 without stretch.
    pub fn anisotropy(&self) -> f64 {
        self.scales.max_element() / self.scales.min_element()
    }
}

/// Tells which linear maps of a solid prototype could be a stretch along some axes.
///
/// A stretch keeps its axes perpendicular. One that leaves the points within a limit takes each axis
/// to nearly where the best linear map does, so that must keep them nearly perpendicular too.
pub(super) struct StretchTest {
    axes: DMat3,
    /// How far apart the two maps may take each axis.
    play: DVec3,
}

impl StretchTest {
    pub fn passes(&self, linear: DMat3) -> bool {
        let (images, play) = (linear * self.axes, self.play);
        let lengths = column_lengths(images);
        [(0, 1), (0, 2), (1, 2)].into_iter().all(|(i, j)| {
            let allowed = play[i] * lengths[j] + play[j] * lengths[i] + play[i] * play[j];
            images.col(i).dot(images.col(j)).abs() <= allowed
        })
    }
}

/// Two shapes, and for each point of the copy its partner in the prototype.
pub(super) struct PointPairing<'a> {
    prototype: &'a Shape<'a>,
    pub copy: &'a Shape<'a>,
    partners: &'a [PointId],
    /// The mean of `copy · prototypeᵀ` over the pairs, about the centres.
    correlation: DMat3,
    /// The prototype's [`inverse_covariance`].
    inverse_covariance: &'a DMat3,
    /// The best linear map, shear and all. It flattens the prototype's flat directions.
    pub linear: DMat3,
    mirrored: bool,
}

impl<'a> PointPairing<'a> {
    pub fn new(
        prototype: &'a Shape,
        inverse_covariance: &'a DMat3,
        copy: &'a Shape,
        partners: &'a [PointId],
        mirrored: bool,
    ) -> Self {
        let mut sum = DMat3::ZERO;
        for (point, &partner) in copy.points.iter().zip(partners) {
            let from = prototype.position(partner) - prototype.centre;
            sum += outer(point.as_dvec3() - copy.centre, from);
        }
        let correlation = sum / partners.len() as f64;
        let linear = correlation * *inverse_covariance;
        Self { prototype, copy, partners, correlation, inverse_covariance, linear, mirrored }
    }

    /// The best rotation with one scale. A scale that moves no point by more than the resolution
    /// is rounding noise, and becomes exactly 1.
    pub fn similarity(&self, may_scale: bool) -> Option<SolvedTransform> {
        // In the prototype's principal axes, the decomposition starts out almost done.
        let principal = DMat3::from_quat(self.prototype.principal);
        let rotation = self.nearest_rotation(self.correlation * principal) * principal.transpose();
        let along = (0..3).map(|k| rotation.col(k).dot(self.correlation.col(k))).sum::<f64>();
        let scale = along / self.prototype.spreads.length_squared();
        let is_noise = (scale - 1.0).abs() * self.prototype.radius <= 0.5 * self.copy.resolution;
        let scale = if may_scale && !is_noise { scale } else { 1.0 };
        self.finish(rotation * scale, DVec3::splat(scale))
    }

    /// A quick test that spares a sheared pairing the fit of a [stretch](Self::stretch).
    pub fn could_be_stretch(&self, axes: DMat3, limit: f64) -> bool {
        self.prototype.rank() < 3 || self.stretch_test(axes, limit).passes(self.linear)
    }

    /// The test for a stretch along `axes` that leaves the points within `limit`.
    pub fn stretch_test(&self, axes: DMat3, limit: f64) -> StretchTest {
        let weighted = *self.inverse_covariance * axes;
        let gains = DVec3::from([0, 1, 2].map(|k| axes.col(k).dot(weighted.col(k)).sqrt()));
        StretchTest { axes, play: gains * limit * STRETCH_TEST_MARGIN }
    }

    /// The best rotation after a scale along each of the prototype's `axes`.
    pub fn stretch(&self, axes: DMat3) -> Option<SolvedTransform> {
        let linear = self.linear * axes;
        let guess = DVec3::from([0, 1, 2].map(|k| linear.col(k).length()));
        let correlation = self.correlation * axes;
        let weighted = correlation * DMat3::from_diagonal(guess);
        let rotation = self.nearest_rotation(weighted);

        let principal = DMat3::from_quat(self.prototype.principal).transpose();
        let solved = [0, 1, 2].map(|k| {
            let spread = (principal * axes.col(k) * self.prototype.spreads).length();
            let scale = rotation.col(k).dot(correlation.col(k)) / (spread * spread);
            (spread > self.prototype.resolution).then_some(scale)
        });
        // Along a flat axis any scale fits.
        let mean = solved.iter().flatten().sum::<f64>() / solved.iter().flatten().count() as f64;
        let scales = DVec3::from(solved.map(|scale| scale.unwrap_or(mean)));
        self.finish(rotation * DMat3::from_diagonal(scales) * axes.transpose(), scales)
    }

    /// A quick test on a few points that spares most wrong pairings the costly fits.
    pub fn is_nearly_linear(&self, limit: f64) -> bool {
        // A flat direction of the prototype may hide any amount of the copy's depth.
        if self.prototype.rank() < 3 {
            return true;
        }
        let (mut largest, mut sum) = (0.0_f64, 0.0);
        for squared in self.misses().take(QUICK_TEST_POINTS).map(DVec3::length_squared) {
            largest = largest.max(squared);
            sum += squared;
        }
        // No map has a smaller sum of squares than this one, so no other could keep to the limit.
        let allowed_sum = self.partners.len() as f64 * limit * limit;
        sum <= allowed_sum && largest.sqrt() <= QUICK_TEST_MARGIN * limit
    }

    /// The root mean square of how far the best linear map misses the points, with each direction
    /// weighted by `metric`.
    pub fn residual(&self, metric: DMat3) -> f64 {
        let sum: f64 = self.misses().map(|miss| miss.dot(metric * miss)).sum();
        (sum / self.partners.len() as f64).sqrt()
    }

    /// From each point of the copy to where the best linear map takes its partner.
    fn misses(&self) -> impl Iterator<Item = DVec3> {
        self.copy.points.iter().zip(self.partners).map(|(point, &partner)| {
            let from = self.prototype.position(partner) - self.prototype.centre;
            self.linear * from - (point.as_dvec3() - self.copy.centre)
        })
    }

    /// The best linear map, if it leaves every point within `limit` of its partner.
    pub fn shear_within(&self, limit: f64) -> Option<DMat3> {
        self.distance_under(&self.finish(self.linear, DVec3::ONE)?, limit).map(|_| self.linear)
    }

    /// The furthest that `alignment` leaves a point from its partner, if that is within `limit`.
    pub fn distance_under(&self, alignment: &SolvedTransform, limit: f64) -> Option<f64> {
        let mut furthest = 0.0_f64;
        for (point, &partner) in self.copy.points.iter().zip(self.partners) {
            let from = self.prototype.position(partner);
            let squared =
                alignment.transform.transform_point3(from).distance_squared(point.as_dvec3());
            furthest = (squared <= limit * limit).then_some(furthest.max(squared))?;
        }
        Some(furthest.sqrt())
    }

    /// Kabsch's method, held to the handedness of the pairing.
    fn nearest_rotation(&self, correlation: DMat3) -> DMat3 {
        let Svd { left, right, .. } = svd(correlation);
        let handedness = DVec3::new(1.0, 1.0, if self.mirrored { -1.0 } else { 1.0 });
        left * DMat3::from_diagonal(handedness) * right.transpose()
    }

    /// Adds the translation between the centres. `None` for a degenerate transform.
    fn finish(&self, linear: DMat3, scales: DVec3) -> Option<SolvedTransform> {
        let translation = self.copy.centre - linear * self.prototype.centre;
        let alignment = SolvedTransform {
            transform: DAffine3::from_mat3_translation(linear, translation),
            scales,
        };
        let sound = alignment.transform.is_finite() && scales.min_element() > 0.0;
        (sound && alignment.anisotropy() <= MOST_ANISOTROPY).then_some(alignment)
    }
}
