//! Rules out nearly all pairs of faces between two bundles, in f32 and four pairs at a time.

use std::ops::Range;

use glam::{DVec3, Vec3, Vec4};
use meshtwin_core::geometry::Bounds;

use super::face::{PARALLEL, PlacedFace, furthest_layer};

/// The arithmetic here errs by less than this share of the lengths that go into it.
const ROUNDING: f64 = 8.0 * f32::EPSILON as f64;

/// A unit vector has a component of at least 1/√3. One that is parallel to it has at least this much
/// along the same axis.
const LEAST_ALONG_MAIN_AXIS: f32 = 0.52;

/// The centre, normal and size of up to 64 faces that lie close together.
pub(super) struct Sieve {
    /// The box around the faces. Their centres are stored as offsets from its middle.
    pub bounds: Bounds,
    /// Half the diagonal of that box.
    radius: f64,
    fours: Box<[FourFaces]>,
    /// For each axis, one bit for each four in which a face could be parallel to one with that
    /// [`main_axis`]. Few bits are set if the faces are sorted by theirs.
    facing: [u16; 3],
}

/// The axis that a face is most nearly square with.
pub(super) fn main_axis(face: &PlacedFace) -> usize {
    face.normal.abs().max_position()
}

/// Each vector has one lane for each face. A lane without a face has no normal, and so is parallel
/// to nothing.
#[derive(Clone, Copy, Default)]
struct FourFaces {
    centres: [Vec4; 3],
    normals: [Vec4; 3],
    /// The distance from each centre to its furthest corner.
    radii: Vec4,
}

impl Sieve {
    pub fn new(faces: &[PlacedFace]) -> Self {
        let bounds = Bounds::of(faces.iter().flat_map(|face| face.corners));
        let origin = bounds.centre();
        let four = |faces: &[PlacedFace]| {
            let mut four = FourFaces::default();
            for (lane, &PlacedFace { corners, centre, normal }) in faces.iter().enumerate() {
                for axis in 0..3 {
                    four.centres[axis][lane] = (centre[axis] - origin[axis]) as f32;
                    four.normals[axis][lane] = normal[axis] as f32;
                }
                let squared = |corner: usize| corners[corner].distance_squared(centre);
                four.radii[lane] = squared(0).max(squared(1)).max(squared(2)).sqrt() as f32;
            }
            four
        };
        let fours: Box<[FourFaces]> = faces.chunks(4).map(four).collect();
        let facing = [0, 1, 2].map(|axis| {
            let faces_it =
                |four: &FourFaces| four.normals[axis].abs().max_element() >= LEAST_ALONG_MAIN_AXIS;
            fours.iter().rfold(0, |bits, four| bits << 1 | u16::from(faces_it(four)))
        });
        Self { bounds, radius: bounds.half().length(), fours, facing }
    }

    /// Calls `visit` with the indices of one of our faces and one of `other`'s, for every pair that
    /// has a [gap](PlacedFace::gap_to), and for a few that have none.
    pub fn for_each_pair(
        &self,
        other: &Self,
        gaps: &Range<f64>,
        may_oppose: bool,
        mut visit: impl FnMut(usize, usize),
    ) {
        let slack = ROUNDING * (self.radius + other.radius + gaps.end);
        let reach = furthest_layer(gaps) + slack;
        let [least, widest, furthest, parallel] =
            [gaps.start - slack, gaps.end + slack, reach, PARALLEL - ROUNDING]
                .map(|limit| Vec4::splat(limit as f32));
        let to_other = splat(self.bounds.centre() - other.bounds.centre());
        let half = splat(other.bounds.half() + reach);

        for (our_four, ours) in self.fours.iter().enumerate() {
            let centres = each_axis(|axis| ours.centres[axis] + to_other[axis]);
            let is_inside = |axis: usize| centres[axis].abs().cmple(half[axis]);
            for our_lane in set_bits((is_inside(0) & is_inside(1) & is_inside(2)).bitmask()) {
                let centre = each_axis(|axis| Vec4::splat(centres[axis][our_lane]));
                let normal = each_axis(|axis| Vec4::splat(ours.normals[axis][our_lane]));
                let main_axis =
                    Vec3::new(normal[0].x, normal[1].x, normal[2].x).abs().max_position();
                for their_four in set_bits(other.facing[main_axis].into()) {
                    let theirs = &other.fours[their_four];
                    let offsets = each_axis(|axis| theirs.centres[axis] - centre[axis]);
                    let gaps = dot(offsets, theirs.normals).abs();
                    let cosines = dot(normal, theirs.normals);
                    let cosines = if may_oppose { cosines.abs() } else { cosines };
                    let radii = theirs.radii + furthest;
                    let passes = (gaps.cmpge(least) & gaps.cmple(widest))
                        & (cosines.cmpge(parallel) & dot(offsets, offsets).cmple(radii * radii));
                    for their_lane in set_bits(passes.bitmask()) {
                        visit(4 * our_four + our_lane, 4 * their_four + their_lane);
                    }
                }
            }
        }
    }
}

#[inline]
fn each_axis(value: impl Fn(usize) -> Vec4) -> [Vec4; 3] {
    [value(0), value(1), value(2)]
}

#[inline]
fn splat(vector: DVec3) -> [Vec4; 3] {
    let vector: Vec3 = vector.as_vec3();
    each_axis(|axis| Vec4::splat(vector[axis]))
}

#[inline]
fn dot(a: [Vec4; 3], b: [Vec4; 3]) -> Vec4 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The places of the bits that are set, the lowest first.
#[inline]
fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros())?;
        bits &= bits - 1;
        Some(place as usize)
    })
}

#[cfg(test)]
mod tests {
    use super::super::face::tests::{LIMITS, sheets};
    use super::*;

    #[test]
    fn passes_every_layer_and_few_other_pairs() {
        let (mut rng, gaps) = (fastrand::Rng::with_seed(1), LIMITS.with(LIMITS));
        for may_oppose in [false, true].repeat(20) {
            let (ours, mut theirs) = (sheets(&mut rng, 61), sheets(&mut rng, 62));
            theirs.sort_by_key(main_axis);
            let mut passed = Vec::new();
            let note = |face, layer| passed.push((face, layer));
            Sieve::new(&ours).for_each_pair(&Sieve::new(&theirs), &gaps, may_oppose, note);
            let is_layer = |&(face, layer): &(usize, usize)| {
                ours[face].gap_to(&theirs[layer], &gaps, may_oppose).is_some()
            };
            let all = (0..61).flat_map(|face| (0..62).map(move |layer| (face, layer)));
            let layers: Vec<_> = all.filter(is_layer).collect();
            assert!(!layers.is_empty() && passed.len() < 61 * 62 / 3);
            assert_eq!(passed.into_iter().filter(is_layer).collect::<Vec<_>>(), layers);
        }
    }
}
