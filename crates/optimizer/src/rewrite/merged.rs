//! Bakes copies into one primitive, each vertex with the feature ID of its part.

use glam::{DAffine3, DVec3};
use meshtwin_core::Deviation;
use meshtwin_document::Usage;
use serde_json::Value;

use super::accessors::{Encoded, short_positions, whole_positions};
use super::shapes::BuiltShape;
use super::surface::{Column, Surface};
use super::table::IdentityTable;
use crate::budget::{grid_step, share};
use crate::index::{IndexVec, ShapeId};
use crate::plan::{Merge, Plan, ShapeCopy};
use crate::scene::Scene;
use crate::schema::FEATURE_ID;
use crate::settings::Capabilities;
use crate::transform::{Bounds, Trs, rounded, short_step};

/// A 16-bit grid reaches this many steps from its centre, with room for rounding the centre.
const GRID_REACH: f64 = 32000.0;
/// [`short_step`] leaves at least this share of a step.
const SHORTENED: f64 = 0.98;
const ROWS: Usage = Usage::Vertices(u8::MAX);

pub(super) struct MergedMesh<'a> {
    pub node: Trs,
    pub encoded: Encoded<'a>,
    pub features: Value,
    /// The largest of any copy, in the world.
    pub deviation: Deviation,
}

/// One section of one copy, in its static root.
struct Ingredient<'i, 'a> {
    copy: ShapeCopy,
    surface: &'i Surface<'a>,
    bounds: Bounds,
    remaining: Deviation,
}

impl Ingredient<'_, '_> {
    /// The widest grid that keeps it within its budget.
    fn step(&self) -> f64 {
        grid_step(self.remaining.distance * share::MERGED_VERTICES)
    }

    /// How far it differs in the world, if nothing was rounded by more than `rounding`.
    fn deviation_after(&self, scene: &Scene, rounding: Deviation) -> Deviation {
        let budget = &scene.parts[self.copy.part].budget;
        budget.mesh_to_world.apply(self.copy.deviation)
            + budget.root_to_world.apply(rounding.min(self.remaining))
    }
}

#[derive(Clone, Copy)]
enum Positions {
    Whole,
    ShortFloats,
}

/// One primitive on a 16-bit grid, and one of floats for the parts that are too small for it.
pub(super) fn build<'a>(
    scene: &Scene,
    plan: &Plan,
    can: &Capabilities,
    table: &IdentityTable,
    built: &IndexVec<ShapeId, BuiltShape<'a>>,
    merge: &Merge,
) -> Vec<MergedMesh<'a>> {
    let all = merge.sections.iter().map(|&merged| {
        let shape = &built[merged.shape];
        let copy = shape.rounding.unencoded(plan.copy(merged));
        Ingredient {
            copy,
            surface: &shape.surfaces[merged.section],
            bounds: plan.shapes[merged.shape].bounds.transformed(&copy.in_root(scene)),
            remaining: copy.remaining_in_root(scene, can),
        }
    });
    let all: Vec<Ingredient> = all.collect();
    let finest = around(&all).half().max_element() / GRID_REACH;
    let (coarse, fine): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|it| finest > 0.0 && it.step() * SHORTENED >= finest);

    let gridded =
        coarse.iter().map(Ingredient::step).reduce(f64::min).map(short_step).map(|step| {
            let translation = around(&coarse).centre().map(|it| rounded(it, step));
            let node = Trs { translation, scale: DVec3::splat(step), ..Trs::IDENTITY };
            bake(scene, table, &coarse, node, Positions::Whole)
        });
    let floating = (!fine.is_empty()).then(|| {
        let node = Trs { translation: merge.origin.position, ..Trs::IDENTITY };
        bake(scene, table, &fine, node, Positions::ShortFloats)
    });
    gridded.into_iter().chain(floating).collect()
}

fn around(ingredients: &[Ingredient]) -> Bounds {
    ingredients.iter().fold(Bounds::EMPTY, |all, it| all.union(it.bounds))
}

fn bake<'a>(
    scene: &Scene,
    table: &IdentityTable,
    ingredients: &[Ingredient<'_, 'a>],
    node: Trs,
    positions: Positions,
) -> MergedMesh<'a> {
    let first = ingredients[0].surface;
    let columns =
        first.columns.iter().map(|column| Column { values: Vec::new(), ..*column }).collect();
    let mut surface =
        Surface { topology: first.topology, indices: Vec::new(), positions: Vec::new(), columns };
    let mut rows = Vec::new();
    for Ingredient { copy, surface: own, .. } in ingredients {
        // Subtracting first keeps the precision of a far origin.
        let mut transform = copy.in_root(scene);
        transform.translation -= node.translation;
        surface.append(own, &(DAffine3::from_scale(node.scale.recip()) * transform));
        rows.resize(surface.positions.len(), table.row(scene.parts[copy.part].node));
    }

    let steps = ingredients
        .iter()
        .flat_map(|it| std::iter::repeat_n(DVec3::splat(it.step()), it.surface.positions.len()));
    let (positions, moved) = match positions {
        Positions::Whole => whole_positions(&surface.positions),
        Positions::ShortFloats => short_positions(&surface.positions, steps),
    };
    let limit =
        ingredients.iter().map(|it| it.remaining).reduce(Deviation::min).unwrap_or_default();
    let mut encoded = Encoded::quantized(surface, positions, limit, &[DVec3::ONE]);
    let (ids, features) = table.features(ROWS, rows);
    encoded.attributes.push((FEATURE_ID, ids));

    let mut rounding = encoded.deviation;
    rounding.distance = (moved * node.scale).length();
    let deviations = ingredients.iter().map(|it| it.deviation_after(scene, rounding));
    let deviation = deviations.fold(Deviation::default(), Deviation::max);
    MergedMesh { node, encoded, features, deviation }
}
