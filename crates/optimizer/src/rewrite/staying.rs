//! The meshes that stay on their nodes and in their frame, but whose numbers may still be rounded.

use glam::DVec3;
use meshtwin_core::Deviation;
use meshtwin_core::geometry::{column_lengths, is_visibly_sheared};
use meshtwin_core::grouping::{OrderedSet, grouped};
use meshtwin_document::{ComponentType, Primitive, Slot};
use meshtwin_rounding::{DetailLimits, InPlaceBudget};
use rustc_hash::FxHashMap;

use crate::budget;
use crate::budget::{ErrorBudget, shares};
use crate::cost::Encoding;
use crate::index::{Lookup, MeshId, PartId};
use crate::options::Capabilities;
use crate::plan::{Plan, Storage};
use crate::scene::{Part, Scene};
use crate::survey::Survey;

/// Proportions that agree to one part in this many are checked as one.
const PROPORTION_STEPS: f64 = 64.0;
/// A mesh that is drawn in more proportions than this takes a step that needs no checking.
const MOST_PROPORTIONS: usize = 64;

pub(super) struct StayingMesh {
    pub id: MeshId,
    /// The strictest of its parts'.
    pub budget: ErrorBudget,
    /// For its own vertices. Its morph targets together get half as much again.
    pub limit: Deviation,
    /// Whether it is skinned or morphed.
    pub is_deformed: bool,
    /// The distinct scales at which it is drawn, each relative to its longest axis. It is `None` if
    /// there are too many to check, or if a node shears it.
    proportions: Option<Vec<DVec3>>,
}

impl StayingMesh {
    /// Those that may change in any way that the capabilities allow.
    pub fn all(scene: &Scene, survey: &Survey, plan: &Plan, can: &Capabilities) -> Vec<Self> {
        if !can.quantize && !can.drop_unused_attributes {
            return Vec::new();
        }
        let staying = scene
            .parts
            .iter_enumerated()
            .filter(|(_, part)| plan.left_of_changed(scene, part).is_none());
        let by_mesh = grouped(staying.map(|(id, part)| (part.mesh, id))).into_iter();
        by_mesh
            .filter(|(_, parts)| {
                parts.iter().all(|&part| scene.may_change_in_place(&scene.parts[part]))
            })
            .map(|(id, parts)| Self::new(scene, survey, id, &parts, can))
            .collect()
    }

    fn new(scene: &Scene, survey: &Survey, id: MeshId, ids: &[PartId], can: &Capabilities) -> Self {
        let parts: Vec<&Part> = ids.iter().map(|&part| &scene.parts[part]).collect();
        let document = scene.document;
        let budget = ErrorBudget::strictest(parts.iter().map(|part| part.budget));
        let mut limit = budget.total(can);
        let is_deformed = parts.iter().any(|part| document.node(part.node).skin.is_some())
            || document.mesh(id).primitives.iter().any(|primitive| !primitive.targets.is_empty());
        if is_deformed {
            limit.distance *= shares::DEFORMED_VERTICES;
            limit.angle *= shares::DEFORMED_VERTICES as f32;
        }
        limit.distance =
            ids.iter().map(|&part| survey.limit_of(scene, part)).fold(limit.distance, f64::min);
        if scene.materials.of_mesh(id).iter().any(|&key| scene.materials.traits(key).is_glossy) {
            limit.angle = limit.angle.min(budget::GLOSSY_ANGLE);
        }
        Self { id, budget, limit, is_deformed, proportions: distinct_proportions(scene, &parts) }
    }

    /// The budget for its points if they may move by `distance`. It protects no flat faces.
    pub fn rounding_budget(&self, distance: f64) -> InPlaceBudget<'_> {
        let limits = DetailLimits {
            noise: self.budget.for_seam() / 2.0,
            tilt: f64::INFINITY,
            sliver_width: 0.0,
        };
        InPlaceBudget {
            distance,
            limits,
            anisotropy: self.budget.anisotropy(),
            proportions: self.proportions.as_deref(),
        }
    }

    /// Positions closer than this are one point.
    pub fn resolution(&self) -> f64 {
        self.budget.resolution.min(self.limit.distance / 4.0)
    }
}

fn distinct_proportions(scene: &Scene, parts: &[&Part]) -> Option<Vec<DVec3>> {
    let (mut known, mut proportions) = (OrderedSet::default(), Vec::new());
    for world in parts.iter().flat_map(|part| scene.placements(part)) {
        if is_visibly_sheared(world.matrix3) {
            return None;
        }
        let scale = column_lengths(world.matrix3);
        let proportion = scale / scale.max_element();
        let key = (PROPORTION_STEPS / proportion).round().to_array().map(|steps| steps as u64);
        if proportion.is_finite() && known.insert(key) {
            proportions.push(proportion);
        }
    }
    (proportions.len() <= MOST_PROPORTIONS).then_some(proportions)
}

/// Says which vertex data may be rounded.
pub(super) struct Roundable<'r> {
    scene: &'r Scene<'r>,
    /// For each slot, its mesh if no other has it and no copy is drawn from it.
    owners: FxHashMap<Slot, Option<MeshId>>,
    pub encoding: Encoding,
}

impl<'r> Roundable<'r> {
    pub fn new(scene: &'r Scene, plan: &Plan, encoding: Encoding) -> Self {
        let mut owners = FxHashMap::default();
        let mut is_borrowed = vec![false; scene.document.meshes().len()];
        let originals =
            plan.shapes.iter().filter(|shape| matches!(shape.storage, Storage::Original));
        originals.for_each(|shape| is_borrowed[shape.mesh.index()] = true);
        for part in &scene.parts {
            is_borrowed[part.mesh.index()] |=
                plan.left_of_changed(scene, part).is_some_and(|left| !left.is_empty());
        }
        for (index, mesh) in scene.document.meshes().iter().enumerate() {
            let owner = Some(MeshId::new(index)).filter(|_| !is_borrowed[index]);
            let sets = mesh
                .primitives
                .iter()
                .flat_map(|primitive| primitive.targets.iter().chain([&primitive.attributes]));
            for (_, slot) in sets.flat_map(|attributes| attributes.iter()) {
                owners
                    .entry(slot)
                    .and_modify(|known: &mut Option<MeshId>| {
                        *known = known.filter(|_| *known == owner)
                    })
                    .or_insert(owner);
            }
        }
        Self { scene, owners, encoding }
    }

    pub fn includes(&self, mesh: MeshId, primitive: &Primitive, slot: Slot) -> bool {
        let document = self.scene.document;
        // Data in whole numbers has been rounded already, and so has data that keeps its codec.
        self.owners[&slot] == Some(mesh)
            && document.format(slot).component == ComponentType::F32
            && (self.encoding.must_recode(document, primitive)
                || document.compressed_size(slot).is_none())
            && !document.is_unusual(slot)
            && document.floats(slot).iter().flatten().all(|value| value.is_finite())
    }
}
