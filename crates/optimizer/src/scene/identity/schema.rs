//! The schema of the identity table, in which parts that leave the node tree keep their names.

use meshtwin_core::grouping::OrderedMap;
use meshtwin_document::{Document, Object, Raw, names};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

/// The attribute of a vertex or an instance that holds its row of the table.
pub(crate) const FEATURE_ID: &str = "_FEATURE_ID_0";
/// The name of the table's class, or the start of it.
pub(crate) const CLASS: &str = "meshtwin_part";
pub(crate) const OWN_COLUMNS: [&str; 6] =
    ["name", "parent", "extras", "extensions", "mesh", "meshExtras"];

/// The type of each column, by its ID.
pub(crate) type Properties = OrderedMap<String, Value>;

/// Every class has these, although a table leaves out those that are empty.
pub(crate) fn required_properties() -> Properties {
    let properties = [
        ("name", json!({ "type": "STRING" })),
        ("parent", json!({ "type": "SCALAR", "componentType": "UINT32" })),
        ("extras", json!({ "type": "STRING" })),
    ];
    properties.into_iter().map(|(id, property)| (id.to_owned(), property)).collect()
}

/// Each distinct key of the extras, with the ID of its column.
///
/// An ID holds only ASCII letters, digits and `_`. A key that is a valid ID is its own. Of other keys
/// that become the same ID, the later ones are numbered.
pub(crate) fn column_ids(keys: &[String]) -> OrderedMap<&str, String> {
    let made_valid = |key: &str| {
        let id = key.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let is_taken =
            OWN_COLUMNS.contains(&&*id) || id.starts_with(|letter: char| letter.is_ascii_digit());
        if is_taken { format!("extras_{id}") } else { id }
    };
    let mut taken: FxHashSet<String> =
        keys.iter().filter(|&key| made_valid(key) == *key).cloned().collect();
    let mut ids = OrderedMap::default();
    for key in keys {
        ids.entry(key.as_str()).or_insert_with(|| {
            let id = made_valid(key);
            numbered(&id)
                .find(|id| id == key || taken.insert(id.clone()))
                .expect("the numbers never end")
        });
    }
    ids
}

/// A name, and then that name with each number from 2 on.
fn numbered(name: &str) -> impl Iterator<Item = String> {
    std::iter::once(name.to_owned()).chain((2..).map(move |number| format!("{name}_{number}")))
}

/// A schema in another file cannot be added to, nor can one that has another's class of our name.
pub(crate) fn can_take_class(document: &Document) -> bool {
    let extensions = document.root().object("extensions");
    let is_ours = |class: Value| {
        required_properties()
            .iter()
            .all(|(id, property)| has_same_type(&class["properties"][id], property))
    };
    extensions.object(names::METADATA).text("schemaUri").is_none()
        && class(document, CLASS).is_none_or(is_ours)
}

fn has_same_type(a: &Value, b: &Value) -> bool {
    ["type", "componentType", "array", "noData"].iter().all(|&member| a[member] == b[member])
}

/// The text of each property table.
pub(crate) fn tables<'a>(metadata: &'a Object) -> Vec<&'a str> {
    let tables = metadata.get::<Vec<Raw>>("propertyTables").unwrap_or_default();
    tables.into_iter().map(|table| table.get()).collect()
}

/// The class that can take these properties. It is numbered only if an earlier run gave a column of
/// the same ID another type.
pub(crate) fn class_name(document: &Document, properties: &Properties) -> String {
    let fits = |class: Value| {
        properties.iter().all(|(id, property)| {
            class["properties"].get(id).is_none_or(|own| has_same_type(own, property))
        })
    };
    numbered(CLASS)
        .find(|name| class(document, name).is_none_or(fits))
        .expect("the names never end")
}

pub(crate) fn class(document: &Document, name: &str) -> Option<Value> {
    let extensions = document.root().object("extensions");
    extensions.object(names::METADATA).object("schema").object("classes").get(name)
}
