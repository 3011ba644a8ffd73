//! Reduces vertices to the distinct points that faces use, so that a triangle soup and an indexed
//! copy agree.

use glam::Vec3;

use super::error::ShapeError;
use super::primitive::Primitive;
use crate::math::point_grid::WeldingGrid;

/// Marks a vertex that no face uses, and that therefore has no point.
const UNUSED: u32 = u32::MAX;
/// With more vertices than this in its range for each corner, a primitive lists those it uses.
const MOST_SLOTS_PER_CORNER: usize = 8;
/// With this many vertices, welding one mostly waits for memory.
const OUTGROWS_CACHE: usize = 1 << 16;
/// The number of vertices whose look-ups are read ahead together.
const PREFETCH_RUN: usize = 128;

/// The index of a welded point in its shape. Plain `u32`s are vertices of a primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PointId(pub u32);

impl PointId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Weld {
    /// The vertex map of each primitive.
    pub maps: Box<[VertexMap]>,
    /// The furthest that a vertex lies from its point.
    pub spread: f64,
}

impl Weld {
    /// Welds the primitives, and also returns the points in the order of their first vertex.
    pub fn new(
        primitives: &[Primitive],
        resolution: f64,
    ) -> Result<(Self, Box<[Vec3]>), ShapeError> {
        let mut maps = Vec::with_capacity(primitives.len());
        for (index, primitive) in primitives.iter().enumerate() {
            maps.push(VertexMap::new(index, primitive)?);
        }
        let mut welding = WeldingGrid::new(maps.iter().map(VertexMap::len).sum(), resolution);
        for (index, (primitive, map)) in primitives.iter().zip(&mut maps).enumerate() {
            let (first_point, count) = (welding.points().len(), map.len());
            for slot in 0..count {
                if count >= OUTGROWS_CACHE && slot % PREFETCH_RUN == 0 {
                    let coming =
                        (slot..count.min(slot + PREFETCH_RUN)).map(|ahead| map.slots.vertex(ahead));
                    welding.prefetch(coming.map(|vertex| primitive.positions.vec3(vertex)));
                }
                if map.points[slot] == UNUSED {
                    continue;
                }
                let vertex = map.slots.vertex(slot);
                let position = primitive.positions.vec3(vertex);
                if !position.is_finite() {
                    return Err(ShapeError::NotFinite { primitive: index, vertex });
                }
                map.points[slot] = welding.weld(position);
            }
            if welding.points().len() - first_point == count {
                (map.points, map.first_point) = (Box::default(), first_point as u32);
            }
        }
        Ok((
            Self { maps: maps.into(), spread: welding.furthest_squared.sqrt().into() },
            welding.points().into(),
        ))
    }
}

/// The point of each vertex that a primitive uses. Its size follows the faces, not the vertex
/// data, which thousands of small primitives may share.
#[derive(Clone, Debug)]
pub(crate) struct VertexMap {
    slots: Slots,
    /// The point of each slot. Empty if each slot has its own, counted from `first_point`.
    points: Box<[u32]>,
    first_point: u32,
}

/// Numbers the vertices that a primitive may use from zero.
#[derive(Clone, Debug)]
enum Slots {
    Run { first: u32, count: u32 },
    Sorted(Box<[u32]>),
}

impl Slots {
    #[inline]
    fn vertex(&self, slot: usize) -> u32 {
        match self {
            Self::Run { first, .. } => first + slot as u32,
            Self::Sorted(vertices) => vertices[slot],
        }
    }
}

impl VertexMap {
    fn new(index: usize, primitive: &Primitive) -> Result<Self, ShapeError> {
        let corners = primitive.corners();
        let (first, last) = corners.clone().fold((u32::MAX, 0), |(a, b), v| (a.min(v), b.max(v)));
        if primitive.corner_count() == 0 {
            return Err(ShapeError::NoFaces { primitive: index });
        }
        let attributes = primitive.attributes.iter().map(|attribute| attribute.values);
        if attributes.chain([primitive.positions]).any(|values| values.get(last).is_none()) {
            return Err(ShapeError::IndexOutOfRange { primitive: index, vertex: last });
        }
        let span = (last - first) as usize + 1;
        let (slots, points) = if span > MOST_SLOTS_PER_CORNER * primitive.corner_count() {
            let mut vertices: Vec<u32> = corners.collect();
            vertices.sort_unstable();
            vertices.dedup();
            (Slots::Sorted(vertices.as_slice().into()), vec![0; vertices.len()])
        } else {
            let mut points = vec![UNUSED; span];
            corners.for_each(|vertex| points[(vertex - first) as usize] = 0);
            (Slots::Run { first, count: span as u32 }, points)
        };
        Ok(Self { slots, points: points.into(), first_point: 0 })
    }

    /// The number of slots.
    pub fn len(&self) -> usize {
        match &self.slots {
            Slots::Run { count, .. } => *count as usize,
            Slots::Sorted(vertices) => vertices.len(),
        }
    }

    /// A small number that is unique to a used vertex.
    #[inline]
    pub fn slot(&self, vertex: u32) -> usize {
        match &self.slots {
            Slots::Run { first, .. } => (vertex - first) as usize,
            Slots::Sorted(vertices) => vertices.partition_point(|&other| other < vertex),
        }
    }

    /// What to add, wrapping, to each of its vertices to get the one of `other` in the same slot.
    /// `None` unless that is one number, and both maps have the same point in each slot.
    pub fn shift_to(&self, other: &Self) -> Option<u32> {
        let (Slots::Run { first: from, .. }, Slots::Run { first: to, .. }) =
            (&self.slots, &other.slots)
        else {
            return None;
        };
        let is_alike = self.len() == other.len()
            && (self.first_point, &self.points) == (other.first_point, &other.points);
        is_alike.then(|| to.wrapping_sub(*from))
    }

    /// Replaces each of some used vertices by the index of its point.
    pub fn replace_by_points(&self, vertices: &mut [u32]) {
        let vertices = vertices.iter_mut();
        match (&self.slots, &*self.points) {
            (Slots::Run { first, .. }, []) => {
                vertices.for_each(|vertex| *vertex = *vertex - first + self.first_point);
            }
            (Slots::Run { first, .. }, points) => {
                vertices.for_each(|vertex| *vertex = points[(*vertex - first) as usize]);
            }
            (Slots::Sorted(_), _) => vertices.for_each(|vertex| *vertex = self.point(*vertex).0),
        }
    }

    #[inline]
    pub fn point(&self, vertex: u32) -> PointId {
        self.point_in(self.slot(vertex))
    }

    #[inline]
    fn point_in(&self, slot: usize) -> PointId {
        PointId(self.points.get(slot).map_or(self.first_point + slot as u32, |&point| point))
    }

    /// Each used vertex with its point.
    pub fn used(&self) -> impl Iterator<Item = (u32, PointId)> {
        let all = (0..self.len()).map(|slot| (self.slots.vertex(slot), self.point_in(slot)));
        all.filter(|(_, point)| point.0 != UNUSED)
    }
}
