//! Rounds the meshes that keep their vertices and their frame: skins, morphs, batches of the input,
//! and those with feature IDs or outlines.

use glam::{DVec3, Vec3};
use meshtwin_core::{Deviation, Shape};
use meshtwin_document::{
    ComponentType, Document, Edit, Format, NewAccessor, Slot, Type, Usage, names,
};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::accessors::{Positions, filter};
use super::details::Details;
use super::grids::{
    LatticeLevel, coarsest_that, furthest_move, level_of, on_grid, step_of, steps_of,
};
use super::keys;
use super::outline::Outline;
use super::staying::{Roundable, StayingMesh};
use super::surface::Column;
use crate::budget::grid_step;
use crate::group::OrderedMap;
use crate::index::Lookup;
use crate::scene::{Scene, core_primitives};
use crate::settings::Settings;
use crate::thickness::Unwelded;

const TARGETS: Usage = Usage::Vertices(u8::MAX - 1);
const WEIGHTS: Usage = Usage::Vertices(u8::MAX - 2);

/// Returns the largest deviation in the world.
pub(super) fn round(
    scene: &Scene,
    staying: &[StayingMesh],
    roundable: &Roundable,
    settings: &Settings,
    edit: &mut Edit,
) -> Deviation {
    let morph_weight = keys::largest_morph_weight(scene.document);
    let may_round_weights = settings.max_error.is_none();
    let rounded: Vec<RoundedMesh> = staying
        .par_iter()
        .map(|mesh| MeshRounder { scene, mesh, roundable, may_round_weights }.round(morph_weight))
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

#[derive(Default)]
struct RoundedMesh {
    accessors: OrderedMap<Slot, NewAccessor>,
    /// In the world.
    deviation: Deviation,
}

struct MeshRounder<'r> {
    scene: &'r Scene<'r>,
    mesh: &'r StayingMesh,
    roundable: &'r Roundable<'r>,
    may_round_weights: bool,
}

impl MeshRounder<'_> {
    /// No morph target is applied at more than `morph_weight`.
    fn round(&self, morph_weight: f64) -> RoundedMesh {
        let (document, mut rounded) = (self.scene.document, RoundedMesh::default());
        let Ok(shape) = Shape::new(core_primitives(document, self.mesh.id), self.mesh.resolution())
        else {
            return rounded;
        };
        let level = self.coarsest_level(&shape);
        let (mut moved, mut seen) = (Deviation::default(), FxHashSet::default());
        for primitive in &document.mesh(self.mesh.id).primitives {
            let mut may_round = |slot: Slot| {
                seen.insert(slot) && self.roundable.includes(self.mesh.id, primitive, slot)
            };
            for (name, slot) in primitive.attributes.iter() {
                if !may_round(slot) {
                    continue;
                }
                let new = match name {
                    "POSITION" => Some(self.positions(slot, level, &mut moved)),
                    "WEIGHTS_0" if primitive.attributes.get("WEIGHTS_1").is_none() => {
                        self.weights(slot)
                    }
                    _ => self.attribute(name, slot, &mut moved),
                };
                rounded.accessors.extend(new.map(|accessor| (slot, accessor)));
            }
            for (name, slot) in primitive.targets.iter().flat_map(|target| target.iter()) {
                let limit = match name {
                    "POSITION" => self.mesh.limit.distance,
                    "NORMAL" | "TANGENT" => self.mesh.limit.angle.into(),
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
            // The same indices, marked as such so that they compress as indices.
            let outline = Outline::of(document, primitive);
            rounded.accessors.extend(outline.map(|it| (it.slot, Outline::accessor(it.ends))));
            if !primitive.targets.is_empty() {
                // Not measured, but at most the limit for the vertices, and half for all targets.
                moved.distance = moved.distance.max(1.5 * self.mesh.limit.distance);
                moved.angle = moved.angle.max(1.5 * self.mesh.limit.angle);
            }
        }
        if !rounded.accessors.is_empty() {
            rounded.deviation = self.mesh.budget.mesh_to_world.apply(moved);
        }
        rounded
    }

    /// One level for the whole mesh, so that vertices which were equal stay so.
    fn coarsest_level(&self, shape: &Shape) -> LatticeLevel {
        // Each vertex is rounded by itself, so those that welding has joined may part again.
        let Unwelded { points, triangles } = Unwelded::of(shape);
        let noise = self.mesh.budget.for_seam() / 2.0;
        let details = Details::new(&points, &triangles, &[], noise);
        let exact = |it: u32| points[it as usize];
        // Vertices that only nearly agree could be rounded apart, and open a seam.
        let distance = if shape.is_exactly_welded() || shape.primitives().len() == 1 {
            self.mesh.limit.distance
        } else {
            self.mesh.limit.distance.min(noise)
        };
        coarsest_that(level_of(grid_step(distance)), |level| {
            let rounded = |it| on_grid(exact(it), [level; 3]);
            details.components.iter().all(|it| self.mesh.keeps(it, exact, rounded, step_of(level)))
        })
    }

    fn positions(&self, slot: Slot, level: LatticeLevel, moved: &mut Deviation) -> NewAccessor {
        let exact = vectors(self.scene.document, slot);
        let rounded: Vec<DVec3> = exact.iter().map(|&it| on_grid(it, [level; 3])).collect();
        let positions = Positions::short(&rounded, std::iter::repeat(steps_of([level; 3])));
        moved.distance =
            moved.distance.max(furthest_move(&exact, &rounded) + positions.moved.length());
        positions.accessor
    }

    fn attribute(&self, name: &str, slot: Slot, moved: &mut Deviation) -> Option<NewAccessor> {
        let document = self.scene.document;
        let values = document.floats(slot).iter().flatten().copied().collect();
        let column = Column { values, ..Column::empty(name, document.format(slot)) };
        let rounded = column.rounded(column.usage(), self.mesh.limit, &[DVec3::ONE])?;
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

fn vectors(document: &Document, slot: Slot) -> Vec<DVec3> {
    document.floats(slot).iter().map(|it| Vec3::from_slice(it).into()).collect()
}
