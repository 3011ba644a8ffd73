//! The bytes behind buffers, views, images and linked files.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::compression::Compression;
use super::new_images::NewImages;
use super::schema::View;
use crate::files::resources::Resource;

pub(crate) struct StoredBytes<'a> {
    /// `None` for a buffer without data, such as one that compressed views decode into.
    pub buffers: Vec<Option<Buffer<'a>>>,
    pub views: Vec<View>,
    pub compressed_views: FxHashMap<usize, CompressedView>,
    pub images: Vec<Image<'a>>,
    pub new_images: NewImages,
    /// Other files that the root refers to, by their URI.
    pub linked_files: BTreeMap<String, Arc<Resource<'a>>>,
}

pub(crate) struct Buffer<'a> {
    pub resource: Arc<Resource<'a>>,
    /// The resource may be longer.
    pub length: usize,
}

pub(crate) struct CompressedView {
    pub compression: Compression,
    pub decoded: Vec<u8>,
}

/// Bytes of a buffer that a view uses, compressed or not.
pub(crate) struct UsedRange {
    pub buffer: usize,
    pub bytes: Range<usize>,
    pub view: usize,
}

pub(crate) enum Image<'a> {
    InView(u32),
    Loaded(Arc<Resource<'a>>),
    /// On a network, or in a form that only an extension explains. It is left as it is.
    Elsewhere(Option<String>),
}

impl StoredBytes<'_> {
    /// The bytes of a buffer, or `None` if it has no data.
    pub fn buffer(&self, index: usize) -> Option<&[u8]> {
        let buffer = self.buffers.get(index)?.as_ref()?;
        Some(&buffer.resource.bytes[..buffer.length])
    }

    /// Part of a buffer, if the buffer has such a part.
    pub fn slice(&self, buffer: u32, offset: usize, length: usize) -> Option<&[u8]> {
        self.buffer(buffer as usize)?.get(offset..offset.checked_add(length)?)
    }

    /// The bytes of a view, decoded if it is compressed.
    pub fn view(&self, index: usize) -> &[u8] {
        match self.compressed_view(index) {
            Some(view) => &view.decoded,
            None => self.uncompressed_view(index).unwrap_or_default(),
        }
    }

    /// The bytes in a view's own buffer. A compressed view has them only as a fallback for viewers
    /// that have no decoder.
    pub fn uncompressed_view(&self, index: usize) -> Option<&[u8]> {
        let view = self.views.get(index)?;
        self.slice(view.buffer, view.byte_offset, view.byte_length)
    }

    pub fn compressed_view(&self, index: usize) -> Option<&CompressedView> {
        self.views.get(index).filter(|view| view.is_extended)?;
        self.compressed_views.get(&index)
    }

    /// The compressed bytes of a view.
    pub fn stream(&self, compression: &Compression) -> &[u8] {
        self.slice(compression.buffer, compression.byte_offset, compression.byte_length)
            .unwrap_or_default()
    }

    /// The ranges of bytes in use, sorted by buffer and then by start. They may overlap.
    pub fn ranges_in_use(&self) -> Vec<UsedRange> {
        let mut ranges = Vec::with_capacity(self.views.len());
        for (index, view) in self.views.iter().enumerate() {
            let stream = self
                .compressed_view(index)
                .map(|view| &view.compression)
                .map(|stream| (stream.buffer, stream.byte_offset, stream.byte_length));
            for (buffer, offset, length) in
                stream.into_iter().chain([(view.buffer, view.byte_offset, view.byte_length)])
            {
                if self.slice(buffer, offset, length).is_some() {
                    ranges.push(UsedRange {
                        buffer: buffer as usize,
                        bytes: offset..offset + length,
                        view: index,
                    });
                }
            }
        }
        ranges.sort_by_key(|range| (range.buffer, range.bytes.start));
        ranges
    }

    /// The encoded bytes of an image, or its URI if it is on a network.
    pub fn image(&self, index: usize) -> &[u8] {
        match self.images.get(index) {
            Some(Image::InView(view)) => self.view(*view as usize),
            Some(Image::Loaded(resource)) => &resource.bytes,
            Some(Image::Elsewhere(Some(uri))) => uri.as_bytes(),
            _ => &[],
        }
    }

    /// The bytes that an output holds for an image.
    pub fn written_image(&self, index: usize) -> &[u8] {
        self.new_images.get(index).unwrap_or(self.image(index))
    }

    /// Each separate file once, with its size.
    pub fn files(&self) -> impl Iterator<Item = (&Path, u64)> {
        let buffers = self.buffers.iter().flatten().map(|buffer| &buffer.resource);
        let images = self.images.iter().filter_map(|image| match image {
            Image::Loaded(resource) => Some(resource),
            _ => None,
        });
        let resources = buffers.chain(images).chain(self.linked_files.values());
        let files = resources
            .filter_map(|resource| Some((resource.path.as_deref()?, resource.bytes.len() as u64)));
        files.collect::<BTreeMap<_, _>>().into_iter()
    }

    pub fn size_of_files(&self) -> u64 {
        self.files().map(|(_, size)| size).sum()
    }
}
