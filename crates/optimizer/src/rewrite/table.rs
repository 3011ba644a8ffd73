//! The identity table, in which parts that leave the node tree keep their names.

use meshtwin_document::{
    ComponentType, Edit, Format, NewAccessor, Object, Raw, Type, Usage, names,
};
use serde_json::{Value, json};

use super::columns::Columns;
use crate::index::{IndexVec, Lookup, NodeId, filled};
use crate::scene::{Scene, labels};
use crate::schema;
use crate::settings::Capabilities;

/// A longer name is not repeated for each of many nameless children.
const LONGEST_REPEATED_NAME: usize = 256;

pub(super) struct IdentityTable {
    /// For each node, the node whose row it has. It is empty if no table is wanted.
    owners: IndexVec<NodeId, NodeId>,
    rows: IndexVec<NodeId, Option<u32>>,
    nodes: Vec<NodeId>,
    /// The index that the table will have among the file's.
    index: usize,
}

impl IdentityTable {
    /// Gives rows to `nodes`, in that order.
    pub fn new(scene: &Scene, nodes: impl Iterator<Item = NodeId>, can: &Capabilities) -> Self {
        let extensions = scene.document.root().object("extensions");
        let owners = if can.drop_names { IndexVec::new() } else { owners(scene) };
        let (rows, index) =
            (filled(None, owners.len()), tables(&extensions.object(names::METADATA)).len());
        let mut this = Self { owners, rows, nodes: Vec::new(), index };
        nodes.for_each(|node| this.add(node));
        this
    }

    pub fn add(&mut self, node: NodeId) {
        let Some(&owner) = self.owners.get(node) else { return };
        self.rows[owner].get_or_insert_with(|| {
            self.nodes.push(owner);
            self.nodes.len() as u32 - 1
        });
    }

    /// The row of a node that has been added. Without a table it means nothing.
    pub fn row(&self, node: NodeId) -> u32 {
        self.owners.get(node).and_then(|&owner| self.rows[owner]).unwrap_or(0)
    }

    /// The accessor of some feature IDs, and the extension that explains it, if there is a table.
    pub fn features(&self, usage: Usage, rows: Vec<u32>) -> Option<(NewAccessor, Value)> {
        if self.owners.is_empty() {
            return None;
        }
        let mut distinct = rows.clone();
        distinct.dedup();
        distinct.sort_unstable();
        distinct.dedup();
        // A vertex attribute cannot be a 32-bit integer.
        let fits_16_bits = self.nodes.len() < usize::from(u16::MAX);
        let component = if fits_16_bits { ComponentType::U16 } else { ComponentType::F32 };
        let values = rows.into_iter().map(|row| row as f32).collect();
        let set =
            json!({ "featureCount": distinct.len(), "attribute": 0, "propertyTable": self.index });
        let accessor = NewAccessor::new(usage, Format::new(component, Type::Scalar, false), values);
        Some((accessor, json!({ "featureIds": [set] })))
    }

    /// Adds the rows of all ancestors, and then the table if it has any rows.
    pub fn write(
        mut self,
        scene: &Scene,
        is_removed: &IndexVec<NodeId, bool>,
        keys: &[String],
        edit: &mut Edit,
    ) {
        let mut parents = Vec::new();
        while let Some(&node) = self.nodes.get(parents.len()) {
            let parent = scene.document.parent(node).unwrap_or(node);
            self.add(parent);
            parents.push(self.row(parent));
        }
        if self.nodes.is_empty() {
            return;
        }
        let Columns { properties, values } = Columns::of(scene, &self.nodes, &parents, keys, edit);
        let class = schema::class_name(scene.document, &properties);
        // The writer renumbers these nodes, as it does any other reference.
        let staying = self.nodes.iter().enumerate().filter(|(_, node)| !is_removed[**node]);
        let staying: Vec<String> =
            staying.map(|(row, node)| format!(r#""{row}":{}"#, node.index())).collect();
        let table = format!(
            r#"{{"class":"{class}","count":{},"properties":{values},"extras":{{"meshtwinNodes":{{{}}}}}}}"#,
            self.nodes.len(),
            staying.join(",")
        );

        edit.use_extension(names::METADATA);
        edit.root().edit(&["extensions", names::METADATA], |metadata| {
            if metadata.text("schema").is_none() {
                metadata.set("schema", json!({ "id": "meshtwin" }));
            }
            metadata.edit(&["schema", "classes", &class, "properties"], |known| {
                properties.iter().for_each(|(name, property)| known.set(name, property));
            });
            let all = [tables(metadata), vec![&table]].concat().join(",");
            metadata.set_text("propertyTables", format!("[{all}]"));
        });
    }
}

fn tables<'a>(metadata: &'a Object) -> Vec<&'a str> {
    let tables = metadata.get::<Vec<Raw>>("propertyTables").unwrap_or_default();
    tables.into_iter().map(|it| it.get()).collect()
}

/// Many exporters hang an element's mesh on a bare child of its node. Such a child says nothing
/// that its parent does not, so it shares the parent's row.
fn owners(scene: &Scene) -> IndexVec<NodeId, NodeId> {
    let document = scene.document;
    let mut owners: IndexVec<NodeId, NodeId> =
        (0..document.nodes().len()).map(NodeId::new).collect();
    for node in document.top_down().filter(|&node| document.node(node).name.is_empty()) {
        let Some(parent) = document.parent(node) else { continue };
        let is_only_child =
            document.node(parent).children.len() == 1 && document.mesh_of(parent).is_none();
        let is_plain_mesh =
            |mesh| document.mesh(mesh).name.is_empty() && !scene.loose_labels(mesh).any();
        if (is_only_child || scene.name(parent).len() > LONGEST_REPEATED_NAME)
            && labels::of_node(document, document.node(node)).is_empty()
            && document.mesh_of(node).is_none_or(is_plain_mesh)
        {
            owners[node] = owners[parent];
        }
    }
    owners
}
