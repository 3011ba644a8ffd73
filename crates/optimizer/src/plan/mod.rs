//! Decides what becomes of each part. The result is plain data, which the rewrite carries out and
//! the report describes.
//!
//! Every choice minimizes `bytes + draw-call cost × draw calls`, in which a shader program counts as
//! a few draw calls:
//!
//! 1. [`cuts`] chooses how to cut each mesh, which gives the [`candidates`] for storing.
//! 2. [`variants`] sets apart the copies that some viewer could not draw from the same stored shape.
//! 3. [`choice`] decides for each candidate whether and how to store it, and [`groups`] how to draw
//!    its copies.
//! 4. [`outermost`] takes the copies out of their batches that a viewer needs to frame the scene.
//! 5. [`programs`] batches a few more copies where that saves a viewer a shader program.
//! 6. [`merges`] gathers the copies that are to be merged.

mod batch_bounds;
mod candidates;
mod choice;
mod cuts;
mod data;
mod eligibility;
mod fair_share;
mod groups;
mod input_cost;
mod merges;
mod normal_tilt;
mod origins;
mod outermost;
mod planner;
mod programs;
mod variants;

pub(crate) use batch_bounds::covering_scale;
pub(crate) use data::{
    BatchOrigin, DrawGroup, Merge, MergedSection, Placement, Plan, ShapeCopy, Storage, StoredShape,
};
pub(crate) use normal_tilt::NormalTilt;

use self::planner::Planner;
use crate::catalog::Catalog;
use crate::options::Settings;
use crate::progress::{Cancelled, Progress};
use crate::scene::Scene;
use crate::survey::Survey;

pub(crate) fn plan<'c>(
    scene: &Scene,
    survey: &Survey,
    catalog: &'c Catalog<'c>,
    settings: &Settings,
    progress: Progress,
) -> Result<Plan<'c>, Cancelled> {
    let planner = Planner::new(scene, survey, catalog, settings);
    let candidates = variants::set_apart(&planner, cuts::candidates(&planner));
    progress.reach(0.5)?;
    let (mut shapes, left) = choice::choose(&planner, candidates);
    progress.reach(0.9)?;
    outermost::unbatch(&planner, &mut shapes);
    if programs::batch_the_rest(&planner, &mut shapes, &left) {
        // The new batches may hold copies that framed the scene.
        outermost::unbatch(&planner, &mut shapes);
    }
    let merges = merges::gather(&planner, &shapes);
    Ok(Plan { shapes, merges, left })
}
