//! Turns a document into parts: what each one draws, where, how exactly, and whether it may change.

mod eligibility;
mod hierarchy;
mod materials;
mod measures;
mod part;
mod primitives;
mod tally;
mod unique_meshes;

use meshtwin_document::Document;
use rayon::prelude::*;

pub(crate) use hierarchy::Hierarchy;
pub(crate) use materials::{MaterialKey, MaterialKeys};
pub(crate) use part::Part;
pub(crate) use primitives::{Layout, attribute_kind, core_primitives, positions};
pub(crate) use tally::Tally;
pub(crate) use unique_meshes::UniqueMesh;

use crate::budget::ErrorBudget;
use crate::index::{IndexVec, Lookup, MeshId, NodeId, PartId, RootId, UniqueMeshId};
use crate::reason::Reason;
use crate::schema;
use crate::settings::Settings;
use crate::totals::Totals;
use crate::transform::Bounds;

pub(crate) struct Scene<'a> {
    pub document: &'a Document<'a>,
    pub hierarchy: Hierarchy,
    pub materials: MaterialKeys<'a>,
    /// In the order of the hierarchy.
    pub parts: IndexVec<PartId, Part>,
    pub unique_meshes: IndexVec<UniqueMeshId, UniqueMesh>,
    can_take_table: bool,
}

impl<'a> Scene<'a> {
    pub fn new(document: &'a Document<'a>, settings: &Settings) -> Self {
        let ((hierarchy, materials), meshes) = rayon::join(
            || {
                (
                    Hierarchy::new(document, &settings.kept),
                    MaterialKeys::new(document, &settings.can),
                )
            },
            || eligibility::mesh_bounds(document),
        );
        let part = |&node: &u32| {
            let node = NodeId::from_raw(node);
            let mesh = document.mesh_of(node)?;
            let obstacle = eligibility::node_obstacle(document, &hierarchy, node);
            // The true index follows below.
            let unique_mesh = obstacle.or(meshes[mesh].err()).map_or(Ok(UniqueMeshId::new(0)), Err);
            Some(Part { node, mesh, unique_mesh, budget: ErrorBudget::default() })
        };
        let parts: Vec<Part> = document.nodes_from_the_top().par_iter().filter_map(part).collect();
        let mut parts = IndexVec::from(parts);
        let boxes: IndexVec<MeshId, Bounds> =
            meshes.into_iter().map(|it| it.unwrap_or(Bounds::EMPTY)).collect();
        measures::assign_budgets(&mut parts, &boxes, &hierarchy, settings);
        let unique_meshes = unique_meshes::assign(document, &mut parts);
        let can_take_table = schema::can_take_table(document);
        Self { document, hierarchy, materials, parts, unique_meshes, can_take_table }
    }

    /// The node's own name, else its nearest named ancestor's, else its mesh's.
    pub fn name(&self, node: NodeId) -> &'a str {
        match (self.hierarchy.nodes[node].named_by, self.document.mesh_of(node)) {
            (Some(named), _) => &self.document.node(named).name,
            (None, Some(mesh)) => &self.document.mesh(mesh).name,
            (None, None) => "",
        }
    }

    /// The static root in which a part may be batched or merged, or why it must stay on its node.
    pub fn root_of(&self, part: &Part) -> Result<RootId, Reason> {
        let node = &self.hierarchy.nodes[part.node];
        match node.pin {
            Some(reason) => Err(reason),
            None if self.hierarchy.scenes_of(node.root).is_empty() => Err(Reason::NotInScene),
            None if !self.can_take_table => Err(Reason::ForeignSchema),
            None => Ok(node.root),
        }
    }

    /// An empty tally, but for the meshes that no node draws, which always stay.
    pub fn tally(&self) -> Tally<'_> {
        Tally::new(self.document, &self.hierarchy, &self.parts)
    }

    /// What the input stores and draws.
    pub fn totals(&self) -> Totals {
        let mut tally = self.tally();
        self.parts.iter().for_each(|part| tally.keep_part(part));
        let (bytes, nodes) = (self.document.size(), self.document.nodes().len() as u64);
        Totals { bytes, nodes, ..tally.totals }
    }
}
