//! Loads the buffers, images and other files of a model, and decodes its compressed views.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::codec::meshopt;
use crate::error::{Error, build_each, check_each};
use crate::files::lookup::Listings;
use crate::files::resources::{Resource, is_data, is_lfs_pointer, is_remote};
use crate::files::source::Source;
use crate::json::{self, Key, Object};
use crate::limits;
use crate::model::compression::Compression;
use crate::model::extensions::Declared;
use crate::model::kind::Kind;
use crate::model::objects::Objects;
use crate::model::schema::{BufferOrImage, View};
use crate::model::storage::{Buffer, CompressedView, Image, StoredBytes};
use crate::references::{self, LinkedFile};

const LFS_POINTER: &str = "is a Git LFS pointer; run `git lfs pull` to fetch the file";

/// `bin` is the binary chunk of a GLB.
pub(super) fn load<'a>(
    source: &'a Source<'a>,
    objects: &Objects<'a>,
    views: Vec<View>,
    bin: Option<&'a [u8]>,
) -> Result<StoredBytes<'a>, Error> {
    let mut loader =
        Loader { source, objects, opened: FxHashMap::default(), listings: Listings::default() };
    let buffers = (0..objects.count(Kind::Buffer)).map(|index| loader.buffer(index, bin));
    let buffers = buffers.collect::<Result<_, _>>()?;
    let images = (0..objects.count(Kind::Image)).map(|index| loader.image(index));
    let images = images.collect::<Result<_, _>>()?;
    let linked_files = loader.linked_files()?;
    Ok(StoredBytes {
        buffers,
        views,
        compressed_views: FxHashMap::default(),
        images,
        new_images: Default::default(),
        linked_files,
    })
}

/// Opens each file once, however many objects name it.
struct Loader<'d, 'a> {
    source: &'a Source<'a>,
    objects: &'d Objects<'a>,
    opened: FxHashMap<String, Arc<Resource<'a>>>,
    listings: Listings,
}

impl<'a> Loader<'_, 'a> {
    fn load(&mut self, uri: &str, at: String) -> Result<Arc<Resource<'a>>, Error> {
        if let Some(resource) = self.opened.get(uri) {
            return Ok(resource.clone());
        }
        let resource = Arc::new(self.source.resource(uri, at.clone(), &mut self.listings)?);
        if resource.path.is_some() {
            if is_lfs_pointer(&resource.bytes) {
                return Err(Error::Placeholder {
                    at,
                    what: format!("{uri:?}"),
                    problem: LFS_POINTER,
                });
            }
            self.opened.insert(uri.to_owned(), resource.clone());
        }
        Ok(resource)
    }

    fn parse(&self, kind: Kind, index: usize) -> Result<BufferOrImage<'a>, Error> {
        json::parse(self.objects.text(kind, index), || kind.at(index))
    }

    fn buffer(&mut self, index: usize, bin: Option<&'a [u8]>) -> Result<Option<Buffer<'a>>, Error> {
        let (buffer, at) = (self.parse(Kind::Buffer, index)?, Kind::Buffer.at(index));
        let extensions = Object::of(buffer.extensions);
        let is_fallback = Compression::NAMES.iter().any(|name| {
            extensions.object(name).get("fallback") == Some(true)
                && Declared::Required.has(&self.objects.root, name)
        });
        let resource = match (&buffer.uri, bin) {
            _ if is_fallback => return Ok(None),
            (Some(Key(uri)), _) => self.load(uri, format!("{at}.uri"))?,
            (None, Some(bin)) if index == 0 => Arc::new(Resource::embedded(bin)),
            (None, _) => return Ok(None),
        };
        let (found, declared) = (resource.bytes.len(), buffer.byte_length);
        if found < declared {
            let problem = format!(
                "declares {declared} bytes, but its data has {found}; it may have been cut short"
            );
            return Err(Error::invalid(at, problem));
        }
        Ok(Some(Buffer { resource, length: declared }))
    }

    fn image(&mut self, index: usize) -> Result<Image<'a>, Error> {
        let image = self.parse(Kind::Image, index)?;
        Ok(match (image.buffer_view, image.uri) {
            (Some(view), _) => Image::InView(view),
            (None, Some(Key(uri))) if self.source.origin.reads_images && !is_remote(&uri) => {
                Image::Loaded(self.load(&uri, Kind::Image.at(index) + ".uri")?)
            }
            (None, uri) => Image::Elsewhere(uri.map(|uri| uri.0.into_owned())),
        })
    }

    /// The scene can be shown without these, so one that is missing keeps its URI.
    fn linked_files(&mut self) -> Result<BTreeMap<String, Arc<Resource<'a>>>, Error> {
        let mut files = BTreeMap::new();
        for LinkedFile { uri, .. } in references::linked_files(&self.objects.root.to_string()) {
            if is_data(&uri) {
                continue;
            }
            match self.load(&uri, "extensions".to_owned()) {
                Ok(resource) => _ = files.insert(uri, resource),
                Err(
                    error @ (Error::OutsideRoot { .. }
                    | Error::AmbiguousResource { .. }
                    | Error::Placeholder { .. }),
                ) => return Err(error),
                Err(_) => {}
            }
        }
        Ok(files)
    }
}

/// Refuses what a checkout or a failed download has left in the place of an image. Other content is
/// not judged, since an extension may allow any format.
pub(super) fn check_images(storage: &StoredBytes, objects: &Objects) -> Result<(), Error> {
    for (index, image) in storage.images.iter().enumerate() {
        let bytes = storage.image(index);
        let begins_with = |mark: &[u8]| {
            let start = bytes.trim_ascii_start().get(..mark.len());
            start.is_some_and(|start| start.eq_ignore_ascii_case(mark))
        };
        let problem = match image {
            Image::Elsewhere(_) => continue,
            _ if bytes.is_empty() => "is empty; export or download it again",
            _ if is_lfs_pointer(bytes) => LFS_POINTER,
            _ if begins_with(b"<!doctype html") || begins_with(b"<html") => {
                "is a web page; download the raw file"
            }
            _ => continue,
        };
        let uri = Object::parse(objects.text(Kind::Image, index)).get::<String>("uri");
        let file = uri.filter(|uri| !is_data(uri));
        let what = file.map_or("the embedded image".to_owned(), |uri| format!("{uri:?}"));
        return Err(Error::Placeholder { at: Kind::Image.at(index), what, problem });
    }
    Ok(())
}

pub(super) fn decode_views(
    storage: &mut StoredBytes,
    source: &Source,
    objects: &Objects,
) -> Result<(), Error> {
    let limit = limits::decoded_bytes(source.bytes.len() as u64 + storage.size_of_files());
    let mut compressed = Vec::new();
    let mut decoded_size = 0;
    for (index, view) in storage.views.iter().enumerate().filter(|(_, view)| view.is_extended) {
        if let Some(compression) = parse_compression(objects, index, view)? {
            decoded_size += view.byte_length as u64;
            let at = || Kind::BufferView.at(index);
            limits::check(decoded_size, limit, "the decoded size so far", at)?;
            compressed.push((index, compression));
        }
    }

    let decoded = build_each(compressed.len(), |position| {
        let (index, compression) = &compressed[position];
        let at = || extension_path(*index, compression.name);
        let Compression { buffer, byte_offset, byte_length, .. } = *compression;
        check_range(storage, buffer, byte_offset, byte_length, at)?;
        meshopt::decode(compression, storage.stream(compression))
            .ok_or_else(|| Error::invalid(at(), "the compressed data is damaged"))
    })?;
    for ((index, compression), decoded) in compressed.into_iter().zip(decoded) {
        storage.compressed_views.insert(index, CompressedView { compression, decoded });
    }
    Ok(())
}

fn parse_compression(
    objects: &Objects,
    index: usize,
    view: &View,
) -> Result<Option<Compression>, Error> {
    let object = Object::parse(objects.text(Kind::BufferView, index));
    let extensions = object.object("extensions");
    let found =
        Compression::NAMES.into_iter().find_map(|name| Some((name, extensions.text(name)?)));
    let Some((name, text)) = found else { return Ok(None) };

    let at = || extension_path(index, name);
    let compression = Compression { name, ..json::parse(text, at)? };
    if !meshopt::is_decodable(&compression) {
        return Err(Error::invalid(at(), "the mode, filter, stride and count do not go together"));
    }
    if compression.byte_stride.checked_mul(compression.count as usize) != Some(view.byte_length) {
        return Err(Error::invalid(at(), "count × byteStride is not the view's byteLength"));
    }
    Ok(Some(compression))
}

fn extension_path(view: usize, name: &str) -> String {
    format!("{}.extensions.{name}", Kind::BufferView.at(view))
}

/// Checks that each view that is not compressed lies within its buffer.
pub(super) fn check_views(storage: &StoredBytes, source: &Source) -> Result<(), Error> {
    check_each(storage.views.len(), |index| {
        if storage.compressed_view(index).is_some() {
            return Ok(());
        }
        let View { buffer, byte_offset, byte_length, .. } = storage.views[index];
        check_range(storage, buffer, byte_offset, byte_length, || Kind::BufferView.at(index))
    })?;

    // Views may overlap, and each is copied on its own.
    let total =
        storage.views.iter().fold(0_u64, |sum, view| sum.saturating_add(view.byte_length as u64));
    let limit = limits::decoded_bytes(source.bytes.len() as u64 + storage.size_of_files());
    limits::check(total, limit, "the size of all views", || Kind::BufferView.key().to_owned())
}

fn check_range(
    storage: &StoredBytes,
    buffer: u32,
    offset: usize,
    length: usize,
    at: impl Fn() -> String,
) -> Result<(), Error> {
    let name = || Kind::Buffer.at(buffer as usize);
    let Some(bytes) = storage.buffer(buffer as usize) else {
        return Err(Error::invalid(name(), "has no data: neither a `uri` nor a GLB chunk"));
    };
    let (end, size) = (offset as u64 + length as u64, bytes.len() as u64);
    if end > size {
        return Err(Error::invalid(at(), format!("ends at byte {end}, but {} has {size}", name())));
    }
    Ok(())
}
