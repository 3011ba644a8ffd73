//! A triangle, line or point in the world.

use glam::{DVec3, Vec4};

use super::drawing::DrawnScene;
use super::part::DrawnPart;
use crate::geometry::Bounds;
use crate::model::{FaceLabels, Meaning, Name, OtherAttribute, StoredPrimitive};

/// A triangle narrower than this share of its part's bound has no area to speak of.
const NEGLIGIBLE_WIDTH: f64 = 1.0 / 64.0;

pub(crate) struct Face<'a> {
    /// Counter-clockwise from the front. Lines and points repeat their last.
    pub corners: [DVec3; 3],
    vertices: [u32; 3],
    pub address: FaceAddress,
    pub name: &'a Name<'a>,
    pub part: &'a DrawnPart<'a>,
    pub primitive: &'a StoredPrimitive<'a>,
}

/// A face's part in the drawing, its primitive in the mesh, and its index in the primitive.
#[derive(Clone, Copy)]
pub(crate) struct FaceAddress {
    pub part: u32,
    pub primitive: u32,
    pub face: u32,
}

/// The point of a face that is nearest to another point.
#[derive(Clone, Copy)]
pub(crate) struct NearestPoint {
    /// Of the face's corners.
    pub weights: DVec3,
    pub distance: f64,
}

impl<'a> DrawnScene<'a> {
    /// These faces of one primitive of one part. One with a corner that is not finite draws
    /// nothing, and is left out.
    #[inline]
    pub fn faces<'d>(
        &'d self,
        part: u32,
        primitive: u32,
        faces: impl Iterator<Item = u32>,
    ) -> impl Iterator<Item = Face<'d>> {
        let drawn = &self.parts[part as usize];
        let stored = &drawn.primitives()[primitive as usize];
        let is_reversed = stored.has_triangles() && drawn.is_mirrored();
        let faces = faces.map(move |face| {
            let [a, b, c] = stored.face(face);
            let vertices = if is_reversed { [a, c, b] } else { [a, b, c] };
            let name =
                stored.named_ids.as_ref().and_then(|ids| drawn.model.names.of_element(ids, a));
            let position = |corner: usize| drawn.position(stored, vertices[corner]);
            Face {
                corners: [position(0), position(1), position(2)],
                vertices,
                address: FaceAddress { part, primitive, face },
                name: name.unwrap_or(drawn.name),
                part: drawn,
                primitive: stored,
            }
        });
        faces.filter(|face| face.centroid().is_finite())
    }

    /// All faces of one primitive of one part, in the order in which they are drawn.
    pub fn faces_in_order(&self, part: u32, primitive: u32) -> impl Iterator<Item = Face<'_>> {
        let count = self.parts[part as usize].primitives()[primitive as usize].face_count();
        self.faces(part, primitive, 0..count as u32)
    }
}

impl Face<'_> {
    /// `None` unless names are compared.
    pub fn labels(&self) -> Option<FaceLabels<'_>> {
        let ids = self.primitive.named_ids.as_ref();
        Some(FaceLabels {
            labels: self.part.model.labels.as_ref()?,
            node: self.part.node,
            mesh: self.part.mesh,
            primitive_extras: self.primitive.extras,
            row: ids.and_then(|ids| ids.table_row(self.vertices[0])).or(self.part.row),
        })
    }

    pub fn is_triangle(&self) -> bool {
        self.primitive.has_triangles()
    }

    /// Equal for the faces of a drawing that are made of the same vertices.
    pub fn vertex_key(&self) -> [u32; 5] {
        let [a, b, c] = self.vertices;
        [self.address.part, self.address.primitive, a, b, c]
    }

    /// How far its points may move. It is zero on the side that is being checked.
    #[inline]
    pub fn bound(&self) -> f64 {
        self.part.limits.distance
    }

    /// Whether it is of a kind that may be simplified. Skins and morphs are not, nor are lines and points.
    #[inline]
    pub fn can_be_simplified(&self) -> bool {
        self.is_triangle() && self.part.skinning.is_none() && self.primitive.target_count() == 0
    }

    /// How far its surface may move: its bound, or more if it may be simplified.
    #[inline]
    pub fn reach(&self) -> f64 {
        let simplified = self.part.limits.simplified;
        if simplified > self.bound() && self.can_be_simplified() {
            simplified
        } else {
            self.bound()
        }
    }

    #[inline]
    pub fn bounds(&self) -> Bounds {
        let [a, b, c] = self.corners;
        Bounds { low: a.min(b).min(c), high: a.max(b).max(c) }
    }

    #[inline]
    pub fn centroid(&self) -> DVec3 {
        let [a, b, c] = self.corners;
        if self.is_triangle() { (a + b + c) * (1.0 / 3.0) } else { a.midpoint(b) }
    }

    /// Twice the area, along the front.
    #[inline]
    pub fn area_vector(&self) -> DVec3 {
        let [a, b, c] = self.corners;
        (b - a).cross(c - a)
    }

    #[inline]
    pub fn is_opposed_to(&self, other: &Self) -> bool {
        self.area_vector().dot(other.area_vector()) < 0.0
    }

    /// The ends of the edge that leaves a corner.
    #[inline]
    pub fn edge(&self, corner: usize) -> [DVec3; 2] {
        [self.corners[corner], self.corners[(corner + 1) % 3]]
    }

    /// The distance across it at its narrowest; for a line, its length.
    pub fn width(&self) -> f64 {
        let [a, b, c] = self.corners;
        let longest = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
        if self.is_triangle() && longest > 0.0 {
            (self.area_vector().length_squared() / longest).sqrt()
        } else {
            longest.sqrt()
        }
    }

    /// Whether moving its corners by `bound` could turn it over.
    pub fn is_sliver(&self, bound: f64) -> bool {
        self.is_triangle() && self.width() <= 2.0 * bound
    }

    /// Whether it is a triangle that draws nothing to speak of.
    pub fn is_negligible(&self, bound: f64) -> bool {
        self.is_triangle() && self.width() <= NEGLIGIBLE_WIDTH * bound
    }

    #[inline]
    pub fn point(&self, weights: DVec3) -> DVec3 {
        let [a, b, c] = self.corners;
        a + (b - a) * weights.y + (c - a) * weights.z
    }

    pub fn nearest(&self, point: DVec3) -> NearestPoint {
        let [a, b, c] = self.corners;
        let (a, b, c) = (a - point, b - point, c - point);
        let normal = self.area_vector();
        let areas =
            DVec3::new(b.cross(c).dot(normal), c.cross(a).dot(normal), a.cross(b).dot(normal));
        let mut best = NearestPoint { weights: DVec3::X, distance: f64::INFINITY };
        let mut consider = |weights: DVec3| {
            let distance = (a * weights.x + b * weights.y + c * weights.z).length_squared();
            if distance < best.distance {
                best = NearestPoint { weights, distance };
            }
        };
        if areas.min_element() > 0.0 {
            consider(areas / areas.element_sum());
        }
        // The areas of a sliver are mostly rounding, so its edges are always tried.
        for (corner, from, to) in [(0, a, b), (1, b, c), (2, c, a)] {
            let along = to - from;
            let share = -from.dot(along) / along.length_squared().max(f64::MIN_POSITIVE);
            let share = share.clamp(0.0, 1.0);
            consider(DVec3::AXES[corner].lerp(DVec3::AXES[(corner + 1) % 3], share));
        }
        NearestPoint { distance: best.distance.sqrt(), ..best }
    }

    /// The normal at each corner, if the primitive stores any.
    #[inline]
    pub fn normals(&self) -> Option<[Vec4; 3]> {
        let (normals, part) = (self.primitive.normals.as_ref()?, self.part);
        // Inlined, the roots and divisions of the three corners overlap.
        Some(self.at_corners(
            #[inline(always)]
            |vertex| part.normal(self.primitive, vertex, normals.at(vertex, part.weights)),
        ))
    }

    /// The product of the material's, the instance's and each corner's colour.
    #[inline]
    pub fn colours(&self) -> [Vec4; 3] {
        let base = self.base_colour();
        match &self.primitive.colours {
            Some(colours) => self.at_corners(|vertex| base * colours.at(vertex, self.part.weights)),
            None => [base; 3],
        }
    }

    /// The product of the material's and the instance's colour.
    #[inline]
    pub fn base_colour(&self) -> Vec4 {
        self.primitive.appearance.base_colour * self.part.instance_colour
    }

    pub fn values(&self, attribute: &OtherAttribute) -> [Vec4; 3] {
        self.at_corners(|vertex| {
            let stored = attribute.data.at(vertex, self.part.weights);
            match attribute.meaning {
                Meaning::Tangent => self.part.tangent(self.primitive, vertex, stored),
                _ => stored,
            }
        })
    }

    pub fn joint_marks(&self) -> [Vec4; 3] {
        self.at_corners(|vertex| self.part.joint_mark(self.primitive, vertex))
    }

    #[inline]
    fn at_corners(&self, value: impl Fn(u32) -> Vec4) -> [Vec4; 3] {
        let [a, b, c] = self.vertices;
        [value(a), value(b), value(c)]
    }
}
