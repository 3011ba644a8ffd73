//! Finds the extensions that are not understood, and whether one of them forbids any change.

use std::collections::BTreeSet;

use super::objects::later_version;
use super::roles::FoundExtensions;
use crate::files::source::Source;
use crate::json::Object;
use crate::model::extensions::{Declared, Extensions};
use crate::model::kind::Kind;
use crate::model::objects::Objects;
use crate::model::schema::View;
use crate::references::{LABELS, is_known_extension};

/// An extension that is understood as something else cannot be declared a label.
pub(super) fn labels(declared: &[String]) -> BTreeSet<String> {
    let declared = declared.iter().filter(|name| !is_known_extension(name)).cloned();
    LABELS.iter().map(|&name| name.to_owned()).chain(declared).collect()
}

pub(super) fn classify(
    source: &Source,
    met: FoundExtensions,
    labels: BTreeSet<String>,
    objects: &Objects,
    views: &[View],
) -> Extensions {
    let mut vital: BTreeSet<String> = Declared::Required.names(&objects.root).into_iter().collect();
    vital.extend(later_version(&objects.root, "minVersion"));
    let mut unknown = met.names;
    unknown.extend(vital.iter().cloned().chain(later_version(&objects.root, "version")));
    unknown.retain(|name| !is_known_extension(name) && !labels.contains(name));

    // On a buffer or a view, an extension may hold byte offsets.
    if !unknown.is_empty() {
        let buffers =
            (0..objects.count(Kind::Buffer)).map(|buffer| objects.text(Kind::Buffer, buffer));
        let extended_views = (0..views.len()).filter(|&index| views[index].is_extended);
        for text in buffers.chain(extended_views.map(|view| objects.text(Kind::BufferView, view))) {
            vital.extend(Object::parse(text).object("extensions").keys().map(str::to_owned));
        }
    }
    let blocking = unknown.intersection(&vital).next().cloned();
    let guessed_paths = met.files.iter().flat_map(|uri| source.files_at(uri)).collect();
    Extensions {
        labels,
        unknown,
        blocking,
        excused_fault: None,
        guessed_files: met.files,
        guessed_paths,
        kinds_with_undefined_members: met.kinds_with_undefined_members,
    }
}
