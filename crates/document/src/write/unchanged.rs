//! Writes a model with nothing moved or dropped.

use std::collections::BTreeMap;

use super::edit::{Edit, Edited};
use super::file::draft::FileDraft;
use super::file::linked_files;
use super::file::output::{Container, Output};
use super::prepare::images::{self, Views};
use super::{input, is_in, warnings};
use crate::error::Error;
use crate::json::{Object, minified};
use crate::model::Model;
use crate::model::extensions::Declared;
use crate::model::kind::Kind;

pub(crate) fn unchanged<'a>(
    model: &'a Model<'a>,
    container: &Container,
) -> Result<Output<'a>, Error> {
    let (objects, storage) = (&model.objects, &model.data.storage);
    if is_in(model, container) && storage.files().next().is_none() {
        return Ok(Output {
            main: input::main_file(model, &input::buffers(model)),
            files: BTreeMap::new(),
            kept_files: Vec::new(),
            required_extensions: Declared::Required.names(&objects.root),
            warnings: warnings::of_model(model),
        });
    }

    let mut edit = Edit::of(objects);
    let mut draft = FileDraft::new(model, container, warnings::of_new_file(model, container));
    images::place(model, &mut edit, &mut draft, Views::Fixed);
    for (index, data) in input::buffers(model).into_iter().enumerate() {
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
