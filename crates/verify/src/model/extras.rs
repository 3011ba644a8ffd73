//! Identifies extras by their content, however they are spelled, and finds values in them.

use meshtwin_document::{Object, minified};
use serde_json::{Value, json};

use super::content::digest;

/// The digest of extras that are missing or hold nothing.
pub(super) const NOTHING: u64 = 0;

/// A digest of JSON that ignores white space, escapes, the order of keys and `1.0` for `1`.
pub(super) fn digest_of_json(text: &str) -> u64 {
    match serde_json::from_str(text) {
        _ if text.is_empty() => NOTHING,
        Ok(Value::Null) => NOTHING,
        Ok(Value::Object(members)) if members.is_empty() => NOTHING,
        Ok(mut value) => {
            normalize(&mut value);
            digest(value.to_string())
        }
        // Nesting that is too deep for a `Value` is compared as text.
        Err(_) => digest(minified(text)),
    }
}

fn normalize(value: &mut Value) {
    match value {
        Value::Number(number) => {
            let float = number.as_f64().filter(|_| number.is_f64());
            if let Some(whole) = float.filter(|&float| float as i64 as f64 == float) {
                *value = json!(whole as i64);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(normalize),
        Value::Object(members) => {
            members.sort_keys();
            members.values_mut().for_each(normalize);
        }
        _ => {}
    }
}

/// The digests of extras from a root down to a node, as one. Nodes without extras do not count,
/// since they may come and go.
pub(super) fn below(ancestors: u64, own: u64) -> u64 {
    if own == NOTHING { ancestors } else { digest((ancestors, own)) }
}

/// The JSON at a key, unless it is null. Dots lead into nested objects if no member has the key.
pub(super) fn value_at(extras: &str, key: &str) -> Option<String> {
    let object = Object::parse(extras);
    if let Some(text) = object.text(key) {
        return (text != "null").then(|| text.to_owned());
    }
    let (outer, inner) = key.split_once('.')?;
    value_at(object.text(outer)?, inner)
}

/// Calls `visit` with every key that leads to a value, those with dots included.
pub(super) fn for_each_key(extras: &Value, prefix: &str, visit: &mut impl FnMut(&str)) {
    for (name, member) in extras.as_object().into_iter().flatten() {
        let key = format!("{prefix}{name}");
        visit(&key);
        for_each_key(member, &(key + "."), visit);
    }
}
