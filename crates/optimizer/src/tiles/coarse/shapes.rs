//! The pieces of an input's shapes, which all copies and all coarse tiles share.

use std::sync::{Arc, Mutex, PoisonError};

use glam::DAffine3;
use meshtwin_core::grouping::grouped;
use meshtwin_core::{AttributeKind, Primitive};
use meshtwin_document::FaceRun;
use meshtwin_simplify::coarse::{Piece, pieces};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::catalog::MeshClass;
use crate::index::{IndexVec, MeshId, PartId, UniqueMeshId, filled};
use crate::scene::{Part, Scene};
use crate::tiles::items::{Portion, TileItem, open_cuts};

pub(in crate::tiles) struct SharedShapes<'s> {
    scene: &'s Scene<'s>,
    prototypes: IndexVec<UniqueMeshId, Prototype>,
    /// Those that have been cut so far, of whole meshes and of single components.
    pieces: Mutex<FxHashMap<(Source, Option<ComponentKey>), Pieces<'s>>>,
}

/// A component's part, and the primitive and the index of its first face.
type ComponentKey = [u32; 3];

type Pieces<'a> = Arc<[Piece<'a>]>;

/// The mesh that stands for another.
#[derive(Clone, Copy)]
struct Prototype {
    mesh: MeshId,
    /// Positions of that mesh which are closer than this are one point.
    resolution: f64,
    copy: MeshCopy,
}

/// How a prototype lies over a part's mesh.
#[derive(Clone, Copy, Default)]
pub(super) struct MeshCopy {
    pub to_mesh: DAffine3,
    /// How far the two lie apart, in the units of the part's mesh.
    pub deviation: f64,
}

/// The geometry that pieces are cut from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Source {
    mesh: MeshId,
    /// Whether its UVs and tangents are read. Their seams would otherwise hold it for nothing.
    is_textured: bool,
}

/// What a coarse tile has to show of one part.
pub(super) struct Drawing<'a> {
    pub part: PartId,
    pub source: Source,
    pub copy: MeshCopy,
    pub pieces: Pieces<'a>,
}

impl<'s> SharedShapes<'s> {
    pub fn new(scene: &'s Scene<'s>, classes: &[MeshClass]) -> Self {
        let unset = Prototype { mesh: MeshId::new(0), resolution: 0.0, copy: MeshCopy::default() };
        let mut prototypes: IndexVec<UniqueMeshId, Prototype> =
            filled(unset, scene.unique_meshes.len());
        for class in classes {
            let mut resolution = None;
            for (unique, alignment) in class.meshes() {
                // The prototype comes first.
                let resolution = *resolution.get_or_insert_with(|| {
                    scene.strictest_budget(&scene.unique_meshes[unique]).resolution
                });
                let copy = MeshCopy {
                    to_mesh: alignment.transform,
                    deviation: alignment.deviation.distance,
                };
                prototypes[unique] = Prototype { mesh: class.mesh, resolution, copy };
            }
        }
        Self { scene, prototypes, pieces: Mutex::default() }
    }

    /// The furthest that a point of a piece lies from that of its part, in the world.
    pub fn noise(&self) -> f64 {
        let of_part = |part: &Part| {
            let deviation =
                part.unique_mesh.map_or(0.0, |mesh| self.prototypes[mesh].copy.deviation);
            part.budget.rule_noise().max(deviation * part.budget.mesh_to_world.distance)
        };
        self.scene.parts.iter().map(of_part).fold(0.0, f64::max)
    }

    /// The items must be ordinary ones. The patches of one part are joined, so that only the cuts towards
    /// other tiles stay as they are.
    pub(super) fn drawings(&self, items: &[&TileItem]) -> Vec<Drawing<'s>> {
        let patches = grouped(items.iter().filter_map(|item| match &item.payload.portion {
            Portion::Faces { runs, cut } if !cut.is_empty() => Some((item.payload.part, &runs[..])),
            _ => None,
        }));
        let of_uncut = |item: &&TileItem| match &item.payload.portion {
            Portion::Whole => self.whole(item.payload.part),
            Portion::Faces { runs, cut } if cut.is_empty() => {
                Some(self.component(item.payload.part, runs))
            }
            Portion::Faces { .. } | Portion::Tied(_) => None,
        };
        let mut drawings: Vec<Drawing> = items.par_iter().filter_map(of_uncut).collect();
        let mut cuts = open_cuts(items);
        for (part, runs) in patches {
            let source = self.source(part, self.scene.parts[part].mesh);
            let faces = self.chosen_faces(source, runs.into_iter().flatten());
            let pinned = cuts.swap_remove(&part).unwrap_or_default();
            let pieces = pieces(faces, self.scene.parts[part].budget.resolution, &pinned).into();
            drawings.push(Drawing { part, source, copy: MeshCopy::default(), pieces });
        }
        drawings
    }

    fn whole(&self, part: PartId) -> Option<Drawing<'s>> {
        let Prototype { mesh, resolution, copy } =
            self.prototypes[self.scene.parts[part].unique_mesh.ok()?];
        let source = self.source(part, mesh);
        let pieces =
            self.shared(source, None, || pieces(self.primitives(source), resolution, &[]).into());
        Some(Drawing { part, source, copy, pieces })
    }

    fn component(&self, part: PartId, runs: &[FaceRun]) -> Drawing<'s> {
        let source = self.source(part, self.scene.parts[part].mesh);
        let key = [part.raw(), runs[0].primitive, runs[0].faces.start];
        let resolution = self.scene.parts[part].budget.resolution;
        let cut = || pieces(self.chosen_faces(source, runs.iter()), resolution, &[]).into();
        let pieces = self.shared(source, Some(key), cut);
        Drawing { part, source, copy: MeshCopy::default(), pieces }
    }

    fn chosen_faces<'r>(
        &self,
        source: Source,
        runs: impl Iterator<Item = &'r FaceRun>,
    ) -> Vec<Primitive<'s>> {
        let primitives = self.primitives(source);
        let mut lists = vec![Vec::new(); primitives.len()];
        for run in runs {
            let primitive = &primitives[run.primitive as usize];
            let corners = |face: u32| {
                primitive.face(face as usize).into_iter().take(primitive.topology.corners())
            };
            lists[run.primitive as usize].extend(run.faces.clone().flat_map(corners));
        }
        let chosen =
            primitives.iter().zip(lists).map(|(primitive, list)| primitive.with_indices(list));
        chosen.collect()
    }

    /// The lock is not held while `cut` runs, so two threads may both run it. They get equal results.
    fn shared(
        &self,
        source: Source,
        component: Option<ComponentKey>,
        cut: impl FnOnce() -> Pieces<'s>,
    ) -> Pieces<'s> {
        let known = || self.pieces.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pieces) = known().get(&(source, component)) {
            return pieces.clone();
        }
        let pieces = cut();
        known().entry((source, component)).or_insert(pieces).clone()
    }

    fn source(&self, part: PartId, mesh: MeshId) -> Source {
        let materials = &self.scene.materials;
        let mut keys = materials.of_mesh(self.scene.parts[part].mesh).iter();
        Source { mesh, is_textured: keys.any(|&key| materials.traits(key).reads("TEXCOORD_0")) }
    }

    /// A part that may change has no skin, so nothing reads its joints and weights.
    pub(super) fn primitives(&self, source: Source) -> Vec<Primitive<'s>> {
        let mut primitives = self.scene.kept_primitives(source.mesh);
        for primitive in &mut primitives {
            primitive.attributes.retain(|attribute| match attribute.kind {
                AttributeKind::Uv | AttributeKind::Tangent => source.is_textured,
                _ => {
                    !attribute.name.starts_with("JOINTS_")
                        && !attribute.name.starts_with("WEIGHTS_")
                }
            });
        }
        primitives
    }
}
