//! Keeps a stand-in from cutting through a surface that lies just over or under its piece.

use glam::{DVec3, Vec3};
use meshtwin_core::geometry::thickness::{doubled_area, triangles};
use meshtwin_core::{Primitive, Shape};

use super::Level;
use super::piece::{Piece, PointKey, faces, key_of};
use crate::{Layer, Layers};

/// A surface has about this many triangles for each of its points.
const FACES_PER_POINT: f64 = 2.0;
/// A surface is held throughout from this share of its points on.
const NEARLY_ALL: f64 = 0.95;

/// What another surface asks of a point that lies close to it, in the units of the world.
#[derive(Clone, Copy, Debug)]
pub struct Clearance {
    /// How far the faces between such points may move along their normals.
    pub room: f64,
    /// The two surfaces overlap too little to matter to a level of a greater distance than this.
    pub coarsest: f64,
}

/// The points of one drawing of a piece that have a [`Clearance`], in the order of their keys.
#[derive(Default)]
pub struct HeldPoints(Vec<HeldPoint>);

struct HeldPoint {
    key: PointKey,
    clearance: Clearance,
    /// How far it stands off from the middle of its neighbours, in the piece's units.
    height: f32,
}

/// Sums over the faces around a point.
#[derive(Clone, Default)]
struct Ring {
    faces: f32,
    area: Vec3,
    /// From the point to the middle of each face's opposite edge.
    offsets: Vec3,
}

/// The points that have less room than a level allows, in order, with their room in the piece's units.
/// That is rounded down to a level, so that copies in like places share a stand-in.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Rooms(Vec<(PointKey, Level)>);

impl HeldPoints {
    /// `clearance_at` is given points in the piece's coordinates.
    pub fn new(piece: &Piece, clearance_at: impl Fn(DVec3) -> Option<Clearance>) -> Self {
        let corners = piece.primitives.iter().flat_map(Primitive::corner_positions);
        let mut keys: Vec<PointKey> = corners.map(|corner| key_of(corner.as_vec3())).collect();
        keys.sort_unstable();
        keys.dedup();
        let held = |key: PointKey| {
            let clearance = clearance_at(Vec3::from(key.map(f32::from_bits)).as_dvec3())?;
            Some(HeldPoint { key, clearance, height: 0.0 })
        };
        let mut points = Self(keys.into_iter().filter_map(held).collect());
        points.measure_heights(piece);
        points
    }

    fn measure_heights(&mut self, piece: &Piece) {
        let mut rings = vec![Ring::default(); self.0.len()];
        for corners in faces(&piece.primitives).take_while(|_| !self.0.is_empty()) {
            let (area, sum) = (doubled_area(corners).as_vec3(), corners.iter().sum::<DVec3>());
            for corner in corners {
                let key = key_of(corner.as_vec3());
                if let Ok(index) = self.0.binary_search_by_key(&key, |point| point.key) {
                    rings[index].faces += 1.0;
                    rings[index].area += area;
                    rings[index].offsets += (sum - 3.0 * corner).as_vec3() / 2.0;
                }
            }
        }
        for (point, ring) in self.0.iter_mut().zip(rings) {
            point.height = ring.offsets.dot(ring.area.normalize_or_zero()).abs() / ring.faces;
        }
    }

    fn tighter_than(&self, distance: f64) -> impl Iterator<Item = &HeldPoint> {
        self.0.iter().filter(move |HeldPoint { clearance, .. }| {
            clearance.room < distance && distance < clearance.coarsest
        })
    }

    /// Their rooms at a `distance` in the world, for a piece that is drawn at this `scale`.
    pub(super) fn rooms(&self, distance: f64, scale: f64) -> Rooms {
        let room = |point: &HeldPoint| (point.key, Level::at_most(point.clearance.room / scale));
        Rooms(self.tighter_than(distance).map(room).collect())
    }

    /// A low estimate of the faces that those rooms keep. A point's height grows with the area of its
    /// faces, so the share of the points that must stay is about their height over their room.
    pub(super) fn least_faces(&self, distance: f64, scale: f64) -> f64 {
        let share =
            |point: &HeldPoint| (f64::from(point.height) * scale / point.clearance.room).min(1.0);
        FACES_PER_POINT * self.tighter_than(distance).map(share).sum::<f64>()
    }
}

impl Rooms {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn at(&self, point: Vec3) -> Option<f64> {
        let index = self.0.binary_search_by_key(&key_of(point), |&(key, _)| key).ok()?;
        Some(self.0[index].1.distance())
    }

    /// The median room, if nearly every point of a surface with so many faces has one.
    pub fn throughout(&self, faces: usize) -> Option<Level> {
        if FACES_PER_POINT * (self.0.len() as f64) < NEARLY_ALL * faces as f64 {
            return None;
        }
        let mut rooms: Vec<Level> = self.0.iter().map(|&(_, room)| room).collect();
        rooms.sort_unstable();
        rooms.get(rooms.len() / 2).copied()
    }

    /// The room of the tightest point, or infinity.
    pub fn least(&self) -> f64 {
        self.0.iter().map(|&(_, room)| room).min().map_or(f64::INFINITY, Level::distance)
    }

    /// For each point of the shape, the layers of those faces around it that have a room at each corner.
    pub fn layers(&self, shape: &Shape) -> Vec<Layers> {
        if self.is_empty() {
            return Vec::new();
        }
        let rooms: Vec<Option<f64>> = shape.points().iter().map(|&point| self.at(point)).collect();
        let mut layers = vec![Layers::default(); rooms.len()];
        for face in triangles(shape).map(|face| face.map(|point| point as usize)) {
            let [Some(a), Some(b), Some(c)] = face.map(|point| rooms[point]) else { continue };
            let corners = face.map(|point| shape.points()[point].as_dvec3());
            let normal = doubled_area(corners).normalize_or_zero();
            for (point, room) in face.into_iter().zip([a, b, c]) {
                layers[point].add(Layer { normal, room });
            }
        }
        layers
    }
}
