//! Refuses a near miss after one pairing of its points, in place of one for each symmetry.
//!
//! Under stretch, a box fits itself in 48 ways, and a prism of `n` sides in `4n`. A candidate that
//! pairs with the prototype in one way pairs in all of them, and each would be fitted and refused.
//! But those pairings differ only by a linear map of the prototype onto itself. So the best linear
//! map of each follows from the first by one matrix product, and all leave the same residuals.
//!
//! This only ever refuses. A match is still found, and proved, by the full search.

use glam::{DMat3, Mat3A, Vec3};

use super::anchors::{Anchors, CandidateCloud};
use super::pairing::PointPairing;
use super::partners::Partners;
use crate::math::nearest::NearestPoints;
use crate::mesh::{PointId, Shape};

/// The search for symmetries gives up once it has paired this many points.
const MOST_EFFORT: usize = 1 << 16;

/// The ways in which a solid shape nearly fits itself under a linear map.
pub(super) struct Symmetries {
    maps: Vec<DMat3>,
    /// The most that any of them misses by, as a share of the shape's spread in that direction.
    error: f64,
}

impl Symmetries {
    /// Finds every rotation and mirror of `own`, the shape's whitened cloud, that brings each point
    /// within `reach` of another. `None` if there are too many.
    pub fn of(
        shape: &Shape,
        inverse_covariance: &DMat3,
        own: &CandidateCloud,
        anchors: &Anchors,
        reach: f32,
    ) -> Option<Self> {
        let points = &own.cloud.points;
        let nearest = NearestPoints::of(points, reach.into());
        let mut partners = Partners::new(points.len());
        let (mut found, mut effort_left) = (Self { maps: Vec::new(), error: 0.0 }, MOST_EFFORT);
        for first in anchors.first_partners(own) {
            for flip in [Vec3::ONE, Vec3::new(-1.0, 1.0, 1.0)] {
                for back in anchors.rotations(own, flip, first, |_: &Mat3A| true) {
                    let partner_of = |&point: &Vec3| nearest.nearest(back * point).map(PointId);
                    let result = partners.pair(points.iter().map(partner_of));
                    effort_left = effort_left.checked_sub(partners.list().len() + 1)?;
                    if result.is_ok() {
                        let (list, mirrored) = (partners.list(), flip.x < 0.0);
                        let pairing =
                            PointPairing::new(shape, inverse_covariance, shape, list, mirrored);
                        found.maps.push(pairing.linear);
                        found.error = found.error.max(pairing.residual(*inverse_covariance));
                    }
                }
            }
        }
        Some(found)
    }

    /// What `limit` becomes for a pairing that is judged by another, since no symmetry is exact.
    fn widened(&self, pairing: &PointPairing, limit: f64) -> f64 {
        limit + self.error * pairing.copy.spreads.length()
    }

    /// Whether a linear map could fit `pairing`, or one like it, within `limit`.
    pub fn allow_linear(&self, pairing: &PointPairing, limit: f64) -> bool {
        pairing.residual(DMat3::IDENTITY) <= self.widened(pairing, limit)
    }

    /// Whether a stretch along `axes` could fit `pairing`, or one like it, within `limit`.
    pub fn allow_stretch(&self, pairing: &PointPairing, axes: DMat3, limit: f64) -> bool {
        let test = pairing.stretch_test(axes, self.widened(pairing, limit));
        self.maps.iter().any(|&map| test.passes(pairing.linear * map))
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::super::pairing::inverse_covariance;
    use super::*;
    use crate::align::Prototype;
    use crate::{Deviation, Indices, Primitive, Search, Subject, Topology, Values};

    const LIMIT: f64 = 1e-4;

    /// The corners of a prism over a trapezoid with this top, under a linear map.
    fn prism(top: f64, map: DMat3) -> Vec<f32> {
        let outline = [(0.0, 0.0), (1.0, 0.0), (top, 1.0), (0.0, 1.0)];
        let corners = [0.0, 1.0].into_iter().flat_map(|z| outline.map(|(x, y)| [x, y, z]));
        corners.flat_map(|corner| (map * DVec3::from(corner)).as_vec3().to_array()).collect()
    }

    fn shape(positions: &[f32]) -> Shape<'_> {
        let points =
            Primitive::new(Topology::Points, Values::new(positions, 3), Indices::Sequential);
        Shape::new(vec![points], 1e-6).unwrap()
    }

    /// The number of symmetries, and whether they allow a linear map and a stretch onto `copy`.
    fn outlook(prototype: &[f32], copy: &[f32]) -> (usize, bool, bool) {
        let (ours, theirs) = (shape(prototype), shape(copy));
        let subject = Subject::new(&ours, Deviation::allowing(LIMIT));
        let prototype = Prototype::new(&subject, Search::Stretch);
        let symmetries = prototype.symmetries().unwrap();
        let (weights, partners) =
            (inverse_covariance(&ours), [0, 1, 2, 3, 4, 5, 6, 7].map(PointId));
        let pairing = PointPairing::new(&ours, &weights, &theirs, &partners, false);
        (
            symmetries.maps.len(),
            symmetries.allow_linear(&pairing, LIMIT),
            symmetries.allow_stretch(&pairing, DMat3::IDENTITY, LIMIT),
        )
    }

    #[test]
    fn one_pairing_shows_whether_any_other_could_fit() {
        let leaning = |by: f64| DMat3::from_cols(DVec3::X, DVec3::new(by, 1.0, 0.0), DVec3::Z);
        let long = DMat3::from_diagonal(DVec3::new(20.0, 1.0, 0.5));
        let cuboid = prism(1.0, long);
        assert_eq!(outlook(&cuboid, &prism(1.0, DMat3::IDENTITY)), (48, true, true));
        assert_eq!(outlook(&cuboid, &prism(1.0, leaning(0.01))), (48, true, false));

        let wedge = prism(0.5, long);
        assert!(!outlook(&wedge, &prism(0.502, long)).1);
        assert_eq!(outlook(&wedge, &prism(0.5, leaning(0.3))), (4, true, false));
        // This one has its square corners at the other end, so only another pairing is a stretch.
        assert_eq!(outlook(&wedge, &prism(0.5, leaning(0.5))), (4, true, true));
    }
}
