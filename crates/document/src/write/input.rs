//! The files of a model as they are stored, with their bytes sorted into categories.

use std::collections::BTreeMap;

use super::classify::Categories;
use super::edit::{Edit, Edited};
use super::file::category::Category;
use super::file::segments::Segments;
use crate::model::Model;
use crate::model::kind::Kind;
use crate::model::storage::Image;

/// The main file, and each file that it refers to once.
pub(crate) fn all_files<'a>(model: &'a Model) -> Vec<Segments<'a>> {
    let (storage, buffers) = (&model.data.storage, buffers(model));
    let mut files = BTreeMap::new();
    for resource in storage.linked_files.values() {
        files.insert(&resource.path, Segments::borrowing(&resource.bytes));
    }
    for image in &storage.images {
        if let Image::Loaded(resource) = image {
            files.insert(
                &resource.path,
                Segments::borrowing(&resource.bytes).marked(Category::Images),
            );
        }
    }
    let main = main_file(model, &buffers);
    for (buffer, mut data) in storage.buffers.iter().flatten().zip(buffers.into_iter().flatten()) {
        data.append(Segments::borrowing(&buffer.resource.bytes[buffer.length..]), 1);
        files.insert(&buffer.resource.path, data);
    }
    // What has no path is embedded in the main file.
    files.insert(&None, main);
    files.into_values().collect()
}

/// The data of each buffer that has any.
pub(super) fn buffers<'a>(model: &'a Model) -> Vec<Option<Segments<'a>>> {
    let (objects, storage) = (&model.objects, &model.data.storage);
    let categories =
        Categories::new(model, Edited { objects, edit: &Edit::of(objects) }, &model.roles);
    let mut buffers: Vec<_> = (0..storage.buffers.len())
        .map(|buffer| storage.buffer(buffer).map(Segments::borrowing))
        .collect();
    for range in storage.ranges_in_use() {
        if let Some(buffer) = &mut buffers[range.buffer] {
            buffer.mark_from(range.bytes.start, categories.views[range.view]);
        }
    }
    buffers
}

pub(super) fn main_file<'a>(model: &'a Model, buffers: &[Option<Segments>]) -> Segments<'a> {
    let (file, storage): (&[u8], _) = (&model.source.bytes, &model.data.storage);
    let offset_of = |part: &[u8]| part.first().and_then(|first| file.element_offset(first));
    let text = |kind, index| model.objects.text(kind, index).as_bytes();

    // Everything that is not plain JSON, by where it starts in the file.
    let mut data = BTreeMap::new();
    let mut add = |bytes: &'a [u8], mark: &dyn Fn(Segments<'a>) -> Segments<'a>| {
        data.extend(offset_of(bytes).map(|start| (start, mark(Segments::borrowing(bytes)))));
    };
    for (index, (buffer, marked)) in storage.buffers.iter().zip(buffers).enumerate() {
        if let (Some(buffer), Some(marked)) = (buffer, marked)
            && buffer.resource.path.is_none()
        {
            let bytes = &buffer.resource.bytes[..buffer.length];
            let is_chunk = offset_of(bytes).is_some();
            add(if is_chunk { bytes } else { text(Kind::Buffer, index) }, &|data| {
                data.marked_like(marked)
            });
        }
    }
    for (index, image) in storage.images.iter().enumerate() {
        if matches!(image, Image::Loaded(resource) if resource.path.is_none()) {
            add(text(Kind::Image, index), &|data| data.marked(Category::Images));
        }
    }
    for chunk in model.glb.iter().flat_map(|glb| &glb.unknown_chunks) {
        add(chunk.data, &|data| data.marked(Category::Other));
    }

    let mut main = Segments::default();
    for (start, stored) in data.into_iter().chain([(file.len(), Segments::default())]) {
        main.append(Segments::borrowing(&file[main.len()..start]).marked(Category::Json), 1);
        main.append(stored, 1);
    }
    main
}
