//! The connected pieces of a mesh, measured once for all its copies.

use std::sync::Mutex;

use glam::{DAffine3, DVec3, Vec3};
use meshtwin_core::geometry::Bounds;
use meshtwin_core::geometry::thickness::{Components, doubled_area};
use meshtwin_core::grouping::{OrderedMap, stable_hash};
use meshtwin_core::{AttributeKind, Primitive, Shape, Topology};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Level;
use super::ball::Ball;
use super::block::Block;
use super::clearance::Rooms;
use super::stand_in::Measured;
use crate::mesh::is_direction;

/// A piece has one look if its main primitive has this share of its area.
const MOSTLY: f64 = 0.9;
/// Pieces look alike if their vertex colours agree to one of this many steps.
const COLOUR_STEPS: f32 = 8.0;

/// Faces that are connected, or the points of one primitive.
pub struct Piece<'a> {
    /// Its faces in each primitive that has any.
    pub(super) primitives: Vec<Primitive<'a>>,
    /// The index of each of those in the mesh.
    pub(super) sources: Vec<usize>,
    /// Positions closer than this are one point.
    pub(super) resolution: f64,
    /// Its points that must stay, because they lie on a cut.
    pub(super) pinned: FxHashSet<PointKey>,
    /// The box around it.
    pub(super) block: Block,
    /// It is `None` unless it is round and closed.
    pub(super) ball: Option<Ball>,
    pub(super) area: f64,
    /// The index in `primitives` of the one with the most area.
    pub(super) main: usize,
    /// The vertices of that one's largest face.
    pub(super) main_face: [u32; 3],
    /// Whether all of it looks like that face.
    pub(super) is_plain: bool,
    /// A digest of that face's topology and vertex colour.
    pub(super) tint: u64,
    /// What has been made of it so far.
    pub(super) stand_ins: Mutex<FxHashMap<(Level, Rooms), Measured>>,
}

/// A position, to be compared exactly.
pub(super) type PointKey = [u32; 3];

pub(super) fn key_of(point: Vec3) -> PointKey {
    // Adding zero turns a negative zero into a positive one.
    (point + 0.0).to_array().map(f32::to_bits)
}

/// Cuts a mesh, whose positions must be finite, into its pieces. Positions closer than `resolution`
/// are one point. No stand-in moves or loses one of the `pinned` points.
pub fn pieces<'a>(mesh: Vec<Primitive<'a>>, resolution: f64, pinned: &[Vec3]) -> Vec<Piece<'a>> {
    let drawn = mesh.into_iter().enumerate().filter(|(_, primitive)| primitive.face_count() > 0);
    let (clouds, others): (Vec<_>, Vec<_>) =
        drawn.partition(|(_, primitive)| primitive.topology == Topology::Points);
    let pinned: FxHashSet<PointKey> = pinned.iter().copied().map(key_of).collect();
    let all = connected(others, resolution)
        .into_iter()
        .chain(clouds.into_iter().map(|cloud| vec![cloud]));
    all.map(|faces| Piece::new(faces, resolution, &pinned)).collect()
}

/// A primitive, after its index in the mesh.
type Numbered<'a> = (usize, Primitive<'a>);

fn connected(mesh: Vec<Numbered>, resolution: f64) -> Vec<Vec<Numbered>> {
    let primitives = mesh.iter().map(|(_, primitive)| primitive.clone());
    let Ok(shape) = Shape::new(primitives.collect(), resolution) else { return Vec::new() };
    let faces = (0..mesh.len()).flat_map(|primitive| shape.faces(primitive));
    let components = Components::new(shape.points().len(), faces);
    if components.count == 1 {
        return vec![mesh];
    }
    let mut pieces = vec![Vec::new(); components.count];
    for (index, (source, primitive)) in mesh.iter().enumerate() {
        let (mut corners, mut lists) =
            (primitive.corners(), OrderedMap::<usize, Vec<u32>>::default());
        for face in shape.faces(index) {
            let own = corners.by_ref().take(primitive.topology.corners());
            lists.entry(components.of(face)).or_default().extend(own);
        }
        for (component, list) in lists {
            pieces[component].push((*source, primitive.with_indices(list)));
        }
    }
    pieces
}

/// The area of a primitive, and its largest face.
struct Area {
    sum: f64,
    largest_face: usize,
}

impl Area {
    fn of(primitive: &Primitive) -> Self {
        let (mut area, mut largest) = (Self { sum: 0.0, largest_face: 0 }, 0.0);
        for face in
            (0..primitive.face_count()).take_while(|_| primitive.topology == Topology::Triangles)
        {
            let own = doubled_area(primitive.face_positions(face)).length() / 2.0;
            area.sum += own;
            if own > largest {
                (largest, area.largest_face) = (own, face);
            }
        }
        area
    }
}

impl<'a> Piece<'a> {
    fn new(numbered: Vec<Numbered<'a>>, resolution: f64, pinned: &FxHashSet<PointKey>) -> Self {
        let (sources, primitives): (Vec<usize>, Vec<Primitive>) = numbered.into_iter().unzip();
        let areas: Vec<Area> = primitives.iter().map(Area::of).collect();
        let main =
            (0..areas.len()).max_by(|&a, &b| areas[a].sum.total_cmp(&areas[b].sum)).unwrap_or(0);
        let (primitive, area) = (&primitives[main], areas.iter().map(|area| area.sum).sum::<f64>());
        let main_face = primitive.face(areas[main].largest_face);
        let points = primitives
            .iter()
            .flat_map(|primitive| primitive.corners().map(|vertex| position(primitive, vertex)));
        let block = Block::around(
            points.clone().map(|point| point.as_dvec3()),
            primitive.face_positions(areas[main].largest_face),
        );
        let own_pins = points
            .take_while(|_| !pinned.is_empty())
            .map(key_of)
            .filter(|key| pinned.contains(key));

        let mut paints =
            primitive.attributes.iter().filter(|attribute| !is_direction(attribute.kind));
        let colours = paints.clone().filter(|attribute| attribute.kind == AttributeKind::Colour);
        let steps = colours.flat_map(|colour| {
            (colour.values.padded(main_face[0]) * COLOUR_STEPS)
                .round()
                .to_array()
                .map(|step| step as u32)
        });
        let tint = stable_hash(steps.chain([primitive.topology as u32]));
        let is_even = paints.all(|paint| {
            primitive
                .corners()
                .all(|vertex| paint.values.get(vertex) == paint.values.get(main_face[0]))
        });
        Self {
            pinned: own_pins.collect(),
            ball: (area > 0.0).then(|| Ball::of(faces(&primitives), &block, area)).flatten(),
            is_plain: is_even && areas[main].sum >= MOSTLY * area,
            primitives,
            sources,
            resolution,
            block,
            area,
            main,
            main_face,
            tint,
            stand_ins: Mutex::default(),
        }
    }

    /// The index in its mesh of the primitive that has most of its area.
    pub fn main_primitive(&self) -> usize {
        self.sources[self.main]
    }

    /// Its triangles, lines and points.
    pub fn face_count(&self) -> usize {
        self.primitives.iter().map(Primitive::face_count).sum()
    }

    /// A box around it, where `world` places it.
    pub fn bounds(&self, world: &DAffine3) -> Bounds {
        let half = self.block.arms(world).map(DVec3::abs).iter().sum();
        Bounds::around(world.transform_point3(self.block.centre), half)
    }

    /// The box that covers as many pixels as it does. Lines and points have none.
    pub(super) fn as_block(&self) -> Option<Block> {
        let block = self.block.shrunk_to(self.area);
        (self.area > 0.0 && block.triangle_count() > 0).then_some(block)
    }
}

pub(super) fn position(primitive: &Primitive, vertex: u32) -> Vec3 {
    primitive.positions.get(vertex).map_or(Vec3::ZERO, Vec3::from_slice)
}

/// The corners of each face. Lines and points repeat their last.
pub(super) fn faces<'p>(primitives: &'p [Primitive]) -> impl Iterator<Item = [DVec3; 3]> + 'p {
    primitives.iter().flat_map(|primitive| {
        (0..primitive.face_count()).map(|face| primitive.face_positions(face))
    })
}
