//! Turns a model and an edit into a new file. [`edited`] lists the steps.
//!
//! `prepare` completes the edit, `survivors` finds what is still in use, `views` stores its data,
//! `renumber` writes its JSON, and `file` lays both out in a container.

mod classify;
mod defaults;
pub(crate) mod edit;
mod equal;
pub(crate) mod file;
pub(crate) mod input;
pub(crate) mod new_accessor;
mod placeholders;
pub(crate) mod prepare;
mod renumber;
mod survivors;
mod unchanged;
mod views;
pub(crate) mod warnings;

use std::mem::{discriminant, take};

use crate::error::Error;
use crate::json::Object;
use crate::model::Model;
use crate::model::extensions::Declared;
use crate::model::extensions::names::{DRACO, MESHOPT, MESHOPT_KHR};
use crate::model::kind::Kind;
use classify::Categories;
use edit::{Codec, Edit, Edited, NewView};
use file::category::Category;
use file::draft::FileDraft;
use file::linked_files;
use file::output::{Container, Output};
use file::segments::Segments;
use prepare::images::{self, Views};
use prepare::{corners, from_draco, into_draco, replace};
use renumber::Renumberer;
use survivors::Survivors;
pub(crate) use unchanged::unchanged;
use views::buffer::Buffers;
use views::compression::Compressor;
use views::pack::Packer;
use views::{accessors, dissolve};

pub(crate) fn edited<'a>(
    model: &'a Model<'a>,
    mut edit: Edit<'a>,
    container: &Container,
) -> Result<Output<'a>, Error> {
    if model.extensions.blocking.is_some() {
        return unchanged(model, container);
    }
    let mut draft = FileDraft::new(model, container, warnings::of_new_file(model, container));
    let ordered = corners::ordered_indices(model);
    images::place(model, &mut edit, &mut draft, Views::MayBeAdded);
    replace::prepare(model, &mut edit, &ordered);
    from_draco::take_out(model, &mut edit, &ordered);
    if edit.codec == Codec::Draco {
        into_draco::put_in(model, &mut edit);
    }

    let mut survivors = Survivors::find(model, &edit);
    let categories =
        Categories::new(model, Edited { objects: &model.objects, edit: &edit }, &survivors.roles);
    let is_dissolved = dissolve::views_to_dissolve(model, &survivors, edit.recodes());
    survivors.drop_views(&is_dissolved);
    draft.warnings.extend(warnings::of_edit(model, &edit, &survivors));
    let compressor = Compressor::new(model, &edit, &survivors);
    let mut packer = Packer::new(model, &compressor, &ordered, &categories.accessors);
    let accessors = accessors::pack(model, &mut edit, &mut survivors, &is_dissolved, &mut packer);

    let mut buffers = Buffers::new(model, &compressor, &edit.root, survivors.keeps_indices);
    store_whole_views(model, &mut edit, &survivors, &categories.views, &mut buffers);
    let first_packed_view = buffers.view_count();
    buffers.add_packed_views(packer.views);
    buffers.finish(&mut draft, &mut edit.root);

    let edited = Edited { objects: &model.objects, edit: &edit };
    let renumberer = Renumberer::new(model, edited, &survivors, accessors, first_packed_view);
    for kind in Kind::all().filter(|kind| !matches!(kind, Kind::BufferView | Kind::Buffer)) {
        draft.lists[kind] = renumberer.list(kind);
    }
    let mut root = edit.root.clone();
    undeclare_unused_extensions(model, &draft, &mut root);
    draft.finish(linked_files::embed(&model.data.storage, &renumberer.root(&root)))
}

/// Stores the views that are copied, and then those that the edit adds.
fn store_whole_views<'a>(
    model: &'a Model<'a>,
    edit: &mut Edit,
    survivors: &Survivors,
    categories: &[Category],
    buffers: &mut Buffers<'a, '_>,
) {
    let input_views = model.objects.count(Kind::BufferView);
    for index in survivors.placed(Kind::BufferView).take_while(|&index| index < input_views) {
        match survivors.is_alive[Kind::BufferView][index] {
            true => buffers.copy_view(index, categories[index]),
            false => buffers.add_placeholder_view(),
        }
    }
    for (index, view) in survivors.among_added(Kind::BufferView, take(&mut edit.views)) {
        match view {
            NewView::Bytes(bytes) => {
                buffers.add_view(Segments::owning(bytes).marked(categories[index]))
            }
            NewView::Compressible { bytes, stride } => {
                buffers.add_numbers(bytes, stride, categories[index])
            }
            NewView::Image(image) => buffers.add_view(
                Segments::borrowing(model.data.storage.written_image(image))
                    .marked(Category::Images),
            ),
        }
    }
}

/// Takes codecs and labels that the output no longer holds off its lists. A viewer should not have
/// to load a decoder that nothing needs.
fn undeclare_unused_extensions(model: &Model, draft: &FileDraft, root: &mut Object) {
    for name in Declared::Used.names(&model.objects.root) {
        let carriers: Vec<Kind> = match &*name {
            DRACO => vec![Kind::Mesh],
            MESHOPT | MESHOPT_KHR => vec![Kind::BufferView],
            _ if model.extensions.labels.contains(&name) => Kind::all().collect(),
            _ => continue,
        };
        let in_root = ["asset", "extensions"].into_iter().filter_map(|key| root.text(key));
        let in_lists = carriers.iter().flat_map(|&kind| &draft.lists[kind]).map(String::as_str);
        if !in_root.chain(in_lists).any(|text| text.contains(&name)) {
            Declared::remove(root, &name);
        }
    }
}

/// The container that the model came in. Separate files are named after `stem`.
pub(crate) fn own_container(model: &Model, stem: &str) -> Container {
    match (model.glb.is_some(), model.data.storage.files().next()) {
        (true, _) => Container::Glb,
        (false, None) => Container::Embedded,
        (false, Some(_)) => Container::separate(stem),
    }
}

pub(crate) fn is_in(model: &Model, container: &Container) -> bool {
    discriminant(container) == discriminant(&own_container(model, ""))
}
