//! Bakes copies into one primitive, each vertex with the feature ID of its part.

use glam::DVec3;
use meshtwin_core::Deviation;
use meshtwin_document::{Format, Type, Usage};
use serde_json::Value;

use super::accessors::{Encoded, Positions};
use super::grids::{AxisLevels, LatticeLevel, on_grid, step_of, steps_of};
use super::lattice::Lattice;
use super::levels::RoundedCopy;
use super::meshes::Finish;
use super::shapes::BuiltShape;
use super::surface::{Column, Surface};
use super::table::IdentityTable;
use crate::budget;
use crate::group::grouped;
use crate::index::{IndexVec, MaterialKeyId, ShapeId};
use crate::plan::Merge;
use crate::scene::Scene;
use crate::schema::FEATURE_ID;
use crate::settings::Capabilities;
use crate::transform::{Bounds, Trs};

const ROWS: Usage = Usage::Vertices(u8::MAX);
const COLOURS: &str = "COLOR_0";
/// Whole numbers take less memory than short floats, but all need the finest step. They are used
/// if that adds no more than this many bits to the mean coordinate.
const MOST_WASTED_BITS: f64 = 2.0;
/// A short float holds any whole number of steps below this.
const MOST_EXACT_STEPS: f64 = (1 << 22) as f64;

pub(super) struct MergedMesh<'a> {
    pub node: Trs,
    pub encoded: Encoded<'a>,
    pub finish: Finish,
    pub features: Option<Value>,
    /// The largest of any copy, in the world.
    pub deviation: Deviation,
}

/// One surface of one copy.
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
    /// One mesh for the faces with normals, and one for those without.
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
        by_layout.values().map(|it| self.bake_one(it, self.lattice.units[merge.root])).collect()
    }

    fn bake_one(&self, ingredients: &[Ingredient<'_, 'a>], unit: f64) -> MergedMesh<'a> {
        let scene = self.scene;
        // Growing by steps would hold much of a large mesh twice.
        let vertices = ingredients.iter().map(|it| it.surface.points.len()).sum();
        let indices = ingredients.iter().map(|it| it.surface.indices.len()).sum();
        let mut surface = ingredients[0].surface.emptied(vertices, indices);
        let mut points = Vec::with_capacity(vertices);
        let (mut levels, mut rows) = (Vec::with_capacity(vertices), Vec::with_capacity(vertices));
        for Ingredient { rounded, surface: own, .. } in ingredients {
            surface.append(own, rounded.copy.in_root(scene).matrix3);
            points.extend(own.points.iter().map(|&point| rounded.points[point as usize]));
            levels.extend(own.points.iter().map(|&point| rounded.levels[point as usize]));
            rows.resize(points.len(), self.table.row(scene.parts[rounded.copy.part].node));
        }
        let finish = Finish::of(ingredients.iter().map(|it| it.key));
        if finish.is_white {
            self.tint(&mut surface, ingredients);
        }
        let (node, positions) = store_points(points, &levels, unit);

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
        let features = self.table.features(ROWS, rows).map(|(ids, features)| {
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

/// The node's transform, and the points beneath it. They are in units of the lattice.
fn store_points(mut points: Vec<DVec3>, levels: &[AxisLevels], unit: f64) -> (Trs, Positions) {
    let all = levels.as_flattened();
    let (finest, coarsest) =
        all.iter().fold((LatticeLevel::MAX, LatticeLevel::MIN), |(low, high), &it| {
            (low.min(it), high.max(it))
        });
    // On the coarsest lattice, the origin is on all the finer ones too.
    let on_coarsest = |point: DVec3| on_grid(point, [coarsest; 3]);
    let (bounds, step) = (Bounds::of(points.iter().copied()), step_of(finest));
    let centre = on_coarsest(bounds.centre());
    let fits =
        ((bounds.high - centre).max(centre - bounds.low) / step).max_element() <= i16::MAX.into();
    let wasted = all.iter().map(|it| f64::from(it - finest)).sum::<f64>() / all.len() as f64;
    if fits && wasted <= MOST_WASTED_BITS {
        points.iter_mut().for_each(|point| *point = (*point - centre) / step);
        let node =
            Trs { translation: centre * unit, scale: DVec3::splat(unit * step), ..Trs::IDENTITY };
        return (node, Positions::whole(&points));
    }
    // A change of sign costs bytes, so the origin is at a corner if floats are exact from there.
    // Otherwise they are finest near their origin, and a stray part must not draw that away.
    let corner = on_coarsest(bounds.low - step_of(coarsest) / 2.0);
    let is_exact = ((bounds.high - corner) / step).max_element() < MOST_EXACT_STEPS;
    let origin = if is_exact { corner } else { on_coarsest(median(&points)) };
    points.iter_mut().for_each(|point| *point -= origin);
    let steps = levels.iter().map(|&it| steps_of(it));
    let node = Trs { translation: origin * unit, scale: DVec3::splat(unit), ..Trs::IDENTITY };
    (node, Positions::short(&points, steps))
}

fn median(points: &[DVec3]) -> DVec3 {
    const SAMPLE: usize = 255;
    DVec3::from([0, 1, 2].map(|axis| {
        let mut values: Vec<f64> =
            points.iter().step_by(points.len().div_ceil(SAMPLE)).map(|it| it[axis]).collect();
        let middle = values.len() / 2;
        *values.select_nth_unstable_by(middle, f64::total_cmp).1
    }))
}
