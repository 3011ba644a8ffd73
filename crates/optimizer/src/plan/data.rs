//! A plan, as plain data.

use std::borrow::Cow;

use glam::{DAffine3, DVec3};
use meshtwin_core::{Deviation, Primitive};

use crate::catalog::Level;
use crate::index::{
    IndexVec, Lookup, MaterialKeyId, MeshId, PartId, PrimitiveId, RootId, ShapeId, UniqueMeshId,
};
use crate::reason::Reason;
use crate::scene::{Scene, UniqueMesh};
use crate::settings::Capabilities;
use crate::transform::Bounds;

pub(crate) struct Plan<'c> {
    pub shapes: IndexVec<ShapeId, StoredShape<'c>>,
    pub merges: Vec<Merge>,
    pub left: LeftPrimitives,
}

/// For each unique mesh, the primitives that stay as they are, in order.
pub(crate) type LeftPrimitives = IndexVec<UniqueMeshId, Vec<LeftPrimitive>>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LeftPrimitive {
    pub source: PrimitiveId,
    pub reason: Reason,
}

/// Geometry that is stored once.
pub(crate) struct StoredShape<'c> {
    pub primitives: Cow<'c, [Primitive<'c>]>,
    /// The mesh that they come from, and the primitive of it that each one is or is part of.
    pub mesh: MeshId,
    pub sources: Cow<'c, [PrimitiveId]>,
    pub storage: Storage,
    /// The box around the geometry as stored.
    pub bounds: Bounds,
    /// For each primitive of the output, the indices of the `primitives` that are joined into it.
    pub sections: Vec<Vec<usize>>,
    pub groups: Vec<DrawGroup>,
    /// An estimate.
    pub bytes_saved: f64,
}

#[derive(Clone, Copy)]
pub(crate) enum Storage {
    /// The accessors of the input, and its Draco stream if it has one.
    Original,
    /// New accessors, in a frame that this transform takes to that of the input.
    Rebuilt(DAffine3),
}

impl Storage {
    /// From the shape as stored to its primitives in the input.
    pub fn frame(self) -> DAffine3 {
        if let Self::Rebuilt(frame) = self { frame } else { DAffine3::IDENTITY }
    }
}

/// Copies of a shape that are drawn in the same way.
pub(crate) struct DrawGroup {
    pub sections: Vec<DrawnSection>,
    pub placement: Placement,
    pub copies: Vec<ShapeCopy>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct DrawnSection {
    /// An index into [`StoredShape::sections`].
    pub section: usize,
    pub key: MaterialKeyId,
}

#[derive(Clone, Copy)]
pub(crate) enum Placement {
    /// On each copy's own node, or a child of it. The reason is why they are not batched.
    Shared(Option<Reason>),
    Batched(BatchOrigin),
    /// Baked into the meshes of [`Plan::merges`].
    Merged,
}

/// Where the node of a batch or of a merged mesh stands.
#[derive(Clone, Copy)]
pub(crate) struct BatchOrigin {
    pub root: RootId,
    /// Its translation, which keeps the f32 numbers beneath it small.
    pub position: DVec3,
    /// Whether it reflects along x, so that no instance has to.
    pub mirrored: bool,
}

/// One drawing of a stored shape.
#[derive(Clone, Copy)]
pub(crate) struct ShapeCopy {
    /// From the shape as stored to the part's mesh.
    pub transform: DAffine3,
    /// How far it differs from what it replaces, in the units of the part's mesh.
    pub deviation: Deviation,
    /// How far it may move before its shading changes, if it replaces other triangles.
    pub leeway: f32,
    pub part: PartId,
    pub level: Level,
    pub stretched: bool,
}

/// Copies of any shapes that become one primitive.
pub(crate) struct Merge {
    pub origin: BatchOrigin,
    pub key: MaterialKeyId,
    pub sections: Vec<MergedSection>,
}

/// One section of one copy.
#[derive(Clone, Copy)]
pub(crate) struct MergedSection {
    pub shape: ShapeId,
    pub group: usize,
    pub copy: usize,
    pub section: usize,
}

impl Plan<'_> {
    /// A plan that changes nothing.
    pub fn nothing(scene: &Scene) -> Self {
        let all_left = |unique: &UniqueMesh| {
            let sources = scene.document.primitive_ids(unique.mesh);
            sources.map(|source| LeftPrimitive { source, reason: Reason::NoGain }).collect()
        };
        let left = scene.unique_meshes.iter().map(all_left).collect();
        Self { shapes: IndexVec::new(), merges: Vec::new(), left }
    }

    pub fn copy(&self, merged: MergedSection) -> &ShapeCopy {
        &self.shapes[merged.shape].groups[merged.group].copies[merged.copy]
    }
}

impl StoredShape<'_> {
    /// Each copy once, although its sections may be in different groups.
    pub fn copies(&self) -> impl Iterator<Item = &ShapeCopy> + Clone {
        let groups = self.groups.iter().filter(|group| group.sections[0].section == 0);
        groups.flat_map(|group| &group.copies)
    }

    /// The first primitive of the input's mesh that went into a section.
    pub fn source_of(&self, section: usize) -> PrimitiveId {
        self.sources[self.sections[section][0]]
    }
}

impl ShapeCopy {
    /// From the shape as stored to the part's static root.
    pub fn in_root(&self, scene: &Scene) -> DAffine3 {
        scene.hierarchy.to_root(scene.parts[self.part].node) * self.transform
    }

    /// What is left of the part's error budget, in the units of its mesh.
    pub fn remaining(&self, scene: &Scene, can: &Capabilities) -> Deviation {
        let mut remaining = scene.parts[self.part].budget.total(can) - self.deviation;
        remaining.distance = remaining.distance.min(self.leeway.into());
        remaining
    }

    /// The same in the units of its static root.
    pub fn remaining_in_root(&self, scene: &Scene, can: &Capabilities) -> Deviation {
        scene.parts[self.part].budget.in_root(self.remaining(scene, can))
    }
}
