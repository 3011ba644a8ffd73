//! What is drawn in place of one piece, and how a wide piece comes by it.

use std::sync::{Arc, PoisonError};

use glam::{DVec3, Vec3};
use meshtwin_core::{Deviation, Primitive, Shape, Topology};

use meshtwin_core::geometry::largest_stretch;

use super::block::Block;
use super::clearance::Rooms;
use super::piece::{Piece, faces, key_of};
use super::points::even_sample;
use super::{Level, PlacedPiece};
use crate::cover::{Compare, Coverer};
use crate::mesh::is_direction;
use crate::patch::PATCH_SIZE;
use crate::surface::Surface;
use crate::{Limits, simplify};

/// A box has another shading than a round piece, which shows if it is more than this many distances wide.
pub(super) const WIDEST_ROUND_PIECE: f64 = 4.0;
/// A wider piece becomes a box only if it is one, within this share of the distance.
const NEARLY_A_BOX: f64 = 0.25;
/// A piece with less than this share of its box's area is a sheet or a frame, and no solid.
const LEAST_AREA: f64 = 0.7;
/// The share by which a piece's thickness may change. A pipe keeps four sides, and so stays visible.
const THICKNESS: f64 = 0.3;
/// How far a vertex colour may be off, beyond what sliding by the distance explains.
const COLOUR: f32 = 4.0 / 255.0;
/// A large piece is first simplified patch by patch, by this share of the distance. What is left of it
/// is then cheap to measure as a whole.
const FIRST_ROUND: f64 = 0.6;
const LARGE_PIECE: usize = 4 * PATCH_SIZE;
/// Simplifying costs a piece its own normals, so it must leave no more than this share of the faces.
const WORTHWHILE: f64 = 0.8;

/// A large piece is simplified twice, and any other only in the last round.
#[derive(Clone, Copy, PartialEq)]
enum Round {
    /// It leaves the layers as they are, since nothing would tell which new faces lie in one.
    First,
    Last,
}

/// What is drawn in place of a piece.
#[derive(Clone)]
pub struct StandIn(pub(super) Form);

#[derive(Clone)]
pub(super) enum Form {
    /// The piece itself.
    Exact,
    Block(Block),
    /// Fewer faces over the same vertices: for each primitive of the piece, the vertex at each corner.
    Fewer(Arc<[Vec<u32>]>),
}

/// A stand-in, and how far it lies from its piece in both directions.
#[derive(Clone)]
pub(super) struct Measured {
    pub stand_in: StandIn,
    pub distance: f64,
}

impl Measured {
    pub const EXACT: Self = Self::new(Form::Exact, 0.0);

    pub const fn new(form: Form, distance: f64) -> Self {
        Self { stand_in: StandIn(form), distance }
    }
}

impl StandIn {
    pub(super) fn face_count(&self, piece: &Piece) -> usize {
        match &self.0 {
            Form::Exact => piece.face_count(),
            Form::Block(block) => block.triangle_count(),
            Form::Fewer(lists) => {
                let both = lists.iter().zip(&piece.primitives);
                both.map(|(list, primitive)| list.len() / primitive.topology.corners()).sum()
            }
        }
    }

    /// The corners of each face. Lines and points repeat their last.
    pub(super) fn faces(&self, piece: &Piece) -> Vec<[DVec3; 3]> {
        match &self.0 {
            Form::Exact => faces(&piece.primitives).collect(),
            Form::Block(block) => block.triangles().collect(),
            Form::Fewer(lists) => faces(&with_corners(&piece.primitives, lists)).collect(),
        }
    }
}

pub(super) fn with_corners<'a>(
    primitives: &[Primitive<'a>],
    lists: &[Vec<u32>],
) -> Vec<Primitive<'a>> {
    primitives
        .iter()
        .zip(lists)
        .map(|(primitive, list)| primitive.with_indices(list.clone()))
        .collect()
}

impl PlacedPiece<'_> {
    /// A low estimate of the faces that any stand-in has, which is quick to make. A surface keeps about a
    /// face for each pinned point.
    pub(super) fn least_faces(&self, distance: f64) -> f64 {
        let of_held = self.held.least_faces(distance, largest_stretch(self.world.matrix3));
        of_held.max(self.piece.pinned.len() as f64).min(self.piece.face_count() as f64)
    }

    /// The lightest stand-in that is found within a distance in the world. It may be `None` if that would
    /// have more than `most_faces`.
    pub(super) fn stand_in(&self, distance: f64, most_faces: usize) -> Option<Measured> {
        let Self { piece, world, held, .. } = self;
        let scale = largest_stretch(world.matrix3);
        let rooms = held.rooms(distance, scale);
        let is_free = piece.pinned.is_empty() && rooms.is_empty();
        let ball = piece.ball.as_ref().filter(|_| piece.is_plain && is_free);
        ball.and_then(|ball| ball.as_cube(world, distance)).or_else(|| {
            let own = piece.stand_in(Level::at_most(distance / scale), rooms, most_faces)?;
            Some(Measured { distance: own.distance * scale, ..own })
        })
    }
}

impl Piece<'_> {
    /// One that all copies share, in the piece's own units.
    fn stand_in(&self, level: Level, rooms: Rooms, most_faces: usize) -> Option<Measured> {
        // A large piece that is held throughout gains nothing from a level past its rooms, and takes longer.
        let faces = self.face_count();
        let level =
            if faces > LARGE_PIECE { rooms.throughout(faces).unwrap_or(level) } else { level };
        let key = (level, rooms);
        // The lock is not held during the work, in which this thread may take up other tasks.
        let made = || self.stand_ins.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = made().get(&key) {
            return Some(known.clone());
        }
        let (distance, rooms) = (level.distance(), &key.1);
        let found = match self.primitives.as_slice() {
            [cloud] if cloud.topology == Topology::Points => Measured::new(
                Form::Fewer([even_sample(cloud, distance, most_faces)?].into()),
                distance,
            ),
            _ => self
                .boxed(distance, rooms)
                .or_else(|| self.simplified(distance, rooms))
                .unwrap_or(Measured::EXACT),
        };
        made().insert(key, found.clone());
        Some(found)
    }

    fn boxed(&self, distance: f64, rooms: &Rooms) -> Option<Measured> {
        let block = self.as_block().filter(|block| {
            let is_solid = self.area >= LEAST_AREA * block.area();
            self.is_plain
                && self.pinned.is_empty()
                && is_solid
                && block.triangle_count() < self.face_count()
        })?;
        let is_narrow = self.block.width() <= WIDEST_ROUND_PIECE * distance;
        let limit = if is_narrow { distance } else { NEARLY_A_BOX * distance }.min(rooms.least());
        // Most pieces fail at a corner of the box, which is quick to see.
        let comes_near = |corner: DVec3| {
            let mut points = self.primitives.iter().flat_map(Primitive::corner_positions);
            points.any(|point| point.distance(corner) <= limit + self.block.width() / 2.0)
        };
        if !block.sides().next()?.corners.into_iter().all(comes_near) {
            return None;
        }
        let [ours, theirs] =
            [Surface::bare(faces(&self.primitives)), Surface::bare(block.triangles())];
        let furthest = |from: &Surface, to: &Surface| {
            let mut coverer = Coverer::new(to, Compare::Place);
            from.faces.iter().try_fold(0.0, |furthest, face| {
                Some(coverer.cover(face, limit).ok()?.max(furthest))
            })
        };
        let distance = furthest(&theirs, &ours)?.max(furthest(&ours, &theirs)?);
        Some(Measured::new(Form::Block(block), distance))
    }

    /// Hard edges would hold every point of a faceted piece, so it is simplified without its normals.
    fn simplified(&self, distance: f64, rooms: &Rooms) -> Option<Measured> {
        let before = self.face_count();
        if before <= self.block.triangle_count() {
            return None;
        }
        let mut primitives = self.primitives.clone();
        for primitive in &mut primitives {
            primitive.attributes.retain(|attribute| !is_direction(attribute.kind));
        }
        let mut moved = 0.0;
        if before > LARGE_PIECE {
            moved +=
                self.simplify_once(&mut primitives, FIRST_ROUND * distance, rooms, Round::First);
        }
        moved += self.simplify_once(&mut primitives, distance - moved, rooms, Round::Last);
        let after: usize = primitives.iter().map(Primitive::face_count).sum();
        let lists = primitives.iter().map(|primitive| primitive.corners().collect());
        (after as f64 <= WORTHWHILE * before as f64)
            .then(|| Measured::new(Form::Fewer(lists.collect()), moved))
    }

    /// Returns how far the surface, or what is painted on it, has moved.
    fn simplify_once(
        &self,
        primitives: &mut Vec<Primitive>,
        distance: f64,
        rooms: &Rooms,
        round: Round,
    ) -> f64 {
        let Ok(shape) = Shape::new(primitives.clone(), self.resolution) else { return 0.0 };
        let mut limits = Limits::new(Deviation { colour: COLOUR, ..Deviation::allowing(distance) });
        (limits.thickness, limits.joins_patches) = (THICKNESS, round == Round::Last);
        let is_pinned = |&point: &Vec3| {
            self.pinned.contains(&key_of(point))
                || round == Round::First && rooms.at(point).is_some()
        };
        limits.pinned = shape.points().iter().map(is_pinned).collect();
        if round == Round::Last {
            limits.layers = rooms.layers(&shape);
        }
        let Some(result) = simplify(&shape, &limits) else { return 0.0 };
        *primitives = with_corners(primitives, &result.indices);
        // Colours and textures may slide by the whole distance, even on a flat piece.
        if self.is_plain { result.distance } else { distance }
    }
}
