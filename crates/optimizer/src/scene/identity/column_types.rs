//! What a column for a key of the extras holds, and the type that all its values fit.

use std::collections::BTreeMap;

use serde_json::Value;

use super::schema;
use crate::index::{Lookup, NodeId};
use crate::options::extras;
use crate::scene::Scene;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ColumnType {
    Number,
    Boolean,
    /// It can hold any value, as its text.
    String,
}

impl ColumnType {
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Number(_) => Self::Number,
            Value::Bool(_) => Self::Boolean,
            _ => Self::String,
        }
    }

    /// The type that holds the values of both.
    pub fn join(self, other: Self) -> Self {
        if self == other { self } else { Self::String }
    }
}

/// The type of each column that was asked for, by its ID, over all the parts of a site. A key that
/// no part has is left out.
#[derive(Clone, Debug, Default)]
pub(crate) struct ColumnTypes(BTreeMap<String, ColumnType>);

impl ColumnTypes {
    /// Takes in the values that the default scene has for `keys`.
    pub fn add(&mut self, scene: &Scene, keys: &[String]) {
        for (key, id) in schema::column_ids(keys) {
            let shown = scene.document.top_down().filter(|&node| scene.is_in_default_scene(node));
            let types = shown
                .filter_map(|node| value_of(scene, node, key))
                .map(|value| ColumnType::of(&value));
            if let Some(joined) = types.chain(self.get(&id)).reduce(ColumnType::join) {
                self.0.insert(id, joined);
            }
        }
    }

    pub fn get(&self, id: &str) -> Option<ColumnType> {
        self.0.get(id).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// From the node's extras, else its mesh's, else those of the ancestor that gives it its name.
pub(crate) fn value_of(scene: &Scene, node: NodeId, key: &str) -> Option<Value> {
    let document = scene.document;
    let holders = [
        document.node(node).extras,
        document.mesh_of(node).and_then(|mesh| document.mesh(mesh).extras),
        scene.hierarchy.nodes[node].named_by.and_then(|named| document.node(named).extras),
    ];
    holders.into_iter().find_map(|extras| extras::value(extras, key))
}
