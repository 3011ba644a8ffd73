//! Gives each image its place in the output's container.

use percent_encoding::utf8_percent_encode;
use rustc_hash::FxHashSet;

use crate::files::resources::{image_type, quoted_data_uri};
use crate::json::Object;
use crate::model::Model;
use crate::model::extensions::names::WEBP;
use crate::model::kind::Kind;
use crate::model::storage::Image;
use crate::write::edit::{Edit, Edited, NewView};
use crate::write::equal::first_equals;
use crate::write::file::draft::{ESCAPED_IN_URIS, FileDraft};
use crate::write::file::output::Container;

/// Whether the output's buffers can take images. If they cannot, no image is replaced.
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
    let first_equal = first_equal_images(model, edit, views, is_glb);
    let repeats = first_equal.iter().enumerate().filter(|&(index, &first)| first != index);
    let repeated: FxHashSet<usize> = repeats.map(|(_, &first)| first).collect();
    for (index, &first) in first_equal.iter().enumerate() {
        if first == index {
            // Images can share a view, but not a data URI.
            let prefers_view = views == Views::MayBeAdded && (is_glb || repeated.contains(&index));
            match model.data.storage.new_images.get(index).filter(|_| views == Views::MayBeAdded) {
                Some(bytes) => place_new(model, edit, draft, index, bytes, prefers_view),
                None => place_one(model, edit, draft, index, prefers_view),
            }
        } else {
            share_place(model, edit, index, first);
        }
    }
    for index in (0..model.objects.count(Kind::Texture)).filter(|_| views == Views::MayBeAdded) {
        if let Some(text) =
            model.data.storage.new_images.texture(model.objects.text(Kind::Texture, index))
        {
            edit.replace(Kind::Texture, index, text);
            edit.require_extension(WEBP);
        }
    }
}

/// For each image, the first whose data it can share.
fn first_equal_images(model: &Model, edit: &Edit, views: Views, is_glb: bool) -> Vec<usize> {
    let storage = &model.data.storage;
    let images = (0..storage.images.len()).map(|index| (index, storage.written_image(index)));
    // An unknown extension may refer to the view that an image would give up.
    if edit.deduplicates && model.extensions.unknown.is_empty() {
        let content = |(index, bytes)| match storage.images[index] {
            Image::Elsewhere(_) => Err(index),
            _ => Ok(bytes),
        };
        return first_equals(images.map(content));
    }
    // Images that name one file, or share a replacement, have its bytes at one address.
    let file = |(index, bytes): (usize, &[u8])| match storage.images[index] {
        _ if views == Views::Fixed => Err(index),
        _ if storage.new_images.get(index).is_some() => Ok(bytes.as_ptr()),
        Image::Loaded(_) if is_glb => Ok(bytes.as_ptr()),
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

/// Stores a replacement as its original was stored, as far as the container allows.
fn place_new<'a>(
    model: &'a Model,
    edit: &mut Edit,
    draft: &mut FileDraft<'a>,
    index: usize,
    bytes: &'a [u8],
    prefers_view: bool,
) {
    let media_type = image_type(bytes).unwrap_or("application/octet-stream");
    let mut text = Object::parse(model.objects.text(Kind::Image, index));
    text.remove("uri");
    text.remove("bufferView");
    match (&model.data.storage.images[index], &draft.container) {
        (Image::Loaded(resource), Container::Separate { .. })
            if let Some(path) = &resource.path =>
        {
            let ending = media_type.trim_start_matches("image/");
            text.set("uri", draft.copy_image(&path.with_extension(ending), bytes));
        }
        (Image::Loaded(_), _) if !prefers_view => {
            text.set_text("uri", quoted_data_uri(media_type, bytes))
        }
        _ => text.set("bufferView", edit.push_view(NewView::Image(index))),
    }
    text.set("mimeType", media_type);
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
