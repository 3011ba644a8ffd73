//! Decides what becomes of each part. The result is plain data, which the rewrite carries out and
//! the report describes.
//!
//! Every choice minimizes `bytes + draw-call cost × draw calls`:
//!
//! 1. [`cuts`] chooses how to cut each mesh, which gives the [`candidates`] for storing.
//! 2. [`choice`] decides for each candidate whether and how to store it, and [`groups`] how to draw
//!    its copies.
//! 3. [`merges`] gathers the copies that are to be merged.

mod candidates;
mod choice;
mod cuts;
mod data;
mod fair_share;
mod groups;
mod input_cost;
mod merges;
mod origins;
mod planner;

pub(crate) use data::{
    BatchOrigin, DrawGroup, DrawnSection, Merge, Placement, Plan, ShapeCopy, Storage, StoredShape,
};

use self::planner::Planner;
use crate::catalog::Catalog;
use crate::progress::{Cancelled, Progress};
use crate::scene::Scene;
use crate::settings::Settings;

pub(crate) fn plan<'c>(
    scene: &Scene,
    catalog: &'c Catalog<'c>,
    settings: &Settings,
    progress: Progress,
) -> Result<Plan<'c>, Cancelled> {
    let planner = Planner::new(scene, catalog, settings);
    let candidates = cuts::candidates(&planner);
    progress.reach(0.5)?;
    let (shapes, left) = choice::choose(&planner, candidates);
    progress.reach(0.9)?;
    let merges = merges::gather(&planner, &shapes);
    Ok(Plan { shapes, merges, left })
}
