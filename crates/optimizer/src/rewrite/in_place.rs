//! Rounds the meshes that keep their vertices and their frame: skins, morphs, batches of the input,
//! and those with feature IDs or outlines.

use glam::{DVec3, Vec3};
use meshtwin_core::{Deviation, Shape};
use meshtwin_document::{
    ComponentType, Document, Edit, Format, IndexData, NewAccessor, Object, Primitive, Slot, Type,
    Usage, names,
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::accessors::{Positions, filter};
use super::details::Details;
use super::keys;
use super::surface::Column;
use crate::budget::{self, ErrorBudget, grid_step, share};
use crate::group::{OrderedMap, grouped};
use crate::index::{Lookup, MeshId};
use crate::plan::{Plan, Storage};
use crate::scene::{Part, Scene, core_primitives};
use crate::settings::Settings;
use crate::thickness::{self, Triangle};
use crate::transform::{exponent, power_of_two};

/// A grid that spoils a thin component is halved at most this many times.
const MOST_REFINEMENTS: usize = 16;
const TARGETS: Usage = Usage::Vertices(u8::MAX - 1);
const WEIGHTS: Usage = Usage::Vertices(u8::MAX - 2);

pub(super) type StayingMeshes<'s> = OrderedMap<MeshId, Vec<&'s Part>>;

/// The meshes that stay whole and may change in place, with their parts.
pub(super) fn staying_meshes<'s>(scene: &'s Scene, plan: &Plan) -> StayingMeshes<'s> {
    let staying = scene.parts.iter().filter(|part| plan.left_of_changed(scene, part).is_none());
    let mut by_mesh = grouped(staying.map(|part| (part.mesh, part)));
    by_mesh.retain(|_, parts| parts.iter().all(|part| scene.may_change_in_place(part)));
    by_mesh
}

/// Returns the largest deviation in the world.
pub(super) fn round(
    scene: &Scene,
    plan: &Plan,
    staying: &StayingMeshes,
    settings: &Settings,
    edit: &mut Edit,
) -> Deviation {
    if staying.is_empty() {
        return Deviation::default();
    }
    let owners = sole_owners(scene, plan);
    let morph_weight = keys::largest_morph_weight(scene.document);
    let meshes: Vec<(&MeshId, &Vec<&Part>)> = staying.iter().collect();
    let rounded: Vec<RoundedMesh> = meshes
        .into_par_iter()
        .map(|(&mesh, parts)| {
            MeshRounder::new(scene, mesh, parts, &owners, settings).round(morph_weight)
        })
        .collect();
    let mut largest = Deviation::default();
    for RoundedMesh { accessors, deviation } in rounded {
        largest = largest.max(deviation);
        for (slot, accessor) in accessors {
            edit.require_extension(names::QUANTIZATION);
            edit.replace_accessor(slot, accessor);
        }
    }
    largest
}

/// For each slot of vertex data, its mesh if no other has it and no copy is drawn from it.
fn sole_owners(scene: &Scene, plan: &Plan) -> FxHashMap<Slot, Option<MeshId>> {
    let mut owners = FxHashMap::default();
    let mut is_borrowed = vec![false; scene.document.meshes().len()];
    let originals = plan.shapes.iter().filter(|it| matches!(it.storage, Storage::Original));
    originals.for_each(|shape| is_borrowed[shape.mesh.index()] = true);
    for part in &scene.parts {
        is_borrowed[part.mesh.index()] |=
            plan.left_of_changed(scene, part).is_some_and(|it| !it.is_empty());
    }
    for (index, mesh) in scene.document.meshes().iter().enumerate() {
        let owner = Some(MeshId::new(index)).filter(|_| !is_borrowed[index]);
        let sets = mesh.primitives.iter().flat_map(|it| it.targets.iter().chain([&it.attributes]));
        for (_, slot) in sets.flat_map(|attributes| attributes.iter()) {
            owners
                .entry(slot)
                .and_modify(|it: &mut Option<MeshId>| *it = it.filter(|_| *it == owner))
                .or_insert(owner);
        }
    }
    owners
}

#[derive(Default)]
struct RoundedMesh {
    accessors: OrderedMap<Slot, NewAccessor>,
    /// In the world.
    deviation: Deviation,
}

struct MeshRounder<'r> {
    scene: &'r Scene<'r>,
    mesh: MeshId,
    owners: &'r FxHashMap<Slot, Option<MeshId>>,
    budget: ErrorBudget,
    /// For the mesh's own vertices. Its morph targets together get half as much again.
    limit: Deviation,
    may_round_weights: bool,
}

impl<'r> MeshRounder<'r> {
    fn new(
        scene: &'r Scene,
        mesh: MeshId,
        parts: &[&Part],
        owners: &'r FxHashMap<Slot, Option<MeshId>>,
        settings: &Settings,
    ) -> Self {
        let document = scene.document;
        let budget =
            parts.iter().map(|part| part.budget).reduce(ErrorBudget::stricter).unwrap_or_default();
        let mut limit = budget.total(&settings.can);
        let is_deformed = parts.iter().any(|part| document.node(part.node).skin.is_some())
            || document.mesh(mesh).primitives.iter().any(|it| !it.targets.is_empty());
        if is_deformed {
            limit.distance *= share::DEFORMED_VERTICES;
            limit.angle *= share::DEFORMED_VERTICES as f32;
        }
        limit.distance =
            parts.iter().map(|part| part.cap(part.care)).fold(limit.distance, f64::min);
        if scene.materials.of_mesh(mesh).iter().any(|&key| scene.materials.traits(key).is_glossy) {
            limit.angle = limit.angle.min(budget::GLOSSY_ANGLE);
        }
        Self { scene, mesh, owners, budget, limit, may_round_weights: settings.max_error.is_none() }
    }

    /// No morph target is applied at more than `morph_weight`.
    fn round(&self, morph_weight: f64) -> RoundedMesh {
        let (document, mut rounded) = (self.scene.document, RoundedMesh::default());
        let Ok(shape) = Shape::new(
            core_primitives(document, self.mesh),
            self.budget.resolution.min(self.limit.distance / 4.0),
        ) else {
            return rounded;
        };
        let step = self.widest_step(&shape);
        let (mut moved, mut seen) = (Deviation::default(), FxHashSet::default());
        for primitive in &document.mesh(self.mesh).primitives {
            let is_draco = Object::of(primitive.extensions).text(names::DRACO).is_some();
            // Data that is compressed or in whole numbers has been rounded already.
            let mut may_round = |slot: Slot| {
                seen.insert(slot)
                    && self.owners[&slot] == Some(self.mesh)
                    && document.format(slot).component == ComponentType::F32
                    && (is_draco || document.compressed_size(slot).is_none())
                    && !document.is_unusual(slot)
                    && document.floats(slot).iter().flatten().all(|it| it.is_finite())
            };
            for (name, slot) in primitive.attributes.iter() {
                if !may_round(slot) {
                    continue;
                }
                let new = match name {
                    "POSITION" => Some(self.positions(slot, step, &mut moved)),
                    "WEIGHTS_0" if primitive.attributes.get("WEIGHTS_1").is_none() => {
                        self.weights(slot)
                    }
                    _ => self.attribute(name, slot, &mut moved),
                };
                rounded.accessors.extend(new.map(|accessor| (slot, accessor)));
            }
            for (name, slot) in primitive.targets.iter().flat_map(|target| target.iter()) {
                let limit = match name {
                    "POSITION" => self.limit.distance,
                    "NORMAL" | "TANGENT" => self.limit.angle.into(),
                    _ => continue,
                };
                if may_round(slot) && document.format(slot).shape == Type::Vec3 {
                    let step =
                        grid_step(limit / 2.0 / morph_weight / primitive.targets.len() as f64);
                    let filtered =
                        filter(&vectors(document, slot), std::iter::repeat(DVec3::splat(step)));
                    rounded
                        .accessors
                        .insert(slot, NewAccessor::filtered(TARGETS, Type::Vec3, filtered));
                }
            }
            rounded.accessors.extend(outline(document, primitive));
            if !primitive.targets.is_empty() {
                // Not measured, but at most the limit for the vertices, and half for all targets.
                moved.distance = moved.distance.max(1.5 * self.limit.distance);
                moved.angle = moved.angle.max(1.5 * self.limit.angle);
            }
        }
        if !rounded.accessors.is_empty() {
            rounded.deviation = self.budget.mesh_to_world.apply(moved);
        }
        rounded
    }

    /// One step for the whole mesh, so that vertices which were equal stay so. It is a power of two.
    fn widest_step(&self, shape: &Shape) -> f64 {
        let points: Vec<DVec3> = shape.points().iter().map(|it| it.as_dvec3()).collect();
        let triangles: Vec<Triangle> = thickness::triangles(shape).collect();
        let noise = self.budget.for_seam() / 2.0;
        let (details, exact) =
            (Details::new(&points, &triangles, &[], noise), |it: u32| points[it as usize]);
        let keeps_sections = |&step: &f64| {
            let rounded = |point: u32| (exact(point) / step).round() * step;
            details.components.iter().all(|it| {
                step <= it.safe_step().max(noise)
                    || step <= it.coarsest_step() && it.keeps_section(exact, rounded, noise)
            })
        };
        // Vertices that only nearly agree could be rounded apart, and open a seam.
        let is_exactly_welded = shape.primitives().iter().enumerate().all(|(index, primitive)| {
            let corners = shape
                .faces(index)
                .flat_map(|face| face.into_iter().take(primitive.topology.corners()));
            corners
                .zip(crate::scene::positions(primitive))
                .all(|(point, position)| exact(point) == position)
        });
        let distance = if is_exactly_welded || shape.primitives().len() == 1 {
            self.limit.distance
        } else {
            self.limit.distance.min(noise)
        };
        let steps =
            std::iter::successors(Some(power_of_two(exponent(grid_step(distance)))), |it| {
                Some(it / 2.0)
            });
        steps.take(MOST_REFINEMENTS).find(keeps_sections).unwrap_or(0.0)
    }

    fn positions(&self, slot: Slot, step: f64, moved: &mut Deviation) -> NewAccessor {
        let positions = Positions::short(
            &vectors(self.scene.document, slot),
            std::iter::repeat(DVec3::splat(step)),
        );
        moved.distance = moved.distance.max(positions.moved.length());
        positions.accessor
    }

    fn attribute(&self, name: &str, slot: Slot, moved: &mut Deviation) -> Option<NewAccessor> {
        let document = self.scene.document;
        let values = document.floats(slot).iter().flatten().copied().collect();
        let column = Column { values, ..Column::empty(name, document.format(slot)) };
        let rounded = column.rounded(column.usage(), self.limit, &[DVec3::ONE])?;
        *moved = moved.max(rounded.deviation);
        Some(rounded.accessor)
    }

    /// In 16 bits. They must add up to exactly 1, so the largest takes what rounding leaves over.
    fn weights(&self, slot: Slot) -> Option<NewAccessor> {
        let (document, unit) = (self.scene.document, f32::from(u16::MAX));
        let is_normalized = |it: &[f32]| {
            it.iter().all(|&it| it >= 0.0) && (it.iter().sum::<f32>() - 1.0).abs() < 1.0 / unit
        };
        let weights = document.floats(slot);
        if !self.may_round_weights || weights.width != 4 || !weights.iter().all(is_normalized) {
            return None;
        }
        let whole = |weights: &[f32]| {
            let mut whole = (glam::Vec4::from_slice(weights) * unit).round();
            let (largest, left_over) = (whole.max_position(), unit - whole.element_sum());
            whole[largest] += left_over;
            (whole / unit).to_array()
        };
        let format = Format::new(ComponentType::U16, Type::Vec4, true);
        Some(NewAccessor::new(WEIGHTS, format, weights.iter().flat_map(whole).collect()))
    }
}

/// The same indices of a primitive's outline, marked as such so that they compress as indices.
fn outline(document: &Document, primitive: &Primitive) -> Option<(Slot, NewAccessor)> {
    let extensions = Object::of(primitive.extensions);
    let slot = document.slot(extensions.object("CESIUM_primitive_outline").get("indices")?)?;
    let format = document.format(slot);
    let indices = match (document.indices(slot), format.component) {
        _ if format.shape != Type::Scalar || document.is_unusual(slot) => return None,
        (IndexData::U16(indices), _) => indices.iter().map(|&it| it.into()).collect(),
        (IndexData::U32(indices), ComponentType::U8 | ComponentType::U16 | ComponentType::U32) => {
            indices.to_vec()
        }
        _ => return None,
    };
    Some((slot, NewAccessor::indices(Usage::Indices, indices)))
}

fn vectors(document: &Document, slot: Slot) -> Vec<DVec3> {
    document.floats(slot).iter().map(|it| Vec3::from_slice(it).into()).collect()
}
