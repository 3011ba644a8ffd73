//! The buffers of an output: stores views in them, compressed where they should be.

use std::collections::BTreeSet;

use gltf_json::buffer::Target;
use rayon::prelude::*;
use serde_json::{Map, json};

use super::compression::{Compressor, EncodedView};
use super::layout::PackedView;
use crate::json::{Object, minified};
use crate::model::Model;
use crate::model::compression::{Compression, Filter};
use crate::model::extensions::Declared;
use crate::model::extensions::names::METADATA;
use crate::model::kind::Kind;
use crate::write::file::category::Category;
use crate::write::file::draft::FileDraft;
use crate::write::file::segments::{Segment, Segments};
use crate::write::new_accessor::Usage;
use crate::write::placeholders;
use crate::write::survivors::is_kept_whole;

/// Builds buffer 0, which holds all data, and the fallback buffer, which has none: compressed
/// views name it as the place that they decode into.
pub(crate) struct Buffers<'a, 'c> {
    model: &'a Model<'a>,
    compressor: &'c Compressor,
    data: Segments<'a>,
    alignment: usize,
    /// The fallback buffer comes after the input's buffers if those keep their indices.
    fallback_index: usize,
    fallback_length: usize,
    /// The extensions of the views that decode into the fallback buffer.
    fallback_users: BTreeSet<&'static str>,
    /// The text of each view so far.
    views: Vec<String>,
}

impl<'a, 'c> Buffers<'a, 'c> {
    /// `root` is the output's.
    pub fn new(
        model: &'a Model<'a>,
        compressor: &'c Compressor,
        root: &Object,
        keeps_indices: bool,
    ) -> Self {
        // Property tables may hold 64-bit values.
        let has_tables = root.object("extensions").text(METADATA).is_some();
        Self {
            model,
            compressor,
            data: Segments::default(),
            alignment: if has_tables { 8 } else { 4 },
            fallback_index: if keeps_indices {
                model.objects.count(Kind::Buffer).max(1)
            } else {
                1
            },
            fallback_length: 0,
            fallback_users: BTreeSet::new(),
            views: Vec::new(),
        }
    }

    pub fn view_count(&self) -> usize {
        self.views.len()
    }

    /// Adds a view of the model, whole.
    pub fn copy_view(&mut self, index: usize, category: Category) {
        let storage = &self.model.data.storage;
        let mut view = Object::parse(self.model.objects.text(Kind::BufferView, index));
        let mut compression = storage.compressed_view(index).map(|view| &view.compression);
        let mut uncompressed = storage.uncompressed_view(index);
        if let Some(dropped) = compression.take_if(|_| self.compressor.decodes_all) {
            view.edit(&["extensions"], |extensions| extensions.remove(dropped.name));
            view.remove_if_empty("extensions");
            uncompressed = Some(storage.view(index));
        }
        if let Some(bytes) = uncompressed {
            self.store(&mut view, Segments::borrowing(bytes).marked(category));
        }
        if let Some(compression) = compression {
            let (name, stream) = match self.compressor.transcode(self.model, index) {
                Some((filter, stream)) => {
                    switch_extension(
                        &mut view,
                        compression.name,
                        self.compressor.extension,
                        filter,
                    );
                    (self.compressor.extension, Segments::owning(stream))
                }
                None => (compression.name, Segments::borrowing(storage.stream(compression))),
            };
            if uncompressed.is_none() {
                self.reserve_fallback(&mut view, storage.views[index].byte_length, name);
            }
            view.edit(&["extensions", name], |extension| {
                self.store(extension, stream.marked(category))
            });
        }
        self.views.push(minified(&view.to_string()));
    }

    pub fn add_placeholder_view(&mut self) {
        self.views.push(placeholders::VIEW.to_owned());
    }

    /// Adds a view that holds no accessors.
    pub fn add_view(&mut self, data: Segments<'a>) {
        let mut view = Object::default();
        self.store(&mut view, data);
        self.views.push(view.to_string());
    }

    /// Adds a view that holds no accessors, compressed if that pays.
    pub fn add_numbers(&mut self, bytes: Vec<u8>, stride: usize, category: Category) {
        // The numbers may be a table's 64-bit values, which need their alignment once decoded.
        self.fallback_length = self.fallback_length.next_multiple_of(self.alignment);
        let view = self.compressor.encode_numbers(bytes, stride);
        self.add_encoded_view(EncodedView { data: view.data.marked(category), ..view });
    }

    pub fn add_packed_views(&mut self, views: Vec<PackedView<'a>>) {
        let encoded: Vec<_> =
            views.into_par_iter().map(|view| self.compressor.encode(view)).collect();
        encoded.into_iter().for_each(|view| self.add_encoded_view(view));
    }

    fn add_encoded_view(&mut self, EncodedView { layout, decoded_length, data }: EncodedView<'a>) {
        let mut view = Object::default();
        if let Some(encoding) = layout.encoding {
            self.reserve_fallback(&mut view, decoded_length, self.compressor.extension);
            view.edit(&["extensions", self.compressor.extension], |extension| {
                self.store(extension, data);
                extension.set("byteStride", layout.stride);
                extension.set("count", decoded_length / layout.stride);
                extension.set("mode", encoding);
                set_filter(extension, layout.filter);
            });
        } else {
            self.store(&mut view, data);
        }
        match layout.usage {
            Usage::Triangles | Usage::Indices => view.set("target", Target::ElementArrayBuffer),
            Usage::Positions | Usage::Vertices(_) => {
                view.set("byteStride", layout.stride);
                view.set("target", Target::ArrayBuffer);
            }
            Usage::Times | Usage::Other(_) => {}
        }
        self.views.push(view.to_string());
    }

    /// Appends `data`, and points `holder`, a view or its meshopt extension, at it.
    fn store(&mut self, holder: &mut Object, data: Segments<'a>) {
        let length = data.len();
        let offset = self.data.append(data, self.alignment);
        point_at(holder, 0, offset, length);
    }

    fn reserve_fallback(&mut self, view: &mut Object, length: usize, extension: &'static str) {
        self.fallback_users.insert(extension);
        point_at(view, self.fallback_index, self.fallback_length, length);
        self.fallback_length += length.next_multiple_of(4);
    }

    /// Gives the draft its views and buffers, and declares meshopt in `root` if they need it.
    pub fn finish(mut self, draft: &mut FileDraft<'a>, root: &mut Object) {
        if self.views.is_empty() && self.fallback_index == 1 {
            return;
        }
        // Placeholder views need one byte.
        if self.data.len() == 0 {
            self.data.push(Segment::Zeros(1));
        }
        self.data.align(self.alignment);
        let objects = &self.model.objects;
        let mut first = Object::parse(objects.text(Kind::Buffer, 0));
        first.edit(&["extensions"], |extensions| {
            Compression::NAMES.iter().for_each(|name| extensions.remove(name))
        });
        first.remove_if_empty("extensions");
        first.set("byteLength", self.data.len());
        draft.add_buffer(first, self.data);

        for index in 1..self.fallback_index {
            match self
                .model
                .data
                .storage
                .buffer(index)
                .filter(|_| is_kept_whole(self.model, index, true))
            {
                Some(bytes) => draft.add_buffer(
                    Object::parse(objects.text(Kind::Buffer, index)),
                    Segments::borrowing(bytes),
                ),
                None => draft.add_buffer_text(placeholders::BUFFER),
            }
        }

        if !self.fallback_users.is_empty() {
            let mut extensions = Map::new();
            for name in self.fallback_users {
                Declared::Required.add(root, name);
                extensions.insert(name.to_owned(), json!({ "fallback": true }));
            }
            let length = self.fallback_length.max(1);
            draft.add_buffer_text(
                &json!({ "byteLength": length, "extensions": extensions }).to_string(),
            );
        }
        draft.lists[Kind::BufferView] = self.views;
    }
}

/// Moves a view from one meshopt extension to the other.
fn switch_extension(view: &mut Object, from: &str, to: &str, filter: Filter) {
    view.edit(&["extensions"], |extensions| {
        let mut extension = extensions.object(from);
        set_filter(&mut extension, filter);
        let text = extension.to_string();
        extensions.remove(from);
        extensions.set_text(to, text);
    });
}

fn set_filter(extension: &mut Object, filter: Filter) {
    if filter == Filter::None {
        extension.remove("filter")
    } else {
        extension.set("filter", filter)
    }
}

fn point_at(holder: &mut Object, buffer: usize, offset: usize, length: usize) {
    holder.set("buffer", buffer);
    // The 3D Tiles validator rejects a property table whose view leaves out an offset of 0.
    holder.set("byteOffset", offset);
    holder.set("byteLength", length);
}
