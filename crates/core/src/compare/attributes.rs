//! Compares vertex attributes across a transform.

use glam::{DMat3, DVec3, Mat3A, Vec3A, Vec4};

use crate::deviation::Deviation;
use crate::mesh::{Attribute, AttributeKind, Primitive};

#[derive(Clone, Copy)]
pub(crate) struct Vertex<'a> {
    pub primitive: &'a Primitive<'a>,
    pub index: u32,
}

/// Turns a prototype's attributes to where its copy stands.
pub(crate) struct AttributeTransform {
    normals: Mat3A,
    tangents: Mat3A,
    handedness: f32,
}

impl AttributeTransform {
    pub fn new(linear: DMat3) -> Self {
        // Only directions matter, and at unit size f32 cannot overflow.
        let unit = linear / libm::cbrt(linear.determinant().abs());
        Self {
            normals: unit.inverse().transpose().as_mat3().into(),
            tangents: unit.as_mat3().into(),
            handedness: unit.determinant().signum() as f32,
        }
    }

    pub fn mirrors(&self) -> bool {
        self.handedness < 0.0
    }

    /// The result is not of unit length.
    pub fn turn_normal(&self, normal: DVec3) -> DVec3 {
        (self.normals * normal.as_vec3a()).as_dvec3()
    }

    #[inline]
    pub fn apply(&self, attribute: &Attribute, vertex: u32) -> Vec4 {
        self.turn(attribute.kind, attribute.values.padded(vertex))
    }

    #[inline]
    fn turn(&self, kind: AttributeKind, value: Vec4) -> Vec4 {
        let turned = |matrix: Mat3A| (matrix * Vec3A::from_vec4(value)).extend(0.0);
        match kind {
            AttributeKind::Normal => turned(self.normals),
            AttributeKind::Tangent => turned(self.tangents).with_w(value.w * self.handedness),
            _ => value,
        }
    }

    /// Widens `gap` to cover every attribute of a prototype's vertex and a copy's.
    #[inline]
    pub fn compare(&self, gap: &mut Deviation, from: Vertex, to: Vertex) {
        for (ours, theirs) in from.primitive.attributes.iter().zip(&to.primitive.attributes) {
            widen(gap, ours.kind, self.apply(ours, from.index), theirs.values.padded(to.index));
        }
    }

    /// The gap between the attributes of these pairs of vertices, each the prototype's and then the
    /// copy's.
    pub fn compare_all(
        &self,
        [prototype, copy]: [&Primitive; 2],
        pairs: impl Iterator<Item = [u32; 2]> + Clone,
    ) -> Deviation {
        let mut gap = Deviation::default();
        for (ours, theirs) in prototype.attributes.iter().zip(&copy.attributes) {
            let mut last = [Vec4::NAN; 2];
            for [from, to] in pairs.clone() {
                // The corners of a flat face mostly come in a row, and have one normal.
                let values = [ours.values.padded(from), theirs.values.padded(to)];
                if std::mem::replace(&mut last, values) != values {
                    widen(&mut gap, ours.kind, self.turn(ours.kind, values[0]), values[1]);
                }
            }
        }
        gap
    }
}

/// Directions at unit length, as a viewer interpolates them; other values as they are.
#[inline]
pub(crate) fn normalized(kind: AttributeKind, value: Vec4) -> Vec4 {
    match kind {
        AttributeKind::Normal | AttributeKind::Tangent => {
            Vec3A::from_vec4(value).normalize_or_zero().extend(value.w)
        }
        _ => value,
    }
}

/// Widens `gap` to cover the difference between two values. What no tolerance can excuse makes
/// the distance infinite.
#[inline]
pub(crate) fn widen(gap: &mut Deviation, kind: AttributeKind, a: Vec4, b: Vec4) {
    if matches!(kind, AttributeKind::Normal | AttributeKind::Tangent) && is_within(gap.angle, a, b)
    {
        return;
    }
    let difference = normalized(kind, a) - normalized(kind, b);
    let mut excusable = (a - b).is_finite();
    match kind {
        AttributeKind::Normal | AttributeKind::Tangent => {
            let squared = Vec3A::from_vec4(difference).length_squared();
            // The arc is a little longer than its chord, and never longer than this.
            gap.angle = gap.angle.max(squared.sqrt() * (1.0 + squared / 4.0));
            excusable &= difference.w.abs() < 0.5;
        }
        AttributeKind::Uv => gap.uv = gap.uv.max(difference.abs().max_element()),
        AttributeKind::Colour => gap.colour = gap.colour.max(difference.abs().max_element()),
        AttributeKind::Exact => excusable &= a == b,
    }
    if !excusable {
        gap.distance = f64::INFINITY;
    }
}

/// Whether two directions are surely no more than `angle` apart. Nearly all pairs are no further apart
/// than an earlier one, and this shows so without a root or a division.
#[inline]
fn is_within(angle: f32, a: Vec4, b: Vec4) -> bool {
    /// Between these products of the lengths, f32 neither overflows nor loses digits.
    const SOUND_PRODUCTS: std::ops::Range<f32> = 1e-3..1e3;
    let (from, to) = (Vec3A::from_vec4(a), Vec3A::from_vec4(b));
    let (along, tangent) = (from.dot(to), angle * from.dot(to));
    // An angle is smaller than its tangent.
    SOUND_PRODUCTS.contains(&along)
        && a.w == b.w
        && a.w.is_finite()
        && from.cross(to).length_squared() <= tangent * tangent
}
