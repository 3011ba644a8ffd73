//! Carries out a plan, as an edit of the document.
//!
//! The geometry of [`shapes`], [`merged`] meshes and [`batches`] is encoded in parallel. The
//! [`writer`] then adds it all in a fixed order, with the [`nodes`] and the identity [`table`].

mod accessors;
mod batches;
mod merged;
mod meshes;
mod nodes;
mod shapes;
mod surface;
mod table;
mod writer;

use rayon::prelude::*;

pub(crate) use self::writer::Rewritten;

use self::batches::Batch;
use self::merged::MergedMesh;
use self::shapes::BuiltShape;
use self::table::IdentityTable;
use self::writer::Writer;
use crate::group::SHAPES_PER_TASK;
use crate::index::{IndexVec, NodeId, ShapeId};
use crate::plan::{DrawGroup, Placement, Plan, StoredShape};
use crate::progress::{Cancelled, Progress};
use crate::scene::Scene;
use crate::settings::Capabilities;

pub(crate) fn rewrite<'a>(
    scene: &Scene<'a>,
    plan: &Plan,
    can: &Capabilities,
    progress: Progress,
) -> Result<Rewritten<'a>, Cancelled> {
    let table = IdentityTable::new(scene.document, nodes_that_leave(scene, plan));
    let shapes = || plan.shapes.raw.par_iter();
    let built: IndexVec<ShapeId, BuiltShape> =
        shapes().map(|shape| shapes::build(scene, shape, can)).collect::<Vec<_>>().into();
    progress.reach(0.4)?;
    let merged: Vec<Vec<MergedMesh>> = plan
        .merges
        .par_iter()
        .map(|it| merged::build(scene, plan, can, &table, &built, it))
        .collect();
    progress.reach(0.6)?;
    let batches_of = |(shape, built): (&StoredShape, &BuiltShape)| {
        let batch = |group: &DrawGroup| {
            let Placement::Batched(origin) = group.placement else { return None };
            let copies = group.copies.iter().map(|copy| built.rounding.encoded(copy));
            Some(Batch::new(scene, &table, origin, copies, built.rounding.bounds(shape), can))
        };
        shape.groups.par_iter().map(batch).collect()
    };
    let batches: Vec<Vec<Option<Batch>>> =
        shapes().zip(&built.raw).with_max_len(SHAPES_PER_TASK).map(batches_of).collect();
    progress.reach(0.8)?;

    let mut writer = Writer::new(scene, can);
    writer.keep_what_is_left(plan);
    for ((shape, built), batches) in plan.shapes.iter().zip(built).zip(batches) {
        writer.add_shape(shape, built, batches);
    }
    for (merge, meshes) in plan.merges.iter().zip(merged) {
        meshes.into_iter().for_each(|mesh| writer.add_merged(merge, mesh));
    }
    Ok(writer.finish(table))
}

/// In the order of their feature IDs, which then mostly count up.
fn nodes_that_leave(scene: &Scene, plan: &Plan) -> impl Iterator<Item = NodeId> {
    let groups = plan.shapes.iter().flat_map(|shape| &shape.groups);
    let batched = groups.filter(|it| matches!(it.placement, Placement::Batched(_)));
    let merged = plan.merges.iter().flat_map(|merge| &merge.sections).map(|&it| plan.copy(it));
    batched.flat_map(|group| &group.copies).chain(merged).map(|copy| scene.parts[copy.part].node)
}
