//! Embeds the files that extensions name, so that the output works wherever it is written.

use percent_encoding::percent_decode_str;

use crate::files::resources::quoted_data_uri;
use crate::json::Object;
use crate::model::storage::StoredBytes;
use crate::references::{self, LinkedFile};

/// A data URI has no file name, so its media type must say what it holds.
const MEDIA_TYPES: [(&str, &str); 7] = [
    ("ies", "application/x-ies-lm-63"),
    ("mbsdf", "application/vnd.mdl-mbsdf"),
    ("mdl", "application/vnd.mdl"),
    ("mp3", "audio/mpeg"),
    ("ogg", "audio/ogg"),
    ("opus", "audio/ogg"),
    ("wav", "audio/wav"),
];

/// `root` is the text of the output's top-level members.
pub(crate) fn embed(storage: &StoredBytes, root: &str) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for file in references::linked_files(root) {
        if let Some(resource) = storage.linked_files.get(&file.uri) {
            let start = references::offset_in(root, file.holder);
            text += &root[copied..start];
            text += &with_data(&file, &resource.bytes);
            copied = start + file.holder.len();
        }
    }
    text + &root[copied..]
}

fn with_data(file: &LinkedFile, bytes: &[u8]) -> String {
    let ending = file.uri.rsplit('.').next().unwrap_or_default();
    let known = MEDIA_TYPES.iter().find(|(known, _)| ending.eq_ignore_ascii_case(known));
    let media_type = known.map_or("application/octet-stream", |(_, media_type)| media_type);
    let mut holder = Object::parse(file.holder);
    holder.set_text(file.place.key, quoted_data_uri(media_type, bytes));
    if let Some(key) = file.place.path_key {
        holder.set(key, percent_decode_str(&file.uri).decode_utf8_lossy());
    }
    holder.to_string()
}
