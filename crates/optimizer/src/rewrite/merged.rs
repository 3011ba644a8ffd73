//! Bakes copies into one primitive, each vertex with the feature ID of its part.

use glam::DVec3;
use meshtwin_core::Deviation;
use meshtwin_document::{Format, Type};
use serde_json::Value;

use super::accessors::Encoded;
use super::lattice::Lattice;
use super::levels::RoundedCopy;
use super::merged_points::MergedPoints;
use super::meshes::Finish;
use super::shapes::BuiltShape;
use super::surface::{Column, Surface};
use super::table::{IdentityTable, VERTEX_ROWS};
use crate::budget::{self, share};
use crate::group::grouped;
use crate::index::{IndexVec, MaterialKeyId, ShapeId};
use crate::plan::Merge;
use crate::scene::Scene;
use crate::schema::FEATURE_ID;
use crate::settings::Capabilities;
use crate::transform::Trs;

const COLOURS: &str = "COLOR_0";

pub(super) struct MergedMesh<'a> {
    pub node: Trs,
    pub encoded: Encoded<'a>,
    pub finish: Finish,
    pub features: Option<Value>,
    /// The largest of any copy, in the world.
    pub deviation: Deviation,
}

/// One surface of one copy.
#[derive(Clone, Copy)]
struct Ingredient<'i, 'a> {
    rounded: &'i RoundedCopy,
    surface: &'i Surface<'a>,
    key: MaterialKeyId,
    is_glossy: bool,
}

pub(super) struct Baker<'b, 'a> {
    pub scene: &'b Scene<'a>,
    pub can: &'b Capabilities,
    pub table: &'b IdentityTable,
    pub built: &'b IndexVec<ShapeId, BuiltShape<'a>>,
    pub lattice: &'b Lattice,
}

impl<'a> Baker<'_, 'a> {
    /// One mesh for the faces with normals, and one for those without, or more if one origin will not do.
    pub fn bake(&self, merge: &Merge) -> Vec<MergedMesh<'a>> {
        let ingredients = merge.sections.iter().flat_map(|&merged| {
            let prepared =
                self.built[merged.shape].prepared.as_ref().expect("merged shapes are prepared");
            let (rounded, is_glossy) =
                (self.lattice.copy(merged), prepared.is_glossy[merged.section]);
            let surfaces = prepared.sections[merged.section].iter();
            surfaces.map(move |surface| Ingredient { rounded, surface, key: merged.key, is_glossy })
        });
        let by_layout = grouped(ingredients.map(|it| (it.surface.normals().is_some(), it)));
        let mut pending: Vec<Vec<Ingredient>> = by_layout.into_values().rev().collect();
        let (unit, mut meshes) = (self.lattice.units[merge.root], Vec::new());
        while let Some(ingredients) = pending.pop() {
            let points = points_of(&ingredients);
            match self.divided(&ingredients, &points, unit) {
                Some(lists) => pending.extend(lists),
                None => meshes.push(self.bake_one(&ingredients, points, unit)),
            }
        }
        meshes
    }

    /// Two lists, if floats are too coarse for some of the ingredients so far from their origin.
    /// The plan cannot rule that out, since the origin depends on the levels of the lattice.
    fn divided<'i>(
        &self,
        ingredients: &[Ingredient<'i, 'a>],
        points: &MergedPoints,
        unit: f64,
    ) -> Option<[Vec<Ingredient<'i, 'a>>; 2]> {
        let (mut kept, mut spoiled, mut first) = (Vec::new(), Vec::new(), 0);
        for &ingredient in ingredients {
            let end = first + ingredient.surface.points.len();
            let rounding = points.rounding_of(first..end) * unit;
            if rounding <= self.room(ingredient.rounded) { &mut kept } else { &mut spoiled }
                .push(ingredient);
            first = end;
        }
        if spoiled.is_empty() || ingredients.len() == 1 {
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
        let remaining = budget.in_root(rounded.copy.remaining_if_merged(self.scene, self.can));
        let noise = share::STORED_POINTS * budget.rule_noise() / budget.root_to_world.distance;
        (remaining - rounded.rounding).distance.min(noise)
    }

    fn bake_one(
        &self,
        ingredients: &[Ingredient<'_, 'a>],
        points: MergedPoints,
        unit: f64,
    ) -> MergedMesh<'a> {
        let scene = self.scene;
        // Growing by steps would hold much of a large mesh twice.
        let vertices = ingredients.iter().map(|it| it.surface.points.len()).sum();
        let indices = ingredients.iter().map(|it| it.surface.indices.len()).sum();
        let mut surface = ingredients[0].surface.emptied(vertices, indices);
        let mut rows = Vec::with_capacity(vertices);
        for Ingredient { rounded, surface: own, .. } in ingredients {
            surface.append(own, rounded.copy.in_root(scene).matrix3);
            rows.resize(surface.points.len(), self.table.row(scene.parts[rounded.copy.part].node));
        }
        let finish = Finish::of(ingredients.iter().map(|it| it.key));
        if finish.is_white {
            self.tint(&mut surface, ingredients);
        }
        let (node, positions) = points.store(unit);

        let remaining = |it: &Ingredient| {
            let copy = &it.rounded.copy;
            let mut remaining =
                scene.parts[copy.part].budget.in_root(copy.remaining_if_merged(scene, self.can));
            remaining.angle =
                remaining.angle.min(if it.is_glossy { budget::GLOSSY_ANGLE } else { f32::MAX });
            remaining
        };
        let limit = ingredients.iter().map(remaining).reduce(Deviation::min).unwrap_or_default();
        let mut encoded = Encoded::quantized(surface, positions.accessor, limit, &[DVec3::ONE]);
        let features = self.table.features(VERTEX_ROWS, rows).map(|(ids, features)| {
            encoded.attributes.push((FEATURE_ID, ids));
            features
        });

        let in_world = |it: &Ingredient| {
            let (copy, mut rounding) =
                (&it.rounded.copy, it.rounded.rounding.max(encoded.deviation));
            rounding.distance += (positions.moved * node.scale).length();
            let budget = &scene.parts[copy.part].budget;
            budget.mesh_to_world.apply(copy.deviation) + budget.root_to_world.apply(rounding)
        };
        let deviation = ingredients.iter().map(in_world).fold(Deviation::default(), Deviation::max);
        MergedMesh { node, encoded, finish, features, deviation }
    }

    /// Multiplies each vertex's colour by its material's.
    fn tint(&self, surface: &mut Surface<'a>, ingredients: &[Ingredient]) {
        let position =
            surface.columns.iter().position(|it| it.name == COLOURS).unwrap_or_else(|| {
                let values = vec![1.0; 3 * surface.points.len()];
                surface
                    .columns
                    .push(Column { values, ..Column::empty(COLOURS, Format::floats(Type::Vec3)) });
                surface.columns.len() - 1
            });
        let column = &mut surface.columns[position];
        column.format = Format::floats(column.format.shape);
        let tints = ingredients.iter().flat_map(|it| {
            std::iter::repeat_n(self.scene.materials.base_colour(it.key), it.surface.points.len())
        });
        for (colour, tint) in column.values.chunks_exact_mut(column.format.width()).zip(tints) {
            colour.iter_mut().zip(tint).for_each(|(component, tint)| *component *= tint);
        }
    }
}

fn points_of(ingredients: &[Ingredient]) -> MergedPoints {
    let vertices = ingredients.iter().map(|it| it.surface.points.len()).sum();
    let (mut points, mut levels) = (Vec::with_capacity(vertices), Vec::with_capacity(vertices));
    for Ingredient { rounded, surface, .. } in ingredients {
        points.extend(surface.points.iter().map(|&point| rounded.points[point as usize]));
        levels.extend(surface.points.iter().map(|&point| rounded.levels[point as usize]));
    }
    MergedPoints::new(points, levels)
}
