//! Finds where a bound on each point is not enough to keep the picture.
//!
//! | Rule | Found by | Kept by |
//! |---|---|---|
//! | Thin parts keep their section | [`thickness`] | Matching within a share of the thickness, and rounding that measures what it did |
//! | Seams stay shut | [`borders`] within a mesh, [`seams`] between parts | Never cutting a mesh across a seam. Between parts, one lattice or no rounding |
//! | Layers keep their order | [`layers`] | A cap on the corners of both faces |
//!
//! Only the parts that need it pay: the result is a set of [`PrecisePoints`], and a
//! [`Care`](crate::scene::Care) for each part that has any.

mod borders;
mod drawings;
mod layers;
mod seams;

use meshtwin_core::Shape;
use rayon::prelude::*;

pub(crate) use self::layers::{BoundsIndex, meeting, tree_of};

use self::drawings::SurveyedMeshes;
use crate::budget;
use crate::group::grouped;
use crate::precise::PrecisePoints;
use crate::scene::{Scene, Shapes, UniqueMesh};
use crate::settings::Settings;
use crate::thickness;

const POINTS_OF_A_HUGE_MESH: usize = 1 << 17;

/// Gives the scene's parts, unique meshes and precise points what the rules ask of them. `shapes`
/// are those of [`Scene::weld`].
pub(crate) fn survey(scene: &mut Scene, shapes: &Shapes, settings: &Settings) {
    // Side by side, since a scene may be a single mesh.
    let (meshes, thinnest) =
        rayon::join(|| SurveyedMeshes::new(scene, shapes), || thinnest_of_each(scene, shapes));
    let drawings = meshes
        .drawings(scene, layers::has_several_colours(scene) || settings.surroundings.is_some());
    let (seam_ends, layer_corners) =
        rayon::join(|| seams::find(&drawings), || layers::find(scene, &drawings, &settings.can));

    let noisiest = seam_ends.iter().map(|it| it.part).chain(layer_corners.iter().map(|it| it.part));
    let noise = noisiest.map(|part| scene.parts[part].budget.rule_noise()).fold(0.0, f64::max);
    let mut points = match &settings.surroundings {
        Some(surroundings) => surroundings.points.with_noise(noise),
        None => PrecisePoints::new(noise),
    };
    let inherited: Vec<_> = match points.points.is_empty() {
        true => Vec::new(),
        false => drawings.par_iter().map(|it| (it.part, it.care_for(&points))).collect(),
    };
    drop(drawings);

    for (part, care) in inherited {
        scene.parts[part].care = scene.parts[part].care.and(care);
    }
    for end in seam_ends {
        let parts = &mut points.entry(end.position).seam_of;
        parts.extend(Some(end.part).filter(|part| parts.last() != Some(part)));
        scene.parts[end.part].care.has_seams = true;
    }
    for corner in layer_corners {
        let cap = budget::for_layer(corner.gap);
        if let Some(position) = corner.position {
            let point = points.entry(position);
            point.cap = point.cap.min(cap);
        }
        let care = &mut scene.parts[corner.part].care;
        care.cap = care.cap.min(cap);
        care.is_capped_throughout |= corner.position.is_none();
    }
    scene.precise = points;

    let surveyed = scene.unique_meshes.iter_mut().zip(thinnest).zip(meshes.into_borders());
    for ((unique, thinnest), borders) in surveyed {
        (unique.thinnest, unique.seamed_primitives) = (thinnest, borders.seamed_primitives);
    }
}

/// For each unique mesh, the thickness of its thinnest component, or less.
///
/// Only one core could measure a huge mesh. So one that no other could match, for the number of its
/// points, counts as infinitely thin. Its components are measured when it is cut.
fn thinnest_of_each(scene: &Scene, shapes: &Shapes) -> Vec<f64> {
    let counts = shapes.iter().map(|shape| shape.points().len());
    let huge = grouped(counts.filter(|&it| it >= POINTS_OF_A_HUGE_MESH).map(|it| (it, ())));
    let thinnest = |(mesh, shape): (&UniqueMesh, &Shape)| match huge.get(&shape.points().len()) {
        Some(alike) if alike.len() == 1 => 0.0,
        _ => thickness::thinnest(shape, scene.strictest_budget(mesh).noise),
    };
    scene
        .unique_meshes
        .raw
        .par_iter()
        .zip(shapes.raw.par_iter().map(Box::as_ref))
        .map(thinnest)
        .collect()
}
