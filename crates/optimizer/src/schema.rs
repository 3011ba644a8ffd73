//! The schema of the identity table, in which parts that leave the node tree keep their names.

use meshtwin_document::{Document, names};
use serde_json::{Value, json};

/// The attribute of a vertex or an instance that holds its row of the table.
pub(crate) const FEATURE_ID: &str = "_FEATURE_ID_0";
pub(crate) const CLASS: &str = "meshtwin_part";

/// Always the same, so that a file can hold the tables of several runs.
pub(crate) fn class() -> Value {
    json!({ "properties": {
        "name": { "type": "STRING" },
        "parent": { "type": "SCALAR", "componentType": "UINT32" },
        "extras": { "type": "STRING" },
    }})
}

/// A schema in another file cannot be added to, nor can one that has a different class of our name.
pub(crate) fn can_take_table(document: &Document) -> bool {
    let extensions = document.root().object("extensions");
    let metadata = extensions.object(names::METADATA);
    let existing = metadata.object("schema").object("classes").get::<Value>(CLASS);
    metadata.text("schemaUri").is_none() && existing.is_none_or(|it| it == class())
}
