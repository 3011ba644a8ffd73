//! Finds the extensions that are not understood, and whether one of them forbids any change.

use std::collections::BTreeSet;

use crate::json::Object;
use crate::model::extensions::{Declared, Extensions};
use crate::model::kind::Kind;
use crate::model::objects::Objects;
use crate::model::schema::View;
use crate::references::is_known_extension;

/// `names` are the extensions that the file uses, declared or not.
pub(super) fn classify(
    mut names: BTreeSet<String>,
    objects: &Objects,
    views: &[View],
) -> Extensions {
    let mut vital: BTreeSet<String> = Declared::Required.names(&objects.root).into_iter().collect();
    names.extend(vital.iter().cloned());
    names.retain(|name| !is_known_extension(name));

    // On a buffer or a view, an extension may hold byte offsets.
    let buffers = (0..objects.count(Kind::Buffer)).map(|index| objects.text(Kind::Buffer, index));
    let extended_views = (0..views.len())
        .filter(|&index| views[index].is_extended)
        .map(|index| objects.text(Kind::BufferView, index));
    if !names.is_empty() {
        for text in buffers.chain(extended_views) {
            vital.extend(Object::parse(text).object("extensions").keys().map(str::to_owned));
        }
    }
    Extensions { blocking: names.intersection(&vital).next().cloned(), unknown: names }
}
