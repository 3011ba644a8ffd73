//! A mesh reduced to what matching needs.

use std::hash::{Hash, Hasher};

use glam::{DMat3, DQuat, DVec3, Vec3};
use rustc_hash::FxHasher;

use super::error::ShapeError;
use super::primitive::Primitive;
use super::weld::{PointId, Weld};
use crate::math::matrix::outer;
use crate::math::svd::svd;

/// Primitives that move as one, welded and measured. Two shapes match when each primitive matches
/// the one at the same index, under one transform.
#[derive(Clone, Debug)]
pub struct Shape<'a> {
    pub(crate) primitives: Box<[Primitive<'a>]>,
    pub(crate) points: Box<[Vec3]>,
    pub(crate) weld: Weld,
    pub(crate) resolution: f64,
    pub(crate) centre: DVec3,
    pub(crate) radius: f64,
    /// The principal axes of the points.
    pub(crate) principal: DQuat,
    /// The standard deviation of the points along each principal axis, largest first.
    pub(crate) spreads: DVec3,
    /// The middle of the range of [`Primitive::attribute_key`] over the vertices.
    pub(crate) attribute_key: f32,
    vertex_count: u32,
}

impl<'a> Shape<'a> {
    /// Welds `primitives`. Positions closer than `resolution` count as one point; a good value is
    /// two f32 steps at the largest coordinate in the scene.
    pub fn new(mut primitives: Vec<Primitive<'a>>, resolution: f64) -> Result<Self, ShapeError> {
        if primitives.is_empty() {
            return Err(ShapeError::NoPrimitives);
        }
        for (index, primitive) in primitives.iter_mut().enumerate() {
            primitive.attributes.sort_by_key(|attribute| attribute.name);
            let fits = primitive.layout().all(|(.., width)| (1..=4).contains(&width));
            if primitive.positions.width() != 3 || !fits {
                return Err(ShapeError::WrongWidth { primitive: index });
            }
        }
        let resolution = resolution.max(0.0);
        let (weld, points) = Weld::new(&primitives, resolution)?;

        let (mut least, mut most, mut vertex_count) = (f32::MAX, f32::MIN, 0);
        for (primitive, map) in primitives.iter().zip(&weld.maps) {
            vertex_count += map.used().count() as u32;
            // Without UVs, colours or the like, one vertex has the key of all.
            let keyed = if primitive.has_attribute_keys() { usize::MAX } else { 1 };
            for (vertex, _) in map.used().take(keyed) {
                let value = primitive.attribute_key(vertex);
                (least, most) = (least.min(value), most.max(value));
            }
        }

        let share = 1.0 / points.len() as f64;
        let centre = points.iter().map(|point| point.as_dvec3()).sum::<DVec3>() * share;
        let (mut covariance, mut furthest) = (DMat3::ZERO, 0.0_f64);
        for point in &points {
            let offset = point.as_dvec3() - centre;
            covariance += outer(offset, offset);
            furthest = furthest.max(offset.length_squared());
        }
        let principal = svd(covariance * share);
        Ok(Self {
            primitives: primitives.into(),
            points,
            weld,
            resolution,
            centre,
            radius: furthest.sqrt(),
            principal: DQuat::from_mat3(&principal.right).normalize(),
            spreads: principal.values.abs().map(f64::sqrt),
            attribute_key: least / 2.0 + most / 2.0,
            vertex_count,
        })
    }

    /// The primitives, each with its attributes sorted by name.
    pub fn primitives(&self) -> &[Primitive<'a>] {
        &self.primitives
    }

    /// The distinct positions that the faces use.
    pub fn points(&self) -> &[Vec3] {
        &self.points
    }

    /// Each face of one primitive, as indices into [`Self::points`]. Lines and points repeat their
    /// last corner, and so may a triangle that welding has collapsed.
    ///
    /// # Panics
    /// If the shape has no such primitive.
    #[inline]
    pub fn faces(&self, primitive: usize) -> impl Iterator<Item = [u32; 3]> + Clone {
        let (map, primitive) = (&self.weld.maps[primitive], &self.primitives[primitive]);
        (0..primitive.face_count()).map(
            #[inline(always)]
            move |face| {
                let [a, b, c] = primitive.face(face);
                [map.point(a).0, map.point(b).0, map.point(c).0]
            },
        )
    }

    /// Adds the point at each corner of a primitive to `list`. This is several times as fast as
    /// going through its [faces](Self::faces).
    pub(crate) fn add_corners(&self, primitive: usize, list: &mut Vec<u32>) {
        let start = list.len();
        list.extend(self.primitives[primitive].corners());
        self.weld.maps[primitive].replace_by_points(&mut list[start..]);
    }

    /// One of [`Self::faces`].
    ///
    /// # Panics
    /// If the shape has no such primitive or face.
    #[inline]
    pub fn face(&self, primitive: usize, face: usize) -> [u32; 3] {
        self.primitives[primitive]
            .face(face)
            .map(|vertex| self.weld.maps[primitive].point(vertex).0)
    }

    /// The number of vertices that the faces use.
    pub fn vertex_count(&self) -> usize {
        self.vertex_count as usize
    }

    /// The mean of the points.
    pub fn centre(&self) -> DVec3 {
        self.centre
    }

    /// The distance from the centre to the furthest point.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// The distance below which positions count as one point.
    pub fn resolution(&self) -> f64 {
        self.resolution
    }

    /// Whether every vertex lies exactly on its point.
    pub fn is_exactly_welded(&self) -> bool {
        self.weld.spread == 0.0
    }

    #[inline]
    pub(crate) fn position(&self, point: PointId) -> DVec3 {
        self.points[point.index()].as_dvec3()
    }

    /// 3 for a solid, 2 for a flat shape, 1 for a straight one and 0 for a point.
    pub(crate) fn rank(&self) -> usize {
        self.spreads.to_array().iter().filter(|&&spread| spread > self.resolution).count()
    }

    /// The thinnest extent in units of the resolution. The higher it is, the less the shape's
    /// rounding errors grow when it is scaled to replace another.
    pub(crate) fn precision(&self) -> f64 {
        self.spreads[self.rank().saturating_sub(1)] / self.resolution.max(f64::MIN_POSITIVE)
    }

    pub(crate) fn layout_hash(&self) -> u64 {
        let mut hasher = FxHasher::default();
        for primitive in &self.primitives {
            primitive.topology.hash(&mut hasher);
            primitive.layout().for_each(|attribute| attribute.hash(&mut hasher));
        }
        hasher.finish()
    }

    pub(crate) fn has_layout_of(&self, other: &Shape) -> bool {
        let mut pairs = self.primitives.iter().zip(&other.primitives);
        self.primitives.len() == other.primitives.len()
            && pairs.all(|(a, b)| a.topology == b.topology && a.layout().eq(b.layout()))
    }
}
