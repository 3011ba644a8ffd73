//! Bakes copies into one primitive, each vertex with the feature ID of its part.

use meshtwin_core::Deviation;
use meshtwin_core::geometry::Trs;
use meshtwin_core::grouping::grouped;
use meshtwin_document::{Format, Type};
use meshtwin_rounding::{AttributeBudget, Column, Encoded, MergedPoints, Surface};
use serde_json::Value;

use super::identity::{IdentityTable, VERTEX_ROWS};
use super::lattice::{MergedCopies, RoundedCopy};
use super::meshes::MaterialChoice;
use super::shapes::BuiltShape;
use crate::budget;
use crate::budget::shares;
use crate::index::{IndexVec, MaterialKeyId, ShapeId};
use crate::options::Capabilities;
use crate::plan::Merge;
use crate::scene::Scene;
use crate::scene::schema::FEATURE_ID;

const COLOURS: &str = "COLOR_0";

pub(super) struct MergedMesh<'a> {
    pub node: Trs,
    pub encoded: Encoded<'a>,
    pub material_choice: MaterialChoice,
    pub features: Option<Value>,
    /// The largest of any copy, in the world.
    pub deviation: Deviation,
}

/// One surface of one copy.
#[derive(Clone, Copy)]
struct MergedSurface<'i, 'a> {
    rounded: &'i RoundedCopy,
    surface: &'i Surface<'a>,
    key: MaterialKeyId,
    is_glossy: bool,
}

pub(super) struct MeshMerger<'b, 'a> {
    pub scene: &'b Scene<'a>,
    pub can: &'b Capabilities,
    pub table: &'b IdentityTable,
    pub built: &'b IndexVec<ShapeId, BuiltShape<'a>>,
    pub merged_copies: &'b MergedCopies,
}

impl<'a> MeshMerger<'_, 'a> {
    /// One mesh for the faces with normals, and one for those without, or more if one origin will not do.
    pub fn bake(&self, merge: &Merge) -> Vec<MergedMesh<'a>> {
        let surfaces = merge.sections.iter().flat_map(|&merged| {
            let prepared =
                self.built[merged.shape].prepared.as_ref().expect("merged shapes are prepared");
            let (rounded, is_glossy) =
                (self.merged_copies.copy(merged), prepared.is_glossy[merged.section]);
            let surfaces = prepared.sections[merged.section].iter();
            surfaces.map(move |surface| MergedSurface {
                rounded,
                surface,
                key: merged.key,
                is_glossy,
            })
        });
        let by_layout =
            grouped(surfaces.map(|merged| (merged.surface.normals().is_some(), merged)));
        let mut pending: Vec<Vec<MergedSurface>> = by_layout.into_values().rev().collect();
        let (unit, mut meshes) = (self.merged_copies.units[merge.root], Vec::new());
        while let Some(surfaces) = pending.pop() {
            let points = MergedPoints::new(
                surfaces.iter().map(|merged| (&merged.rounded.points, &*merged.surface.points)),
            );
            match self.divided(&surfaces, &points, unit) {
                Some(lists) => pending.extend(lists),
                None => meshes.push(self.bake_one(&surfaces, points, unit)),
            }
        }
        meshes
    }

    /// Two lists, if floats are too coarse for some of the surfaces so far from their origin.
    /// The plan cannot rule that out, since the origin depends on the levels of the lattice.
    fn divided<'i>(
        &self,
        surfaces: &[MergedSurface<'i, 'a>],
        points: &MergedPoints,
        unit: f64,
    ) -> Option<[Vec<MergedSurface<'i, 'a>>; 2]> {
        let (mut kept, mut spoiled, mut first) = (Vec::new(), Vec::new(), 0);
        for &merged in surfaces {
            let end = first + merged.surface.points.len();
            let rounding = points.rounding_of(first..end) * unit;
            if rounding <= self.room(merged.rounded) { &mut kept } else { &mut spoiled }
                .push(merged);
            first = end;
        }
        if spoiled.is_empty() || surfaces.len() == 1 {
            return None;
        }
        if kept.is_empty() {
            kept = spoiled.split_off(spoiled.len() / 2);
        }
        Some([spoiled, kept])
    }

    /// How much further a copy's points may move, in its static root. Its thin components, seams
    /// and layers were checked on the lattice, and allow only noise on top of that.
    fn room(&self, rounded: &RoundedCopy) -> f64 {
        let budget = &self.scene.parts[rounded.copy.part].budget;
        let remaining = rounded.copy.remaining_in_root(self.scene, self.can);
        let noise = shares::STORED_POINTS * budget.rule_noise() / budget.root_to_world.distance;
        (remaining - rounded.rounding).distance.min(noise)
    }

    fn bake_one(
        &self,
        surfaces: &[MergedSurface<'_, 'a>],
        points: MergedPoints,
        unit: f64,
    ) -> MergedMesh<'a> {
        let scene = self.scene;
        // This frees the exact points before the surface needs as much memory.
        let (node, positions) = points.store(unit);
        // Growing by steps would hold much of a large mesh twice.
        let vertices = surfaces.iter().map(|merged| merged.surface.points.len()).sum();
        let indices = surfaces.iter().map(|merged| merged.surface.indices.len()).sum();
        let mut surface = surfaces[0].surface.emptied(vertices, indices);
        let mut rows = Vec::with_capacity(vertices);
        for MergedSurface { rounded, surface: own, .. } in surfaces {
            surface.append(own, rounded.copy.in_root(scene).matrix3);
            rows.resize(surface.points.len(), self.table.row(scene.parts[rounded.copy.part].node));
        }
        let material_choice = MaterialChoice::of(surfaces.iter().map(|merged| merged.key));
        if material_choice.is_white {
            self.tint(&mut surface, surfaces);
        }

        let remaining = |merged: &MergedSurface| {
            let mut remaining = merged.rounded.copy.remaining_in_root(scene, self.can);
            remaining.angle =
                remaining.angle.min(if merged.is_glossy { budget::GLOSSY_ANGLE } else { f32::MAX });
            remaining
        };
        let limit = surfaces.iter().map(remaining).reduce(Deviation::min).unwrap_or_default();
        let budget = AttributeBudget::unstretched(limit, self.can.encoding.codec());
        let mut encoded = Encoded::quantized(surface, positions.accessor, budget);
        let features = self.table.features(VERTEX_ROWS, rows).map(|(ids, features)| {
            encoded.attributes.push((FEATURE_ID, ids));
            features
        });

        let in_world = |merged: &MergedSurface| {
            let (copy, mut rounding) =
                (&merged.rounded.copy, merged.rounded.rounding.max(encoded.deviation));
            rounding.distance += (positions.moved * node.scale).length();
            let budget = &scene.parts[copy.part].budget;
            budget.mesh_to_world.apply(copy.deviation) + budget.root_to_world.apply(rounding)
        };
        let deviation = surfaces.iter().map(in_world).fold(Deviation::default(), Deviation::max);
        MergedMesh { node, encoded, material_choice, features, deviation }
    }

    /// Multiplies each vertex's colour by its material's.
    fn tint(&self, surface: &mut Surface<'a>, surfaces: &[MergedSurface]) {
        let position =
            surface.columns.iter().position(|column| column.name == COLOURS).unwrap_or_else(|| {
                let values = vec![1.0; 3 * surface.points.len()];
                surface.columns.push(Column {
                    values,
                    ..Column::empty(
                        COLOURS,
                        meshtwin_core::AttributeKind::Colour,
                        Format::floats(Type::Vec3),
                    )
                });
                surface.columns.len() - 1
            });
        let column = &mut surface.columns[position];
        column.format = Format::floats(column.format.shape);
        let tints = surfaces.iter().flat_map(|merged| {
            std::iter::repeat_n(
                self.scene.materials.base_colour(merged.key),
                merged.surface.points.len(),
            )
        });
        for (colour, tint) in column.values.chunks_exact_mut(column.format.width()).zip(tints) {
            colour.iter_mut().zip(tint).for_each(|(component, tint)| *component *= tint);
        }
    }
}
