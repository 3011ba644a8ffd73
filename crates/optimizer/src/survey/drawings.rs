//! Everything that the scene draws, placed in the world. Parts that are left alone count too, since
//! a seam or a layer has two sides.

use glam::{DAffine3, DVec3};
use meshtwin_core::Shape;
use meshtwin_core::geometry::thickness::Solidity;
use meshtwin_core::grouping::{OrderedMap, grouped};
use meshtwin_rounding::PrecisePoints;
use rayon::prelude::*;

use super::borders::{Borders, Edge};
use crate::index::{MaterialKeyId, MeshId, PartId};
use crate::scene::{Part, Scene, Shapes, is_visible};
use crate::survey::Precision;

/// The shapes of all meshes, with their borders.
pub(super) struct SurveyedMeshes<'s, 'a> {
    unique: &'s Shapes<'a>,
    /// The meshes of parts that are left alone, if any of their faces can show.
    left_alone: OrderedMap<MeshId, Option<VisibleMesh<'a>>>,
    /// The borders of each unique mesh, followed by those of each mesh that is left alone.
    borders: Vec<Borders>,
}

struct VisibleMesh<'a> {
    shape: Shape<'a>,
    /// The material key of each primitive of the shape.
    keys: Vec<MaterialKeyId>,
}

/// A part, or one instance of a batch of the input.
pub(super) struct Drawing<'d> {
    pub part: PartId,
    pub shape: &'d Shape<'d>,
    /// The material key of each primitive of the shape.
    pub keys: &'d [MaterialKeyId],
    pub open_edges: &'d [Edge],
    pub world: DAffine3,
    /// How far the exporter's rounding may have moved a point, in world units.
    pub noise: f64,
}

impl<'s, 'a> SurveyedMeshes<'s, 'a> {
    /// `solidity` is that of each `unique` shape.
    pub fn new(scene: &Scene<'a>, unique: &'s Shapes<'a>, solidity: &[Solidity]) -> Self {
        let parts = scene.parts.iter().filter(|part| !part.may_change() && is_surveyed(part));
        let by_mesh = grouped(parts.map(|part| (part.mesh, part.budget.resolution)));
        let weld = |(&mesh, resolutions): (&MeshId, &Vec<f64>)| {
            let finest = resolutions.iter().copied().fold(f64::INFINITY, f64::min);
            let (primitives, keys) = scene.visible_primitives(mesh).unzip();
            Some(VisibleMesh { shape: Shape::new(primitives, finest).ok()?, keys })
        };
        let meshes: Vec<Option<VisibleMesh>> =
            by_mesh.iter().collect::<Vec<_>>().into_par_iter().map(weld).collect();
        let mut borders: Vec<Borders> = (unique.raw.par_iter().zip(solidity))
            .map(|(shape, solidity)| match solidity.is_closed {
                true => Borders::default(),
                false => Borders::of(shape),
            })
            .collect();
        let borders_of = |mesh: &VisibleMesh| Borders::of(&mesh.shape);
        borders.par_extend(
            meshes.par_iter().map(|shape| shape.as_ref().map(borders_of).unwrap_or_default()),
        );
        Self { unique, left_alone: by_mesh.into_keys().zip(meshes).collect(), borders }
    }

    /// The drawing of a part's mesh, before its transform is applied.
    fn unplaced<'d>(&'d self, scene: &'d Scene, id: PartId) -> Option<Drawing<'d>> {
        let part = &scene.parts[id];
        let (shape, keys, borders) = match part.unique_mesh {
            Ok(unique) => {
                (&*self.unique[unique], scene.materials.of_mesh(part.mesh), unique.index())
            }
            Err(_) => {
                let found = self.left_alone.get_full(&part.mesh).filter(|_| is_surveyed(part));
                let (index, _, mesh) = found?;
                let VisibleMesh { shape, keys } = mesh.as_ref()?;
                (shape, keys.as_slice(), self.unique.len() + index)
            }
        };
        let (open_edges, noise) = (&*self.borders[borders].edges, part.budget.rule_noise());
        Some(Drawing { part: id, shape, keys, open_edges, world: DAffine3::IDENTITY, noise })
    }

    /// Lists the drawings of the scene. Closed meshes have no seams, so they are only listed
    /// `with_closed`, which a scene that can have layers needs.
    pub fn drawings<'d>(&'d self, scene: &'d Scene, with_closed: bool) -> Vec<Drawing<'d>> {
        let parts = scene.parts.raw.par_iter().enumerate();
        let of_part = |(index, part): (usize, &Part)| {
            let unplaced = self.unplaced(scene, PartId::new(index))?;
            let placed = move |world| Drawing { world, ..unplaced };
            (scene.is_in_a_scene(part) && (with_closed || !unplaced.open_edges.is_empty()))
                .then(|| scene.placements(part).into_iter().filter(is_visible).map(placed))
        };
        parts.filter_map(of_part).flatten_iter().collect()
    }

    /// Returns the borders of all meshes, with those of the unique meshes first.
    pub fn into_borders(self) -> Vec<Borders> {
        self.borders
    }
}

/// Whether a part is searched for seams and layers. In a scene of no size there is nothing to keep,
/// and no noise to tell points apart by.
fn is_surveyed(part: &Part) -> bool {
    part.budget.rule_noise() > 0.0
}

impl Drawing<'_> {
    #[inline]
    pub fn position(&self, point: u32) -> DVec3 {
        self.world.transform_point3(self.shape.points()[point as usize].as_dvec3())
    }

    /// The precision that this drawing needs, because of those precise `points` that lie on it.
    pub fn precision_for(&self, points: &PrecisePoints) -> Precision {
        let own = (0..self.shape.points().len() as u32).map(|point| self.position(point));
        Precision::for_points(own, points)
    }
}
