//! Carries out a plan, as an edit of the document.
//!
//! 1. [`shapes`] encodes each stored shape. If it may be rounded, it is [`prepared`] and put on its
//!    [`shared_grid`].
//! 2. The merged copies go on the [`lattice`], and [`merged`] bakes them into meshes.
//! 3. [`batches`] encodes the instances.
//! 4. The meshes that are [`staying`] are [`flattened`] or rounded [`in_place`].
//! 5. The [`writer`] adds it all in a fixed order, with the [`nodes`] and the [`identity`] table. It
//!    rounds no geometry.
//! 6. The keys of animations are fitted to the bound on [`motion`].
//!
//! The modules here turn budgets into the plain numbers that [`meshtwin_rounding`] takes.

mod batches;
mod flattened;
mod identity;
mod in_place;
mod lattice;
mod merged;
mod meshes;
mod motion;
mod nodes;
mod outline;
mod prepared;
mod shapes;
mod shared_grid;
mod staying;
mod writer;

use meshtwin_rounding::Geometry;
use rayon::prelude::*;

use self::batches::Batch;
use self::identity::IdentityTable;
use self::lattice::MergedCopies;
use self::merged::{MergedMesh, MeshMerger};
use self::shapes::BuiltShape;
use self::staying::StayingMesh;
use self::writer::Writer;
use crate::catalog::SHAPES_PER_TASK;
use crate::index::{IndexVec, NodeId, ShapeId};
use crate::options::Settings;
use crate::plan::{Placement, Plan, StoredShape};
use crate::progress::{Cancelled, Progress};
use crate::scene::Scene;
use crate::survey::Survey;

pub(crate) use self::writer::Rewritten;

/// The shapes of a larger input than this are built in several turns.
const INPUT_BYTES_PER_TURN: u64 = 128 << 20;

pub(crate) fn rewrite<'a>(
    scene: &Scene<'a>,
    survey: &Survey,
    plan: &Plan,
    settings: &Settings,
    progress: Progress,
) -> Result<Rewritten<'a>, Cancelled> {
    let can = &settings.can;
    let table = IdentityTable::new(scene, nodes_that_leave(scene, plan), can);
    let mut built = build_shapes(scene, plan, settings);
    progress.reach(0.4)?;

    let merged_copies = MergedCopies::new(scene, survey, plan, &built, settings);
    // The exact points have been rounded, and their memory is needed for baking.
    for prepared in built.iter_mut().filter_map(|built| built.prepared.as_mut()) {
        prepared.geometry = Geometry::default();
    }
    let merger =
        MeshMerger { scene, can, table: &table, built: &built, merged_copies: &merged_copies };
    let merged: Vec<Vec<MergedMesh>> =
        plan.merges.par_iter().map(|merge| merger.bake(merge)).collect();
    drop(merged_copies);
    progress.reach(0.6)?;

    let batches_of = |(shape, built): (&StoredShape, &BuiltShape)| {
        let groups = shape.groups.par_iter();
        groups.map(|group| Batch::new(scene, &table, shape, group, &built.rounding, can)).collect()
    };
    let batches: Vec<Vec<Option<Batch>>> = plan
        .shapes
        .raw
        .par_iter()
        .zip(&built.raw)
        .with_max_len(SHAPES_PER_TASK)
        .map(batches_of)
        .collect();
    progress.reach(0.8)?;

    let staying = StayingMesh::all(scene, survey, plan, can);
    let rounded_in_place = in_place::round(scene, plan, &staying, settings);

    let mut writer = Writer::new(scene, settings);
    writer.keep_what_is_left(plan);
    writer.trim_what_stays(&staying, rounded_in_place);
    for ((shape, built), batches) in plan.shapes.iter().zip(built).zip(batches) {
        writer.add_shape(shape, built, batches);
    }
    for (merge, meshes) in plan.merges.iter().zip(merged) {
        meshes.into_iter().for_each(|mesh| writer.add_merged(merge, mesh));
    }
    let mut rewritten = writer.finish(table);
    rewritten.deviation = plan.with_simplifying(rewritten.deviation, scene, can);
    if can.quantize {
        let at_rest = rewritten.deviation;
        rewritten.deviation =
            at_rest + motion::fit(scene, settings, at_rest.distance, &mut rewritten.edit);
    }
    Ok(rewritten)
}

/// The input's pages are let go as the shapes take their place in memory.
fn build_shapes<'a>(
    scene: &Scene<'a>,
    plan: &Plan,
    settings: &Settings,
) -> IndexVec<ShapeId, BuiltShape<'a>> {
    let turns = scene.document.size().div_ceil(INPUT_BYTES_PER_TURN).max(1);
    let mut built = Vec::with_capacity(plan.shapes.len());
    for shapes in plan.shapes.raw.chunks(plan.shapes.len().div_ceil(turns as usize).max(1)) {
        built.par_extend(shapes.par_iter().map(|shape| shapes::build(scene, shape, settings)));
        scene.document.release_pages();
    }
    built.into()
}

/// In the order of their feature IDs, which then mostly count up.
fn nodes_that_leave(scene: &Scene, plan: &Plan) -> impl Iterator<Item = NodeId> {
    let groups = plan.shapes.iter().flat_map(|shape| &shape.groups);
    let batched = groups.filter(|group| matches!(group.placement, Placement::Batched(_)));
    let merged =
        plan.merges.iter().flat_map(|merge| &merge.sections).map(|&merged| plan.copy(merged));
    batched.flat_map(|group| &group.copies).chain(merged).map(|copy| scene.parts[copy.part].node)
}
