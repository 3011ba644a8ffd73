//! Turns URIs into bytes, without the network and without leaving the allowed folders.

use std::io;
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use crate::error::Error;
use crate::files::source::{Bytes, Source};

const LENIENT_BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// The content of a URI.
pub(crate) struct Resource<'a> {
    pub bytes: Bytes<'a>,
    /// The canonical path, if it is a file of its own.
    pub path: Option<PathBuf>,
}

impl Source<'_> {
    pub(crate) fn resource(&self, uri: &str, at: String) -> Result<Resource<'static>, Error> {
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
        let path = self.locate(uri, &at)?;
        match Bytes::of_file(&path) {
            Ok(bytes) => Ok(Resource { bytes, path: Some(path) }),
            Err(cause) => Err(Error::MissingResource { at, uri: uri.to_owned(), cause }),
        }
    }

    fn locate(&self, uri: &str, at: &str) -> Result<PathBuf, Error> {
        let place = || (at.to_owned(), uri.to_owned());
        let missing =
            |cause: io::Error| Error::MissingResource { at: place().0, uri: place().1, cause };
        if is_remote(uri) {
            return Err(Error::Remote { at: place().0, uri: place().1 });
        }
        let Some(base) = self.folder.as_ref().or(self.resource_root.as_ref()) else {
            return Err(Error::NoFolder { at: place().0, uri: place().1 });
        };
        let base = base.canonicalize().map_err(missing)?;
        let root = self.resource_root.as_ref().and_then(|root| root.canonicalize().ok());
        let allowed = |path: PathBuf| {
            let inside = path.starts_with(&base) || root.iter().any(|root| path.starts_with(root));
            inside
                .then_some(path)
                .ok_or_else(|| Error::OutsideRoot { at: place().0, uri: place().1 })
        };
        // Checked before the disk is touched, so that the answer does not reveal what exists
        // outside, and again after links have been followed.
        let find = |name: &str| {
            let path = allowed(without_dots(&base.join(name.replace('\\', "/"))))?;
            allowed(path.canonicalize().map_err(missing)?)
        };
        // Some exporters do not encode, so a percent sign may be part of the name.
        let decoded = percent_decode_str(uri).decode_utf8_lossy();
        let path = find(&decoded).or_else(|error| find(uri).map_err(|_| error))?;
        if path.is_file() { Ok(path) } else { Err(missing(io::Error::other("not a regular file"))) }
    }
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
