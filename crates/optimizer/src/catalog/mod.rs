//! Finds everything that repeats, at three levels: whole meshes, their sections, and components.
//!
//! 1. [`whole_meshes`]: meshes that are rigid copies form a class. Only its prototype goes on.
//! 2. [`cutting`]: each prototype is cut into [`Submesh`]es.
//! 3. [`submesh_rounds`]: those are matched rigidly, and what is still distinct under stretch.
//! 4. [`assemblies`]: components that always repeat together become one.
//!
//! Each round may use only what the earlier ones left of the error budget, so errors never pile up
//! past it. The submeshes overlap; the plan chooses among them.

mod alignment;
mod assemblies;
mod classes;
mod cutting;
mod simplified;
mod submesh_rounds;
mod whole_meshes;

pub(crate) use alignment::Alignment;
pub(crate) use classes::{Catalog, ClassPart, Level, MeshClass, Section, Submesh};

use crate::options::Settings;
use crate::progress::{Cancelled, Progress};
use crate::scene::{Scene, Shapes};
use crate::survey::Survey;

/// The longest run of shapes in one parallel task. Those with many copies tend to come first, and
/// halving the list would leave them all to one core.
pub(crate) const SHAPES_PER_TASK: usize = 32;

/// Only the first round of [`find_copies`]. The classes have no submeshes.
pub(crate) fn find_whole_copies<'a>(
    scene: &Scene<'a>,
    survey: &Survey,
    shapes: Shapes<'a>,
) -> Vec<MeshClass> {
    whole_meshes::classify(scene, survey, shapes).into_iter().map(|(class, _)| class).collect()
}

/// `shapes` must be those of [`Scene::weld`].
pub(crate) fn find_copies<'a>(
    scene: &Scene<'a>,
    survey: &Survey,
    shapes: Shapes<'a>,
    settings: &Settings,
    progress: Progress,
) -> Result<Catalog<'a>, Cancelled> {
    let prototypes = whole_meshes::classify(scene, survey, shapes);
    scene.document.release_pages();
    progress.reach(0.5)?;
    let mut catalog = cutting::cut(scene, prototypes, settings);
    progress.reach(0.6)?;
    submesh_rounds::classify(&mut catalog, progress.within(0.6..0.95))?;
    cutting::rejoin_unique_components(&mut catalog);
    assemblies::join(&mut catalog, settings);
    Ok(catalog)
}
