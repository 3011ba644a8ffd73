//! Takes the normals off the faces that a viewer would shade the same without them. Their corners
//! then weld, which often leaves a third of the vertices.

use glam::{DVec3, Vec3};
use meshtwin_core::AttributeKind;
use meshtwin_core::geometry::thickness::{doubled_area, width};

use super::{Column, Surface};

/// The most by which noise may excuse a sliver whose normals vary and are off its plane, in radians.
const MOST_NOISE_TILT: f64 = 0.03;
/// Normals that differ by less than this, in radians, are the same.
const SAME_NORMAL: f32 = 1e-5;

/// A face narrower than this many times its budget is a sliver, whose slope does not show.
pub const SLIVER_WIDTH: f64 = 2.0;

/// What counts as flat, in the units of the points.
pub struct Flatness {
    /// How far a flat face's normals may be from its plane, in radians.
    pub angle: f64,
    /// A narrower face is a sliver, whose plane says little.
    pub sliver_width: f64,
    /// How far the exporter's own rounding may have moved a point.
    pub noise: f64,
}

/// A surface's triangles, in two.
pub struct FlatAndSmooth<'a> {
    /// Without normals.
    pub flat: Surface<'a>,
    /// The other triangles, if there are any.
    pub smooth: Option<Surface<'a>>,
    /// The furthest that a normal which was dropped lay from its plane, slivers aside.
    pub angle: f32,
}

impl Flatness {
    /// About how far the points will be rounded.
    pub fn step(&self) -> f64 {
        self.sliver_width / SLIVER_WIDTH
    }
}

/// `None` if no face is flat.
pub fn split<'a>(
    surface: &Surface<'a>,
    points: &[DVec3],
    limits: &Flatness,
) -> Option<FlatAndSmooth<'a>> {
    // A tangent means nothing without its normal.
    if surface.columns.iter().any(|column| column.kind == AttributeKind::Tangent) {
        return None;
    }
    let (normals, mut widest) = (surface.normals()?, 0.0_f64);
    let is_flat = |vertices: &&[u32; 3]| {
        let corners = surface.points_of(**vertices).map(|point| points[point as usize]);
        let Some(plane) = doubled_area(corners).try_normalize() else { return true };
        let normal = |vertex| Vec3::from_slice(normals.get(vertex)).normalize_or_zero().as_dvec3();
        let off = vertices.iter().map(|&vertex| normal(vertex).distance(plane)).fold(0.0, f64::max);
        let width = width(corners);
        if width < limits.sliver_width {
            // Triangulating a flat polygon leaves some so narrow that their planes are all noise.
            let most = if f64::from(variation(normals, **vertices)) > limits.angle {
                MOST_NOISE_TILT
            } else {
                f64::INFINITY
            };
            return off <= limits.angle + (limits.noise / width).min(most);
        }
        widest = widest.max(if off <= limits.angle { off } else { 0.0 });
        off <= limits.angle
    };
    let (flat, smooth): (Vec<[u32; 3]>, Vec<[u32; 3]>) =
        surface.triangles().iter().partition(is_flat);
    if flat.is_empty() {
        return None;
    }
    let mut flat = surface.with_triangles(&flat);
    flat.columns.retain(|column| column.kind != AttributeKind::Normal);
    flat.weld(points, 0.0);
    let smooth = (!smooth.is_empty()).then(|| surface.with_triangles(&smooth));
    Some(FlatAndSmooth { flat, smooth, angle: widest as f32 })
}

/// Whether the normal varies across any triangle.
pub fn is_smooth(surface: &Surface) -> bool {
    surface.normals().is_some_and(|normals| {
        surface.triangles().iter().any(|&triangle| variation(normals, triangle) > SAME_NORMAL)
    })
}

/// How far apart the normals of a triangle are, in radians.
fn variation(normals: &Column, vertices: [u32; 3]) -> f32 {
    let [a, b, c] = vertices.map(|vertex| Vec3::from_slice(normals.get(vertex)));
    a.distance_squared(b).max(a.distance_squared(c)).sqrt()
}
