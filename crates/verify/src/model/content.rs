//! Identifies JSON objects by their content, whatever their name and however they are spelled.

use std::hash::{DefaultHasher, Hash, Hasher};

use meshtwin_document::{Object, Raw};
use serde_json::{Map, Value, json};

const REPEAT: f64 = 10497.0;

/// Stands for a value in comparisons. It has 64 bits on every platform.
pub(crate) fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The text of each element of an array.
pub(super) fn objects_in<'a>(
    holder: &'a Object,
    key: &str,
) -> impl Iterator<Item = &'a str> + use<'a> {
    holder.get::<Vec<Raw>>(key).unwrap_or_default().into_iter().map(|item| item.get())
}

/// An object without what does not show: its name, its extras, and members at their defaults.
pub(super) fn canonical(text: &str) -> Value {
    // Nesting that is too deep for a `Value` is compared as text.
    serde_json::from_str(text).map_or_else(|_| json!(text), |value| simplified(value, ""))
}

fn simplified(value: Value, own_key: &str) -> Value {
    match value {
        // Tools that hold a number as an f32 write back other digits.
        Value::Number(number) => json!(number.as_f64().map(|value| f64::from(value as f32) + 0.0)),
        Value::Array(items) => items.into_iter().map(|item| simplified(item, "")).collect(),
        Value::Object(members) => {
            let mut kept = Map::new();
            for (key, member) in members {
                if key == "name" || key == "extras" {
                    continue;
                }
                let member = simplified(member, &key);
                // An empty extension, such as KHR_materials_unlit, means something by being there.
                if own_key == "extensions" || member != default_of(&key, own_key) {
                    kept.insert(key, member);
                }
            }
            kept.into()
        }
        other => other,
    }
}

fn default_of(key: &str, holder: &str) -> Value {
    match key {
        // In a texture transform, it overrides the texture's own even when it is 0.
        "texCoord" if holder == "KHR_texture_transform" => Value::Null,
        "texCoord" => json!(0.0),
        "baseColorFactor" => json!([1.0, 1.0, 1.0, 1.0]),
        "color" => json!([1.0, 1.0, 1.0]),
        "emissiveFactor" => json!([0.0, 0.0, 0.0]),
        "metallicFactor" | "roughnessFactor" | "scale" | "strength" | "intensity" => json!(1.0),
        "alphaCutoff" => json!(0.5),
        "alphaMode" => json!("OPAQUE"),
        "doubleSided" => json!(false),
        "wrapS" | "wrapT" => json!(REPEAT),
        _ => json!({}),
    }
}

/// Replaces each index under `key`, at any depth, by the object of `list` that it refers to.
pub(super) fn resolve(value: &mut Value, key: &str, list: &[Value]) {
    let Value::Object(members) = value else { return };
    for (name, member) in members.iter_mut() {
        let index = member.as_f64().filter(|_| name == key);
        match index.and_then(|index| list.get(index as usize)) {
            Some(found) => *member = found.clone(),
            None => resolve(member, key, list),
        }
    }
}
