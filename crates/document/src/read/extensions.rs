//! Finds the extensions that are not understood, and whether one of them forbids any change.

use std::collections::BTreeSet;

use super::options::ReadOptions;
use crate::json::Object;
use crate::model::extensions::{Declared, Extensions};
use crate::model::kind::Kind;
use crate::model::objects::Objects;
use crate::model::schema::View;
use crate::references::{LABELS, is_known_extension};

/// An extension that is understood as something else cannot be declared a label.
pub(super) fn labels(options: &ReadOptions) -> BTreeSet<String> {
    let declared =
        options.label_extensions.iter().filter(|name| !is_known_extension(name)).cloned();
    LABELS.iter().map(|&name| name.to_owned()).chain(declared).collect()
}

/// `names` are the extensions that the file uses, declared or not.
pub(super) fn classify(
    mut names: BTreeSet<String>,
    labels: BTreeSet<String>,
    objects: &Objects,
    views: &[View],
) -> Extensions {
    let mut vital: BTreeSet<String> = Declared::Required.names(&objects.root).into_iter().collect();
    names.extend(vital.iter().cloned());
    names.retain(|name| !is_known_extension(name) && !labels.contains(name));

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
    Extensions { blocking: names.intersection(&vital).next().cloned(), unknown: names, labels }
}
