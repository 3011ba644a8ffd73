//! Everything that the scene draws, placed in the world. Parts that are left alone count too, since
//! a seam or a layer has two sides.

use glam::{DAffine3, DVec3};
use meshtwin_core::Shape;
use rayon::prelude::*;

use super::borders::{Borders, Edge};
use crate::group::{OrderedMap, grouped};
use crate::index::{MeshId, PartId};
use crate::precise::PrecisePoints;
use crate::scene::{Care, Part, Scene, Shapes, core_primitives, is_sound};
use crate::thickness::Triangle;

/// The shapes of all meshes, with their borders.
pub(super) struct SurveyedMeshes<'s, 'a> {
    unique: &'s Shapes<'a>,
    /// The meshes of parts that are left alone, if their faces are sound.
    left_alone: OrderedMap<MeshId, Option<Shape<'a>>>,
    /// For each of the first list, and then of the second.
    borders: Vec<Borders>,
}

/// A part, or one instance of a batch of the input.
pub(super) struct Drawing<'d> {
    pub part: PartId,
    pub shape: &'d Shape<'d>,
    pub open_edges: &'d [Edge],
    pub world: DAffine3,
    /// In the world.
    pub noise: f64,
}

impl<'s, 'a> SurveyedMeshes<'s, 'a> {
    pub fn new(scene: &Scene<'a>, unique: &'s Shapes<'a>) -> Self {
        let parts = scene.parts.iter().filter(|part| !part.may_change() && part.has_budget());
        let by_mesh = grouped(parts.map(|part| (part.mesh, part.budget.resolution)));
        let weld = |(&mesh, resolutions): (&MeshId, &Vec<f64>)| {
            let finest = resolutions.iter().copied().fold(f64::INFINITY, f64::min);
            Shape::new(core_primitives(scene.document, mesh), finest).ok()
        };
        let shapes: Vec<Option<Shape>> =
            by_mesh.iter().collect::<Vec<_>>().into_par_iter().map(weld).collect();
        let mut borders: Vec<Borders> = unique.raw.par_iter().map(|it| Borders::of(it)).collect();
        borders.par_extend(
            shapes.par_iter().map(|it| it.as_ref().map(Borders::of).unwrap_or_default()),
        );
        Self { unique, left_alone: by_mesh.into_keys().zip(shapes).collect(), borders }
    }

    /// The shape that a part draws, and the index of its borders.
    fn shape_of(&self, part: &Part) -> Option<(&Shape<'a>, usize)> {
        if let Ok(unique) = part.unique_mesh {
            return Some((&self.unique[unique], unique.index()));
        }
        let (index, _, shape) =
            self.left_alone.get_full(&part.mesh).filter(|_| part.has_budget())?;
        Some((shape.as_ref()?, self.unique.len() + index))
    }

    /// Closed meshes have no seams, so they can be left out of a scene that can have no layers.
    pub fn drawings<'d>(&'d self, scene: &Scene, with_closed: bool) -> Vec<Drawing<'d>> {
        let parts = scene.parts.raw.par_iter().enumerate();
        let of_part = |(index, part): (usize, &Part)| {
            let shown = self.shape_of(part).filter(|_| scene.is_in_a_scene(part));
            let (shape, borders) = shown?;
            let (open_edges, noise) = (&*self.borders[borders].edges, part.budget.rule_noise());
            let part_id = PartId::new(index);
            let drawing = move |world| Drawing { part: part_id, shape, open_edges, world, noise };
            (with_closed || !open_edges.is_empty())
                .then(|| scene.placements(part).into_iter().filter(is_sound).map(drawing))
        };
        parts.filter_map(of_part).flatten_iter().collect()
    }

    /// Those of the unique meshes come first.
    pub fn into_borders(self) -> Vec<Borders> {
        self.borders
    }
}

impl Drawing<'_> {
    #[inline]
    pub fn position(&self, point: u32) -> DVec3 {
        self.world.transform_point3(self.shape.points()[point as usize].as_dvec3())
    }

    #[inline]
    pub fn corners(&self, [a, b, c]: Triangle) -> [DVec3; 3] {
        [self.position(a), self.position(b), self.position(c)]
    }

    /// What those of the `points` that it has ask of it.
    pub fn care_for(&self, points: &PrecisePoints) -> Care {
        let own = (0..self.shape.points().len() as u32).map(|point| self.position(point));
        Care::for_points(own, points)
    }
}
