//! Turns URIs into bytes, without the network and without leaving the allowed folders.

use std::borrow::Cow;
use std::io;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use crate::error::Error;
use crate::files::bytes::Bytes;
use crate::files::lookup::{AllowedFolders, Listings, Refusal, resolve, resolve_near};
use crate::files::source::{Source, SourceOrigin};

const LENIENT_BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// How a path on a file server begins.
pub(crate) const WINDOWS_SHARE: &str = r"\\";

/// The content of a URI.
pub(crate) struct Resource<'a> {
    pub bytes: Bytes<'a>,
    /// If it is a file of its own, its real path, or the path that a resolver was asked for.
    pub path: Option<PathBuf>,
    /// The file's path from the model's folder, if its URI spells it otherwise.
    pub found_as: Option<String>,
}

impl<'a> Resource<'a> {
    /// Bytes that are no file of their own.
    pub fn embedded(bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { bytes: Bytes::Memory(bytes.into()), path: None, found_as: None }
    }
}

impl Source<'_> {
    pub(crate) fn resource(
        &self,
        uri: &str,
        at: String,
        listings: &mut Listings,
    ) -> Result<Resource<'_>, Error> {
        if let Some(data) = after_scheme(uri, "data:") {
            let bytes: Vec<u8> = match data.split_once(',') {
                Some((header, text)) if header.ends_with(";base64") => LENIENT_BASE64
                    .decode(text)
                    .map_err(|cause| Error::invalid(at, format!("damaged base64: {cause}")))?,
                Some((_, text)) => percent_decode_str(text).collect(),
                None => return Err(Error::invalid(at, "the data URI has no comma")),
            };
            return Ok(Resource::embedded(bytes));
        }
        let uri = uri.to_owned();
        if is_remote(&uri) {
            return Err(Error::Remote { at, uri });
        }
        self.file(&names_in(&uri), listings).map_err(|refusal| match refusal {
            Refusal::Missing(cause) => Error::MissingResource { at, uri, cause },
            Refusal::OutsideRoot if is_file_uri(&uri) || uri.starts_with(WINDOWS_SHARE) => {
                let cause = io::Error::other("it is not in the model's folder");
                Error::MissingResource { at, uri, cause }
            }
            Refusal::OutsideRoot => Error::OutsideRoot { at, uri },
            Refusal::NoFolder => Error::NoFolder { at, uri },
            Refusal::Ambiguous(matches) => Error::AmbiguousResource { at, uri, matches },
        })
    }

    /// The real paths of the files that a URI may mean. None of them is opened.
    pub(crate) fn files_at(&self, uri: &str) -> Vec<PathBuf> {
        let SourceOrigin { file_system, folders, .. } = &self.origin;
        let mut paths = Vec::new();
        for folder in folders {
            // Windows would look for a path with two slashes in front on the network.
            for name in names_in(uri).iter().filter(|name| !name.starts_with("//")) {
                paths.extend(file_system.real_path(&folder.join(name)).ok());
            }
        }
        paths.dedup();
        paths
    }

    /// The file with one of these names or, failing that, their near match.
    fn file(&self, names: &[String], listings: &mut Listings) -> Result<Resource<'_>, Refusal> {
        if let Some((name, bytes)) =
            names.iter().find_map(|name| self.unsaved_files.get_key_value(name))
        {
            return Ok(Resource { path: Some(name.into()), ..Resource::embedded(bytes) });
        }
        let SourceOrigin { file_system, folders, resource_root, resolver, .. } = &self.origin;
        if let Some(resolver) = *resolver {
            let exact = |name: &String| resolve(resolver, name);
            return exact_or_near(names, exact, |name| resolve_near(resolver, name));
        }
        let folders = if folders.is_empty() { resource_root.as_slice() } else { folders };
        let allowed =
            |folder: &PathBuf| AllowedFolders::new(*file_system, folder, resource_root.as_deref());
        let folders: Vec<AllowedFolders> = folders.iter().map(allowed).collect::<Result<_, _>>()?;
        let places: Vec<_> = names
            .iter()
            .flat_map(|name| folders.iter().map(move |folder| (folder, name)))
            .collect();
        exact_or_near(
            &places,
            |(folder, name)| folder.exact(name),
            |(folder, name)| folder.near(name, listings),
        )
    }
}

/// Tries every place for an exact match before any for a near one. If there is neither, the first
/// place gives the reason.
fn exact_or_near<Place>(
    places: &[Place],
    exact: impl Fn(&Place) -> Result<Resource<'static>, Refusal>,
    mut near: impl FnMut(&Place) -> Result<Option<Resource<'static>>, Refusal>,
) -> Result<Resource<'static>, Refusal> {
    let (first, others) = places.split_first().ok_or(Refusal::NoFolder)?;
    exact(first).or_else(|refusal| {
        let found = others.iter().find_map(|place| exact(place).ok()).map(Ok);
        let found = found.or_else(|| places.iter().find_map(|place| near(place).transpose()));
        found.unwrap_or(Err(refusal))
    })
}

/// The paths that a URI may spell, divided by `/`. Some exporters do not encode, so a percent sign
/// may be part of the name.
fn names_in(uri: &str) -> Vec<String> {
    let uri = uri.replace('\\', "/");
    let path = after_scheme(&uri, "file:").map_or(&*uri, |rest| {
        let path = rest.strip_prefix("//").filter(|path| path.starts_with('/')).unwrap_or(rest);
        // A drive has a slash in front, as in `file:///C:/wood.png`.
        path.strip_prefix('/').filter(|path| path.get(1..2) == Some(":")).unwrap_or(path)
    });
    let decoded = percent_decode_str(path).decode_utf8_lossy().replace('\\', "/");
    let mut names = vec![decoded, path.to_owned()];
    names.dedup();
    names
}

fn after_scheme<'u>(uri: &'u str, scheme: &str) -> Option<&'u str> {
    let (start, rest) = uri.split_at_checked(scheme.len())?;
    start.eq_ignore_ascii_case(scheme).then_some(rest)
}

fn is_file_uri(uri: &str) -> bool {
    after_scheme(uri, "file:").is_some()
}

pub(crate) fn is_data(uri: &str) -> bool {
    after_scheme(uri, "data:").is_some()
}

/// Whether a viewer would fetch the URI from a network. One letter before the colon is a Windows
/// drive.
pub(crate) fn is_remote(uri: &str) -> bool {
    let is_scheme = |text: &str| {
        text.len() > 1
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    };
    let has_scheme = uri.split_once(':').is_some_and(|(before, _)| is_scheme(before));
    !is_data(uri) && !is_file_uri(uri) && (has_scheme || uri.starts_with("//"))
}

/// Whether these bytes stand in for a file that Git LFS has not fetched.
pub(crate) fn is_lfs_pointer(bytes: &[u8]) -> bool {
    bytes.starts_with(b"version https://git-lfs")
}

/// A data URI as a JSON string.
pub(crate) fn quoted_data_uri(media_type: &str, bytes: &[u8]) -> String {
    let mut text = format!("\"data:{media_type};base64,");
    STANDARD.encode_string(bytes, &mut text);
    text + "\""
}

/// The media type of an image in a format that glTF or one of its extensions allows.
pub(crate) fn image_type(bytes: &[u8]) -> Option<&'static str> {
    let signatures: [(usize, &[u8], &str); 6] = [
        (0, b"\x89PNG", "image/png"),
        (0, b"\xFF\xD8\xFF", "image/jpeg"),
        (8, b"WEBP", "image/webp"),
        (0, b"\xABKTX 20", "image/ktx2"),
        (4, b"ftypavi", "image/avif"),
        (0, b"DDS ", "image/vnd-ms.dds"),
    ];
    let has =
        |offset: usize, mark: &[u8]| bytes.get(offset..).is_some_and(|rest| rest.starts_with(mark));
    signatures.into_iter().find(|(offset, mark, _)| has(*offset, mark)).map(|signature| signature.2)
}
