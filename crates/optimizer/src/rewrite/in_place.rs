//! Rounds the meshes that keep their vertices and their frame: skins, morphs, batches of the input,
//! and those with feature IDs or outlines.

use glam::{DVec3, Vec3};
use meshtwin_core::geometry::thickness::Unwelded;
use meshtwin_core::grouping::OrderedMap;
use meshtwin_core::{Deviation, Shape};
use meshtwin_document::{ComponentType, Document, Format, NewAccessor, Slot, Type, Usage};
use meshtwin_rounding::{AttributeBudget, Column, EvenGrid, Geometry};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::flattened::FlattenedMesh;
use super::motion::morphs;
use super::outline::Outline;
use super::staying::{Roundable, StayingMesh};
use crate::index::{Lookup, MeshId};
use crate::options::Settings;
use crate::plan::Plan;
use crate::scene::{Scene, core_primitives};

const WEIGHTS: Usage = Usage::Vertices(u8::MAX - 2);

/// The meshes that stay, each rounded in the way that suits it.
#[derive(Default)]
pub(super) struct RoundedInPlace<'a> {
    /// Those that lose their normals, and get new vertices.
    pub flattened: Vec<(MeshId, FlattenedMesh<'a>)>,
    /// The new data of the others.
    pub accessors: Vec<(Slot, NewAccessor)>,
    /// The largest deviation of those others, in the world.
    pub deviation: Deviation,
}

pub(super) fn round<'a>(
    scene: &Scene<'a>,
    plan: &Plan,
    staying: &[StayingMesh],
    settings: &Settings,
) -> RoundedInPlace<'a> {
    let mut all = RoundedInPlace::default();
    if !settings.can.quantize || staying.is_empty() {
        return all;
    }
    let (roundable, morph_weight) = (
        &Roundable::new(scene, plan, settings.can.encoding),
        morphs::largest_weight(scene.document),
    );
    let may_round_weights = settings.max_error.is_none();
    let round = |mesh: &StayingMesh| {
        let flattened = FlattenedMesh::new(scene, mesh, roundable, &settings.can);
        flattened.ok_or_else(|| {
            MeshRounder { scene, mesh, roundable, may_round_weights }.round(morph_weight)
        })
    };
    for (mesh, rounded) in staying.iter().zip(staying.par_iter().map(round).collect::<Vec<_>>()) {
        match rounded {
            Ok(flattened) => all.flattened.push((mesh.id, flattened)),
            Err(RoundedMesh { accessors, deviation }) => {
                all.accessors.extend(accessors);
                all.deviation = all.deviation.max(deviation);
            }
        }
    }
    all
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
        let grid = self.grid(&shape);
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
                    "POSITION" => Some(self.positions(slot, grid, &mut moved)),
                    "WEIGHTS_0" if primitive.attributes.get("WEIGHTS_1").is_none() => {
                        self.weights(slot)
                    }
                    _ => self.attribute(name, slot, &mut moved),
                };
                rounded.accessors.extend(new.map(|accessor| (slot, accessor)));
            }
            // The same indices, marked as such so that they compress as indices.
            let outline = Outline::of(document, primitive);
            rounded
                .accessors
                .extend(outline.map(|outline| (outline.slot, Outline::accessor(outline.ends))));
        }
        let (targets, morphed) =
            morphs::round_targets(document, self.mesh, self.roundable, morph_weight);
        rounded.accessors.extend(targets);
        if !rounded.accessors.is_empty() {
            rounded.deviation = self.mesh.budget.mesh_to_world.apply(moved + morphed);
        }
        rounded
    }

    fn grid(&self, shape: &Shape) -> EvenGrid {
        // Each vertex is rounded by itself, so those that welding has joined may part again.
        let Unwelded { points, triangles } = Unwelded::of(shape);
        let noise = self.mesh.budget.for_seam() / 2.0;
        // Vertices that only nearly agree could be rounded apart, and open a seam.
        let distance = if shape.is_exactly_welded() || shape.primitives().len() == 1 {
            self.mesh.limit.distance
        } else {
            self.mesh.limit.distance.min(noise)
        };
        self.mesh.rounding_budget(distance).even_grid(&Geometry::new(
            points,
            &triangles,
            &[],
            noise,
        ))
    }

    fn positions(&self, slot: Slot, grid: EvenGrid, moved: &mut Deviation) -> NewAccessor {
        let rounded = grid.round(&vectors(self.scene.document, slot));
        let positions = rounded.positions(&Vec::from_iter(0..rounded.points.len() as u32));
        moved.distance = moved.distance.max(rounded.furthest + positions.moved.length());
        positions.accessor
    }

    fn attribute(&self, name: &str, slot: Slot, moved: &mut Deviation) -> Option<NewAccessor> {
        let document = self.scene.document;
        let values = document.floats(slot).iter().flatten().copied().collect();
        let column = Column {
            values,
            ..Column::empty(name, crate::scene::attribute_kind(name), document.format(slot))
        };
        let rounded = column.rounded(AttributeBudget::unstretched(
            self.mesh.limit,
            self.roundable.encoding.codec(),
        ))?;
        *moved = moved.max(rounded.deviation);
        Some(rounded.accessor)
    }

    /// In 16 bits. They must add up to exactly 1, so the largest takes what rounding leaves over.
    fn weights(&self, slot: Slot) -> Option<NewAccessor> {
        let (document, unit) = (self.scene.document, f32::from(u16::MAX));
        let is_normalized = |weights: &[f32]| {
            weights.iter().all(|&weight| weight >= 0.0)
                && (weights.iter().sum::<f32>() - 1.0).abs() < 1.0 / unit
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
    document.floats(slot).iter().map(|element| Vec3::from_slice(element).into()).collect()
}
