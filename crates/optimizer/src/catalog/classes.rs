//! What matching has found, as plain data.

use std::sync::LazyLock;

use glam::DQuat;
use meshtwin_core::geometry::thickness::Solidity;
use meshtwin_core::{PrimitiveSet, Shape, Subject};

use super::alignment::{Alignment, MatchLimits};
use super::simplified::SimplifiedShapes;
use crate::index::{
    IndexVec, MeshClassId, MeshId, PartId, PrimitiveId, SubmeshClassId, SubmeshId, UniqueMeshId,
};
use crate::scene::{Part, Scene};

pub(crate) struct Catalog<'a> {
    pub mesh_classes: IndexVec<MeshClassId, MeshClass>,
    pub submeshes: IndexVec<SubmeshId, Submesh<'a>>,
    pub submesh_classes: IndexVec<SubmeshClassId, SubmeshClass>,
    pub simplified: SimplifiedShapes,
}

/// A whole mesh, and those that are rigid copies of it.
pub(crate) struct MeshClass {
    pub(super) prototype: UniqueMeshId,
    /// Each other mesh, and how the prototype lies over it.
    pub(super) copies: Box<[(UniqueMeshId, Alignment)]>,
    /// A mesh that holds the prototype.
    pub mesh: MeshId,
    /// The submesh that is all of the prototype.
    pub whole: SubmeshId,
    /// If the mesh must not be cut, this is only the whole.
    pub sections: Vec<Section>,
    /// One primitive for each call that drawing the whole takes.
    pub draws: Vec<PrimitiveId>,
    /// The thickness of the thinnest component of any of its meshes, or less.
    pub(super) thinnest: f64,
    /// Whether the prototype is known to have nothing to split off.
    pub(super) is_one_piece: bool,
    /// The primitives of the prototype that share an open edge with another, in order.
    pub(super) seamed_primitives: Box<[PrimitiveId]>,
    pub(super) limits: MatchLimits,
    /// Whether a search limit was hit while looking for copies.
    pub cut_short: bool,
}

/// Primitives of a prototype that can be drawn in one call.
pub(crate) struct Section {
    /// The submesh that is all of the section. With only one section, it is the whole.
    pub submesh: SubmeshId,
    /// Its components that repeat.
    pub components: Vec<SubmeshId>,
    /// The faces in none of those: for each primitive of the section, their corners.
    pub remainder: Vec<Vec<u32>>,
}

/// How much of its mesh a submesh is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Level {
    Whole,
    Section,
    Component,
}

/// Some faces of a mesh class's prototype, which could be stored on their own.
pub(crate) struct Submesh<'a> {
    pub mesh_class: MeshClassId,
    pub level: Level,
    /// For each primitive of the shape, the primitive of the mesh that it comes from.
    pub sources: Box<[PrimitiveId]>,
    /// Boxed, since it moves from list to list.
    pub shape: Box<Shape<'a>>,
    pub class: SubmeshClassId,
    /// How the prototype of its class lies over it.
    pub alignment: Alignment,
    pub(super) limits: MatchLimits,
}

/// Submeshes that one of them can replace.
pub(crate) struct SubmeshClass {
    pub prototype: SubmeshId,
    /// The prototype's axes along which others are stretched.
    pub axes: Option<DQuat>,
    pub size: usize,
    pub cut_short: bool,
}

/// A part that draws a mesh of a class.
#[derive(Clone, Copy)]
pub(crate) struct ClassPart<'s> {
    pub id: PartId,
    pub part: &'s Part,
    /// How the class's prototype lies over the part's mesh.
    pub alignment: &'s Alignment,
}

impl MeshClass {
    /// The number of unique meshes.
    pub fn size(&self) -> usize {
        1 + self.copies.len()
    }

    /// Each unique mesh, and how the prototype lies over it.
    pub fn meshes(&self) -> impl Iterator<Item = (UniqueMeshId, &Alignment)> + Clone {
        static ITSELF: LazyLock<Alignment> = LazyLock::new(Alignment::default);
        let copies = self.copies.iter().map(|(mesh, alignment)| (*mesh, alignment));
        std::iter::once((self.prototype, &*ITSELF)).chain(copies)
    }

    /// Whether its primitives share open edges, so that all must be rounded and drawn alike.
    pub fn has_seams(&self) -> bool {
        !self.seamed_primitives.is_empty()
    }

    /// What a prototype must satisfy to replace some of the faces of its own.
    pub(super) fn limits_for(
        &self,
        level: Level,
        sources: &[PrimitiveId],
        shape: &Shape,
    ) -> MatchLimits {
        let renumbered = |set: PrimitiveSet| {
            (0..sources.len())
                .filter(|&primitive| set.contains(sources[primitive].index()))
                .collect()
        };
        let mut limits = self.limits;
        limits.freedom.ordered = renumbered(limits.freedom.ordered);
        limits.freedom.sorted = renumbered(limits.freedom.sorted);
        if limits.for_thickness(self.thinnest) < limits.tolerance.distance {
            let own = match level {
                Level::Whole => self.thinnest,
                Level::Section | Level::Component => Solidity::of(shape, limits.noise).thinnest,
            };
            limits.tolerance.distance = limits.tolerance.distance.min(limits.for_thickness(own));
        }
        limits
    }

    pub fn parts<'s>(&'s self, scene: &'s Scene) -> impl Iterator<Item = ClassPart<'s>> + Clone {
        self.meshes().flat_map(move |(mesh, alignment)| {
            let parts = scene.unique_meshes[mesh].parts.iter();
            parts.map(move |&id| ClassPart { id, part: &scene.parts[id], alignment })
        })
    }
}

impl<'a> Submesh<'a> {
    /// It has no class until the rounds of matching give it one.
    pub(super) fn new(
        mesh_class: MeshClassId,
        level: Level,
        sources: Box<[PrimitiveId]>,
        shape: Box<Shape<'a>>,
        limits: MatchLimits,
    ) -> Self {
        let (class, alignment) = (SubmeshClassId::new(0), Alignment::default());
        Self { mesh_class, level, sources, shape, class, alignment, limits }
    }

    pub(super) fn subject(&self) -> Subject<'_> {
        self.limits.subject(&self.shape)
    }

    /// Where among its primitives the one from `source` is.
    pub fn position_of(&self, source: PrimitiveId) -> usize {
        self.sources.partition_point(|&other| other < source)
    }
}
