//! Reads the input's property table, so that the identity table can continue it.
//!
//! CesiumJS looks up every feature ID of a model in one table. The input's rows therefore keep their
//! numbers, and the rows of the parts follow them.

use meshtwin_core::grouping::OrderedMap;
use meshtwin_document::{Document, Object, Slot, names};
use serde_json::{Map, Value};

use super::schema;
use crate::index::Lookup;
use crate::scene::hierarchy::Hierarchy;

/// The members of a property's definition that still hold once its column has more rows.
const DESCRIPTIVE: [&str; 3] = ["name", "description", "extras"];
/// The members of a definition or of a column that reading its cells takes care of.
const UNDERSTOOD: [&str; 7] =
    ["type", "componentType", "required", "noData", "values", "stringOffsets", "stringOffsetType"];
/// Every whole number up to this is exact as a `FLOAT64`.
const LARGEST_EXACT: u64 = 1 << f64::MANTISSA_DIGITS;

#[derive(Default)]
pub(crate) struct InputTable {
    /// The table's JSON, which is empty if there is none.
    pub json: Map<String, Value>,
    pub count: usize,
    /// Whether it is an identity table already.
    pub is_ours: bool,
    pub columns: OrderedMap<String, InputColumn>,
}

pub(crate) struct InputColumn {
    /// Its name, description and extras.
    pub description: Map<String, Value>,
    /// One for each row. A cell without data is `None`.
    pub cells: Vec<Option<Value>>,
}

impl InputTable {
    /// Returns an empty table if the input has none. Returns `None` if it has several, or one with a
    /// column that cannot be continued: any but single strings, numbers and booleans.
    pub(in crate::scene) fn read(document: &Document, hierarchy: &Hierarchy) -> Option<Self> {
        let extensions = document.root().object("extensions");
        let metadata = extensions.object(names::METADATA);
        let json: Map<String, Value> = match schema::tables(&metadata)[..] {
            [] => return Some(Self::default()),
            [only] => serde_json::from_str(only).ok()?,
            _ => return None,
        };
        let class_name = json.get("class")?.as_str()?;
        let (class, is_ours) =
            (schema::class(document, class_name)?, class_name.starts_with(schema::CLASS));
        let count = json.get("count")?.as_f64()? as usize;
        let mut columns = OrderedMap::default();
        for (id, stored) in json.get("properties")?.as_object()? {
            let property = &class["properties"][id];
            let is_name = id == "name" && property["type"] == "STRING";
            if !is_ours && !is_name && schema::OWN_COLUMNS.contains(&id.as_str()) {
                return None;
            }
            columns.insert(id.clone(), InputColumn::read(document, property, stored, count)?);
        }
        // Only a column's data proves that the count is not absurd.
        columns.first()?;
        if !is_ours && !columns.contains_key("name") {
            let cells = names_of_rows(document, hierarchy, count)?;
            columns.insert("name".to_owned(), InputColumn { description: Map::new(), cells });
        }
        Some(Self { json, count, is_ours, columns })
    }
}

impl InputColumn {
    fn read(document: &Document, property: &Value, stored: &Value, count: usize) -> Option<Self> {
        let mut description = property.as_object()?.clone();
        description.retain(|member, _| !UNDERSTOOD.contains(&member.as_str()));
        let is_plain = description.keys().all(|member| DESCRIPTIVE.contains(&member.as_str()))
            && stored.as_object()?.keys().all(|member| UNDERSTOOD.contains(&member.as_str()));
        let view = |member: &str| Some(document.view(stored[member].as_f64()? as usize));
        let values = view("values").filter(|_| is_plain)?;
        let cells: Vec<Value> = match property["type"].as_str()? {
            "STRING" => {
                let offset_type = stored["stringOffsetType"].as_str().unwrap_or("UINT32");
                let offsets = numbers(view("stringOffsets")?, offset_type, count.checked_add(1)?)?;
                let text = |&[start, end]: &[f64; 2]| {
                    str::from_utf8(values.get(start as usize..end as usize)?).ok()
                };
                offsets
                    .array_windows()
                    .map(|range| text(range).map(Value::from))
                    .collect::<Option<_>>()?
            }
            "SCALAR" => {
                let numbers = numbers(values, property["componentType"].as_str()?, count)?;
                numbers.into_iter().map(Value::from).collect()
            }
            "BOOLEAN" => {
                let bit =
                    |row: usize| Some(Value::Bool(values.get(row / 8)? >> (row % 8) & 1 == 1));
                (0..count).map(bit).collect::<Option<_>>()?
            }
            _ => return None,
        };
        let no_data = &property["noData"];
        let has_data = |cell: &Value| match cell.as_f64() {
            Some(number) => Some(number) != no_data.as_f64(),
            None => cell != no_data && cell != "",
        };
        Some(Self {
            description,
            cells: cells.into_iter().map(|cell| Some(cell).filter(has_data)).collect(),
        })
    }
}

/// The first `count` little-endian numbers of a view. Returns `None` if there are too few, or if a
/// `FLOAT64` could not hold them.
fn numbers(bytes: &[u8], component_type: &str, count: usize) -> Option<Vec<f64>> {
    fn read<const N: usize>(
        bytes: &[u8],
        count: usize,
        number: fn([u8; N]) -> Option<f64>,
    ) -> Option<Vec<f64>> {
        bytes.as_chunks().0.get(..count)?.iter().map(|&bytes| number(bytes)).collect()
    }
    match component_type {
        "INT8" => read(bytes, count, |bytes| Some(i8::from_le_bytes(bytes).into())),
        "UINT8" => read(bytes, count, |bytes| Some(u8::from_le_bytes(bytes).into())),
        "INT16" => read(bytes, count, |bytes| Some(i16::from_le_bytes(bytes).into())),
        "UINT16" => read(bytes, count, |bytes| Some(u16::from_le_bytes(bytes).into())),
        "INT32" => read(bytes, count, |bytes| Some(i32::from_le_bytes(bytes).into())),
        "UINT32" => read(bytes, count, |bytes| Some(u32::from_le_bytes(bytes).into())),
        "INT64" => read(bytes, count, |bytes| {
            let number = i64::from_le_bytes(bytes);
            (number.unsigned_abs() <= LARGEST_EXACT).then_some(number as f64)
        }),
        "UINT64" => read(bytes, count, |bytes| {
            let number = u64::from_le_bytes(bytes);
            (number <= LARGEST_EXACT).then_some(number as f64)
        }),
        "FLOAT32" => read(bytes, count, |bytes| Some(f32::from_le_bytes(bytes).into())),
        "FLOAT64" => read(bytes, count, |bytes| Some(f64::from_le_bytes(bytes))),
        _ => None,
    }
}

/// A table without names leaves its features the names of their nodes. Once it has that column, its
/// rows must hold those names. Returns `None` if nodes of different names draw one row.
fn names_of_rows(
    document: &Document,
    hierarchy: &Hierarchy,
    count: usize,
) -> Option<Vec<Option<Value>>> {
    let mut names_of_rows = vec![None; count];
    for id in document.top_down() {
        let (node, Some(mesh)) = (document.node(id), document.mesh_of(id)) else { continue };
        let of_instances = node.instances().map(|attributes| {
            feature_rows(
                document,
                Object::of(node.extensions).get(names::INSTANCE_FEATURES),
                &attributes,
            )
        });
        let of_vertices = document.mesh(mesh).primitives.iter().flat_map(|primitive| {
            feature_rows(
                document,
                Object::of(primitive.extensions).get(names::MESH_FEATURES),
                &primitive.attributes,
            )
        });
        let name = hierarchy.name(document, id);
        for row in of_instances.into_iter().flatten().chain(of_vertices).filter(|&row| row < count)
        {
            if *names_of_rows[row].get_or_insert(name) != name {
                return None;
            }
        }
    }
    Some(names_of_rows.into_iter().map(|name| name.map(Value::from)).collect())
}

/// The rows that the vertices or instances with these attributes refer to.
fn feature_rows(
    document: &Document,
    features: Option<Value>,
    attributes: &meshtwin_document::Attributes,
) -> Vec<usize> {
    let features = features.unwrap_or_default();
    let sets = features["featureIds"].as_array().into_iter().flatten();
    let ids =
        |slot: Slot| document.floats(slot).iter().map(|id| id[0] as usize).collect::<Vec<_>>();
    let rows = |set: &Value| match set["attribute"].as_f64() {
        Some(number) => attributes.get(&format!("_FEATURE_ID_{number}")).map(ids),
        // Without an attribute, each element's index is its ID.
        None => attributes.iter().next().map(|(_, slot)| (0..document.len(slot)).collect()),
    };
    sets.filter(|set| set["propertyTable"].is_number() && set["texture"].is_null())
        .filter_map(rows)
        .flatten()
        .collect()
}
