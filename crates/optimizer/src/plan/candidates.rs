//! Turns the submeshes that were chosen into geometry that could be stored.

use std::borrow::Cow;

use glam::{DQuat, DVec3};
use meshtwin_core::geometry::{least_turn, mirrors};
use meshtwin_core::grouping::OrderedSet;
use meshtwin_core::{Primitive, Shape};
use meshtwin_report::Reason;

use super::planner::Planner;
use crate::catalog::{Alignment, Catalog, ClassPart, Level, Section, Submesh};
use crate::cost::GeometrySize;
use crate::index::{MeshClassId, MeshId, PrimitiveId, SubmeshId, UniqueMeshId};

/// Geometry that could be stored once, and where it is found.
#[derive(Clone)]
pub(super) struct Candidate<'c> {
    pub primitives: Cow<'c, [Primitive<'c>]>,
    /// The same primitives, unless they are the remainder of a split section.
    pub shape: Option<&'c Shape<'c>>,
    pub size: GeometrySize,
    pub mesh: MeshId,
    pub sources: Cow<'c, [PrimitiveId]>,
    /// Whether it is less than whole primitives, and so has no accessors of its own.
    pub is_split_off: bool,
    /// The axes that it must be stored in, if any copy is stretched.
    pub axes: Option<DQuat>,
    /// The scale along those axes that is baked into it. A negative one stores its mirror image.
    pub baked_scale: DVec3,
    /// Why more copies than its own do not share it.
    pub shortfall: Option<Reason>,
    pub locations: Vec<Location<'c>>,
}

/// A candidate's place in the prototype of a mesh class, and so in each of that class's parts.
#[derive(Clone)]
pub(super) struct Location<'c> {
    pub mesh_class: MeshClassId,
    pub level: Level,
    pub sources: Cow<'c, [PrimitiveId]>,
    pub alignment: Alignment,
    /// If it holds only for some meshes of the class, whether those are the mirrored ones.
    pub only_mirrored: Option<bool>,
}

impl Location<'_> {
    /// Whether a mesh of the class, which the prototype lies over like this, has it mirrored.
    pub fn is_mirrored_in(&self, mesh: &Alignment) -> bool {
        mirrors(&mesh.transform) != mirrors(&self.alignment.transform)
    }

    fn holds_for(&self, mesh: &Alignment) -> bool {
        self.only_mirrored.is_none_or(|mirrored| mirrored == self.is_mirrored_in(mesh))
    }

    pub fn meshes<'s>(
        &'s self,
        catalog: &'s Catalog,
    ) -> impl Iterator<Item = UniqueMeshId> + Clone {
        let all = catalog.mesh_classes[self.mesh_class].meshes();
        all.filter(|(_, alignment)| self.holds_for(alignment)).map(|(mesh, _)| mesh)
    }
}

impl<'c> Candidate<'c> {
    /// The chosen submeshes of one class, with one of them in the place of all.
    pub fn of_class(catalog: &'c Catalog<'c>, chosen: &[&'c Submesh<'c>]) -> Self {
        let class = &catalog.submesh_classes[chosen[0].class];
        // On its own, a submesh is its own best prototype.
        let is_alone = chosen.len() == 1;
        let prototype = if is_alone { chosen[0] } else { &catalog.submeshes[class.prototype] };
        let location = |submesh: &&'c Submesh| Location {
            mesh_class: submesh.mesh_class,
            level: submesh.level,
            sources: Cow::Borrowed(&submesh.sources),
            alignment: if is_alone { Alignment::default() } else { submesh.alignment },
            only_mirrored: None,
        };
        let locations: Vec<Location> = chosen.iter().map(location).collect();
        let mesh_class = &catalog.mesh_classes[prototype.mesh_class];
        Self {
            primitives: Cow::Borrowed(prototype.shape.primitives()),
            shape: Some(&prototype.shape),
            size: GeometrySize::of(&prototype.shape),
            mesh: mesh_class.mesh,
            sources: Cow::Borrowed(&prototype.sources),
            is_split_off: prototype.level == Level::Component,
            axes: class
                .axes
                .filter(|_| locations.iter().any(|location| location.alignment.stretched))
                .map(least_turn),
            baked_scale: DVec3::ONE,
            shortfall: (class.cut_short || mesh_class.cut_short).then_some(Reason::SearchLimit),
            locations,
        }
    }

    /// What is left of a section when all but the `staying` components have been split off.
    pub fn of_remainder(
        catalog: &'c Catalog<'c>,
        section: &Section,
        staying: &[SubmeshId],
    ) -> Self {
        let all = &catalog.submeshes[section.submesh];
        let mut corners = section.remainder.clone();
        for component in staying.iter().map(|&id| &catalog.submeshes[id]) {
            for (&source, primitive) in component.sources.iter().zip(component.shape.primitives()) {
                corners[all.position_of(source)].extend(primitive.corners());
            }
        }
        let (mut sources, mut primitives) = (Vec::new(), Vec::new());
        for ((&source, primitive), corners) in
            all.sources.iter().zip(all.shape.primitives()).zip(corners)
        {
            if !corners.is_empty() {
                sources.push(source);
                primitives.push(primitive.with_indices(corners));
            }
        }

        let staying: OrderedSet<SubmeshId> = staying.iter().copied().collect();
        let leaving = section.components.iter().filter(|id| !staying.contains(*id));
        let sizes = leaving.map(|&id| GeometrySize::of(&catalog.submeshes[id].shape));
        let location = Location {
            mesh_class: all.mesh_class,
            level: Level::Component,
            sources: sources.clone().into(),
            alignment: Alignment::default(),
            only_mirrored: None,
        };
        Self {
            primitives: primitives.into(),
            shape: None,
            size: sizes.fold(GeometrySize::of(&all.shape), |remainder, size| remainder - size),
            mesh: catalog.mesh_classes[all.mesh_class].mesh,
            sources: sources.into(),
            is_split_off: true,
            axes: None,
            baked_scale: DVec3::ONE,
            shortfall: None,
            locations: vec![location],
        }
    }

    /// Each part that it is found in, with its place there.
    pub fn parts<'s>(
        &'s self,
        planner: &'s Planner,
    ) -> impl Iterator<Item = (&'s Location<'c>, ClassPart<'s>)> {
        self.locations.iter().flat_map(|location| {
            let parts = planner.catalog.mesh_classes[location.mesh_class].parts(planner.scene);
            parts
                .filter(|member| location.holds_for(member.alignment))
                .map(move |part| (location, part))
        })
    }

    /// Whether its copies stand in different places in their meshes.
    pub fn is_moved(&self, catalog: &Catalog) -> bool {
        match self.locations.as_slice() {
            [only] if only.alignment.transform == glam::DAffine3::IDENTITY => {
                catalog.mesh_classes[only.mesh_class].size() > 1
            }
            _ => true,
        }
    }
}
