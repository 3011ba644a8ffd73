//! The buffer of an output: stores views in it, compressed where they should be.

use crate::codec::meshopt::{self, Compression, Filter};
use crate::json::Object;
use crate::model::document::Document;
use crate::model::extensions::names::{MESHOPT, MESHOPT_KHR};
use crate::model::kind::Kind;
use crate::write::edit::Usage;
use crate::write::pack::Stream;
use crate::write::segments::{Segment, Segments};
use gltf_json::buffer::Target;
use rayon::prelude::*;

/// The buffer being built, and the data-less one that compressed views decode into.
pub(crate) struct Binary<'d> {
    pub data: Segments<'d>,
    pub fallback_length: usize,
    pub fallback_index: usize,
    /// The extension that the file uses for meshopt, or will.
    pub meshopt: &'static str,
    /// Property tables may hold 64-bit values.
    pub alignment: usize,
}

impl<'d> Binary<'d> {
    pub fn new(document: &Document, fallback_index: usize, alignment: usize) -> Self {
        let meshopt = if document.uses(MESHOPT_KHR) { MESHOPT_KHR } else { MESHOPT };
        Self { data: Segments::default(), fallback_length: 0, fallback_index, meshopt, alignment }
    }

    /// Appends `data`, and points `holder`, a view or its compression, at it.
    pub fn store(&mut self, holder: &mut Object, data: Segments<'d>) {
        let length = data.len();
        let offset = self.data.append(data, self.alignment);
        locate(holder, 0, offset, length);
    }

    fn reserve_fallback(&mut self, view: &mut Object, length: usize) {
        locate(view, self.fallback_index, self.fallback_length, length);
        self.fallback_length += length.next_multiple_of(4);
    }

    /// Copies a view of the document as it is, compressed or not, and returns its new text.
    pub fn copy_view(&mut self, document: &'d Document, index: usize) -> String {
        let (view, storage) = (&document.views[index], &document.storage);
        let mut text = Object::parse(document.text(Kind::BufferView, index));
        match storage.slice(view.buffer, view.byte_offset, view.byte_length) {
            Some(bytes) => self.store(&mut text, Segments::of(Segment::Borrowed(bytes))),
            None => self.reserve_fallback(&mut text, view.byte_length),
        }
        if let Some((compression, _)) = storage.compressed.get(&(index as u32)) {
            let stream = Segments::of(Segment::Borrowed(stream_of(document, compression)));
            text.edit(&["extensions", compression.name], |holder| self.store(holder, stream));
        }
        text.to_string()
    }

    /// Stores the streams, and returns the text of their views.
    pub fn store_streams(&mut self, streams: Vec<(Stream, Segments<'d>)>) -> Vec<String> {
        let name = self.meshopt;
        let encode = |(stream, data): (Stream, Segments<'d>)| {
            let encoded = stream
                .codec
                .and_then(|codec| meshopt::encode(&data.to_vec(), stream.stride, codec, name));
            let length = data.len();
            match encoded {
                // The extension costs over a hundred bytes of JSON, but a filter cannot do without.
                Some(bytes) if bytes.len() + 128 < length || stream.filter != Filter::None => {
                    (stream, length, Segments::of(Segment::Owned(bytes)))
                }
                _ => (Stream { codec: None, ..stream }, length, data),
            }
        };
        let encoded: Vec<_> = streams.into_par_iter().map(encode).collect();
        encoded
            .into_iter()
            .map(|(stream, length, data)| self.store_stream(stream, length, data))
            .collect()
    }

    fn store_stream(&mut self, stream: Stream, length: usize, data: Segments<'d>) -> String {
        let mut view = Object::default();
        if let Some(codec) = stream.codec {
            self.reserve_fallback(&mut view, length);
            view.edit(&["extensions", self.meshopt], |holder| {
                self.store(holder, data);
                holder.set("byteStride", stream.stride);
                holder.set("count", length / stream.stride);
                holder.set("mode", codec);
                if stream.filter != Filter::None {
                    holder.set("filter", stream.filter);
                }
            });
        } else {
            self.store(&mut view, data);
        }
        match stream.usage {
            Usage::Triangles | Usage::Indices => view.set("target", Target::ElementArrayBuffer),
            Usage::Positions | Usage::Vertices(_) => {
                view.set("byteStride", stream.stride);
                view.set("target", Target::ArrayBuffer);
            }
            Usage::Other(_) => {}
        }
        view.to_string()
    }
}

fn locate(holder: &mut Object, buffer: usize, offset: usize, length: usize) {
    holder.set("buffer", buffer);
    set_offset(holder, offset);
    holder.set("byteLength", length);
}

pub(crate) fn set_offset(holder: &mut Object, offset: usize) {
    if offset == 0 { holder.remove("byteOffset") } else { holder.set("byteOffset", offset) }
}

pub(crate) fn stream_of<'d>(document: &'d Document, it: &Compression) -> &'d [u8] {
    document.storage.slice(it.buffer, it.byte_offset, it.byte_length).unwrap_or(&[])
}
