//! The schema of the identity table, in which parts that leave the node tree keep their names.

use meshtwin_document::{Document, names};
use serde_json::{Value, json};

use crate::group::OrderedMap;

/// The attribute of a vertex or an instance that holds its row of the table.
pub(crate) const FEATURE_ID: &str = "_FEATURE_ID_0";
const CLASS: &str = "meshtwin_part";
const OWN_COLUMNS: [&str; 6] = ["name", "parent", "extras", "extensions", "mesh", "meshExtras"];

/// The type of each column, by its ID.
pub(crate) type Properties = OrderedMap<String, Value>;

/// Every class has these, although a table leaves out those that are empty.
pub(crate) fn released_properties() -> Properties {
    let properties = [
        ("name", json!({ "type": "STRING" })),
        ("parent", json!({ "type": "SCALAR", "componentType": "UINT32" })),
        ("extras", json!({ "type": "STRING" })),
    ];
    properties.into_iter().map(|(id, property)| (id.to_owned(), property)).collect()
}

/// The ID of the column for a key of the extras. An ID holds only ASCII letters, digits and `_`.
pub(crate) fn column_id(key: &str) -> String {
    let id = key.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    let is_taken = OWN_COLUMNS.contains(&&*id) || id.starts_with(|it: char| it.is_ascii_digit());
    if is_taken { format!("extras_{id}") } else { id }
}

/// A schema in another file cannot be added to, nor can one that has another's class of our name.
pub(crate) fn can_take_table(document: &Document) -> bool {
    let extensions = document.root().object("extensions");
    let is_ours =
        |class: Value| released_properties().iter().all(|(id, it)| class["properties"][id] == *it);
    extensions.object(names::METADATA).text("schemaUri").is_none()
        && class(document, CLASS).is_none_or(is_ours)
}

/// The class that can take these properties. It is numbered only if an earlier run gave a column of
/// the same ID another type.
pub(crate) fn class_name(document: &Document, properties: &Properties) -> String {
    let fits = |class: Value| {
        properties.iter().all(|(id, it)| class["properties"].get(id).is_none_or(|own| own == it))
    };
    let mut names =
        std::iter::once(CLASS.to_owned()).chain((2..).map(|it| format!("{CLASS}_{it}")));
    names.find(|name| class(document, name).is_none_or(fits)).expect("the names never end")
}

fn class(document: &Document, name: &str) -> Option<Value> {
    let extensions = document.root().object("extensions");
    extensions.object(names::METADATA).object("schema").object("classes").get(name)
}
