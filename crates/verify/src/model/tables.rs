//! Reads the identity tables, in which parts that have left the node tree keep their labels.

use meshtwin_document::{Document, names};
use serde_json::Value;

use super::names::{Name, OWN_CLASS, strings};

pub(super) struct IdentityTable<'a> {
    document: &'a Document<'a>,
    table: Value,
    class: Value,
}

impl<'a> IdentityTable<'a> {
    /// One entry for each of the file's property tables, which is `None` if it is not meshtwin's.
    pub fn all(document: &'a Document<'a>) -> Vec<Option<Self>> {
        let mut metadata: Value =
            document.root().object("extensions").get(names::METADATA).unwrap_or_default();
        let Some(Value::Array(tables)) = metadata.get_mut("propertyTables").map(Value::take) else {
            return Vec::new();
        };
        let read = |table: Value| {
            let name = table["class"].as_str()?;
            let is_ours =
                name.starts_with(OWN_CLASS) || table["extras"]["meshtwinNodes"].is_object();
            let class = is_ours.then(|| metadata["schema"]["classes"][name].clone())?;
            Some(Self { document, table, class })
        };
        tables.into_iter().map(read).collect()
    }

    pub fn column_ids(&self) -> impl Iterator<Item = &str> {
        self.table["properties"].as_object().into_iter().flatten().map(|(id, _)| id.as_str())
    }

    /// What the schema says of a column.
    pub fn property(&self, id: &str) -> &Value {
        &self.class["properties"][id]
    }

    /// The values of a column. It is empty if there is no such column.
    pub fn bytes(&self, id: &str) -> &'a [u8] {
        let view = self.table["properties"][id]["values"].as_f64();
        view.map_or(&[], |view| self.document.view(view as usize))
    }

    /// The cells of a column of strings. It is empty if there is no such column.
    pub fn strings(&self, id: &str) -> Vec<Name<'a>> {
        strings(self.document, &self.table["properties"][id]).unwrap_or_default()
    }

    /// The row of each row's parent. A root has its own.
    pub fn parents(&self) -> Vec<usize> {
        let rows = self.bytes("parent").as_chunks().0.iter();
        rows.map(|&bytes| u32::from_le_bytes(bytes) as usize).collect()
    }

    /// The nodes that have a row although they stay in the tree, each with its row.
    pub fn listed_nodes(&self) -> impl Iterator<Item = (u32, u32)> {
        let listed = self.table["extras"]["meshtwinNodes"].as_object().into_iter().flatten();
        listed.filter_map(|(row, node)| Some((node.as_f64()? as u32, row.parse().ok()?)))
    }
}
