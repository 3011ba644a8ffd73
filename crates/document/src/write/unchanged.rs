//! Writes a model with nothing moved or dropped.

use std::collections::BTreeMap;

use super::category::Category;
use super::classify::Categories;
use super::draft::Draft;
use super::edit::{Edit, Edited};
use super::images::{self, Views};
use super::output::{Container, Output};
use super::segments::Segments;
use super::{is_in, linked_files, warnings};
use crate::error::Error;
use crate::json::{Object, minified};
use crate::model::Model;
use crate::model::extensions::Declared;
use crate::model::kind::Kind;
use crate::model::storage::Image;

pub(crate) fn unchanged<'a>(
    model: &'a Model<'a>,
    container: &Container,
) -> Result<Output<'a>, Error> {
    let (objects, storage) = (&model.objects, &model.data.storage);
    let mut edit = Edit::of(objects);
    let buffers =
        Categories::new(model, Edited { objects, edit: &edit }, &model.roles).buffers(model);
    if is_in(model, container) && storage.files().next().is_none() {
        return Ok(verbatim(model, buffers));
    }

    let mut draft = Draft::new(model, container);
    images::place(model, &mut edit, &mut draft, Views::Fixed);
    for (index, data) in buffers.into_iter().enumerate() {
        let text = objects.text(Kind::Buffer, index);
        match data {
            Some(data) => draft.add_buffer(Object::parse(text), data),
            None => draft.add_buffer_text(text),
        }
    }
    let edited = Edited { objects, edit: &edit };
    for kind in Kind::all().filter(|&kind| kind != Kind::Buffer) {
        let texts = (0..objects.count(kind)).map(|index| minified(edited.text(kind, index)));
        draft.lists[kind] = texts.collect();
    }
    draft.finish(linked_files::embed(storage, &minified(&objects.root.to_string())))
}

/// The input's own bytes. All that is left to do is to find out what they are for.
fn verbatim<'a>(model: &'a Model<'a>, buffers: Vec<Option<Segments<'a>>>) -> Output<'a> {
    let (file, storage): (&[u8], _) = (&model.source.bytes, &model.data.storage);
    let offset_of = |part: &[u8]| part.first().and_then(|first| file.element_offset(first));
    let text = |kind, index| model.objects.text(kind, index).as_bytes();

    // Everything that is not JSON, by where it starts in the file.
    let mut data = BTreeMap::new();
    for (index, buffer) in buffers.iter().enumerate() {
        let (Some(buffer), Some(bytes)) = (buffer, storage.buffer(index)) else { continue };
        let is_chunk = offset_of(bytes).is_some();
        let stored = if is_chunk { bytes } else { text(Kind::Buffer, index) };
        data.extend(
            offset_of(stored).map(|at| (at, Segments::borrowing(stored).marked_like(buffer))),
        );
    }
    for (index, _) in
        storage.images.iter().enumerate().filter(|(_, it)| matches!(it, Image::Loaded(_)))
    {
        let stored = text(Kind::Image, index);
        data.extend(
            offset_of(stored).map(|at| (at, Segments::borrowing(stored).marked(Category::Images))),
        );
    }

    for chunk in model.glb.iter().flat_map(|glb| &glb.unknown_chunks) {
        data.extend(offset_of(chunk.data).map(|at| (at, Segments::borrowing(chunk.data))));
    }

    let mut main = Segments::default();
    for (start, stored) in data.into_iter().chain([(file.len(), Segments::default())]) {
        main.append(Segments::borrowing(&file[main.len()..start]).marked(Category::Json), 1);
        main.append(stored, 1);
    }
    let required_extensions = Declared::Required.names(&model.objects.root);
    Output {
        main,
        files: BTreeMap::new(),
        kept_files: Vec::new(),
        required_extensions,
        warnings: warnings::of_model(model),
    }
}
