//! Removes the buffer of an output that has been replaced, unless another model still needs it.

use std::io;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::files::resources::{WINDOWS_SHARE, is_data, is_remote};
use crate::files::system::{FileKind, FileSystem, folder_of};
use crate::json::{Object, Raw};

/// Hexadecimal digits of the content hash in the name of a separate file.
pub(crate) const HASH_DIGITS: usize = 12;
/// In a folder with more files than this, outdated buffers stay. Each removal reads the start of
/// every file, so a run over the whole folder would take time in the square of their number.
const MOST_NEIGHBOURS: usize = 1000;
/// A GLB's header and that of its JSON chunk, whose length is the fourth word.
const GLB_HEADERS: usize = 20;
/// Enough to get past the blank space before a JSON file's first brace.
const PEEK_BYTES: usize = 512;

/// The files that hold the buffers of the model at `path`. Without a model there, none.
pub(crate) fn buffers_of(file_system: &dyn FileSystem, path: &Path) -> Vec<PathBuf> {
    let json = json_of(file_system, path).unwrap_or_default();
    let root = Object::parse(str::from_utf8(&json).unwrap_or("").trim_start_matches('\u{FEFF}'));
    let file = |buffer: Raw| {
        let uri: String = Object::of(Some(buffer)).get("uri")?;
        let is_file = !is_data(&uri) && !is_remote(&uri) && !uri.starts_with(WINDOWS_SHARE);
        is_file.then(|| folder_of(path).join(&*percent_decode_str(&uri).decode_utf8_lossy()))
    };
    root.get::<Vec<Raw>>("buffers").unwrap_or_default().into_iter().filter_map(file).collect()
}

/// Whether `buffer` lies and is named as this crate would have saved it for `model`.
pub(crate) fn was_saved_for(model: &Path, buffer: &Path) -> bool {
    let is_hash =
        |text: &str| text.len() == HASH_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let without_ending = buffer.with_extension("");
    folder_of(buffer) == folder_of(model)
        && buffer.extension().is_some_and(|ending| ending == "bin")
        && without_ending.file_stem() == model.file_stem()
        && hash_in(buffer).is_some_and(is_hash)
}

fn hash_in(buffer: &Path) -> Option<&str> {
    Path::new(buffer.file_stem()?).extension()?.to_str()
}

/// Another run may be about to save a model with the same buffer. It stages the model before it
/// puts the buffer in place. So the buffer is moved aside and the folder is searched again: either
/// that model shows up now, or its own copy of the buffer is yet to come.
pub(crate) fn remove_unless_needed(file_system: &dyn FileSystem, buffer: &Path) -> io::Result<()> {
    if may_be_needed(file_system, buffer) {
        return Ok(());
    }
    let aside = file_system.write_temporary(folder_of(buffer), &[], &mut |_| Ok(()))?;
    if file_system.rename(buffer, &aside).is_ok() && may_be_needed(file_system, buffer) {
        return file_system.rename(&aside, buffer);
    }
    file_system.remove(&aside)
}

/// Whether a model beside `buffer` names it, under any ending. In doubt, one does.
fn may_be_needed(file_system: &dyn FileSystem, buffer: &Path) -> bool {
    let (Some(hash), Ok(entries)) = (hash_in(buffer), file_system.list(folder_of(buffer))) else {
        return true;
    };
    // The hash is spelled the same however the rest of the URI is encoded.
    let names_it = |json: Vec<u8>| String::from_utf8_lossy(&json).contains(hash);
    let mut neighbours = entries.iter().filter(|entry| !entry.is_folder);
    entries.len() > MOST_NEIGHBOURS
        || neighbours.any(|entry| json_of(file_system, &entry.path).map_or(true, names_it))
}

/// The JSON of a model. It is empty for any other kind of file.
fn json_of(file_system: &dyn FileSystem, path: &Path) -> io::Result<Vec<u8>> {
    if file_system.kind(path)? != FileKind::File {
        return Ok(Vec::new());
    }
    let start = file_system.read_start(path, PEEK_BYTES)?;
    if let Some(&[b'g', b'l', b'T', b'F', .., a, b, c, d, _, _, _, _]) =
        start.first_chunk::<GLB_HEADERS>()
    {
        let length = u32::from_le_bytes([a, b, c, d]) as usize;
        let bytes = file_system.read_start(path, GLB_HEADERS.saturating_add(length))?;
        return Ok(bytes.get(GLB_HEADERS..).unwrap_or_default().to_vec());
    }
    let text = start.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&start);
    match text.trim_ascii_start().first() {
        Some(b'{') => file_system.read_start(path, usize::MAX),
        _ => Ok(Vec::new()),
    }
}
