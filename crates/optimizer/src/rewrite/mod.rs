//! Carries out a plan, as an edit of the document.
//!
//! 1. [`shapes`] encodes each stored shape, by way of [`prepared`] and the [`quantizer`] if it may
//!    be rounded.
//! 2. The merged copies find their [`levels`] of the [`lattice`], and [`merged`] bakes them into
//!    meshes, each with its [`merged_points`].
//! 3. [`batches`] encodes the instances.
//! 4. The [`writer`] adds it all in a fixed order, with the [`nodes`] and the identity [`table`].
//!    The meshes that are [`staying`] get [`flattened`] or rounded [`in_place`], and the [`keys`] of
//!    animations are rounded too.

mod accessors;
mod attributes;
mod batches;
mod columns;
mod details;
mod face_order;
mod face_walk;
mod flat_faces;
mod flattened;
mod grids;
mod in_place;
mod instances;
mod keys;
mod lattice;
mod levels;
mod merged;
mod merged_points;
mod meshes;
mod node_features;
mod nodes;
mod outline;
mod prepared;
mod quantizer;
mod shapes;
mod staying;
mod surface;
mod table;
mod writer;

use rayon::prelude::*;

pub(crate) use self::writer::Rewritten;

use self::batches::Batch;
use self::lattice::Lattice;
use self::merged::{Baker, MergedMesh};
use self::shapes::BuiltShape;
use self::table::IdentityTable;
use self::writer::Writer;
use crate::group::SHAPES_PER_TASK;
use crate::index::{IndexVec, NodeId, ShapeId};
use crate::plan::{Placement, Plan, StoredShape};
use crate::progress::{Cancelled, Progress};
use crate::scene::Scene;
use crate::settings::Settings;

/// The shapes of a larger input than this are built in several turns.
const INPUT_BYTES_PER_TURN: u64 = 128 << 20;

pub(crate) fn rewrite<'a>(
    scene: &Scene<'a>,
    plan: &Plan,
    settings: &Settings,
    progress: Progress,
) -> Result<Rewritten<'a>, Cancelled> {
    let can = &settings.can;
    let table = IdentityTable::new(scene, nodes_that_leave(scene, plan), can);
    let built = build_shapes(scene, plan, settings);
    progress.reach(0.4)?;

    let lattice = Lattice::new(scene, plan, &built, settings);
    let baker = Baker { scene, can, table: &table, built: &built, lattice: &lattice };
    let merged: Vec<Vec<MergedMesh>> = plan.merges.par_iter().map(|it| baker.bake(it)).collect();
    drop(lattice);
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

    let mut writer = Writer::new(scene, settings);
    writer.keep_what_is_left(plan);
    writer.trim_what_stays(plan);
    for ((shape, built), batches) in plan.shapes.iter().zip(built).zip(batches) {
        writer.add_shape(shape, built, batches);
    }
    for (merge, meshes) in plan.merges.iter().zip(merged) {
        meshes.into_iter().for_each(|mesh| writer.add_merged(merge, mesh));
    }
    Ok(writer.finish(table))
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
    let batched = groups.filter(|it| matches!(it.placement, Placement::Batched(_)));
    let merged = plan.merges.iter().flat_map(|merge| &merge.sections).map(|&it| plan.copy(it));
    batched.flat_map(|group| &group.copies).chain(merged).map(|copy| scene.parts[copy.part].node)
}
