//! Writes files so that a full disk or a kill leaves the earlier ones whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::files::source::{Bytes, Source, folder_of};
use crate::json::Object;
use crate::write::output::{Container, HASH_DIGITS, Output};

/// Writes beside `path` and then renames, so that `path` holds either its old content or all of
/// the new. Missing folders are created.
#[doc(hidden)]
pub fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    try_replace(path, write).map_err(|cause| Error::Write { path: path.to_owned(), cause })
}

fn try_replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let write_all = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 18, file);
        write(&mut out).and_then(|()| out.flush())
    };
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|it| !it.is_file()) {
        // A device or a pipe must not be replaced by a file.
        return write_all(&File::create(path)?);
    }
    let path = if existing.is_some() { path.canonicalize()? } else { path.to_owned() };
    fs::create_dir_all(folder_of(&path))?;
    // Made by `File`, so that it gets the usual permissions and not those of a secret.
    let temporary = (tempfile::Builder::new().prefix(".meshtwin-").suffix(".tmp"))
        .make_in(folder_of(&path), |path| File::create_new(path))?;
    write_all(temporary.as_file())?;
    if let Some(existing) = existing {
        temporary.as_file().set_permissions(existing.permissions())?;
        // Some file systems report a full disk only now, and there is something to lose.
        temporary.as_file().sync_data()?;
    }
    temporary.persist(&path).map(drop).map_err(|error| error.error)
}

/// The container for an output at `path`, given the input's `own`.
pub(crate) fn container_for(source: &Source, own: Container, path: &Path) -> Container {
    let has_ending =
        |ending: &str| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending));
    if has_ending("glb") || own == Container::Glb && !has_ending("gltf") {
        return Container::Glb;
    }
    let [ours, theirs] =
        [source.folder.as_deref(), Some(folder_of(path))].map(|it| it?.canonicalize().ok());
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    match own {
        Container::Embedded => own,
        _ => Container::Separate { stem, keeps_image_uris: ours.is_some() && ours == theirs },
    }
}

impl Output<'_> {
    /// Writes all its files, the main one last, at `path`. Then it removes the buffer that an
    /// earlier save at `path` wrote. Files to `spare` are neither replaced nor removed.
    pub fn save<'p>(
        &self,
        path: &Path,
        spare: impl Iterator<Item = &'p Path>,
    ) -> Result<(), Error> {
        let spare: Vec<&Path> = spare.collect();
        if path.canonicalize().is_ok_and(|it| spare.contains(&&*it)) {
            return Err(Error::Write {
                path: path.to_owned(),
                cause: io::Error::other("the input needs that file"),
            });
        }
        let mut outdated = if self.files.is_empty() { Vec::new() } else { own_buffers(path) };
        for (name, data) in &self.files {
            let file = folder_of(path).join(name);
            replace_file(&file, |out| data.write_to(out))?;
            outdated.retain(|old| file.canonicalize().is_ok_and(|new| new != *old));
        }
        replace_file(path, |out| self.write_to(out))?;
        outdated.retain(|old| !spare.contains(&&**old));
        // The new output is whole, so a buffer that cannot be removed is no failure.
        outdated.iter().for_each(|old| _ = fs::remove_file(old));
        Ok(())
    }
}

/// The buffers of the `.gltf` at `path` that are named as this crate would name them.
fn own_buffers(path: &Path) -> Vec<PathBuf> {
    let bytes = path.is_file().then(|| Bytes::of_file(path).ok()).flatten();
    let root = Object::parse(bytes.as_deref().and_then(|it| str::from_utf8(it).ok()).unwrap_or(""));
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let own = |buffer: crate::Raw| {
        let uri: String = Object::of(Some(buffer)).get("uri")?;
        let name = percent_encoding::percent_decode_str(&uri).decode_utf8().ok()?;
        let hash = name.strip_prefix(&*stem)?.strip_prefix('.')?.strip_suffix(".bin")?;
        let is_hash =
            hash.len() == HASH_DIGITS && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hash.then(|| Some(folder_of(path).canonicalize().ok()?.join(&*name)))?
    };
    root.get::<Vec<crate::Raw>>("buffers").unwrap_or_default().into_iter().filter_map(own).collect()
}
