//! The property table in which parts that leave the node tree keep their names.

use meshtwin_document::{
    ComponentType, Document, Edit, Format, NewAccessor, Object, Raw, Type, Usage, minified, names,
};
use serde_json::{Value, json};

use crate::index::{IndexVec, Lookup, NodeId, filled};
use crate::scene::Scene;
use crate::schema::{CLASS, class};

pub(super) struct IdentityTable {
    /// For each node, its row if it has one.
    rows: IndexVec<NodeId, Option<u32>>,
    nodes: Vec<NodeId>,
    /// The index that the table will have among the file's.
    table: usize,
}

impl IdentityTable {
    /// Gives rows to `nodes`, in that order.
    pub fn new(document: &Document, nodes: impl Iterator<Item = NodeId>) -> Self {
        let table = tables(&document.root().object("extensions").object(names::METADATA)).len();
        let mut this =
            Self { rows: filled(None, document.nodes().len()), nodes: Vec::new(), table };
        nodes.for_each(|node| this.add(node));
        this
    }

    pub fn add(&mut self, node: NodeId) {
        self.rows[node].get_or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() as u32 - 1
        });
    }

    pub fn row(&self, node: NodeId) -> u32 {
        self.rows[node].expect("every part that is batched or merged was given a row")
    }

    /// The accessor of some feature IDs, and the extension that explains it.
    pub fn features(&self, usage: Usage, rows: Vec<u32>) -> (NewAccessor, Value) {
        let mut distinct = rows.clone();
        distinct.dedup();
        distinct.sort_unstable();
        distinct.dedup();
        // A vertex attribute cannot be a 32-bit integer.
        let component = if self.nodes.len() < usize::from(u16::MAX) {
            ComponentType::U16
        } else {
            ComponentType::F32
        };
        let values = rows.into_iter().map(|row| row as f32).collect();
        let set =
            json!({ "featureCount": distinct.len(), "attribute": 0, "propertyTable": self.table });
        (
            NewAccessor::new(usage, Format::new(component, Type::Scalar, false), values),
            json!({ "featureIds": [set] }),
        )
    }

    /// Adds the rows of all ancestors, and then the table if it has any rows.
    pub fn write(mut self, scene: &Scene, edit: &mut Edit) {
        let document = scene.document;
        let mut parents = Vec::new();
        while let Some(&node) = self.nodes.get(parents.len() / 4) {
            let parent = document.parent(node).unwrap_or(node);
            self.add(parent);
            parents.extend(self.row(parent).to_le_bytes());
        }
        if self.nodes.is_empty() {
            return;
        }
        let extras = |&node: &NodeId| {
            document.node(node).extras.map_or(String::new(), |it| minified(it.get()))
        };
        let mut columns = Object::default();
        string_column(edit, &mut columns, "name", self.nodes.iter().map(|&node| scene.name(node)));
        columns.set("parent", json!({ "values": edit.add_view(parents) }));
        string_column(edit, &mut columns, "extras", self.nodes.iter().map(extras));
        let table =
            format!(r#"{{"class":"{CLASS}","count":{},"properties":{columns}}}"#, self.nodes.len());

        edit.use_extension(names::METADATA);
        edit.root().edit(&["extensions", names::METADATA], |metadata| {
            if metadata.text("schema").is_none() {
                metadata.set("schema", json!({ "id": "meshtwin" }));
            }
            metadata.edit(&["schema", "classes"], |classes| classes.set(CLASS, class()));
            let all = [tables(metadata), vec![&table]].concat().join(",");
            metadata.set_text("propertyTables", format!("[{all}]"));
        });
    }
}

fn tables<'a>(metadata: &'a Object) -> Vec<&'a str> {
    metadata
        .get::<Vec<Raw>>("propertyTables")
        .unwrap_or_default()
        .into_iter()
        .map(|it| it.get())
        .collect()
}

/// Adds nothing if every string is empty, since a buffer view cannot be.
fn string_column(
    edit: &mut Edit,
    columns: &mut Object,
    key: &str,
    strings: impl Iterator<Item = impl AsRef<str>>,
) {
    let (mut values, mut ends) = (Vec::new(), vec![0]);
    for string in strings {
        values.extend(string.as_ref().as_bytes());
        ends.push(values.len());
    }
    let (size, offset_type) = match values.len() {
        0 => return,
        1..=0xFFFF => (2, "UINT16"),
        0x1_0000..=0xFFFF_FFFF => (4, "UINT32"),
        _ => (8, "UINT64"),
    };
    let offsets = ends
        .into_iter()
        .flat_map(|end| (end as u64).to_le_bytes().into_iter().take(size))
        .collect();
    let (values, offsets) = (edit.add_view(values), edit.add_view(offsets));
    columns.set(
        key,
        json!({ "values": values, "stringOffsets": offsets, "stringOffsetType": offset_type }),
    );
}
