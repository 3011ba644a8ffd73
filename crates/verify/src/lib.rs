//! Compares what two glTF files draw, in world space.
//!
//! This crate depends on the reader alone. It states the bound a second time and has its own geometry,
//! so that it can catch the optimizer's mistakes.
//!
//! 1. `limits` turns the [`Allowances`] into what may differ.
//! 2. `images` holds each changed image to its bound. `model` then reads each file, and `world` places its parts.
//! 3. For each of the `scenes`, the `surface` of each side must lie on the other's, and the `rules`
//!    for thin parts, seams, layers and blending must hold.
//! 4. `motion` compares the animations.
//!
//! For a tileset, `levels` also holds each coarse tile to the tiles that replace it.
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! use meshtwin_document::{Document, Source};
//! use meshtwin_verify::{Allowances, compare_documents};
//!
//! # let glb = meshtwin_scenes::frame().glb();
//! let source = Source::from_bytes(&glb);
//! let model = Document::read(&source)?;
//! let comparison = compare_documents(&model, &model, &Allowances::default(), &|_| ControlFlow::Continue(()));
//! assert!(comparison.is_ok_and(|comparison| comparison.is_same()));
//! # Ok::<(), meshtwin_document::Error>(())
//! ```

mod comparison;
mod findings;
mod fixtures;
mod geometry;
mod images;
mod levels;
mod limits;
mod model;
mod motion;
mod progress;
mod rules;
mod scenes;
mod sides;
mod structure;
mod surface;
mod world;

use glam::DAffine3;
use meshtwin_document::Document;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::findings::{Findings, Stop};
use self::images::ImageIdentities;
use self::limits::Limits;
use self::model::{CheckedModel, ColumnKeys, Name, check_nodes};
use self::scenes::{SceneCheck, SceneRoots};
use self::sides::Both;
use self::world::MovingNodes;

pub use self::comparison::{Change, Comparison, Deviation, Difference};
pub use self::levels::{CoarseTile, compare_levels};
pub use self::limits::{Allowances, ImageLevel, Simplification};
pub use self::progress::{Cancelled, Listener};

/// Keeps the order of first appearance, so that no hash order reaches a result.
type OrderedMap<K, V> = indexmap::IndexMap<K, V, rustc_hash::FxBuildHasher>;

/// A readable file, and the transform above its roots.
#[derive(Clone, Copy)]
pub struct PlacedDocument<'a> {
    /// The file.
    pub document: &'a Document<'a>,
    /// From the coordinates of its roots to the world.
    pub placement: DAffine3,
}

/// Compares two readable files: every scene, what no scene shows, and every animation.
pub fn compare_documents(
    before: &Document,
    after: &Document,
    allowed: &Allowances,
    progress: Listener,
) -> Result<Comparison, Cancelled> {
    let documents = Both { old: before, new: after };
    if !structure::is_same(documents, &Limits::new(allowed)) {
        let differences = Findings::of(&Name::NONE, Change::Structure).into_differences();
        return Ok(Comparison { differences, ..Comparison::default() });
    }
    let images = ImageIdentities::find(Both { old: &[before], new: &[after] }, allowed, progress)?;
    if !images.differences.is_empty() {
        return Ok(Comparison { differences: images.differences, ..Comparison::default() });
    }
    let keys = column_keys(allowed, &[before], &[after]);
    let models = Both::in_parallel(|side| {
        CheckedModel::new(
            side as usize,
            documents[side],
            DAffine3::IDENTITY,
            &Limits::new(allowed),
            &images,
        )
        .with_labels(keys.as_ref())
    });
    let models = models.as_ref();
    let mut comparison = compare(models.map(std::slice::from_ref), allowed, progress, |check| {
        let (count, mut compared) = (before.scenes().len(), FxHashSet::default());
        for scene in 0..count {
            let roots = documents.map(|document| &document.scenes()[scene].nodes);
            if compared.insert((roots.old, roots.new)) {
                let roots = roots.map(|roots| vec![roots.to_vec()]);
                let shares = scene as f32 / count as f32..(scene + 1) as f32 / count as f32;
                let result = check.scene(roots.as_ref(), shares);
                result.map_err(|stop| stop.map(|findings| findings.in_scene(scene)))?;
            }
        }
        check.nodes_outside_scenes(
            models.map(|model| vec![model.roots_outside_scenes()]).as_ref(),
        )?;
        check.meshes_without_nodes()?;
        Ok(check_nodes(models).into_result()?)
    })?;
    if comparison.is_same() {
        comparison.differences = motion::check_the_rest(models).into_differences();
    }
    Ok(comparison)
}

/// Compares what two sets of files draw in their default scenes, each set as one scene.
pub fn compare_sets<'a>(
    before: &[PlacedDocument<'a>],
    after: &[PlacedDocument<'a>],
    allowed: &Allowances,
    progress: Listener,
) -> Result<Comparison, Cancelled> {
    let documents =
        [before, after].map(|side| Vec::from_iter(side.iter().map(|placed| placed.document)));
    let images =
        ImageIdentities::find(Both { old: &documents[0], new: &documents[1] }, allowed, progress)?;
    if !images.differences.is_empty() {
        return Ok(Comparison { differences: images.differences, ..Comparison::default() });
    }
    let keys = column_keys(allowed, &documents[0], &documents[1]);
    let read = |(index, placed): (usize, &PlacedDocument<'a>)| {
        CheckedModel::new(index, placed.document, placed.placement, &Limits::new(allowed), &images)
            .with_labels(keys.as_ref())
    };
    let models: Vec<CheckedModel> = before.par_iter().chain(after).enumerate().map(read).collect();
    let (old, new) = models.split_at(before.len());
    let models = Both { old, new };
    compare(models, allowed, progress, |check| {
        let roots =
            models.map(|side| side.iter().map(CheckedModel::default_roots).collect::<SceneRoots>());
        check
            .scene(roots.as_ref(), 0.0..1.0)
            .map_err(|stop| stop.map(|findings| findings.in_scene(0)))
    })
}

/// `None` unless names are compared.
fn column_keys(
    allowed: &Allowances,
    before: &[&Document],
    after: &[&Document],
) -> Option<ColumnKeys> {
    Limits::new(allowed).keeps_names.then(|| ColumnKeys::new(&allowed.columns, before, after))
}

/// Runs `check_scenes`, and then compares the animations.
fn compare<'a>(
    models: Both<&'a [CheckedModel<'a>]>,
    allowed: &Allowances,
    progress: Listener,
    check_scenes: impl FnOnce(&mut SceneCheck) -> Result<(), Stop>,
) -> Result<Comparison, Cancelled> {
    let (limits, mut comparison) = (Limits::new(allowed), Comparison::default());
    let result = MovingNodes::new(models).map_err(Stop::from).and_then(|moving| {
        let mut check = SceneCheck::new(models, &moving, &limits, progress);
        let result = check_scenes(&mut check);
        comparison.largest_deviation = check.largest_deviation();
        result?;
        Ok(motion::check(models, &moving, &limits, check.largest_size).into_result()?)
    });
    match result {
        Ok(()) => {}
        Err(Stop::Different(findings)) => comparison.differences = findings.into_differences(),
        Err(Stop::Cancelled) => return Err(Cancelled),
    }
    Ok(comparison)
}
