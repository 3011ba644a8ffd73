//! The columns of the identity table.

use std::borrow::Cow;

use meshtwin_core::grouping::OrderedMap;
use meshtwin_document::{Edit, Object};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::index::{Lookup, MeshId, NodeId};
use crate::options::extras;
use crate::scene::labels::Labels;
use crate::scene::schema::Properties;
use crate::scene::{ColumnType, ColumnTypes, InputTable, Scene, labels, schema, value_of};

/// Stands for a number that a row does not have.
const NO_NUMBER: f64 = f64::MIN;

pub(super) struct Columns<'c> {
    /// Its rows come first in every column.
    input: &'c InputTable,
    /// A tile declares these columns, and all the table's own, whether or not it has values for them.
    site: Option<&'c ColumnTypes>,
    /// For the schema.
    pub properties: Properties,
    /// For the table.
    pub values: Object<'static>,
}

impl<'c> Columns<'c> {
    /// `keys` are those of the extras that get a column of their own.
    pub fn of(
        scene: &'c Scene,
        nodes: &[NodeId],
        parents: &[u32],
        keys: &[String],
        edit: &mut Edit,
    ) -> Self {
        let (document, input) = (scene.document, &scene.input_table);
        let mut this = Self {
            input,
            site: scene.site_columns.as_ref(),
            properties: schema::required_properties(),
            values: Object::default(),
        };
        this.add_texts(edit, "name", nodes.par_iter().map(|&node| scene.name(node)));
        // A row of another's table has no parent, and so holds its own number.
        let earlier = (0..).zip(cells(input, "parent")).map(|(row, parent)| {
            parent.and_then(Value::as_f64).map_or(row, |parent| parent as u32)
        });
        let parents = earlier.chain(parents.iter().copied()).flat_map(u32::to_le_bytes).collect();
        let parents = edit.add_compressed_view(parents, size_of::<u32>());
        this.values.set("parent", json!({ "values": parents }));

        let labels = |&node: &NodeId| labels::of_node(document, document.node(node));
        this.add_texts(
            edit,
            "extras",
            nodes.par_iter().map(|node| labels(node).extras.unwrap_or_default()),
        );
        this.add_texts(
            edit,
            "extensions",
            nodes.par_iter().map(|node| labels(node).extensions.unwrap_or_default()),
        );
        let mesh_name = |&node: &NodeId| {
            let mesh = document.mesh_of(node).filter(|_| document.node(node).name.is_empty());
            mesh.map_or("", |mesh| &document.mesh(mesh).name)
        };
        this.add_texts(edit, "mesh", nodes.par_iter().map(mesh_name));
        // The rows visit the meshes in no order, which is slow, and in most files none has labels.
        let mut meshes = (0..document.meshes().len()).map(MeshId::new);
        let has_labels = meshes.any(|mesh| scene.loose_labels(mesh).any());
        let mesh_labels = |&node: &NodeId| {
            let mesh = has_labels.then(|| document.mesh_of(node)).flatten();
            mesh.map(|mesh| mesh_labels(scene, mesh)).unwrap_or_default()
        };
        this.add_texts(edit, "meshExtras", nodes.par_iter().map(mesh_labels));

        // A column that an earlier run was asked for goes on, under the key that its name gives.
        let mut keys_by_id: OrderedMap<String, Option<&str>> = OrderedMap::default();
        for (id, column) in
            input.columns.iter().filter(|(id, _)| !schema::OWN_COLUMNS.contains(&id.as_str()))
        {
            let key =
                column.description.get("name").and_then(Value::as_str).filter(|_| input.is_ours);
            keys_by_id.insert(id.clone(), key);
        }
        keys_by_id.extend(schema::column_ids(keys).into_iter().map(|(key, id)| (id, Some(key))));
        for (id, key) in keys_by_id {
            this.add_user_column(
                edit,
                &id,
                key,
                nodes.iter().map(|&node| value_of(scene, node, key?)),
            );
        }
        this
    }

    /// Adds a column of the input, or the one for a `key` of the extras, or both in one.
    fn add_user_column(
        &mut self,
        edit: &mut Edit,
        id: &str,
        key: Option<&str>,
        own: impl Iterator<Item = Option<Value>>,
    ) {
        let earlier =
            cells(self.input, id).zip(cells(self.input, "extras")).map(|(cell, extras)| {
                let in_extras =
                    || extras::value(serde_json::from_str(extras?.as_str()?).ok(), key?);
                cell.cloned().or_else(in_extras)
            });
        self.add_values(edit, id, earlier.chain(own).collect());
        if let Some(Value::Object(property)) = self.properties.get_mut(id) {
            property.extend(key.map(|key| ("name".to_owned(), key.into())));
            property.extend(
                self.input
                    .columns
                    .get(id)
                    .into_iter()
                    .flat_map(|column| column.description.clone()),
            );
        }
    }

    /// Adds one of the identity table's own columns of strings.
    fn add_texts<'t>(
        &mut self,
        edit: &mut Edit,
        id: &str,
        own: impl ParallelIterator<Item = impl Into<Cow<'t, str>>>,
    ) where
        'c: 't,
    {
        let earlier =
            cells(self.input, id).map(|cell| cell.and_then(Value::as_str).unwrap_or_default());
        let own: Vec<Cow<str>> = own.map(Into::into).collect();
        self.add_strings(edit, id, earlier.map(Cow::from).chain(own));
    }

    /// As numbers or booleans if all in the site are, and otherwise as strings.
    fn add_values(&mut self, edit: &mut Edit, id: &str, values: Vec<Option<Value>>) {
        let in_site = self.site.and_then(|site| site.get(id));
        let types = values.iter().flatten().map(ColumnType::of).chain(in_site);
        let Some(column_type) = types.reduce(ColumnType::join) else { return };
        let (property, bytes) = if column_type == ColumnType::Number {
            let numbers = values
                .iter()
                .map(|value| value.as_ref().and_then(Value::as_f64).unwrap_or(NO_NUMBER));
            let property =
                json!({ "type": "SCALAR", "componentType": "FLOAT64", "noData": NO_NUMBER });
            (property, numbers.flat_map(f64::to_le_bytes).collect())
        } else if column_type == ColumnType::Boolean {
            let bit = |(place, value): (usize, &Option<Value>)| {
                u8::from(*value == Some(Value::Bool(true))) << place
            };
            (
                json!({ "type": "BOOLEAN" }),
                values.chunks(8).map(|byte| byte.iter().enumerate().map(bit).sum()).collect(),
            )
        } else {
            let text = |value: Option<Value>| match value {
                Some(Value::String(text)) => text,
                other => other.map(|value| value.to_string()).unwrap_or_default(),
            };
            return self.add_strings(edit, id, values.into_iter().map(text));
        };
        self.properties.insert(id.to_owned(), property);
        self.values.set(id, json!({ "values": edit.add_view(bytes) }));
    }

    /// Stores nothing if every string is empty, since a buffer view cannot be. In a tile, the
    /// column's default then stands for them.
    fn add_strings(
        &mut self,
        edit: &mut Edit,
        id: &str,
        strings: impl Iterator<Item = impl AsRef<str>>,
    ) {
        if self.site.is_some() {
            self.properties.insert(id.to_owned(), json!({ "type": "STRING", "default": "" }));
        }
        let (mut values, mut ends) = (Vec::new(), vec![0]);
        for string in strings {
            // Copying nothing is slow on some processors, and most columns are empty.
            if !string.as_ref().is_empty() {
                values.extend(string.as_ref().as_bytes());
            }
            ends.push(values.len() as u64);
        }
        let (size, offset_type) = match values.len() as u64 {
            0 => return,
            1..=0xFFFF => (2, "UINT16"),
            0x1_0000..=0xFFFF_FFFF => (4, "UINT32"),
            _ => (8, "UINT64"),
        };
        let offsets =
            ends.into_iter().flat_map(|end| end.to_le_bytes().into_iter().take(size)).collect();
        let (values, offsets) = (edit.add_view(values), edit.add_compressed_view(offsets, size));
        self.properties.entry(id.to_owned()).or_insert_with(|| json!({ "type": "STRING" }));
        self.values.set(
            id,
            json!({ "values": values, "stringOffsets": offsets, "stringOffsetType": offset_type }),
        );
    }
}

/// A column's cell in each row of the input's table, whether or not it has that column.
fn cells<'t>(input: &'t InputTable, id: &str) -> impl Iterator<Item = Option<&'t Value>> + use<'t> {
    let column = input.columns.get(id);
    (0..input.count).map(move |row| column?.cells[row].as_ref())
}

/// The labels of a mesh and of its primitives as one object, or nothing.
fn mesh_labels(scene: &Scene, id: MeshId) -> String {
    if !scene.loose_labels(id).any() {
        return String::new();
    }
    let (document, mesh) = (scene.document, scene.document.mesh(id));
    let own = labels::of_mesh(document, mesh);
    let primitives: Vec<Labels> =
        mesh.primitives.iter().map(|primitive| labels::of_primitive(document, primitive)).collect();
    let list = |text_of: fn(&Labels) -> &Option<String>| {
        let texts: Vec<&str> = primitives
            .iter()
            .map(|primitive| text_of(primitive).as_deref().unwrap_or("null"))
            .collect();
        primitives
            .iter()
            .any(|primitive| text_of(primitive).is_some())
            .then(|| format!("[{}]", texts.join(",")))
    };
    let members = [
        ("mesh", own.extras),
        ("primitives", list(|labels| &labels.extras)),
        ("meshExtensions", own.extensions),
        ("primitiveExtensions", list(|labels| &labels.extensions)),
    ];
    let mut object = Object::default();
    for (name, text) in members {
        text.into_iter().for_each(|text| object.set_text(name, text));
    }
    object.to_string()
}
