//! The input: borrowed vertex data and the faces that use it.

use std::borrow::Cow;
use std::ops::Range;

use glam::{Vec3, Vec3A, Vec4};
use rayon::prelude::*;

use crate::geometry::Bounds;

/// One vector of one to four floats for each vertex.
#[derive(Clone, Copy, Debug)]
pub struct Values<'a> {
    data: &'a [f32],
    width: u32,
    stride: u32,
}

impl<'a> Values<'a> {
    /// Tightly packed vectors of `width` floats.
    pub fn new(data: &'a [f32], width: u32) -> Self {
        Self::strided(data, width, width)
    }

    /// Vectors of `width` floats that start every `stride` floats, as in an interleaved buffer.
    pub fn strided(data: &'a [f32], width: u32, stride: u32) -> Self {
        Self { data, width, stride: stride.max(1) }
    }

    /// The number of floats in each vector.
    #[inline]
    pub fn width(&self) -> usize {
        self.width as usize
    }

    /// The vector of one vertex, if there is such a vertex.
    #[inline]
    pub fn get(&self, vertex: u32) -> Option<&'a [f32]> {
        let start = vertex as usize * self.stride as usize;
        self.data.get(start..start + self.width())
    }

    pub(crate) fn count(&self) -> usize {
        self.data.len().checked_sub(self.width()).map_or(0, |rest| rest / self.stride as usize + 1)
    }

    #[inline]
    pub(crate) fn vec3(&self, vertex: u32) -> Vec3 {
        let start = vertex as usize * self.stride as usize;
        Vec3::from_slice(&self.data[start..start + 3])
    }

    /// The vector of one vertex, padded with zeros. It is NaN if there is no such vertex.
    #[inline]
    pub fn padded(&self, vertex: u32) -> Vec4 {
        match self.get(vertex) {
            Some(&[x]) => Vec4::new(x, 0.0, 0.0, 0.0),
            Some(&[x, y]) => Vec4::new(x, y, 0.0, 0.0),
            Some(&[x, y, z]) => Vec4::new(x, y, z, 0.0),
            Some(&[x, y, z, w]) => Vec4::new(x, y, z, w),
            _ => Vec4::NAN,
        }
    }
}

/// The vertex at each corner of each face.
#[derive(Clone, Debug)]
pub enum Indices<'a> {
    /// Every vertex once, in order.
    Sequential,
    /// 16-bit indices.
    U16(&'a [u16]),
    /// 32-bit indices.
    U32(Cow<'a, [u32]>),
}

/// What a face is. Expand strips, fans and loops into these lists first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topology {
    /// One corner a face.
    Points,
    /// Two corners a face.
    Lines,
    /// Three corners a face, counter-clockwise seen from the front.
    Triangles,
}

impl Topology {
    /// The number of corners that one face has.
    pub fn corners(self) -> usize {
        match self {
            Self::Points => 1,
            Self::Lines => 2,
            Self::Triangles => 3,
        }
    }
}

/// How an attribute moves with its shape, and which tolerance applies to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AttributeKind {
    /// A direction that moves by the inverse transpose.
    Normal,
    /// A direction that moves with the surface; a mirror negates its fourth component.
    Tangent,
    /// Texture coordinates.
    Uv,
    /// A colour with components from 0 to 1.
    Colour,
    /// Anything else. It must be equal.
    Exact,
}

/// Vertex data other than positions.
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    /// Attributes are compared with those of the same name.
    pub name: &'a str,
    /// How it is compared.
    pub kind: AttributeKind,
    /// One vector for each vertex.
    pub values: Values<'a>,
}

/// Faces of one topology over one set of vertices.
#[derive(Clone, Debug)]
pub struct Primitive<'a> {
    /// What a face is.
    pub topology: Topology,
    /// Three floats for each vertex.
    pub positions: Values<'a>,
    /// The faces. Corners left over after the last whole face are ignored.
    pub indices: Indices<'a>,
    /// The other vertex data.
    pub attributes: Vec<Attribute<'a>>,
}

impl<'a> Primitive<'a> {
    /// The position at each corner of each face. It is NaN for an index that is out of range.
    pub fn corner_positions(&self) -> impl Iterator<Item = glam::DVec3> {
        self.corners().map(|vertex| self.position_or_nan(vertex))
    }

    /// Likewise the positions of one triangle's corners.
    #[inline]
    pub fn face_positions(&self, face: usize) -> [glam::DVec3; 3] {
        let [a, b, c] = self.face(face);
        [self.position_or_nan(a), self.position_or_nan(b), self.position_or_nan(c)]
    }

    /// The box around the positions that faces use, if they are all in range and finite.
    pub fn bounds(&self) -> Option<Bounds> {
        /// Only a huge mesh is worth dividing among threads.
        const CORNERS_PER_TASK: usize = 1 << 18;
        let count = self.corner_count();
        if count <= CORNERS_PER_TASK {
            return self.bounds_of(0..count);
        }
        let starts = (0..count).into_par_iter().step_by(CORNERS_PER_TASK);
        let boxes = starts.map(|start| self.bounds_of(start..count.min(start + CORNERS_PER_TASK)));
        boxes.try_reduce_with(|a, b| Some(a.union(b)))?
    }

    fn bounds_of(&self, corners: Range<usize>) -> Option<Bounds> {
        let start = (Vec3A::INFINITY, Vec3A::NEG_INFINITY, Vec3A::ZERO);
        // `min` and `max` pass over NaN. A sum of zero times each point does not.
        let (low, high, zero) =
            self.vertices_at(corners).fold(start, |(low, high, zero), vertex| {
                let point = self.positions.get(vertex).map_or(Vec3A::NAN, Vec3A::from_slice);
                (low.min(point), high.max(point), zero + point * 0.0)
            });
        zero.is_finite().then(|| Bounds { low: low.as_dvec3(), high: high.as_dvec3() })
    }

    #[inline]
    fn position_or_nan(&self, vertex: u32) -> glam::DVec3 {
        self.positions.get(vertex).map_or(Vec3::NAN, Vec3::from_slice).as_dvec3()
    }

    /// A primitive with positions only.
    pub fn new(topology: Topology, positions: Values<'a>, indices: Indices<'a>) -> Self {
        Self { topology, positions, indices, attributes: Vec::new() }
    }

    /// Adds an attribute.
    #[must_use]
    pub fn with(mut self, name: &'a str, kind: AttributeKind, values: Values<'a>) -> Self {
        self.attributes.reserve_exact(1);
        self.attributes.push(Attribute { name, kind, values });
        self
    }

    /// Makes a primitive that draws other faces over the same vertices.
    #[must_use]
    pub fn with_indices(&self, indices: Vec<u32>) -> Self {
        let indices = Indices::U32(indices.into());
        Self { indices, attributes: self.attributes.clone(), ..*self }
    }

    /// Keeps only these runs of faces. A single run of borrowed indices stays borrowed.
    pub(crate) fn with_faces(&self, runs: &[Range<u32>]) -> Self {
        let each = self.topology.corners();
        let corners = |run: &Range<u32>| run.start as usize * each..run.end as usize * each;
        let indices = match (runs, &self.indices) {
            ([run], Indices::U16(all)) => Indices::U16(&all[corners(run)]),
            ([run], Indices::U32(Cow::Borrowed(all))) => Indices::U32(all[corners(run)].into()),
            _ => Indices::U32(
                runs.iter().flat_map(corners).map(|corner| self.vertex_at(corner)).collect(),
            ),
        };
        Self { indices, attributes: self.attributes.clone(), ..*self }
    }

    /// The number of whole faces.
    pub fn face_count(&self) -> usize {
        let corners = match &self.indices {
            Indices::Sequential => self.positions.count(),
            Indices::U16(indices) => indices.len(),
            Indices::U32(indices) => indices.len(),
        };
        corners / self.topology.corners()
    }

    /// The vertex at each corner of each whole face.
    pub fn corners(&self) -> impl Iterator<Item = u32> + Clone {
        self.vertices_at(0..self.corner_count())
    }

    fn vertices_at(&self, corners: Range<usize>) -> impl Iterator<Item = u32> + Clone {
        // Two of the three are empty. Unlike a match for each corner, a chain folds in tight loops.
        let (narrow, wide, sequential): (&[u16], &[u32], _) = match &self.indices {
            Indices::U16(indices) => (&indices[corners], &[], 0..0),
            Indices::U32(indices) => (&[], &indices[corners], 0..0),
            Indices::Sequential => (&[], &[], corners.start as u32..corners.end as u32),
        };
        narrow.iter().map(|&index| index.into()).chain(wide.iter().copied()).chain(sequential)
    }

    /// Whether `other` stores its indices in the same way, and each is greater by `shift`, wrapping.
    pub(crate) fn has_shifted_indices(&self, other: &Self, shift: u32) -> bool {
        /// Without an early exit, this compares many at once.
        fn are_shifted<T: Copy + Into<u32>>(ours: &[T], theirs: &[T], shift: u32) -> bool {
            let pairs = ours.iter().zip(theirs);
            pairs.fold(true, |all, (&a, &b)| all & (a.into().wrapping_add(shift) == b.into()))
        }
        self.corner_count() == other.corner_count()
            && match (&self.indices, &other.indices) {
                (Indices::Sequential, Indices::Sequential) => shift == 0,
                (Indices::U16(ours), Indices::U16(theirs)) => are_shifted(ours, theirs, shift),
                (Indices::U32(ours), Indices::U32(theirs)) => are_shifted(ours, theirs, shift),
                _ => false,
            }
    }

    /// The number of corners of whole faces.
    pub fn corner_count(&self) -> usize {
        self.face_count() * self.topology.corners()
    }

    #[inline]
    fn vertex_at(&self, corner: usize) -> u32 {
        match &self.indices {
            Indices::Sequential => corner as u32,
            Indices::U16(indices) => indices[corner].into(),
            Indices::U32(indices) => indices[corner],
        }
    }

    /// The vertices of one face. Lines and points repeat their last corner.
    ///
    /// # Panics
    /// If the primitive has indices, but not that many.
    #[inline(always)]
    pub fn face(&self, face: usize) -> [u32; 3] {
        match (self.topology, &self.indices) {
            (Topology::Triangles, Indices::U16(all)) => {
                let [a, b, c] = all.as_chunks().0[face];
                [a.into(), b.into(), c.into()]
            }
            (Topology::Triangles, Indices::U32(all)) => all.as_chunks().0[face],
            _ => self.face_by_corners(face),
        }
    }

    fn face_by_corners(&self, face: usize) -> [u32; 3] {
        let corners = self.topology.corners();
        let at = |corner: usize| self.vertex_at(face * corners + corner.min(corners - 1));
        [at(0), at(1), at(2)]
    }

    /// Whether it has an attribute that goes into [`Self::attribute_key`].
    pub(crate) fn has_attribute_keys(&self) -> bool {
        let mut kinds = self.attributes.iter().map(|attribute| attribute.kind);
        kinds.any(|kind| !matches!(kind, AttributeKind::Normal | AttributeKind::Tangent))
    }

    /// One number made from the UVs, colours and exact attributes of a vertex, which no transform
    /// changes. Within the default tolerances it moves by no more than a UV may.
    #[inline]
    pub(crate) fn attribute_key(&self, vertex: u32) -> f32 {
        /// Unequal, so that swapped components give another key. They sum to one.
        const COMPONENT_WEIGHTS: Vec4 = Vec4::new(0.47, 0.29, 0.17, 0.07);
        /// The default tolerance of UVs over that of colours.
        const COLOUR_WEIGHT: f32 = 0.025;

        let mut sum = 0.0;
        for attribute in &self.attributes {
            let weight = match attribute.kind {
                AttributeKind::Normal | AttributeKind::Tangent => continue,
                AttributeKind::Colour => COLOUR_WEIGHT,
                AttributeKind::Uv | AttributeKind::Exact => 1.0,
            };
            sum += weight * attribute.values.padded(vertex).dot(COMPONENT_WEIGHTS);
        }
        sum / self.attributes.len().max(1) as f32
    }

    /// What two primitives must have in common to be comparable.
    pub(crate) fn layout(&self) -> impl Iterator<Item = (&'a str, AttributeKind, usize)> {
        self.attributes
            .iter()
            .map(|attribute| (attribute.name, attribute.kind, attribute.values.width()))
    }
}
