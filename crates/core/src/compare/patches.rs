//! The same-surface test, for copies that an exporter triangulated another way.
//!
//! The triangles that only one shape has must form patches with the same outline on both sides.
//! Two sets of triangles with one outline that all face one way cover the same region of their
//! plane, so all that can still differ is their depth and their attributes.

use glam::{DVec2, DVec3, Vec4};

use super::attributes::{AttributeTransform, normalized, widen};
use super::outlines::{LooseTriangle, Owner, join_along_edges};
use crate::deviation::Deviation;
use crate::math::overlay::{FlatTriangle, for_each_overlap_corner};
use crate::mesh::Primitive;

/// The change in UVs that [`Twin::leeway`](crate::Twin::leeway) counts like one degree.
const UV_STEP: f32 = 5e-4;
/// The change in colours that the leeway counts like one degree.
const COLOUR_STEP: f32 = 1e-3;
/// A triangle that looks narrower than this share of the resolution is a sliver.
const SLIVER_WIDTH: f64 = 0.25;
/// The extra weight of a patch's largest triangle in its normal, which decides where the areas
/// cancel, as in a sheet with a front and a back.
const LARGEST_TRIANGLE_WEIGHT: f64 = 1e-3;

/// Loose triangles of both shapes that share one outline.
struct Patch<'a> {
    normal: DVec3,
    /// The extent of its corners along the normal.
    depth: f64,
    /// The triangles that clearly face along the normal.
    facing: Vec<&'a LooseTriangle>,
    /// The other triangles are slivers or fold back, and cannot be compared. They may show
    /// anything, so their widths count as error.
    sliver_width: f64,
}

impl<'a> Patch<'a> {
    /// `None` without triangles.
    fn new(
        triangles: impl Iterator<Item = &'a LooseTriangle> + Clone,
        resolution: f64,
    ) -> Option<Self> {
        let areas = triangles.clone().map(LooseTriangle::doubled_area);
        let largest =
            areas.clone().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?;
        let normal =
            (areas.sum::<DVec3>() + LARGEST_TRIANGLE_WEIGHT * largest).normalize_or(DVec3::Z);

        let (mut nearest, mut furthest) = (f64::MAX, f64::MIN);
        let (mut folded_width, mut thin_width) = (0.0_f64, 0.0_f64);
        let mut facing = Vec::new();
        for triangle in triangles {
            for depth in triangle.corners.map(|corner| corner.dot(normal)) {
                nearest = nearest.min(depth);
                furthest = furthest.max(depth);
            }
            let seen_area = triangle.doubled_area().dot(normal);
            if seen_area > SLIVER_WIDTH * resolution * triangle.longest_edge() {
                facing.push(triangle);
            } else if seen_area < 0.0 {
                folded_width += triangle.width();
            } else {
                thin_width += triangle.width();
            }
        }
        let sliver_width = folded_width.max(thin_width);
        Some(Self { normal, depth: furthest - nearest, facing, sliver_width })
    }
}

/// The two primitives that loose triangles belong to.
pub(super) struct PatchComparison<'a> {
    pub prototype: &'a Primitive<'a>,
    pub copy: &'a Primitive<'a>,
    pub transform: &'a AttributeTransform,
    pub resolution: f64,
    pub limit: Deviation,
}

impl PatchComparison<'_> {
    /// How far the two sides of `loose` differ, if that is within the limit.
    pub fn deviation(&self, loose: &[LooseTriangle]) -> Option<Deviation> {
        let mut sets = join_along_edges(loose)?;
        let mut by_patch: Vec<(u32, &LooseTriangle)> =
            loose.iter().zip(0..).map(|(triangle, index)| (sets.root(index), triangle)).collect();
        by_patch.sort_by_key(|(patch, _)| *patch);

        let mut gap = Deviation::default();
        for run in by_patch.chunk_by(|a, b| a.0 == b.0) {
            let patch = Patch::new(run.iter().map(|(_, triangle)| *triangle), self.resolution)?;
            gap = gap.max(self.compare_patch(&patch)?);
        }
        Some(gap)
    }

    /// See [`Twin::leeway`](crate::Twin::leeway). Slivers narrower than the limit do not show.
    pub fn leeway(&self, loose: &[LooseTriangle]) -> f64 {
        let of_triangle = |triangle: &LooseTriangle| {
            let spread = self.spread_of_attributes(&[triangle]);
            // The spread is twice the change from one corner to the others.
            let doubled_steps =
                spread.angle.to_degrees().max(spread.uv / UV_STEP).max(spread.colour / COLOUR_STEP);
            let (steps, width) = (f64::from(doubled_steps) / 2.0, triangle.width());
            (width > self.limit.distance && steps > 1.0).then(|| width / steps)
        };
        loose.iter().filter_map(of_triangle).fold(f64::INFINITY, f64::min)
    }

    /// How far the two sides of one patch differ, if that is within the limit.
    fn compare_patch(&self, patch: &Patch) -> Option<Deviation> {
        let slivers = Deviation { distance: patch.sliver_width, ..Deviation::default() };
        if !slivers.is_within(&self.limit) {
            return None;
        }

        // Most patches are flat and of one shade, so a rough bound will do. One that would use
        // more than half of the tolerance is worth replacing with a measurement.
        let mut rough = self.spread_of_attributes(&patch.facing);
        rough.distance += patch.depth;
        if (rough + rough).is_within(&self.limit) && (rough + slivers).is_within(&self.limit) {
            return Some(rough + slivers);
        }

        let measured = self.gap_where_edges_meet(&patch.facing, patch.normal)? + slivers;
        measured.is_within(&self.limit).then_some(measured)
    }

    /// An attribute at a corner, as it would be where the copy stands.
    fn value(&self, triangle: &LooseTriangle, attribute: usize, corner: usize) -> Vec4 {
        let (vertex, ours) = (triangle.vertices[corner], &self.prototype.attributes[attribute]);
        match triangle.side {
            Owner::Prototype => self.transform.apply(ours, vertex),
            Owner::Copy => self.copy.attributes[attribute].values.padded(vertex),
        }
    }

    /// A bound on the difference between the attributes of any two points of the patch.
    fn spread_of_attributes(&self, triangles: &[&LooseTriangle]) -> Deviation {
        let mut gap = Deviation::default();
        let Some(first) = triangles.first() else { return gap };
        for (index, attribute) in self.prototype.attributes.iter().enumerate() {
            let reference = self.value(first, index, 0);
            for triangle in triangles {
                for corner in 0..3 {
                    widen(&mut gap, attribute.kind, reference, self.value(triangle, index, corner));
                }
            }
        }
        gap + gap
    }

    /// Where two triangles overlap, their difference is linear, so it is largest at a corner of
    /// the overlap.
    fn gap_where_edges_meet(
        &self,
        triangles: &[&LooseTriangle],
        normal: DVec3,
    ) -> Option<Deviation> {
        let (x, y) = normal.any_orthonormal_pair();
        let y = y * x.cross(y).dot(normal).signum();
        let [ours, theirs] = [Owner::Prototype, Owner::Copy].map(|side| -> Vec<&LooseTriangle> {
            triangles.iter().copied().filter(|triangle| triangle.side == side).collect()
        });
        let flattened = |side: &[&LooseTriangle]| -> Vec<FlatTriangle> {
            side.iter()
                .map(|triangle| triangle.corners.map(|c| DVec2::new(c.dot(x), c.dot(y))))
                .collect()
        };
        let mut gap = Deviation::default();
        for_each_overlap_corner(&flattened(&ours), &flattened(&theirs), |a, b| {
            let sides = [(ours[a.triangle], a.weights), (theirs[b.triangle], b.weights)];
            let [our_depth, their_depth] = sides.map(|(triangle, weights)| {
                DVec3::from(triangle.corners.map(|corner| corner.dot(normal))).dot(weights)
            });
            gap.distance = gap.distance.max((our_depth - their_depth).abs());
            for (index, attribute) in self.prototype.attributes.iter().enumerate() {
                let [our_value, their_value] = sides.map(|(triangle, weights)| {
                    let [p, q, r] = [0, 1, 2].map(|corner| {
                        normalized(attribute.kind, self.value(triangle, index, corner))
                    });
                    // In this form a constant interpolates to exactly itself.
                    p + (q - p) * weights.y as f32 + (r - p) * weights.z as f32
                });
                widen(&mut gap, attribute.kind, our_value, their_value);
            }
            gap.is_within(&self.limit)
        })
        .then_some(gap)
    }
}
