//! Turns a document into parts: what each one draws, where, how exactly, and whether it may change.

mod eligibility;
mod hierarchy;
mod identity;
mod materials;
mod measures;
mod node_transform;
mod part;
mod placements;
mod primitives;
mod range;
mod square_frame;
mod surroundings;
mod tally;
mod unique_meshes;
mod visibility;

use glam::DAffine3;
use meshtwin_core::geometry::Bounds;
use meshtwin_core::{Primitive, Shape};
use meshtwin_document::Document;
use meshtwin_report::{Reason, Totals};
use rayon::prelude::*;

use self::identity::labels::LooseLabels;
use self::materials::MeshNeeds;
use self::measures::Measurer;
use self::visibility::UnsoundBounds;
use crate::budget::{ErrorBudget, SceneSize};
use crate::index::{
    IndexVec, Lookup, MaterialKeyId, MeshId, NodeId, PartId, PrimitiveId, RootId, SceneSetId,
    UniqueMeshId, filled,
};
use crate::options::Settings;

pub(crate) use hierarchy::Hierarchy;
pub(crate) use identity::column_types::{ColumnType, ColumnTypes, value_of};
pub(crate) use identity::labels::has_other_extension;
pub(crate) use identity::{InputTable, labels, schema};
pub(crate) use materials::{MaterialKeys, Tints, whitened};
pub(crate) use measures::{estimated_boxes, scene_size};
pub(crate) use node_transform::{local_transform, node_trs, write_transform};
pub(crate) use part::Part;
pub(crate) use placements::{INSTANCE_COLOUR, instances, placements};
pub(crate) use primitives::{Layout, attribute_kind, core_primitives};
pub(crate) use surroundings::Surroundings;
pub(crate) use tally::{Drawn, Tally};
pub(crate) use unique_meshes::UniqueMesh;
pub(crate) use visibility::is_visible;

pub(crate) struct Scene<'a> {
    pub document: &'a Document<'a>,
    pub hierarchy: Hierarchy,
    pub materials: MaterialKeys,
    /// In the order of the hierarchy.
    pub parts: IndexVec<PartId, Part>,
    pub unique_meshes: IndexVec<UniqueMeshId, UniqueMesh>,
    /// Empty for a mesh whose faces are not sound.
    pub mesh_bounds: IndexVec<MeshId, Bounds>,
    unsound_bounds: UnsoundBounds,
    pub sizes: IndexVec<SceneSetId, SceneSize>,
    /// Whether parts that leave the node tree have somewhere to keep their names, or need not.
    may_leave_tree: bool,
    /// The table that the identity table must continue. It is empty if a new one may be added.
    pub input_table: InputTable,
    /// The columns of the site, if this is one of its tiles.
    pub site_columns: Option<ColumnTypes>,
}

/// The shape of each unique mesh.
pub(crate) type Shapes<'a> = IndexVec<UniqueMeshId, Box<Shape<'a>>>;

impl<'a> Scene<'a> {
    pub fn new(
        document: &'a Document<'a>,
        settings: &Settings,
        surroundings: &Surroundings,
    ) -> Self {
        let can = &settings.can;
        let arrange = || {
            let hierarchy = Hierarchy::new(document, &settings.kept);
            let input_table =
                match can.add_second_table || can.drop_names || !document.is_readable() {
                    true => Some(InputTable::default()),
                    false => InputTable::read(document, &hierarchy),
                };
            let may_leave_tree =
                can.drop_names || schema::can_take_class(document) && input_table.is_some();
            let needs = mesh_needs(document, &hierarchy, settings.can.batch && may_leave_tree);
            let materials =
                MaterialKeys::new(document, &hierarchy, &needs, can, surroundings.tints.clone());
            (hierarchy, materials, may_leave_tree, input_table.unwrap_or_default())
        };
        let ((mut hierarchy, materials, may_leave_tree, input_table), meshes) =
            rayon::join(arrange, || eligibility::judge_meshes(document));
        let part = |&node: &u32| {
            let node = NodeId::from_raw(node);
            let mesh = document.mesh_of(node)?;
            let obstacle = eligibility::node_obstacle(document, &hierarchy, node)
                .or(meshes[mesh].obstacle)
                .or_else(|| {
                    materials.must_stay_unindexed(document, mesh).then_some(Reason::Blended)
                });
            // The true index follows below.
            let unique_mesh = obstacle.map_or(Ok(UniqueMeshId::new(0)), Err);
            Some(Part { node, mesh, unique_mesh, budget: ErrorBudget::default() })
        };
        let parts: Vec<Part> = document.nodes_from_the_top().par_iter().filter_map(part).collect();
        if can.merge {
            hierarchy.reframe(square_frame::find(document, &hierarchy, &parts));
        }
        let mut parts = IndexVec::from(parts);
        let mesh_bounds = meshes.into_iter().map(|mesh| mesh.bounds).collect();
        let unsound_bounds = UnsoundBounds::new(document, &mesh_bounds);

        let measurer = Measurer {
            document,
            hierarchy: &hierarchy,
            materials: &materials,
            mesh_bounds: &mesh_bounds,
            unsound_bounds: &unsound_bounds,
            settings,
        };
        let sizes = match surroundings.size {
            Some(size) => filled(SceneSize::exactly(size), hierarchy.scene_sets.len()),
            None => measurer.scene_sizes(&parts),
        };
        measurer.assign_budgets(&mut parts, &sizes);
        let unique_meshes = unique_meshes::assign(document, &materials, &mut parts);
        Self {
            document,
            hierarchy,
            materials,
            parts,
            unique_meshes,
            mesh_bounds,
            unsound_bounds,
            sizes,
            may_leave_tree,
            input_table,
            site_columns: surroundings.columns.clone(),
        }
    }

    /// Whether this is a tile that must have an identity table even if that makes it larger. CesiumJS
    /// applies a style to every tile, and throws where it compares a column that is not there.
    pub fn needs_table(&self, settings: &Settings) -> bool {
        let can = &settings.can;
        let has_columns = self.site_columns.as_ref().is_some_and(|columns| !columns.is_empty());
        has_columns
            && self.may_leave_tree
            && can.batch
            && !can.drop_names
            && !can.omit_rows_of_nodes
    }

    /// One that holds for every part of the mesh.
    pub fn strictest_budget(&self, unique: &UniqueMesh) -> ErrorBudget {
        ErrorBudget::strictest(unique.parts.iter().map(|&part| self.parts[part].budget))
    }

    /// Welds each unique mesh, without the attributes that are to be dropped.
    pub fn weld(&self) -> Shapes<'a> {
        let shape = |unique: &UniqueMesh| {
            let resolution = self.strictest_budget(unique).resolution;
            let shape = Shape::new(self.kept_primitives(unique.mesh), resolution);
            Box::new(shape.expect("only meshes with finite faces in range may change"))
        };
        self.unique_meshes.raw.par_iter().map(shape).collect::<Vec<_>>().into()
    }

    /// The primitives of a mesh that have positions, without the attributes that are to be dropped.
    pub fn kept_primitives(&self, mesh: MeshId) -> Vec<Primitive<'a>> {
        let keys = self.materials.of_mesh(mesh);
        let kept = |(source, &key)| {
            let is_kept = |name: &str| self.materials.keeps_attribute(key, name);
            primitives::core_primitive(self.document, source, is_kept)
        };
        // Collecting would leave room for four, in each of what may be a million meshes.
        let mut list = Vec::with_capacity(keys.len());
        list.extend(self.document.mesh(mesh).primitives.iter().zip(keys).filter_map(kept));
        list
    }

    /// What a viewer can show of any mesh, sound or not, with the key of each primitive.
    pub fn visible_primitives(
        &self,
        mesh: MeshId,
    ) -> impl Iterator<Item = (Primitive<'a>, MaterialKeyId)> {
        let sources = self.document.mesh(mesh).primitives.iter().zip(self.materials.of_mesh(mesh));
        sources.filter_map(|(primitive, &key)| {
            Some((visibility::visible_faces(self.document, primitive)?, key))
        })
    }

    /// The box around those.
    pub fn visible_bounds(&self, mesh: MeshId) -> Bounds {
        self.unsound_bounds.get(mesh).unwrap_or(self.mesh_bounds[mesh])
    }

    /// Which labels of a mesh its material keys do not carry, so that the identity table must.
    pub fn loose_labels(&self, id: MeshId) -> LooseLabels {
        let (document, mesh, keys) =
            (self.document, self.document.mesh(id), self.materials.of_mesh(id));
        let is_loose = |(primitive, &key)| {
            self.materials.get(key).labels.is_empty()
                && labels::primitive_has_any(document, primitive)
        };
        LooseLabels {
            on_mesh: keys
                .first()
                .is_some_and(|&key| self.materials.get(key).labelled_like.is_none())
                && labels::mesh_has_any(document, mesh),
            on_primitives: mesh.primitives.iter().zip(keys).any(is_loose),
        }
    }

    /// The attributes of a primitive that go into the output.
    pub fn layout(&self, mesh: MeshId, primitive: PrimitiveId) -> Layout<'a> {
        let key = self.materials.of_primitive(mesh, primitive);
        let is_kept = |name: &str| self.materials.keeps_attribute(key, name);
        Layout::of(self.document, self.document.primitive(mesh, primitive), is_kept)
    }

    /// From a part's mesh to the world, at rest: once, or for each instance if it is a batch.
    pub fn placements(&self, part: &Part) -> Vec<DAffine3> {
        placements::placements(self.document, &self.hierarchy, part.node)
    }

    /// The static root that a part stands in, whether or not it may leave its node.
    pub fn root_under(&self, part: PartId) -> RootId {
        self.hierarchy.nodes[self.parts[part].node].root
    }

    pub fn is_in_default_scene(&self, node: NodeId) -> bool {
        self.hierarchy.is_in_scene(self.hierarchy.nodes[node].root, self.document.default_scene())
    }

    pub fn is_in_a_scene(&self, part: &Part) -> bool {
        !self.hierarchy.scenes_of(self.hierarchy.nodes[part.node].root).is_empty()
    }

    /// Whether a part's numbers may be rounded where they are, and its unread attributes go.
    pub fn may_change_in_place(&self, part: &Part) -> bool {
        part.has_budget()
            && eligibility::allows_changing_in_place(self.document, part.node, part.mesh)
    }

    /// The node's own name, else its nearest named ancestor's, else its mesh's.
    pub fn name(&self, node: NodeId) -> &'a str {
        self.hierarchy.name(self.document, node)
    }

    /// The static root in which a part may be batched or merged, or why it must stay on its node.
    pub fn root_of(&self, part: &Part) -> Result<RootId, Reason> {
        let node = &self.hierarchy.nodes[part.node];
        match node.pin {
            Some(reason) => Err(reason),
            None if !self.is_in_a_scene(part) => Err(Reason::NotInScene),
            None if !self.may_leave_tree => Err(Reason::ForeignSchema),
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

/// `has_table` says whether labels can move into the identity table.
fn mesh_needs(
    document: &Document,
    hierarchy: &Hierarchy,
    has_table: bool,
) -> IndexVec<MeshId, MeshNeeds> {
    let mut needs: IndexVec<MeshId, MeshNeeds> =
        filled(MeshNeeds { labels: !has_table, materials: false }, document.meshes().len());
    let mut is_drawn: IndexVec<MeshId, bool> = filled(false, needs.len());
    for (node, state) in hierarchy.nodes.iter_enumerated() {
        let Some(mesh) = document.mesh_of(node) else { continue };
        // The table would hold a shared mesh's extras once for each of its nodes.
        let is_long = document
            .mesh(mesh)
            .extras
            .is_some_and(|extras| extras.get().len() > labels::LONGEST_REPEATED);
        needs[mesh].labels |=
            state.pin.is_some() || is_long && std::mem::replace(&mut is_drawn[mesh], true);
        needs[mesh].materials |= state.is_kept;
    }
    needs
}
