//! Adds what has been encoded to the edit, in a fixed order, and counts it.

use meshtwin_core::Deviation;
use meshtwin_core::geometry::{anisotropy, is_stretched};
use meshtwin_document::{Edit, Kind, Object, names};
use meshtwin_report::Totals;
use meshtwin_rounding::Encoded;
use rustc_hash::FxHashMap;

use super::batches::Batch;
use super::flattened::FlattenedMesh;
use super::identity::{IdentityTable, NodeFeatures};
use super::in_place::RoundedInPlace;
use super::merged::MergedMesh;
use super::meshes::{MaterialChoice, MeshTexts};
use super::nodes::{NodeDrawing, Tree};
use super::shapes::{BuiltShape, Rounding};
use super::staying::StayingMesh;
use crate::catalog::Level;
use crate::index::{Lookup, MeshId, NodeId};
use crate::options::Settings;
use crate::plan::{DrawGroup, Merge, Placement, Plan, ShapeCopy, Storage, StoredShape};
use crate::scene::{Drawn, Scene, Tally, write_transform};

pub(crate) struct Rewritten<'a> {
    pub edit: Edit<'a>,
    /// All but the bytes, which only writing can tell.
    pub totals: Totals,
    /// The largest of any part, in the world.
    pub deviation: Deviation,
}

pub(super) struct Writer<'w, 'a> {
    scene: &'w Scene<'a>,
    settings: &'w Settings,
    edit: Edit<'a>,
    tree: Tree<'w>,
    texts: MeshTexts<'w, 'a>,
    drawings: Vec<NodeDrawing>,
    /// Nodes that stay, but whose meshes' labels now survive only in the table.
    unlabelled: Vec<NodeId>,
    tally: Tally<'w>,
    deviation: Deviation,
}

/// What the copies that share one mesh of the output have in common, besides their draw group.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MeshEntry<'a> {
    name: &'a str,
    labelled_like: Option<MeshId>,
    is_stretched: bool,
    /// The copies' mesh in the input, where a viewer would sort them differently if they shared more.
    sorted_like: Option<MeshId>,
}

/// For each section of a shape, its primitives without a material.
type Geometries<'a> = [Vec<Object<'a>>];

impl<'w, 'a> Writer<'w, 'a> {
    pub fn new(scene: &'w Scene<'a>, settings: &'w Settings) -> Self {
        Self {
            scene,
            settings,
            edit: Edit::new(scene.document),
            tree: Tree::new(scene),
            texts: MeshTexts::new(scene),
            drawings: Vec::new(),
            unlabelled: Vec::new(),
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
            let Some(left) = plan.left_of_changed(self.scene, part) else {
                self.tally.keep_part(part);
                continue;
            };
            if !left.is_empty() && !subsets.contains_key(&part.mesh) {
                left.iter().for_each(|left| self.tally.keep_primitive(part.mesh, left.source));
                let text = self.texts.subset(part.mesh, left.iter().map(|left| left.source));
                subsets.insert(part.mesh, self.add_mesh(text));
            }
            let drawn = self.tally.of_primitives(part.mesh, left.iter().map(|left| left.source));
            self.tally.draw_at_node(part.node, drawn);
            self.tree.replace_mesh(part.node, subsets.get(&part.mesh).copied());
        }
    }

    /// Drops the unread attributes of the meshes that stay, and gives those meshes their `rounded` data.
    pub fn trim_what_stays(&mut self, staying: &[StayingMesh], rounded: RoundedInPlace) {
        let scene = self.scene;
        for mesh in staying.iter().map(|mesh| mesh.id) {
            let all = scene.document.primitive_ids(mesh);
            if all.clone().any(|source| self.texts.unread(mesh, source).next().is_some()) {
                self.edit.replace(Kind::Mesh, mesh.index(), self.texts.subset(mesh, all));
            }
        }
        for (mesh, flattened) in rounded.flattened {
            self.replace_geometry(mesh, flattened);
        }
        for (slot, accessor) in rounded.accessors {
            self.edit.require_extension(names::QUANTIZATION);
            self.edit.replace_accessor(slot, accessor);
        }
        self.deviation = self.deviation.max(rounded.deviation);
    }

    fn replace_geometry(&mut self, mesh: MeshId, flattened: FlattenedMesh) {
        let mut primitives = Vec::new();
        for (source, new) in self.scene.document.primitive_ids(mesh).zip(flattened.primitives) {
            let mut primitive = self.texts.original(mesh, source);
            new.add_to(&mut self.edit, &mut primitive);
            primitives.push(primitive.to_string());
        }
        self.edit.replace(Kind::Mesh, mesh.index(), self.texts.with_primitives(mesh, &primitives));
        self.edit.require_extension(names::QUANTIZATION);
        self.deviation = self.deviation.max(flattened.deviation);
    }

    /// `batches` has an entry for each of the shape's groups.
    pub fn add_shape(
        &mut self,
        shape: &StoredShape,
        built: BuiltShape,
        batches: Vec<Option<Batch>>,
    ) {
        let sections = self.drawn_sections(shape, &built);
        let geometries: Vec<Vec<Object>> = match shape.storage {
            Storage::Original => {
                let original = |&source: &_| {
                    self.tally.keep_primitive(shape.mesh, source);
                    vec![self.texts.original(shape.mesh, source)]
                };
                shape.sources.iter().map(original).collect()
            }
            Storage::Rebuilt(_) => {
                let added = |all: Vec<Encoded>| {
                    all.into_iter().map(|encoded| self.add_geometry(encoded)).collect()
                };
                built.encoded.into_iter().map(added).collect()
            }
        };
        for (group, batch) in shape.groups.iter().zip(batches) {
            let each = group.sections.iter().filter_map(|drawn| sections.get(drawn.section));
            let drawn = each.copied().fold(Drawn::default(), Drawn::and);
            match (group.placement, batch) {
                (Placement::Batched(origin), Some(batch)) => {
                    let entry = MeshEntry {
                        name: self.common_mesh_name(group),
                        labelled_like: None,
                        is_stretched: false,
                        sorted_like: None,
                    };
                    let mesh = self.add_mesh_of(group, &geometries, entry);
                    self.deviation = self.deviation.max(batch.deviation);
                    self.tally.totals.batches += 1;
                    self.tally.draw_in_root(origin.root, drawn.instanced(group.copies.len()));
                    let text = batch.add_to(&mut self.edit, mesh);
                    self.tree.attach(&mut self.edit, origin.root, text);
                }
                (Placement::Shared(_), _) => {
                    self.share(shape, group, &built.rounding, &geometries, drawn)
                }
                _ => {}
            }
        }
    }

    /// What drawing each section of a shape takes. The list is empty if all its copies are merged.
    fn drawn_sections(&self, shape: &StoredShape, built: &BuiltShape) -> Vec<Drawn> {
        let original = |&source: &_| self.tally.of_primitives(shape.mesh, [source].into_iter());
        let rebuilt = |all: &Vec<Encoded>| {
            let each = all.iter().map(|encoded| Drawn::one_call(encoded.triangles as u64));
            each.fold(Drawn::default(), Drawn::and)
        };
        match shape.storage {
            Storage::Original => shape.sources.iter().map(original).collect(),
            Storage::Rebuilt(_) => built.encoded.iter().map(rebuilt).collect(),
        }
    }

    fn add_geometry(&mut self, encoded: Encoded) -> Object<'static> {
        if self.settings.can.quantize {
            self.edit.require_extension(names::QUANTIZATION);
        }
        self.tally.totals.stored_triangles += encoded.triangles as u64;
        encoded.add_to(&mut self.edit)
    }

    fn add_mesh_of(
        &mut self,
        group: &DrawGroup,
        geometries: &Geometries,
        entry: MeshEntry,
    ) -> MeshId {
        let primitives = group.sections.iter().flat_map(|drawn| {
            let material_choice = match group.placement {
                Placement::Batched(_) => {
                    MaterialChoice::of(group.copies.iter().map(|copy| group.key_of(copy, drawn)))
                }
                Placement::Shared(_) | Placement::Merged(_) => MaterialChoice::plain(drawn.key),
            };
            geometries[drawn.section]
                .iter()
                .map(move |geometry| (geometry.clone(), material_choice))
        });
        let text = self.texts.mesh(&mut self.edit, entry.name, entry.labelled_like, primitives);
        self.add_mesh(text)
    }

    fn mesh_name(&self, copy: &ShapeCopy) -> &'a str {
        &self.scene.document.mesh(self.scene.parts[copy.part].mesh).name
    }

    /// The name of a group's meshes, if they all have the same.
    fn common_mesh_name(&self, group: &DrawGroup) -> &'a str {
        let name = self.mesh_name(&group.copies[0]);
        let is_common = || group.copies.iter().all(|copy| self.mesh_name(copy) == name);
        if name.is_empty() || is_common() { name } else { "" }
    }

    /// Copies that differ in their [`MeshEntry`] get a mesh each, over the same accessors.
    fn share(
        &mut self,
        shape: &StoredShape,
        group: &DrawGroup,
        rounding: &Rounding,
        geometries: &Geometries,
        drawn: Drawn,
    ) {
        let (scene, can, document) = (self.scene, &self.settings.can, self.scene.document);
        let (common_name, bounds) = (self.common_mesh_name(group), rounding.bounds(shape));
        let is_sorted =
            group.sections.iter().any(|drawn| scene.materials.needs_own_draw(drawn.key));
        let mut meshes: FxHashMap<MeshEntry, MeshId> = FxHashMap::default();
        for copy in group.copies.iter().map(|copy| rounding.encoded(copy)) {
            let part = &scene.parts[copy.part];
            let is_whole =
                copy.level == Level::Whole && group.sections.len() == shape.sections.len();
            let loose = scene.loose_labels(part.mesh);
            if loose.on_primitives || loose.on_mesh && !is_whole {
                self.unlabelled.push(part.node);
            }
            let to_world = scene.hierarchy.world(part.node) * copy.transform;
            let entry = MeshEntry {
                name: if document.node(part.node).name.is_empty() {
                    self.mesh_name(&copy)
                } else {
                    common_name
                },
                labelled_like: (loose.on_mesh && is_whole).then_some(part.mesh),
                is_stretched: !can.mix_stretched_nodes
                    && is_stretched(anisotropy(to_world.matrix3)),
                sorted_like: (is_sorted && !can.share_sorted_meshes).then_some(part.mesh),
            };
            let mesh =
                *meshes.entry(entry).or_insert_with(|| self.add_mesh_of(group, geometries, entry));
            self.tally.draw_at_node(part.node, drawn);
            self.drawings.push(NodeDrawing {
                copy,
                mesh,
                bounds,
                remaining: copy.remaining(scene, can),
            });
        }
    }

    pub fn add_merged(&mut self, merge: &Merge, merged: MergedMesh) {
        self.tally.draw_in_root(merge.root, Drawn::one_call(merged.encoded.triangles as u64));
        let mut geometry = self.add_geometry(merged.encoded);
        if let Some(features) = merged.features {
            self.edit.use_extension(names::MESH_FEATURES);
            geometry
                .edit(&["extensions"], |extensions| extensions.set(names::MESH_FEATURES, features));
        }
        let text = self.texts.mesh(
            &mut self.edit,
            "",
            None,
            [(geometry, merged.material_choice)].into_iter(),
        );
        let mut node = Object::default();
        node.set("mesh", self.add_mesh(text).index());
        write_transform(&mut node, &merged.node);
        self.deviation = self.deviation.max(merged.deviation);
        self.tree.attach(&mut self.edit, merge.root, node.to_string());
    }

    /// Settles the node tree, and gives each node that leaves it a row of the table.
    pub fn finish(self, mut table: IdentityTable) -> Rewritten<'a> {
        let Self {
            scene,
            settings,
            mut edit,
            mut tree,
            tally,
            drawings,
            unlabelled,
            deviation,
            ..
        } = self;
        tree.add_frames(&mut edit);
        let deviation = deviation.max(tree.place(&mut edit, drawings));
        let is_idle = tree.idle_nodes();
        let idle = scene.document.top_down().filter(|&node| is_idle[node]);
        unlabelled.into_iter().chain(idle.clone()).for_each(|node| table.add(node));

        let mut totals = tally.totals;
        totals.nodes = (is_idle.len() + tree.added - idle.count()) as u64;
        let needs_features =
            table.has_rows() && !settings.can.omit_rows_of_nodes || scene.needs_table(settings);
        let part_nodes = if needs_features { tree.part_nodes() } else { Vec::new() };
        tree.write(&mut edit, &is_idle);
        let prices = settings.prices();
        NodeFeatures { scene, table: &mut table, edit: &mut edit, totals: &mut totals, prices }
            .add(&part_nodes);
        if scene.document.unknown_extensions().next().is_some() {
            // Every mesh keeps its index, if only as a placeholder.
            totals.meshes = edit.count(Kind::Mesh) as u64;
        }
        table.write(scene, &is_idle, &settings.columns, &mut edit);
        edit.set_codec(settings.can.encoding.codec());
        scene
            .materials
            .in_any_order(scene.document)
            .for_each(|material| edit.allow_any_face_order(material));
        edit.deduplicate();
        Rewritten { edit, totals, deviation }
    }
}
