//! Loads the buffers, images and other files of a document, and decodes its compressed views.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::codec::meshopt::Compression;
use crate::error::{Error, build_each, check_each};
use crate::files::resources::{Resource, is_data, is_remote};
use crate::files::source::Bytes;
use crate::json::{self, Key, Object};
use crate::model::document::Document;
use crate::model::kind::Kind;
use crate::model::schema::Stored;
use crate::{limits, references};

#[derive(Default)]
pub(crate) struct Storage<'a> {
    /// `None` for a buffer that only stands in for compressed data.
    buffers: Vec<Option<(Arc<Resource<'a>>, usize)>>,
    pub images: Vec<Image<'a>>,
    /// Other files that the root refers to, by their quoted URI.
    pub linked: BTreeMap<String, Arc<Resource<'a>>>,
    pub compressed: FxHashMap<u32, (Compression, Vec<u8>)>,
    pub is_complete: bool,
}

pub(crate) enum Image<'a> {
    InView(u32),
    Loaded(Arc<Resource<'a>>),
    /// On a network, or in a form that only an extension explains. It is left as it is.
    Elsewhere(Option<String>),
}

/// Opens each file once, however many objects name it.
struct Loader<'d, 'a> {
    document: &'d Document<'a>,
    opened: FxHashMap<String, Arc<Resource<'a>>>,
}

impl<'a> Loader<'_, 'a> {
    fn load(&mut self, uri: &str, at: String) -> Result<Arc<Resource<'a>>, Error> {
        if let Some(resource) = self.opened.get(uri) {
            return Ok(resource.clone());
        }
        let resource = Arc::new(self.document.source.resource(uri, at)?);
        if resource.path.is_some() {
            self.opened.insert(uri.to_owned(), resource.clone());
        }
        Ok(resource)
    }

    fn stored(&self, kind: Kind, index: usize) -> Result<Stored<'a>, Error> {
        json::parse(self.document.text(kind, index), || kind.at(index))
    }

    fn buffer(
        &mut self,
        index: usize,
        bin: Option<&'a [u8]>,
    ) -> Result<Option<(Arc<Resource<'a>>, usize)>, Error> {
        let (buffer, at) = (self.stored(Kind::Buffer, index)?, Kind::Buffer.at(index));
        let extensions = Object::of(buffer.extensions);
        let is_fallback = Compression::NAMES.iter().any(|name| {
            extensions.object(name).get("fallback") == Some(true) && self.document.requires(name)
        });
        let resource = match (&buffer.uri, bin) {
            _ if is_fallback => return Ok(None),
            (Some(Key(uri)), _) => self.load(uri, format!("{at}.uri"))?,
            (None, Some(bin)) if index == 0 => {
                Arc::new(Resource { bytes: Bytes::Memory(bin.into()), path: None })
            }
            (None, _) => return Ok(None),
        };
        let (found, declared) = (resource.bytes.len(), buffer.byte_length);
        if found < declared {
            let hint = match resource.bytes.starts_with(b"version https://git-lfs") {
                true => "it is a Git LFS pointer, so run `git lfs pull`",
                false => "it may have been cut short",
            };
            let problem = format!("declares {declared} bytes, but its data has {found}; {hint}");
            return Err(Error::invalid(at, problem));
        }
        Ok(Some((resource, declared)))
    }

    fn image(&mut self, index: usize) -> Result<Image<'a>, Error> {
        let image = self.stored(Kind::Image, index)?;
        Ok(match (image.buffer_view, image.uri) {
            (Some(view), _) => Image::InView(view),
            (None, Some(Key(uri))) if !is_remote(&uri) => {
                Image::Loaded(self.load(&uri, Kind::Image.at(index) + ".uri")?)
            }
            (None, uri) => Image::Elsewhere(uri.map(|uri| uri.0.into_owned())),
        })
    }
}

impl<'a> Storage<'a> {
    pub fn load(document: &Document<'a>, bin: Option<&'a [u8]>) -> Result<Self, Error> {
        let mut loader = Loader { document, opened: FxHashMap::default() };
        let mut storage = Self::default();
        for index in 0..document.count(Kind::Buffer) {
            storage.buffers.push(loader.buffer(index, bin)?);
        }
        for index in 0..document.count(Kind::Image) {
            storage.images.push(loader.image(index)?);
        }
        for quoted in references::linked_files(&document.root.to_string()) {
            let uri = serde_json::from_str::<String>(quoted).ok();
            // The scene can be shown without these, so one that is missing keeps its URI.
            match uri.filter(|it| !is_data(it)).map(|it| loader.load(&it, "extensions".to_owned()))
            {
                Some(Ok(resource)) => _ = storage.linked.insert(quoted.to_owned(), resource),
                Some(Err(error @ Error::OutsideRoot { .. })) => return Err(error),
                _ => {}
            }
        }

        let lacks_data = storage.buffers.iter().any(Option::is_none);
        storage.is_complete = !lacks_data || document.blocking_extension().is_none();
        if storage.is_complete {
            storage.decode_views(document)?;
            check_each(document.views.len(), |index| {
                let view = &document.views[index];
                if storage.compressed.contains_key(&(index as u32)) {
                    return Ok(());
                }
                let at = || Kind::BufferView.at(index);
                storage.range(view.buffer, view.byte_offset, view.byte_length, at).map(drop)
            })?;
        }
        Ok(storage)
    }

    fn decode_views(&mut self, document: &Document) -> Result<(), Error> {
        let mut views = Vec::new();
        let mut decoded_size = 0;
        let limit = limits::decoded_bytes(
            document.source.bytes.len() as u64 + self.files().map(|it| it.1).sum::<u64>(),
        );
        for (index, view) in document.views.iter().enumerate().filter(|(_, view)| view.is_extended)
        {
            let at = || Kind::BufferView.at(index);
            if let Some(compression) =
                Compression::of(document.text(Kind::BufferView, index), view, at)?
            {
                decoded_size += view.byte_length as u64;
                limits::check(decoded_size, limit, "the decoded size so far", at)?;
                views.push((index as u32, compression));
            }
        }
        let decoded = build_each(views.len(), |position| {
            let (index, compression) = &views[position];
            let at = || {
                format!("{}.extensions.{}", Kind::BufferView.at(*index as usize), compression.name)
            };
            let stream = self.range(
                compression.buffer,
                compression.byte_offset,
                compression.byte_length,
                at,
            )?;
            let bytes = compression.decode(stream, true);
            bytes.ok_or_else(|| Error::invalid(at(), "the compressed data is damaged"))
        })?;
        let pairs = views.into_iter().zip(decoded);
        self.compressed =
            pairs.map(|((index, compression), bytes)| (index, (compression, bytes))).collect();
        Ok(())
    }

    pub fn buffer(&self, index: usize) -> Option<(&[u8], Option<&Path>)> {
        let (resource, length) = self.buffers.get(index)?.as_ref()?;
        Some((&resource.bytes[..*length], resource.path.as_deref()))
    }

    /// Part of a buffer, if the buffer has such a part.
    pub fn slice(&self, buffer: u32, offset: usize, length: usize) -> Option<&[u8]> {
        self.buffer(buffer as usize)?.0.get(offset..offset.checked_add(length)?)
    }

    fn range(
        &self,
        buffer: u32,
        offset: usize,
        length: usize,
        at: impl Fn() -> String,
    ) -> Result<&[u8], Error> {
        self.slice(buffer, offset, length).ok_or_else(|| {
            let name = Kind::Buffer.at(buffer as usize);
            match self.buffer(buffer as usize) {
                None => Error::invalid(name, "has no data: neither a `uri` nor a GLB chunk"),
                Some((bytes, _)) => {
                    let (end, size) = (offset + length, bytes.len());
                    Error::invalid(at(), format!("ends at byte {end}, but {name} has {size}"))
                }
            }
        })
    }

    /// Each separate file once, with its size.
    pub fn files(&self) -> impl Iterator<Item = (&Path, u64)> {
        let buffers = self.buffers.iter().flatten().map(|(resource, _)| resource);
        let images = self.images.iter().filter_map(|image| match image {
            Image::Loaded(resource) => Some(resource),
            _ => None,
        });
        let resources = buffers.chain(images).chain(self.linked.values());
        let files = resources.filter_map(|it| Some((it.path.as_deref()?, it.bytes.len() as u64)));
        files.collect::<BTreeMap<_, _>>().into_iter()
    }
}

impl Document<'_> {
    /// Lowers the memory in use between two passes over a large mapped file. Everything can still
    /// be read.
    pub fn release_pages(&self) {
        self.source.bytes.release();
        self.storage.buffers.iter().flatten().for_each(|(resource, _)| resource.bytes.release());
    }

    /// The bytes of a buffer view, decoded if it is compressed.
    pub fn view(&self, index: usize) -> &[u8] {
        let Some(view) = self.views.get(index) else { return &[] };
        match view.is_extended.then(|| self.storage.compressed.get(&(index as u32))).flatten() {
            Some((_, decoded)) => decoded,
            None => {
                self.storage.slice(view.buffer, view.byte_offset, view.byte_length).unwrap_or(&[])
            }
        }
    }

    /// The encoded bytes of an image, or its URI if it is on a network.
    pub fn image(&self, index: usize) -> &[u8] {
        match self.storage.images.get(index) {
            Some(Image::InView(view)) => self.view(*view as usize),
            Some(Image::Loaded(resource)) => &resource.bytes,
            Some(Image::Elsewhere(Some(uri))) => uri.as_bytes(),
            _ => &[],
        }
    }

    /// The URIs of the images that are on a network. They are never fetched, and stay as they are.
    pub fn remote_images(&self) -> impl Iterator<Item = &str> {
        self.storage.images.iter().filter_map(|image| match image {
            Image::Elsewhere(uri) => uri.as_deref(),
            _ => None,
        })
    }
}
