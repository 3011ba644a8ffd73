//! Turns URIs into bytes, without the network and without leaving the allowed folders.

use std::io;
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use crate::error::Error;
use crate::files::bytes::Bytes;
use crate::files::source::{Resolver, Source, SourceOrigin};
use crate::files::system::FileKind;

const LENIENT_BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// The content of a URI.
pub(crate) struct Resource<'a> {
    pub bytes: Bytes<'a>,
    /// If it is a file of its own, its real path, or the path that a resolver was asked for.
    pub path: Option<PathBuf>,
}

/// Why a file was not loaded.
enum Refusal {
    Missing(io::Error),
    OutsideRoot,
    NoFolder,
}

impl Source<'_> {
    pub(crate) fn resource(&self, uri: &str, at: String) -> Result<Resource<'_>, Error> {
        if let Some(data) = data_of(uri) {
            let bytes = match data.split_once(',') {
                Some((header, text)) if header.ends_with(";base64") => LENIENT_BASE64
                    .decode(text)
                    .map_err(|cause| Error::invalid(at, format!("damaged base64: {cause}")))?,
                Some((_, text)) => percent_decode_str(text).collect(),
                None => return Err(Error::invalid(at, "the data URI has no comma")),
            };
            return Ok(Resource { bytes: Bytes::Memory(bytes.into()), path: None });
        }
        let uri = uri.to_owned();
        if is_remote(&uri) {
            return Err(Error::Remote { at, uri });
        }
        // Some exporters do not encode, so a percent sign may be part of the name.
        let decoded = percent_decode_str(&uri).decode_utf8_lossy();
        let found = match self.file(&decoded) {
            Err(refusal) if decoded != uri => self.file(&uri).map_err(|_| refusal),
            found => found,
        };
        found.map_err(|refusal| match refusal {
            Refusal::Missing(cause) => Error::MissingResource { at, uri, cause },
            Refusal::OutsideRoot => Error::OutsideRoot { at, uri },
            Refusal::NoFolder => Error::NoFolder { at, uri },
        })
    }

    /// The real paths of the files that a URI may mean. None of them is opened.
    pub(crate) fn files_at(&self, uri: &str) -> Vec<PathBuf> {
        let SourceOrigin { file_system, folders, .. } = &self.origin;
        let mut paths = Vec::new();
        for folder in folders {
            for name in [&*percent_decode_str(uri).decode_utf8_lossy(), uri] {
                paths.extend(file_system.real_path(&folder.join(name.replace('\\', "/"))).ok());
            }
        }
        paths.dedup();
        paths
    }

    fn file(&self, name: &str) -> Result<Resource<'_>, Refusal> {
        let name = name.replace('\\', "/");
        if let Some(bytes) = self.unsaved_files.get(&name) {
            return Ok(Resource { bytes: Bytes::Memory(bytes.into()), path: Some(name.into()) });
        }
        let SourceOrigin { folders, resource_root, resolver, .. } = &self.origin;
        if let Some(resolver) = resolver {
            return resolve(*resolver, &name);
        }
        let first = folders.first().or(resource_root.as_ref()).ok_or(Refusal::NoFolder)?;
        self.file_in(first, &name).or_else(|refusal| match folders.get(1) {
            Some(behind_link) => self.file_in(behind_link, &name).map_err(|_| refusal),
            None => Err(refusal),
        })
    }

    fn file_in(&self, folder: &Path, name: &str) -> Result<Resource<'static>, Refusal> {
        let SourceOrigin { file_system, resource_root, .. } = &self.origin;
        let folder = file_system.real_path(folder).map_err(Refusal::Missing)?;
        let root = resource_root.as_ref().and_then(|root| file_system.real_path(root).ok());
        let allowed = |path: PathBuf| {
            let inside =
                path.starts_with(&folder) || root.iter().any(|root| path.starts_with(root));
            inside.then_some(path).ok_or(Refusal::OutsideRoot)
        };
        // Checked before the disk is touched, so that the answer does not reveal what exists
        // outside, and again after links have been followed.
        let path = allowed(without_dots(&folder.join(name)))?;
        let path = allowed(file_system.real_path(&path).map_err(Refusal::Missing)?)?;
        if file_system.kind(&path).map_err(Refusal::Missing)? != FileKind::File {
            return Err(Refusal::Missing(io::Error::other("not a regular file")));
        }
        let contents = file_system.read(&path).map_err(Refusal::Missing)?;
        Ok(Resource { bytes: contents.0, path: Some(path) })
    }
}

fn resolve(resolver: &dyn Resolver, name: &str) -> Result<Resource<'static>, Refusal> {
    let mut steps = Vec::new();
    for step in name.split('/') {
        match step {
            "" | "." => {}
            ".." if steps.last().is_some_and(|last| *last != "..") => _ = steps.pop(),
            _ => steps.push(step),
        }
    }
    let path = steps.join("/");
    let has_drive = path.as_bytes().get(1) == Some(&b':');
    let climbs = steps.first() == Some(&"..");
    if name.starts_with('/') || has_drive || (climbs && !resolver.allows_parent_folders()) {
        return Err(Refusal::OutsideRoot);
    }
    let bytes = resolver.resolve(&path).map_err(Refusal::Missing)?;
    Ok(Resource { bytes: Bytes::Memory(bytes.into()), path: Some(path.into()) })
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}

fn data_of(uri: &str) -> Option<&str> {
    uri.split_at_checked(5)
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("data:"))
        .map(|it| it.1)
}

pub(crate) fn is_data(uri: &str) -> bool {
    data_of(uri).is_some()
}

/// Whether the URI has a scheme or a host. One letter before the colon is a Windows drive.
pub(crate) fn is_remote(uri: &str) -> bool {
    let is_scheme = |text: &str| {
        text.len() > 1
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    };
    let has_scheme = uri.split_once(':').is_some_and(|(before, _)| is_scheme(before));
    !is_data(uri) && (has_scheme || uri.starts_with("//") || uri.starts_with("\\\\"))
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
        |offset: usize, mark: &[u8]| bytes.get(offset..).is_some_and(|it| it.starts_with(mark));
    signatures.into_iter().find(|(offset, mark, _)| has(*offset, mark)).map(|it| it.2)
}
