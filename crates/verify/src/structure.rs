//! Compares what holds for a file as a whole.

use meshtwin_document::{Document, Kind, Object, names};

use super::limits::Limits;
use super::sides::Both;

pub(crate) fn is_same(documents: Both<&Document>, limits: &Limits) -> bool {
    let counts = documents.map(|document| {
        (document.scenes().len(), document.animations().len(), document.default_scene())
    });
    let undeclared = documents.map(has_undeclared_batches);
    counts.are_equal()
        && documents.map(centre).are_equal()
        && (undeclared.old || !undeclared.new)
        && (!limits.keeps_names || keeps_animation_names(documents))
}

/// The point that CesiumJS places the whole model at.
fn centre(document: &Document) -> Option<[f64; 3]> {
    document.root().object("extensions").object("CESIUM_RTC").get("center")
}

/// A viewer may ignore an extension that `extensionsUsed` does not list.
fn has_undeclared_batches(document: &Document) -> bool {
    !document.uses(names::INSTANCING)
        && document.nodes().iter().any(|node| node.instances().is_some())
}

/// Applications play an animation by its name.
fn keeps_animation_names(documents: Both<&Document>) -> bool {
    (0..documents.old.animations().len()).all(|index| {
        let name =
            |document: &Document| Object::parse(document.text(Kind::Animation, index)).get("name");
        let names: Both<Option<String>> = documents.map(name);
        names.old.is_none() || names.are_equal()
    })
}
