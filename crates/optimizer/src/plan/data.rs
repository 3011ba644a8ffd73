//! A plan, as plain data.

use std::borrow::Cow;

use glam::{DAffine3, DVec3};
use meshtwin_core::geometry::{Bounds, largest_stretch};
use meshtwin_core::{AttributeKind, Deviation, Primitive, Shape};
use meshtwin_report::Reason;

use crate::budget;
use crate::catalog::Level;
use crate::index::{
    IndexVec, Lookup, MaterialKeyId, MeshId, PartId, PrimitiveId, RootId, ShapeId, UniqueMeshId,
};
use crate::options::Capabilities;
use crate::scene::{Part, Scene, UniqueMesh};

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
    /// How far simplifying has moved them, in the units of the shape as stored.
    pub simplified: Option<f64>,
    /// The same, welded, unless they are simplified or the remainder of a split section.
    pub welded: Option<&'c Shape<'c>>,
    /// The mesh that they come from, and the primitive of it that each one is or is part of.
    pub mesh: MeshId,
    pub sources: Cow<'c, [PrimitiveId]>,
    pub storage: Storage,
    /// The box around the geometry as stored.
    pub bounds: Bounds,
    /// For each primitive of the output, the indices of the `primitives` that are joined into it.
    pub sections: Vec<Vec<usize>>,
    pub groups: Vec<DrawGroup>,
    /// Why more copies do not share it.
    pub shortfall: Option<Reason>,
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
    /// If it is its group's only section, the copies may have other keys of this colour family.
    pub key: MaterialKeyId,
}

#[derive(Clone, Copy)]
pub(crate) enum Placement {
    /// On each copy's own node, or a child of it. The reason is why they are not batched.
    Shared(Option<Reason>),
    Batched(BatchOrigin),
    /// Baked into the meshes of [`Plan::merges`]. The reason is why they are not batched.
    Merged(Reason),
}

/// Where the node of a batch stands.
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
    /// How far its seams and layers let it move, in the same units. A merged copy keeps those in
    /// another way.
    pub cap: f32,
    pub part: PartId,
    /// Its own key for its group's first section.
    pub key: MaterialKeyId,
    pub level: Level,
    pub stretched: bool,
}

/// Copies of any shapes that become one primitive.
pub(crate) struct Merge {
    pub root: RootId,
    /// Never empty. Their keys are of one colour family.
    pub sections: Vec<MergedSection>,
}

/// One section of one copy.
#[derive(Clone, Copy)]
pub(crate) struct MergedSection {
    pub shape: ShapeId,
    pub group: usize,
    pub copy: usize,
    pub section: usize,
    pub key: MaterialKeyId,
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

    /// The primitives that are left of a part, unless that is all of them.
    pub fn left_of_changed(&self, scene: &Scene, part: &Part) -> Option<&[LeftPrimitive]> {
        let left = &self.left[part.unique_mesh.ok()?];
        (left.len() < scene.document.mesh(part.mesh).primitives.len()).then_some(left)
    }

    pub fn is_simplified(&self) -> bool {
        self.shapes.iter().any(|shape| shape.simplified.is_some())
    }

    /// The largest deviation in the world, if that of all steps but simplifying is `others`.
    pub fn with_simplifying(
        &self,
        others: Deviation,
        scene: &Scene,
        can: &Capabilities,
    ) -> Deviation {
        let mut largest = others;
        for shape in &self.shapes {
            let Some(distance) = shape.simplified else { continue };
            let attributes = shape.primitives.iter().flat_map(|primitive| &primitive.attributes);
            let has = |kind| attributes.clone().any(|attribute| attribute.kind == kind);
            let (has_uvs, has_colours) = (has(AttributeKind::Uv), has(AttributeKind::Colour));
            for copy in shape.copies() {
                let budget = &scene.parts[copy.part].budget;
                let [total, welding] = [budget.total(can), budget.for_matching()]
                    .map(|limit| budget.mesh_to_world.apply(limit));
                let moved = distance * largest_stretch(copy.transform.matrix3);
                // A face that remains may have taken the attributes of a vertex that is nearly equal.
                let attributes = total.max(others + welding);
                largest = largest.max(Deviation {
                    distance: moved * budget.mesh_to_world.distance + others.min(total).distance,
                    angle: attributes.angle,
                    uv: if has_uvs { attributes.uv } else { 0.0 },
                    colour: if has_colours { attributes.colour } else { 0.0 },
                });
            }
        }
        largest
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
        let mut remaining = self.remaining_if_merged(scene, can);
        let capped = (f64::from(self.cap) - self.deviation.distance).max(0.0);
        remaining.distance = remaining.distance.min(capped);
        remaining
    }

    /// What is left for a merged copy, in the units of its static root. It has no cap, since the lattice
    /// keeps its seams and layers point by point.
    pub fn remaining_in_root(&self, scene: &Scene, can: &Capabilities) -> Deviation {
        scene.parts[self.part].budget.in_root(self.remaining_if_merged(scene, can))
    }

    fn remaining_if_merged(&self, scene: &Scene, can: &Capabilities) -> Deviation {
        let mut remaining = scene.parts[self.part].budget.total(can) - self.deviation;
        remaining.distance = remaining.distance.min(self.leeway.into());
        remaining
    }

    /// See [`budget::for_f32_transform`]. It is in the units of the part's mesh, as `remaining` is.
    pub fn f32_budget(&self, remaining: f64, scene: &Scene, can: &Capabilities) -> f64 {
        let budget = &scene.parts[self.part].budget;
        budget::for_f32_transform(remaining, budget.for_seam(), can)
    }
}

impl DrawGroup {
    /// The key with which a copy draws a section.
    pub fn key_of(&self, copy: &ShapeCopy, section: &DrawnSection) -> MaterialKeyId {
        if self.sections.len() == 1 { copy.key } else { section.key }
    }
}
