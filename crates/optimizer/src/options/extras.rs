//! Reads one value out of an object's extras.

use meshtwin_document::{Object, Raw};
use serde_json::Value;

/// The value at `key`, unless it is missing or null. If no member has that very name, dots in it
/// lead into nested objects, as in `Pset_WallCommon.FireRating`.
pub(crate) fn value(extras: Option<Raw>, key: &str) -> Option<Value> {
    within(&Object::of(extras), key).filter(|value| !value.is_null())
}

fn within(object: &Object, key: &str) -> Option<Value> {
    object.get(key).or_else(|| {
        let (outer, inner) = key.split_once('.')?;
        within(&Object::parse(object.text(outer)?), inner)
    })
}
