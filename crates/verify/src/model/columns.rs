//! The columns of identity tables that each hold one key of the extras.

use std::collections::{BTreeMap, BTreeSet};

use meshtwin_document::Document;
use serde_json::Value;

use super::content::digest;
use super::extras::{NOTHING, digest_of_json, for_each_key, value_at};
use super::tables::IdentityTable;

/// The columns that meshtwin writes unasked.
const OWN_COLUMNS: [&str; 6] = ["name", "parent", "extras", "extensions", "mesh", "meshExtras"];

/// The keys whose columns are compared. Every model of a comparison numbers them alike.
pub(crate) struct ColumnKeys {
    /// Those that were asked for come first.
    pub(super) keys: Vec<String>,
    pub(super) asked_for: usize,
    /// Version 0.1.0 did not write a column's key as its name, and made its ID of the key.
    key_of_id: BTreeMap<String, String>,
}

impl ColumnKeys {
    /// The keys that were `asked_for`, and those of the columns that either side has.
    pub fn new(asked_for: &[String], before: &[&Document], after: &[&Document]) -> Self {
        let tables = before.iter().chain(after).flat_map(|document| IdentityTable::all(document));
        let (mut named, mut unnamed) = (BTreeSet::new(), BTreeSet::new());
        for (id, name) in tables.flatten().flat_map(|table| extras_columns(&table)) {
            match name {
                Some(name) => named.insert(name),
                None => unnamed.insert(id),
            };
        }
        let key_of_id = keys_of_ids(unnamed, asked_for, before);
        named.extend(key_of_id.values().cloned());
        named.retain(|key| !asked_for.contains(key));
        let keys = asked_for.iter().cloned().chain(named).collect();
        Self { keys, asked_for: asked_for.len(), key_of_id }
    }

    /// For each key, the digests of its column's cells, if the table has such a column.
    pub(super) fn cells_in(&self, table: &IdentityTable) -> Vec<Option<Vec<u64>>> {
        let columns = extras_columns(table);
        let cells = |key: &String| {
            let has_key = |(id, name): &&(String, Option<String>)| {
                name.as_ref().or(self.key_of_id.get(id)) == Some(key)
            };
            Some(cells(table, &columns.iter().find(has_key)?.0))
        };
        self.keys.iter().map(cells).collect()
    }

    /// For each key, the digest of its value in the first of these extras that has one.
    pub(super) fn values_in(&self, all_extras: &[&str]) -> Box<[u64]> {
        let value = |key: &String| {
            let json =
                all_extras.iter().find_map(|extras| value_at(extras, key)).unwrap_or_default();
            digest_of_cell(&serde_json::from_str::<String>(&json).unwrap_or(json))
        };
        self.keys.iter().map(value).collect()
    }
}

/// The ID and the name of each column that holds a key of the extras.
fn extras_columns(table: &IdentityTable) -> Vec<(String, Option<String>)> {
    let ids = table.column_ids().filter(|id| !OWN_COLUMNS.contains(id));
    ids.map(|id| (id.to_owned(), table.property(id)["name"].as_str().map(str::to_owned))).collect()
}

/// Looks for the key that each ID was made of, among those asked for and then in the original's
/// extras. An ID that several keys could have given is left out.
fn keys_of_ids(
    ids: BTreeSet<String>,
    asked_for: &[String],
    before: &[&Document],
) -> BTreeMap<String, String> {
    if ids.is_empty() {
        return BTreeMap::new();
    }
    let mut candidates = BTreeMap::<String, BTreeSet<String>>::new();
    let mut visit = |key: &str| {
        if let Some(id) = ids.get(&released_id(key)) {
            candidates.entry(id.clone()).or_default().insert(key.to_owned());
        }
    };
    for document in before {
        let of_meshes = document.meshes().iter().map(|mesh| mesh.extras);
        for extras in document.nodes().iter().map(|node| node.extras).chain(of_meshes).flatten() {
            for_each_key(&serde_json::from_str(extras.get()).unwrap_or_default(), "", &mut visit);
        }
    }
    let with_key = |id: String| {
        let mut found = candidates.remove(&id).unwrap_or_default();
        let key = match asked_for.iter().rfind(|key| released_id(key) == id) {
            Some(key) => key.clone(),
            None if found.len() > 1 => return None,
            // An original that is an output itself has the values in its own column.
            None => found.pop_first().unwrap_or_else(|| id.clone()),
        };
        Some((id, key))
    };
    ids.into_iter().filter_map(with_key).collect()
}

fn released_id(key: &str) -> String {
    let id = key.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let starts_with_digit = id.starts_with(|letter: char| letter.is_ascii_digit());
    if starts_with_digit || OWN_COLUMNS.contains(&&*id) { format!("extras_{id}") } else { id }
}

fn cells(table: &IdentityTable, id: &str) -> Vec<u64> {
    let (property, bytes) = (table.property(id), table.bytes(id));
    match (property["type"].as_str(), property["componentType"].as_str()) {
        (Some("BOOLEAN"), _) => {
            let bits = bytes.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 == 1));
            let yes = digest_of_cell("true");
            bits.map(|bit| if bit { yes } else { NOTHING }).collect()
        }
        (Some("SCALAR"), Some("FLOAT64")) => {
            let no_data = property["noData"].as_f64();
            let cell =
                |number| if Some(number) == no_data { NOTHING } else { digest_of_number(number) };
            bytes.as_chunks().0.iter().map(|&bytes| cell(f64::from_le_bytes(bytes))).collect()
        }
        _ => table.strings(id).iter().map(|cell| digest_of_cell(cell.text)).collect(),
    }
}

/// A column of mixed types holds each value as text, so a value equals its text. A column of
/// booleans cannot tell `false` from no value.
fn digest_of_cell(text: &str) -> u64 {
    match serde_json::from_str(text) {
        Ok(Value::Bool(false)) => NOTHING,
        Ok(Value::Number(number)) => number.as_f64().map_or(NOTHING, digest_of_number),
        _ if text.starts_with(['{', '[']) || text.is_empty() => digest_of_json(text),
        _ => digest(text),
    }
}

fn digest_of_number(number: f64) -> u64 {
    digest((number + 0.0).to_bits())
}
