//! Tells the user what an output lacks that its input had.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::edit::{Edit, Edited};
use super::file::output::Container;
use super::survivors::{Survivors, is_kept_whole};
use crate::files::resources::{is_data, is_remote};
use crate::json::Object;
use crate::model::Model;
use crate::model::kind::Kind;
use crate::model::storage::Image;
use crate::references::{self, Item};

/// A gap in a buffer that is shorter than this is padding.
const LEAST_DATA: usize = 16;

/// What holds for any output of the model.
pub(super) fn of_model(model: &Model) -> Vec<String> {
    let extensions = &model.extensions;
    let mut warnings = Vec::from_iter(of_misnamed_files(model));
    if let (Some(name), Some(fault)) = (&extensions.blocking, &extensions.excused_fault) {
        warnings.push(format!(
            "the data is neither read nor checked, since only {name} could allow this: {fault}"
        ));
    }

    let root = model.objects.root.to_string();
    let linked = references::linked_files(&root).into_iter().map(|file| file.uri);
    let mut uris = extensions.guessed_files.clone();
    uris.extend(linked.filter(|uri| !is_data(uri) && !is_remote(uri)));
    uris.retain(|uri| !model.data.storage.linked_files.contains_key(uri));
    if let Some(files) = some_of(uris.iter().map(|uri| format!("{uri:?}"))) {
        warnings.push(format!(
            "an extension names {files}, which the output does not hold; put that beside the output"
        ));
    }
    warnings
}

/// Names the files that were read in the place of what their URIs say. The URIs are left out, since
/// they may hold their author's folders and a report is sent on.
pub(crate) fn of_misnamed_files(model: &Model) -> Option<String> {
    let storage = &model.data.storage;
    let buffers = (storage.buffers.iter().enumerate())
        .filter_map(|(index, buffer)| Some((Kind::Buffer.at(index), &buffer.as_ref()?.resource)));
    let images = storage.images.iter().enumerate().filter_map(|(index, image)| match image {
        Image::Loaded(resource) => Some((Kind::Image.at(index), resource)),
        _ => None,
    });
    let linked =
        storage.linked_files.values().map(|resource| ("an extension".to_owned(), resource));
    let files = (buffers.chain(images).chain(linked))
        .filter_map(|(at, resource)| Some(format!("{:?} for {at}", resource.found_as.as_ref()?)));
    Some(format!(
        "a URI has an absolute path, or another letter case or Unicode form than its file, so this \
         was read: {}",
        some_of(files)?
    ))
}

/// What holds for any output but a copy of the input's bytes.
pub(super) fn of_new_file(model: &Model, container: &Container) -> Vec<String> {
    let mut warnings = of_model(model);
    let Some(glb) = &model.glb else { return warnings };
    let tags = glb.unknown_chunks.iter().map(|chunk| format!("\"{}\"", chunk.tag.escape_ascii()));
    if let Some(tags) = some_of(tags).filter(|_| *container != Container::Glb) {
        warnings.push(format!("the unknown GLB chunk {tags} is dropped; write a .glb to keep it"));
    }
    if glb.trailing_bytes > 0 {
        warnings
            .push(format!("the {} bytes after the last GLB chunk are dropped", glb.trailing_bytes));
    }
    let first_buffer = model.data.storage.buffer(0).unwrap_or_default();
    let is_the_chunk = first_buffer.as_ptr() == glb.binary_chunk.as_ptr();
    let unused = &glb.binary_chunk[if is_the_chunk { first_buffer.len() } else { 0 }..];
    if is_data_gap(unused) {
        warnings.push(format!(
            "{} bytes of the GLB's binary chunk are in no buffer, and are dropped",
            unused.len()
        ));
    }
    warnings
}

/// What is lost where the data is packed anew.
pub(super) fn of_edit(model: &Model, edit: &Edit, survivors: &Survivors) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(meshes) =
        some_of(survivors.placeholders(Kind::Mesh).map(|mesh| Kind::Mesh.at(mesh)))
    {
        let names = some_of(model.extensions.unknown.iter().cloned()).unwrap_or_default();
        warnings.push(format!("meshes that are no longer drawn are emptied, although {names} might refer to them: {meshes}"));
    }

    let is_unused = |&(kind, index): &(Kind, usize)| {
        model.roles.is_unreferenced(kind, index) && !survivors.is_alive[kind][index]
    };
    let data = [Kind::Accessor, Kind::BufferView]
        .into_iter()
        .flat_map(|kind| (0..model.objects.count(kind)).map(move |index| (kind, index)));
    if let Some(objects) = some_of(data.filter(is_unused).map(|(kind, index)| kind.at(index))) {
        warnings.push(format!("unused data is left out, which changes no part: {objects}"));
    }
    let bytes = bytes_in_no_view(model, survivors.keeps_indices);
    if bytes > 0 {
        warnings.push(format!(
            "unused data is left out, which changes no part: {bytes} bytes of the buffers"
        ));
    }
    if let Some(objects) = some_of(owners_of_lost_extras(model, edit, survivors).into_iter()) {
        warnings.push(format!("the extras of data that is stored anew are dropped: {objects}"));
    }
    let members = model.extensions.kinds_with_undefined_members.iter().flat_map(|&kind| {
        let names = lost_undefined_members(model, edit, survivors, kind);
        names.into_iter().map(move |name| format!("{name:?} of {}", kind.key()))
    });
    if let Some(members) = some_of(members) {
        warnings.push(format!(
            "members that glTF does not define are dropped: {members}; put such data in `extras`"
        ));
    }
    warnings
}

/// Whether the output has the object. The views that dissolve must no longer be among the
/// `survivors`. Buffers are merged into the first, unless they are kept whole.
fn stays(model: &Model, survivors: &Survivors, kind: Kind, index: usize) -> bool {
    match kind {
        Kind::Buffer => index == 0 || is_kept_whole(model, index, survivors.keeps_indices),
        _ => survivors.is_alive[kind][index],
    }
}

fn owners_of_lost_extras(model: &Model, edit: &Edit, survivors: &Survivors) -> Vec<String> {
    let succeeded: FxHashSet<usize> =
        edit.accessors.iter().filter_map(|accessor| accessor.successor_of).collect();
    let accessors = (model.data.accessors.iter().enumerate())
        .filter(|(index, accessor)| accessor.has_extras && !succeeded.contains(index))
        .map(|(index, _)| (Kind::Accessor, index));
    let views = (model.data.storage.views.iter().enumerate())
        .filter(|(_, view)| view.has_extras)
        .map(|(index, _)| (Kind::BufferView, index));
    let merged_buffers = (0..model.objects.count(Kind::Buffer))
        .filter(|&index| !stays(model, survivors, Kind::Buffer, index))
        .filter(|&index| {
            Object::parse(model.objects.text(Kind::Buffer, index)).text("extras").is_some()
        })
        .map(|index| (Kind::Buffer, index));
    let dropped =
        accessors.chain(views).filter(|&(kind, index)| !stays(model, survivors, kind, index));
    dropped.chain(merged_buffers).map(|(kind, index)| kind.at(index)).collect()
}

/// The names of the members that glTF does not define, and that fewer objects of a kind have after
/// the edit than before. They are counted since an edit may move a text to another index.
fn lost_undefined_members(
    model: &Model,
    edit: &Edit,
    survivors: &Survivors,
    kind: Kind,
) -> Vec<String> {
    let mut losses = BTreeMap::<String, i64>::new();
    let mut count = |text: &str, change: i64| {
        _ = references::visit(Some(kind), text, |item| {
            if let Item::UndefinedMember(name) = item {
                *losses.entry(name.to_owned()).or_default() += change;
            }
        });
    };
    let objects = &model.objects;
    (0..objects.count(kind)).for_each(|index| count(objects.text(kind, index), 1));

    let edited = Edited { objects, edit };
    let staying = (0..edited.count(kind)).filter(|&index| stays(model, survivors, kind, index));
    staying.for_each(|index| count(edited.text(kind, index), -1));
    if kind == Kind::Accessor {
        let succeeded = edit.accessors.iter().filter_map(|accessor| accessor.successor_of);
        succeeded.for_each(|index| count(objects.text(kind, index), -1));
    }
    losses.into_iter().filter(|&(_, loss)| loss > 0).map(|(name, _)| name).collect()
}

fn bytes_in_no_view(model: &Model, keeps_indices: bool) -> u64 {
    let storage = &model.data.storage;
    let mut covered_to = vec![0; storage.buffers.len()];
    let mut total = 0;
    let mut count_gap = |buffer: usize, start: usize, end: Option<usize>| {
        let bytes = storage.buffer(buffer).unwrap_or_default();
        let gap = bytes.get(start..end.unwrap_or(bytes.len())).unwrap_or_default();
        total += if is_data_gap(gap) { gap.len() as u64 } else { 0 };
    };
    for range in storage.ranges_in_use() {
        let end = &mut covered_to[range.buffer];
        count_gap(range.buffer, *end, Some(range.bytes.start));
        *end = range.bytes.end.max(*end);
    }
    for (buffer, &end) in covered_to.iter().enumerate() {
        if !is_kept_whole(model, buffer, keeps_indices) {
            count_gap(buffer, end, None);
        }
    }
    total
}

fn is_data_gap(bytes: &[u8]) -> bool {
    bytes.len() >= LEAST_DATA && bytes.iter().any(|&byte| byte != 0)
}

/// The first few items and how many more there are, or `None` if there is none.
fn some_of(mut items: impl Iterator<Item = String>) -> Option<String> {
    const NAMED: usize = 3;
    let named = items.by_ref().take(NAMED).collect::<Vec<_>>().join(", ");
    match items.count() {
        _ if named.is_empty() => None,
        0 => Some(named),
        more => Some(format!("{named} and {more} more")),
    }
}
