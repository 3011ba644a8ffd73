//! Leaves out members that only state their default.

use std::borrow::Cow;

use crate::json::{Object, Raw, Whole};
use crate::model::kind::Kind;

const TRIANGLES: u32 = 4;

pub(super) fn omit(kind: Kind, text: &str) -> Cow<'_, str> {
    match kind {
        Kind::Accessor => omit_from_accessor(text).into(),
        Kind::Mesh if text.contains("mode") => omit_from_mesh(text).into(),
        _ => text.into(),
    }
}

fn omit_from_accessor(text: &str) -> String {
    let mut accessor = Object::parse(text);
    if matches!(accessor.get("byteOffset"), Some(Whole(0_u64))) {
        accessor.remove("byteOffset");
    }
    if accessor.get("normalized") == Some(false) {
        accessor.remove("normalized");
    }
    accessor.to_string()
}

fn omit_from_mesh(text: &str) -> String {
    let mut mesh = Object::parse(text);
    let Some(primitives) = mesh.get::<Vec<Raw>>("primitives") else { return text.to_owned() };
    let omit = |raw: Raw| {
        let mut primitive = Object::of(Some(raw));
        if matches!(primitive.get("mode"), Some(Whole(TRIANGLES))) {
            primitive.remove("mode");
        }
        primitive.to_string()
    };
    let primitives: Vec<String> = primitives.into_iter().map(omit).collect();
    mesh.set_text("primitives", format!("[{}]", primitives.join(",")));
    mesh.to_string()
}
