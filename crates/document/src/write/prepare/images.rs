//! Gives each image its place in the output's container.

use percent_encoding::utf8_percent_encode;
use rustc_hash::FxHashSet;

use crate::files::resources::{image_type, quoted_data_uri};
use crate::json::Object;
use crate::model::Model;
use crate::model::kind::Kind;
use crate::model::storage::Image;
use crate::write::edit::{Edit, Edited, NewView};
use crate::write::equal::first_equals;
use crate::write::file::draft::{ESCAPED_IN_URIS, FileDraft};
use crate::write::file::output::Container;

/// Whether the output's buffers can take images.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Views {
    MayBeAdded,
    Fixed,
}

pub(crate) fn place<'a>(
    model: &'a Model,
    edit: &mut Edit,
    draft: &mut FileDraft<'a>,
    views: Views,
) {
    let is_glb = draft.container == Container::Glb;
    let first_equal = first_equal_images(model, edit, is_glb && views == Views::MayBeAdded);
    let repeats = first_equal.iter().enumerate().filter(|&(index, &first)| first != index);
    let repeated: FxHashSet<usize> = repeats.map(|(_, &first)| first).collect();
    for (index, &first) in first_equal.iter().enumerate() {
        if first == index {
            // Images can share a view, but not a data URI.
            let prefers_view = views == Views::MayBeAdded && (is_glb || repeated.contains(&index));
            place_one(model, edit, draft, index, prefers_view);
        } else {
            share_place(model, edit, index, first);
        }
    }
}

/// For each image, the first whose data it can share.
fn first_equal_images(model: &Model, edit: &Edit, embeds_files: bool) -> Vec<usize> {
    let storage = &model.data.storage;
    let images = (0..storage.images.len()).map(|index| (index, storage.image(index)));
    // An unknown extension may refer to the view that an image would give up.
    if edit.deduplicates && model.extensions.unknown.is_empty() {
        let content = |(index, bytes)| match storage.images[index] {
            Image::Elsewhere(_) => Err(index),
            _ => Ok(bytes),
        };
        return first_equals(images.map(content));
    }
    // Images that name one file have its bytes at one address.
    let file = |(index, bytes): (usize, &[u8])| match storage.images[index] {
        Image::Loaded(_) if embeds_files => Ok(bytes.as_ptr()),
        _ => Err(index),
    };
    first_equals(images.map(file))
}

fn place_one<'a>(
    model: &'a Model,
    edit: &mut Edit,
    draft: &mut FileDraft<'a>,
    index: usize,
    prefers_view: bool,
) {
    let Image::Loaded(resource) = &model.data.storage.images[index] else { return };
    let (bytes, path) = (&*resource.bytes, resource.path.as_deref());
    let mut text = Object::parse(model.objects.text(Kind::Image, index));
    match (&draft.container, path, image_type(bytes)) {
        (Container::Separate { keeps_image_uris: true, .. }, Some(path), _) => {
            draft.keep_image(path, bytes);
            let Some(name) = &resource.found_as else { return };
            let steps = name.split('/').map(|step| utf8_percent_encode(step, ESCAPED_IN_URIS));
            text.set("uri", steps.map(String::from_iter).collect::<Vec<_>>().join("/"));
        }
        (Container::Separate { .. }, Some(path), _) => {
            text.set("uri", draft.copy_image(path, bytes))
        }
        (_, _, Some(media_type)) if prefers_view => {
            text.remove("uri");
            text.set("bufferView", edit.push_view(NewView::Image(index)));
            text.set("mimeType", media_type);
        }
        // It has a data URI already.
        (_, None, _) => return,
        (_, Some(_), media_type) => {
            let media_type = media_type.unwrap_or("application/octet-stream");
            text.set_text("uri", quoted_data_uri(media_type, bytes));
        }
    }
    edit.replace(Kind::Image, index, text.to_string());
}

/// Points an image at the data of the `first` that equals it, which has its place already.
fn share_place(model: &Model, edit: &mut Edit, index: usize, first: usize) {
    let first = Object::parse(Edited { objects: &model.objects, edit }.text(Kind::Image, first));
    let mut image = Object::parse(model.objects.text(Kind::Image, index));
    for key in ["uri", "bufferView", "mimeType"] {
        match first.text(key) {
            Some(text) => image.set_text(key, text),
            None => image.remove(key),
        }
    }
    let text = image.to_string();
    edit.replace(Kind::Image, index, text);
}
