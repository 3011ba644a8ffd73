//! Embeds the files that extensions name, so that the output works wherever it is written.

use crate::files::resources::quoted_data_uri;
use crate::model::storage::Storage;
use crate::references;

/// `root` is the text of the output's top-level members.
pub(super) fn embed(storage: &Storage, root: &str) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for uri in references::linked_files(root) {
        if let Some(resource) = storage.linked_files.get(uri) {
            let start = references::offset_in(root, uri);
            text += &root[copied..start];
            text += &quoted_data_uri("application/octet-stream", &resource.bytes);
            copied = start + uri.len();
        }
    }
    text + &root[copied..]
}
