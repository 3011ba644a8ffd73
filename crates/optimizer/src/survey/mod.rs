//! Finds where a bound on each point is not enough to keep the picture.
//!
//! | Rule | Found by | Kept by |
//! |---|---|---|
//! | Thin parts keep their section | [`Solidity`] | Matching within a share of the thickness, and rounding that measures what it did |
//! | Seams stay shut | [`borders`] within a mesh, [`seams`] between parts | Never cutting a mesh across a seam. Between parts, one lattice or no rounding |
//! | Layers keep their order | [`layers`] | A cap on the corners of both faces |
//!
//! The result is a [`Survey`]. Only the parts that it lists pay for the rules.

mod borders;
mod drawings;
mod layers;
mod precision;
mod seams;
mod wide_layers;

use meshtwin_core::Shape;
use meshtwin_core::geometry::thickness::Solidity;
use meshtwin_core::grouping::grouped;
use meshtwin_rounding::PrecisePoints;
use rayon::prelude::*;

pub(crate) use self::layers::overlays::Overlay;
pub(crate) use self::layers::{BoundsIndex, meeting, tree_of};
pub(crate) use self::precision::Precision;

use self::drawings::{Drawing, SurveyedMeshes};
use self::layers::Threat;
use self::wide_layers::WideLayers;
use crate::index::{IndexVec, PartId, PrimitiveId, UniqueMeshId, filled};
use crate::options::Capabilities;
use crate::scene::{Scene, Shapes, Surroundings, UniqueMesh};

/// A mesh with this many points takes one core a noticeable time to measure.
const POINTS_OF_A_HUGE_MESH: usize = 1 << 17;

/// The thin components, seams and layers of a scene, which the output must keep.
pub(crate) struct Survey {
    /// The ends of seams and the corners of layers, in the world.
    pub points: PrecisePoints,
    /// The precision that each part needs because of those points.
    pub precision: IndexVec<PartId, Precision>,
    /// The layers that only simplifying could harm, if the scene is to be simplified.
    pub wide_layers: Option<WideLayers>,
    /// The layers that only coarse tiles could harm, if the scene is to be tiled.
    pub overlays: Vec<Overlay>,
    /// What is known of each mesh's components. The thickness is a lower bound.
    pub solidity: IndexVec<UniqueMeshId, Solidity>,
    /// The primitives of each mesh that share an open edge with another of its primitives, in order.
    pub seamed_primitives: IndexVec<UniqueMeshId, Box<[PrimitiveId]>>,
}

impl Survey {
    /// Surveys a scene. `shapes` must be those of [`Scene::weld`].
    pub fn new(
        scene: &Scene,
        shapes: &Shapes,
        can: &Capabilities,
        surroundings: &Surroundings,
    ) -> Self {
        Self::with_overlays(scene, shapes, can, surroundings, |_, _, _| Vec::new())
    }

    /// Likewise, for a scene that will have coarse tiles.
    pub fn for_tiles(
        scene: &Scene,
        shapes: &Shapes,
        can: &Capabilities,
        surroundings: &Surroundings,
    ) -> Self {
        Self::with_overlays(scene, shapes, can, surroundings, layers::overlays::find)
    }

    fn with_overlays(
        scene: &Scene,
        shapes: &Shapes,
        can: &Capabilities,
        surroundings: &Surroundings,
        find_overlays: fn(&Scene, &[Drawing], &Capabilities) -> Vec<Overlay>,
    ) -> Self {
        let solidity = solidity_of_each(scene, shapes);
        let meshes = SurveyedMeshes::new(scene, shapes, &solidity);
        let may_have_layers = layers::has_several_colours(scene) || surroundings.size.is_some();
        let drawings = meshes.drawings(scene, may_have_layers);
        let (seam_ends, layer_corners) = rayon::join(
            || seams::find(&drawings),
            || layers::find(scene, &drawings, can, Threat::Rounding),
        );
        let wide_layers = (scene.parts.iter().any(|part| part.budget.for_simplifying(can) > 0.0))
            .then(|| {
                let corners = layers::find(scene, &drawings, can, Threat::Simplifying);
                WideLayers::new(scene, &drawings, &corners)
            });

        let concerned = seam_ends
            .iter()
            .map(|end| end.part)
            .chain(layer_corners.iter().flatten().map(|corner| corner.part(&drawings)));
        let noise = concerned.map(|part| scene.parts[part].budget.rule_noise()).fold(0.0, f64::max);
        let mut points = surroundings.points.with_noise(noise);
        let mut precision: IndexVec<PartId, Precision> = filled(Precision::NONE, scene.parts.len());
        if !points.points.is_empty() {
            let inherited =
                drawings.par_iter().map(|drawing| (drawing.part, drawing.precision_for(&points)));
            for (part, needs) in inherited.collect::<Vec<_>>() {
                precision[part] = precision[part].and(needs);
            }
        }

        for end in seam_ends {
            let parts = &mut points.entry(end.position).seam_of;
            parts.extend(Some(end.part.raw()).filter(|part| parts.last() != Some(part)));
            precision[end.part].has_seams = true;
        }
        for corner in layer_corners.into_iter().flatten() {
            corner.add_to(&drawings, &mut points, &mut precision);
        }
        let overlays = find_overlays(scene, &drawings, can);
        drop(drawings);
        let borders = meshes.into_borders().into_iter().take(shapes.len());
        let seamed_primitives = borders.map(|borders| borders.seamed_primitives).collect();
        Self {
            points,
            precision,
            wide_layers,
            overlays,
            solidity: solidity.into(),
            seamed_primitives,
        }
    }

    /// How far a whole part may move for the sake of its seams and layers, in the units of its mesh.
    pub fn limit_of(&self, scene: &Scene, part: PartId) -> f64 {
        self.precision[part].limit(&scene.parts[part].budget)
    }
}

/// Measures each unique mesh.
///
/// Only one core could measure a huge mesh. So one that no other could match, for the number of its
/// points, counts as infinitely thin. Its components are measured when it is cut.
fn solidity_of_each(scene: &Scene, shapes: &Shapes) -> Vec<Solidity> {
    let counts = shapes.iter().map(|shape| shape.points().len());
    let huge =
        grouped(counts.filter(|&count| count >= POINTS_OF_A_HUGE_MESH).map(|count| (count, ())));
    let solidity = |(mesh, shape): (&UniqueMesh, &Shape)| match huge.get(&shape.points().len()) {
        Some(alike) if alike.len() == 1 => Solidity::default(),
        _ => Solidity::of(shape, scene.strictest_budget(mesh).noise),
    };
    let shapes = shapes.raw.par_iter().map(Box::as_ref);
    scene.unique_meshes.raw.par_iter().zip(shapes).map(solidity).collect()
}
