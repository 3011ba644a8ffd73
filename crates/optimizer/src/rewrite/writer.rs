//! Adds what has been encoded to the edit, in a fixed order, and counts it.

use meshtwin_core::Deviation;
use meshtwin_document::{Edit, Kind, Object, names};
use rustc_hash::FxHashMap;

use super::accessors::Encoded;
use super::batches::Batch;
use super::merged::MergedMesh;
use super::meshes::{self, Originals};
use super::nodes::{NodeDrawing, Tree};
use super::shapes::{BuiltShape, Rounding};
use super::table::IdentityTable;
use crate::index::{Lookup, MeshId};
use crate::plan::{
    DrawGroup, DrawnSection, Merge, Placement, Plan, ShapeCopy, Storage, StoredShape,
};
use crate::scene::{Scene, Tally};
use crate::settings::Capabilities;
use crate::totals::Totals;

pub(crate) struct Rewritten<'a> {
    pub edit: Edit<'a>,
    /// All but the bytes, which only writing can tell.
    pub totals: Totals,
    /// The largest of any part, in the world.
    pub deviation: Deviation,
}

pub(super) struct Writer<'w, 'a> {
    scene: &'w Scene<'a>,
    can: &'w Capabilities,
    edit: Edit<'a>,
    tree: Tree<'w>,
    originals: Originals<'a>,
    drawings: Vec<NodeDrawing>,
    tally: Tally<'w>,
    deviation: Deviation,
}

impl<'w, 'a> Writer<'w, 'a> {
    pub fn new(scene: &'w Scene<'a>, can: &'w Capabilities) -> Self {
        Self {
            scene,
            can,
            edit: Edit::new(scene.document),
            tree: Tree::new(scene),
            originals: Originals::new(scene.document),
            drawings: Vec::new(),
            tally: scene.tally(),
            deviation: Deviation::default(),
        }
    }

    fn add_mesh(&mut self, text: String) -> MeshId {
        self.tally.totals.meshes += 1;
        MeshId::new(self.edit.add(Kind::Mesh, text))
    }

    /// Strips every part of the primitives that the plan replaces.
    pub fn keep_what_is_left(&mut self, plan: &Plan) {
        let mut subsets: FxHashMap<MeshId, MeshId> = FxHashMap::default();
        for part in &self.scene.parts {
            let all = self.scene.document.mesh(part.mesh).primitives.len();
            let left = part.unique_mesh.ok().map(|unique| &plan.left[unique]);
            let Some(left) = left.filter(|left| left.len() < all) else {
                self.tally.keep_part(part);
                continue;
            };
            if !left.is_empty() && !subsets.contains_key(&part.mesh) {
                left.iter().for_each(|it| self.tally.keep_primitive(part.mesh, it.source));
                let text = self.originals.subset(part.mesh, left.iter().map(|it| it.source));
                subsets.insert(part.mesh, self.add_mesh(text));
            }
            self.tally.draw_at_node(part.node, left.len());
            self.tree.replace_mesh(part.node, subsets.get(&part.mesh).copied());
        }
    }

    /// `batches` has an entry for each of the shape's groups.
    pub fn add_shape(
        &mut self,
        shape: &StoredShape,
        built: BuiltShape,
        batches: Vec<Option<Batch>>,
    ) {
        let geometries: Vec<Object> = match shape.storage {
            Storage::Original => {
                let original = |&source: &_| {
                    self.tally.keep_primitive(shape.mesh, source);
                    Object::parse(self.originals.primitive(shape.mesh, source))
                };
                shape.sources.iter().map(original).collect()
            }
            Storage::Rebuilt(_) => {
                let added = |it: Option<Encoded>| it.map(|it| self.add_geometry(it));
                built.encoded.into_iter().map(added).map(Option::unwrap_or_default).collect()
            }
        };
        let materials = &self.scene.materials;
        for (group, batch) in shape.groups.iter().zip(batches) {
            let mesh_text = |name: &str| {
                let primitive =
                    |it: &DrawnSection| (geometries[it.section].clone(), materials.get(it.key));
                meshes::mesh(name, group.sections.iter().map(primitive))
            };
            match (group.placement, batch) {
                (Placement::Batched(origin), Some(batch)) => {
                    let mesh = self.add_mesh(mesh_text(self.common_mesh_name(group)));
                    self.deviation = self.deviation.max(batch.deviation);
                    self.tally.totals.batches += 1;
                    self.tally.draw_in_root(origin.root, group.sections.len());
                    let text = batch.add_to(&mut self.edit, mesh);
                    self.tree.attach(&mut self.edit, origin.root, text);
                }
                (Placement::Shared(_), _) => self.share(shape, group, &built.rounding, mesh_text),
                _ => {}
            }
        }
    }

    fn add_geometry(&mut self, encoded: Encoded) -> Object<'static> {
        if self.can.quantize {
            self.edit.require_extension(names::QUANTIZATION);
        }
        self.tally.totals.stored_triangles += encoded.triangles as u64;
        encoded.add_to(&mut self.edit)
    }

    fn mesh_name(&self, copy: &ShapeCopy) -> &'a str {
        &self.scene.document.mesh(self.scene.parts[copy.part].mesh).name
    }

    /// The name of a group's meshes, if they all have the same.
    fn common_mesh_name(&self, group: &DrawGroup) -> &'a str {
        let name = self.mesh_name(&group.copies[0]);
        if group.copies.iter().all(|copy| self.mesh_name(copy) == name) { name } else { "" }
    }

    /// A part whose only name is its mesh's gets a mesh of that name, over the same accessors.
    fn share(
        &mut self,
        shape: &StoredShape,
        group: &DrawGroup,
        rounding: &Rounding,
        mesh_text: impl Fn(&str) -> String,
    ) {
        let (scene, common, bounds) =
            (self.scene, self.common_mesh_name(group), rounding.bounds(shape));
        let mut meshes: FxHashMap<&str, MeshId> = FxHashMap::default();
        for copy in group.copies.iter().map(|copy| rounding.encoded(copy)) {
            let node = scene.parts[copy.part].node;
            let has_other_name = scene.hierarchy.nodes[node].named_by.is_some();
            let name = if has_other_name { common } else { self.mesh_name(&copy) };
            let mesh = *meshes.entry(name).or_insert_with(|| self.add_mesh(mesh_text(name)));
            self.tally.draw_at_node(node, group.sections.len());
            let remaining = copy.remaining(scene, self.can);
            self.drawings.push(NodeDrawing { copy, mesh, bounds, remaining });
        }
    }

    pub fn add_merged(&mut self, merge: &Merge, merged: MergedMesh) {
        self.edit.use_extension(names::MESH_FEATURES);
        let mut geometry = self.add_geometry(merged.encoded);
        geometry.edit(&["extensions"], |it| it.set(names::MESH_FEATURES, merged.features));
        let primitive = (geometry, self.scene.materials.get(merge.key));
        let mut node = Object::default();
        node.set("mesh", self.add_mesh(meshes::mesh("", [primitive].into_iter())).index());
        merged.node.write(&mut node);
        self.deviation = self.deviation.max(merged.deviation);
        self.tally.draw_in_root(merge.origin.root, 1);
        self.tree.attach(&mut self.edit, merge.origin.root, node.to_string());
    }

    /// Settles the node tree, and gives each node that leaves it a row of the table.
    pub fn finish(self, mut table: IdentityTable) -> Rewritten<'a> {
        let Self { scene, can, mut edit, mut tree, tally, drawings, deviation, .. } = self;
        let deviation = deviation.max(tree.place(&mut edit, drawings));
        let is_idle = tree.idle_nodes();
        let idle = scene.document.top_down().filter(|&node| is_idle[node]);
        idle.clone().for_each(|node| table.add(node));

        let mut totals = tally.totals;
        totals.nodes = (is_idle.len() + tree.added - idle.count()) as u64;
        if scene.document.unknown_extensions().next().is_some() {
            // Every mesh keeps its index, if only as a placeholder.
            totals.meshes = edit.count(Kind::Mesh) as u64;
        }
        tree.write(&mut edit, &is_idle);
        table.write(scene, &mut edit);
        if can.compress {
            edit.compress();
        }
        Rewritten { edit, totals, deviation }
    }
}
