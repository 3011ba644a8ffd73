//! Gives feature IDs to the parts that stay nodes, since CesiumJS can pick and style nothing else.
//!
//! glTF has no feature ID for a whole node. So each vertex gets the part's row or, where that is
//! larger, the node becomes a batch of one instance that has it.

use glam::DMat3;
use meshtwin_core::geometry::{anisotropy, is_stretched};
use meshtwin_document::{Edit, Format, Kind, NewAccessor, Object, Raw, Type, Usage, names};
use meshtwin_report::Totals;
use rustc_hash::FxHashMap;

use super::table::{INSTANCE_ROWS, IdentityTable, VERTEX_ROWS};
use crate::cost::Prices;
use crate::index::Lookup;
use crate::scene::schema::FEATURE_ID;
use crate::scene::{Part, Scene};

/// A node of the output that draws some or all of a part.
pub(in crate::rewrite) struct PartNode<'p> {
    pub part: &'p Part,
    pub node: usize,
    pub mesh: usize,
    /// Turns and scales the mesh into the world.
    pub to_world: DMat3,
}

pub(in crate::rewrite) struct NodeFeatures<'n, 'a> {
    pub scene: &'n Scene<'a>,
    pub table: &'n mut IdentityTable,
    pub edit: &'n mut Edit<'a>,
    pub totals: &'n mut Totals,
    pub prices: Prices,
}

impl NodeFeatures<'_, '_> {
    /// `nodes` must be all the nodes that draw a mesh of the input, or one that stands for it.
    pub fn add(mut self, nodes: &[PartNode]) {
        let mut users: FxHashMap<usize, usize> = FxHashMap::default();
        nodes.iter().for_each(|drawn| *users.entry(drawn.mesh).or_default() += 1);
        let nodes: Vec<&PartNode> =
            nodes.iter().filter(|drawn| may_get_feature_ids(self.scene, drawn.part)).collect();
        nodes.iter().for_each(|drawn| self.table.add(drawn.part.node));
        let mut no_translation = None;
        for drawn in nodes {
            let mesh = self.text(Kind::Mesh, drawn.mesh).to_owned();
            let mesh = Object::parse(&mesh);
            let primitives = mesh.get::<Vec<Raw>>("primitives").unwrap_or_default();
            let primitives: Vec<Object> =
                primitives.into_iter().map(|text| Object::of(Some(text))).collect();
            let vertices: usize =
                primitives.iter().map(|primitive| self.vertex_count(primitive)).sum();
            if self.prices.one_instance_pays(vertices, primitives.len())
                && self.may_become_batch(drawn)
            {
                self.add_to_instance(drawn, &mut no_translation);
                continue;
            }
            let primitives: Vec<String> = primitives
                .into_iter()
                .map(|primitive| self.with_vertex_ids(primitive, drawn.part))
                .collect();
            let mut mesh = mesh.clone();
            mesh.set_text("primitives", format!("[{}]", primitives.join(",")));
            // The last node that draws a mesh changes it, and those before it get a mesh of their own.
            let users = users.entry(drawn.mesh).or_default();
            *users -= 1;
            if *users == 0 {
                self.edit.replace(Kind::Mesh, drawn.mesh, mesh.to_string());
            } else {
                let own_mesh = self.edit.add(Kind::Mesh, mesh.to_string());
                self.totals.meshes += 1;
                self.change_node(drawn.node, |node| node.set("mesh", own_mesh));
            }
        }
    }

    fn text(&self, kind: Kind, index: usize) -> &str {
        self.edit.changed_text(kind, index).unwrap_or_else(|| self.scene.document.text(kind, index))
    }

    fn change_node(&mut self, index: usize, change: impl FnOnce(&mut Object)) {
        let mut node = Object::parse(self.text(Kind::Node, index));
        change(&mut node);
        let text = node.to_string();
        self.edit.replace(Kind::Node, index, text);
    }

    fn vertex_count(&self, primitive: &Object) -> usize {
        let document = self.scene.document;
        let Some(positions) = primitive.object("attributes").get::<f64>("POSITION") else {
            return 0;
        };
        let of_input = || Some(document.len(document.slot(positions as usize)?));
        self.edit.added_accessor_len(positions as usize).or_else(of_input).unwrap_or(0)
    }

    /// Viewers sort a batch of one as they sort a node, so a blended part may become one.
    fn may_become_batch(&self, drawn: &PartNode) -> bool {
        let (scene, part) = (self.scene, drawn.part);
        let node = scene.document.node(part.node);
        let mut obstacles = scene
            .materials
            .of_mesh(part.mesh)
            .iter()
            .map(|&key| scene.materials.instancing_obstacle(key));
        part.may_change()
            && scene.root_of(part).is_ok()
            && drawn.to_world.determinant() > 0.0
            && !is_stretched(anisotropy(drawn.to_world))
            && node.camera.is_none()
            && node.extensions.is_none()
            && obstacles.all(|obstacle| obstacle.is_none())
    }

    /// Babylon.js counts instances by their transforms, so there must be a translation. All these
    /// nodes share the accessor `no_translation`.
    fn add_to_instance(&mut self, drawn: &PartNode, no_translation: &mut Option<usize>) {
        let Some((ids, features)) =
            self.table.features(INSTANCE_ROWS, vec![self.table.row(drawn.part.node)])
        else {
            return;
        };
        let zero = || NewAccessor::new(Usage::Other(0), Format::floats(Type::Vec3), vec![0.0; 3]);
        let translation = *no_translation.get_or_insert_with(|| self.edit.add_accessor(zero()));
        let ids = self.edit.add_accessor(ids);
        self.change_node(drawn.node, |node| {
            node.edit(&["extensions", names::INSTANCING, "attributes"], |attributes| {
                attributes.set("TRANSLATION", translation);
                attributes.set(FEATURE_ID, ids);
            });
            node.edit(&["extensions"], |extensions| {
                extensions.set(names::INSTANCE_FEATURES, features)
            });
        });
        self.edit.require_extension(names::INSTANCING);
        self.edit.use_extension(names::INSTANCE_FEATURES);
        self.totals.batches += 1;
    }

    fn with_vertex_ids(&mut self, mut primitive: Object, part: &Part) -> String {
        let rows = vec![self.table.row(part.node); self.vertex_count(&primitive)];
        if !rows.is_empty()
            && let Some((ids, features)) = self.table.features(VERTEX_ROWS, rows)
        {
            let ids = self.edit.add_accessor(ids);
            primitive.edit(&["attributes"], |attributes| attributes.set(FEATURE_ID, ids));
            primitive
                .edit(&["extensions"], |extensions| extensions.set(names::MESH_FEATURES, features));
            self.edit.use_extension(names::MESH_FEATURES);
        }
        primitive.to_string()
    }
}

/// A part that has feature IDs keeps them, and so does one whose mesh something else depends on.
fn may_get_feature_ids(scene: &Scene, part: &Part) -> bool {
    let document = scene.document;
    let has_ids = |primitive: &meshtwin_document::Primitive| {
        primitive.attributes.get(FEATURE_ID).is_some()
            || Object::of(primitive.extensions).text(names::MESH_FEATURES).is_some()
    };
    scene.is_in_a_scene(part)
        && scene.may_change_in_place(part)
        && !document.is_animated(Kind::Mesh, part.mesh.index())
        && Object::of(document.node(part.node).extensions).text(names::INSTANCE_FEATURES).is_none()
        && !document.mesh(part.mesh).primitives.iter().any(has_ids)
}
