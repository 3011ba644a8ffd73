//! Places each primitive in the world, and divides its faces into bundles that lie close together.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use glam::{DVec3, Vec3A};
use meshtwin_core::geometry::Bounds;
use meshtwin_core::geometry::thickness::is_as_wide_as;
use meshtwin_core::{Primitive, Topology, Values};
use rayon::prelude::*;

use super::Threat;
use super::face::{GapLimits, PlacedFace};
use super::sieve::{Sieve, main_axis};
use crate::budget::shares;
use crate::index::AppearanceId;
use crate::options::Capabilities;
use crate::scene::Scene;
use crate::survey::drawings::Drawing;

/// A face that is narrower than this many times its budget is too narrow to form a layer.
const LEAST_WIDTH: f64 = 4.0;
/// A face at least this many times as wide as its budget is large, and is checked for a layer at
/// its centre.
const LARGE_WIDTH: f64 = 8.0;
const FACES_IN_A_BUNDLE: usize = 48;
/// Vertex colours are told apart to this many steps.
const COLOUR_STEPS: f32 = 10.0;

/// One primitive of one drawing.
pub(super) struct PlacedPrimitive<'d> {
    pub drawing: &'d Drawing<'d>,
    /// The index of the drawing.
    pub drawing_index: u32,
    /// The primitive's index in the drawing's shape.
    pub index: usize,
    /// -1 if the drawing is mirrored, and otherwise 1.
    front: f64,
    colours: Option<&'d Values<'d>>,
    material: AppearanceId,
    /// Whether two of its faces may differ in colour at any point, as those of an atlas do.
    is_textured: bool,
    pub is_double_sided: bool,
    /// How far its points may move, in the world.
    budget: f64,
    /// The same with simplifying, if that is what the search is for.
    pub travel: f64,
    pub limits: GapLimits,
    pub bounds: Bounds,
    /// Whether it is held as if it had the closest layer. Each of its neighbours may find that out.
    pub is_crowded: AtomicBool,
}

/// Neighbouring faces of one primitive that are wide enough to count.
pub(super) struct Bundle<'s> {
    pub surface: &'s PlacedPrimitive<'s>,
    pub faces: Box<[BundledFace]>,
    pub sieve: Sieve,
}

pub(super) struct BundledFace {
    /// Its index in its primitive.
    pub index: u32,
    /// The bits of the least gap to any of its layers. Floats that are not negative are in the order of
    /// their bits.
    least_gap: AtomicU32,
}

impl BundledFace {
    fn new(index: u32) -> Self {
        Self { index, least_gap: f32::INFINITY.to_bits().into() }
    }

    /// Notes a layer this far away. The order in which threads do so has no effect.
    pub fn add_layer(&self, gap: f64) {
        let rounded = gap as f32;
        let bits = if f64::from(rounded) > gap { rounded.next_down() } else { rounded }.to_bits();
        if bits < self.least_gap.load(Ordering::Relaxed) {
            self.least_gap.fetch_min(bits, Ordering::Relaxed);
        }
    }

    /// The gap to its closest layer, or infinity.
    pub fn least_gap(&self) -> f32 {
        f32::from_bits(self.least_gap.load(Ordering::Relaxed))
    }
}

impl<'d> PlacedPrimitive<'d> {
    /// The primitives of triangles, in the order of their drawings.
    pub fn all(
        scene: &Scene,
        drawings: &'d [Drawing],
        can: &Capabilities,
        threat: Threat,
    ) -> Vec<Self> {
        let of_drawing = |drawing| Self::all_of(scene, drawings, drawing, can, threat);
        (0..drawings.len()).into_par_iter().flat_map_iter(of_drawing).collect()
    }

    fn all_of(
        scene: &Scene,
        drawings: &'d [Drawing],
        drawing_index: usize,
        can: &Capabilities,
        threat: Threat,
    ) -> impl Iterator<Item = Self> {
        let drawing = &drawings[drawing_index];
        let part = &scene.parts[drawing.part];
        let budget = part.budget.mesh_to_world.apply(part.budget.total(can)).distance;
        let travel = match threat == Threat::Simplifying && part.may_change() {
            true => budget + part.budget.for_simplifying(can) * part.budget.mesh_to_world.distance,
            false => budget,
        };
        let reach = travel / shares::OF_LAYER_GAP / 2.0;
        let primitives = drawing.shape.primitives().iter().zip(drawing.keys);
        let surfaces =
            primitives.enumerate().filter(|(_, entry)| entry.0.topology == Topology::Triangles);
        surfaces.map(move |(index, (primitive, &key))| {
            let colours = primitive.attributes.iter().find(|attribute| attribute.name == "COLOR_0");
            let local = match drawing.shape.primitives() {
                [_] if part.has_budget() => scene.mesh_bounds[part.mesh],
                _ => primitive.bounds().unwrap_or(Bounds::EMPTY),
            };
            Self {
                drawing,
                drawing_index: drawing_index as u32,
                index,
                front: drawing.world.matrix3.determinant().signum(),
                colours: colours.map(|attribute| &attribute.values),
                material: scene.materials.appearance(key),
                is_textured: scene.materials.traits(key).is_textured(),
                is_double_sided: scene.materials.traits(key).is_double_sided,
                budget,
                travel,
                limits: GapLimits { least: part.budget.least_layer_gap(), reach },
                bounds: local.transformed(&drawing.world),
                is_crowded: AtomicBool::new(false),
            }
        })
    }

    fn primitive(&self) -> &'d Primitive<'d> {
        &self.drawing.shape.primitives()[self.index]
    }

    /// Whether a face of this primitive and one of `other` could be layers that need protecting.
    pub fn could_sink(&self, other: &Self) -> bool {
        self.may_differ(other) && !self.limits.with(other.limits).is_empty()
    }

    /// Whether any of its faces may show another colour than one of `other`.
    pub fn may_differ(&self, other: &Self) -> bool {
        let may_vary = |surface: &Self| surface.is_textured || surface.colours.is_some();
        self.material != other.material || may_vary(self) || may_vary(other)
    }

    /// Whether one of its faces may show another colour than a face of `other`.
    pub fn differs(&self, face: u32, other: &Self, other_face: u32) -> bool {
        self.is_textured
            || self.material != other.material
            || self.colour(face) != other.colour(other_face)
    }

    fn colour(&self, face: u32) -> [u8; 3] {
        let [vertex, ..] = self.primitive().face(face as usize);
        let colour = self.colours.and_then(|colours| colours.get(vertex)).unwrap_or_default();
        [0, 1, 2].map(|k| colour.get(k).map_or(0, |channel| (channel * COLOUR_STEPS).round() as u8))
    }

    #[inline]
    pub fn corners(&self, face: u32) -> [DVec3; 3] {
        let ([a, b, c], world) =
            (self.primitive().face_positions(face as usize), &self.drawing.world);
        [world.transform_point3(a), world.transform_point3(b), world.transform_point3(c)]
    }

    #[inline]
    pub fn placed(&self, face: u32) -> PlacedFace {
        PlacedFace::new(self.corners(face), self.front)
    }

    pub fn is_large(&self, face: &PlacedFace) -> bool {
        is_as_wide_as(face.corners, LARGE_WIDTH * self.budget)
    }

    pub fn bundles(&self) -> Vec<Bundle<'_>> {
        let (count, origin) = (self.primitive().face_count(), self.bounds.centre());
        let (mut centres, mut keys) = (Vec::with_capacity(count), Vec::with_capacity(count));
        for face in 0..count as u32 {
            let corners @ [a, b, c] = self.corners(face);
            centres.push(((a + b + c) * (1.0 / 3.0) - origin).as_vec3a());
            if is_as_wide_as(corners, LEAST_WIDTH * self.budget) {
                keys.push(SortKey::new(0.0, face));
            }
        }
        self.bundled(&mut keys, &centres)
    }

    /// Halves the faces across their widest spread until few are left.
    fn bundled(&self, keys: &mut [SortKey], centres: &[Vec3A]) -> Vec<Bundle<'_>> {
        /// With fewer faces than this, handing a half to another thread costs more than it saves.
        const WORTH_A_TASK: usize = 2048;
        if keys.len() <= FACES_IN_A_BUNDLE {
            return Vec::from_iter((!keys.is_empty()).then(|| self.bundle(keys)));
        }
        let centre = |key: &SortKey| centres[key.face() as usize];
        let (low, high) = (keys.iter().map(centre))
            .fold((Vec3A::MAX, Vec3A::MIN), |(low, high), centre| {
                (low.min(centre), high.max(centre))
            });
        let (axis, count) = ((high - low).max_position(), keys.len());
        keys.iter_mut()
            .for_each(|key| *key = SortKey::new(centre(key)[axis] - low[axis], key.face()));
        keys.select_nth_unstable(count / 2);
        let (low, high) = keys.split_at_mut(count / 2);
        let (mut bundles, rest) = match count < WORTH_A_TASK {
            true => (self.bundled(low, centres), self.bundled(high, centres)),
            false => rayon::join(|| self.bundled(low, centres), || self.bundled(high, centres)),
        };
        bundles.extend(rest);
        bundles
    }

    fn bundle(&self, keys: &[SortKey]) -> Bundle<'_> {
        let placed: Vec<PlacedFace> = keys.iter().map(|key| self.placed(key.face())).collect();
        let mut order: Vec<usize> = Vec::with_capacity(keys.len());
        for axis in 0..3 {
            order.extend((0..keys.len()).filter(|&face| main_axis(&placed[face]) == axis));
        }
        Bundle {
            surface: self,
            faces: order.iter().map(|&face| BundledFace::new(keys[face].face())).collect(),
            sieve: Sieve::new(&order.iter().map(|&face| placed[face]).collect::<Vec<_>>()),
        }
    }
}

impl Bundle<'_> {
    /// Its box, widened so that two such boxes meet if their faces are close enough to matter.
    pub fn reach(&self) -> Bounds {
        self.sieve.bounds.widened(self.surface.limits.reach)
    }
}

/// A face that sorts by a distance, and then by its index. As one integer, it sorts without branches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SortKey(u64);

impl SortKey {
    /// Floats that are not negative are in the order of their bits.
    fn new(distance: f32, face: u32) -> Self {
        Self(u64::from(distance.to_bits()) << 32 | u64::from(face))
    }

    fn face(self) -> u32 {
        self.0 as u32
    }
}
