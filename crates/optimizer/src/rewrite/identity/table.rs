//! The identity table, in which parts that leave the node tree keep their names.

use meshtwin_document::{ComponentType, Edit, Format, NewAccessor, Object, Type, Usage, names};
use serde_json::{Map, Value, json};

use super::columns::Columns;
use crate::index::{IndexVec, Lookup, NodeId, filled};
use crate::options::Capabilities;
use crate::scene::{Scene, labels, schema};

// The feature IDs of vertices and of instances each have a stream of their own.
pub(in crate::rewrite) const VERTEX_ROWS: Usage = Usage::Vertices(u8::MAX);
pub(in crate::rewrite) const INSTANCE_ROWS: Usage = Usage::Other(4);
/// A longer name is not repeated for each of many nameless children.
const LONGEST_REPEATED_NAME: usize = 256;

pub(in crate::rewrite) struct IdentityTable {
    /// For each node, the node whose row it has. It is empty if no table is wanted.
    owners: IndexVec<NodeId, NodeId>,
    rows: IndexVec<NodeId, Option<u32>>,
    /// The nodes of the new rows.
    nodes: Vec<NodeId>,
    /// The rows of the input's table, which come before those.
    input_rows: usize,
    /// The index that the table will have among the file's.
    index: usize,
}

impl IdentityTable {
    /// Gives rows to `nodes`, in that order.
    pub fn new(scene: &Scene, nodes: impl Iterator<Item = NodeId>, can: &Capabilities) -> Self {
        let extensions = scene.document.root().object("extensions");
        let owners = if can.drop_names { IndexVec::new() } else { owners(scene) };
        let (input, mut rows) = (&scene.input_table, filled(None, owners.len()));
        for (row, node) in listed_nodes(&input.json) {
            if let Some(known) = rows.raw.get_mut(node) {
                *known = Some(row);
            }
        }
        let index = match input.count {
            0 => schema::tables(&extensions.object(names::METADATA)).len(),
            _ => 0,
        };
        let mut this = Self { owners, rows, nodes: Vec::new(), input_rows: input.count, index };
        nodes.for_each(|node| this.add(node));
        this
    }

    /// Whether any node has been given a new row.
    pub fn has_rows(&self) -> bool {
        !self.nodes.is_empty()
    }

    pub fn add(&mut self, node: NodeId) {
        let Some(&owner) = self.owners.get(node) else { return };
        self.rows[owner].get_or_insert_with(|| {
            self.nodes.push(owner);
            (self.input_rows + self.nodes.len() - 1) as u32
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
        let fits_16_bits = self.input_rows + self.nodes.len() < usize::from(u16::MAX);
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
        let Columns { properties, values, .. } =
            Columns::of(scene, &self.nodes, &parents, keys, edit);
        let class = schema::class_name(scene.document, &properties);
        // The writer renumbers these nodes, as it does any other reference.
        let input = &scene.input_table;
        let staying =
            (self.input_rows as u32..).zip(&self.nodes).filter(|(_, node)| !is_removed[**node]);
        let staying =
            listed_nodes(&input.json).chain(staying.map(|(row, node)| (row, node.index())));
        let staying: Vec<String> =
            staying.map(|(row, node)| format!(r#""{row}":{node}"#)).collect();
        let earlier = Value::Object(input.json.clone()).to_string();
        let mut table = Object::parse(&earlier);
        table.set("class", &class);
        table.set("count", self.input_rows + self.nodes.len());
        table.set_text("properties", values.to_string());
        table.edit(&["extras"], |extras| {
            extras.set_text("meshtwinNodes", format!("{{{}}}", staying.join(",")));
            if input.count > 0 && !input.is_ours {
                extras.set("meshtwinInputRows", input.count);
            }
        });
        let table = table.to_string();

        edit.use_extension(names::METADATA);
        edit.root().edit(&["extensions", names::METADATA], |metadata| {
            if metadata.text("schema").is_none() {
                metadata.set("schema", json!({ "id": "meshtwin" }));
            }
            metadata.edit(&["schema", "classes", &class, "properties"], |known| {
                properties.iter().for_each(|(name, property)| known.set(name, property));
            });
            let all = [&schema::tables(metadata)[..self.index], &[&table]].concat().join(",");
            metadata.set_text("propertyTables", format!("[{all}]"));
        });
    }
}

/// The rows of an identity table whose nodes are still in the tree, each with its node.
fn listed_nodes(table: &Map<String, Value>) -> impl Iterator<Item = (u32, usize)> {
    let listed = table.get("extras").and_then(|extras| extras["meshtwinNodes"].as_object());
    listed
        .into_iter()
        .flatten()
        .filter_map(|(row, node)| Some((row.parse().ok()?, node.as_f64()? as usize)))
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
