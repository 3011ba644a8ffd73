//! The buffers of an output: stores views in them, compressed where they should be.

use gltf_json::buffer::Target;
use rayon::prelude::*;
use serde_json::json;

use super::new_accessor::Usage;
use super::output::Draft;
use super::pack::{PackedView, ViewLayout};
use super::placeholders;
use super::segments::{Segment, Segments};
use crate::codec::meshopt;
use crate::json::{Object, minified};
use crate::model::Model;
use crate::model::compression::Filter;
use crate::model::extensions::Declared;
use crate::model::extensions::names::{MESHOPT, MESHOPT_KHR, METADATA};
use crate::model::kind::Kind;

/// About what the meshopt extension adds to the JSON of a view, in bytes.
const EXTENSION_COST: usize = 128;

/// Builds buffer 0, which holds all data, and the fallback buffer, which has none: compressed
/// views name it as the place that they decode into.
pub(super) struct Buffers<'a> {
    model: &'a Model<'a>,
    data: Segments<'a>,
    alignment: usize,
    /// The fallback buffer comes after the input's buffers if those keep their indices.
    fallback_index: usize,
    fallback_length: usize,
    /// The meshopt extension that new views use.
    meshopt: &'static str,
    /// The text of each view so far.
    views: Vec<String>,
}

/// A new view as it will be stored.
struct EncodedView<'a> {
    layout: ViewLayout,
    decoded_length: usize,
    data: Segments<'a>,
}

impl<'a> Buffers<'a> {
    /// `root` is the output's.
    pub fn new(model: &'a Model<'a>, root: &Object, keeps_indices: bool) -> Self {
        // Property tables may hold 64-bit values.
        let has_tables = root.object("extensions").text(METADATA).is_some();
        let uses_khr = Declared::Used.has(&model.objects.root, MESHOPT_KHR);
        Self {
            model,
            data: Segments::default(),
            alignment: if has_tables { 8 } else { 4 },
            fallback_index: if keeps_indices {
                model.objects.count(Kind::Buffer).max(1)
            } else {
                1
            },
            fallback_length: 0,
            meshopt: if uses_khr { MESHOPT_KHR } else { MESHOPT },
            views: Vec::new(),
        }
    }

    pub fn view_count(&self) -> usize {
        self.views.len()
    }

    /// Adds a view of the model as it is, compressed or not.
    pub fn copy_view(&mut self, index: usize) {
        let storage = &self.model.data.storage;
        let mut view = Object::parse(self.model.objects.text(Kind::BufferView, index));
        match storage.uncompressed_view(index) {
            Some(bytes) => self.store(&mut view, Segments::borrowing(bytes)),
            None => self.reserve_fallback(&mut view, storage.views[index].byte_length),
        }
        if let Some(compression) = storage.compressed_view(index).map(|it| &it.compression) {
            let stream = Segments::borrowing(storage.stream(compression));
            view.edit(&["extensions", compression.name], |it| self.store(it, stream));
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

    pub fn add_packed_views(&mut self, views: Vec<PackedView<'a>>) {
        let encoded: Vec<_> = views.into_par_iter().map(|it| encode(it, self.meshopt)).collect();
        encoded.into_iter().for_each(|view| self.add_encoded_view(view));
    }

    fn add_encoded_view(&mut self, EncodedView { layout, decoded_length, data }: EncodedView<'a>) {
        let mut view = Object::default();
        if let Some(encoding) = layout.encoding {
            self.reserve_fallback(&mut view, decoded_length);
            view.edit(&["extensions", self.meshopt], |extension| {
                self.store(extension, data);
                extension.set("byteStride", layout.stride);
                extension.set("count", decoded_length / layout.stride);
                extension.set("mode", encoding);
                if layout.filter != Filter::None {
                    extension.set("filter", layout.filter);
                }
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
            Usage::Other(_) => {}
        }
        self.views.push(view.to_string());
    }

    /// Appends `data`, and points `holder`, a view or its meshopt extension, at it.
    fn store(&mut self, holder: &mut Object, data: Segments<'a>) {
        let length = data.len();
        let offset = self.data.append(data, self.alignment);
        point_at(holder, 0, offset, length);
    }

    fn reserve_fallback(&mut self, view: &mut Object, length: usize) {
        point_at(view, self.fallback_index, self.fallback_length, length);
        self.fallback_length += length.next_multiple_of(4);
    }

    /// Gives the draft its views and buffers, and declares meshopt in `root` if they need it.
    pub fn finish(mut self, draft: &mut Draft<'a>, root: &mut Object) {
        if self.views.is_empty() {
            return;
        }
        // Placeholder views need one byte.
        if self.data.len() == 0 {
            self.data.push(Segment::Zeros(1));
        }
        self.data.align(self.alignment);
        let objects = &self.model.objects;
        let mut first = Object::parse(objects.text(Kind::Buffer, 0));
        first.remove("extensions");
        first.set("byteLength", self.data.len());
        let mut buffers = vec![draft.place_buffer(&first.to_string(), 0, self.data)];

        for index in 1..self.fallback_index {
            // A buffer that no view uses is taken to belong to an unknown extension.
            let is_foreign = self.model.roles.is_unreferenced(Kind::Buffer, index);
            buffers.push(match self.model.data.storage.buffer(index) {
                Some(bytes) if is_foreign => {
                    let text = objects.text(Kind::Buffer, index);
                    draft.place_buffer(text, index, Segments::borrowing(bytes))
                }
                _ => placeholders::BUFFER.to_owned(),
            });
        }

        if self.fallback_length > 0 {
            Declared::Required.add(root, self.meshopt);
            let extensions = json!({ self.meshopt: { "fallback": true } });
            let buffer = json!({ "byteLength": self.fallback_length, "extensions": extensions });
            buffers.push(buffer.to_string());
        }
        draft.lists[Kind::BufferView] = self.views;
        draft.lists[Kind::Buffer] = buffers;
    }
}

/// Compresses a view if its layout asks for that and it pays. Filtered data has no choice.
fn encode<'a>(PackedView { layout, data }: PackedView<'a>, extension: &str) -> EncodedView<'a> {
    let decoded_length = data.len();
    let stream = layout
        .encoding
        .and_then(|encoding| meshopt::encode(&data.to_vec(), layout.stride, encoding, extension))
        .filter(|it| it.len() + EXTENSION_COST < decoded_length || layout.filter != Filter::None);
    match stream {
        Some(stream) => EncodedView { layout, decoded_length, data: Segments::owning(stream) },
        None => {
            EncodedView { layout: ViewLayout { encoding: None, ..layout }, decoded_length, data }
        }
    }
}

fn point_at(holder: &mut Object, buffer: usize, offset: usize, length: usize) {
    holder.set("buffer", buffer);
    set_offset(holder, offset);
    holder.set("byteLength", length);
}

pub(super) fn set_offset(holder: &mut Object, offset: usize) {
    if offset == 0 { holder.remove("byteOffset") } else { holder.set("byteOffset", offset) }
}
