//! The operating system's files.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use memmap2::Mmap;

use crate::files::bytes::Bytes;
use crate::files::system::{Contents, FileKind, FileSystem, FolderEntry, WriteContents};
use crate::files::temporary::{self, STAGED_ENDING};

const WRITE_BUFFER_BYTES: usize = 1 << 18;

/// The operating system's files. Those that are read whole are mapped into memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Disk {
    /// Removes every file that this process has staged, and calls `exit` before any thread can
    /// stage or commit another. It is for a program that has been told to stop.
    pub fn discard_staged_files_and(exit: impl FnOnce()) {
        let held = temporary::held();
        for path in held.iter() {
            // The next run clears a file that stays.
            _ = fs::remove_file(path);
        }
        exit();
    }
}

impl FileSystem for Disk {
    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        Ok(match fs::metadata(path)? {
            metadata if metadata.is_file() => FileKind::File,
            metadata if metadata.is_dir() => FileKind::Folder,
            _ => FileKind::Special,
        })
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        path.canonicalize()
    }

    fn link_target(&self, link: &Path) -> io::Result<PathBuf> {
        link.read_link()
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let entry = entry?;
            Ok(FolderEntry::new(entry.path(), entry.file_type()?.is_dir()))
        };
        fs::read_dir(folder)?.map(describe).collect()
    }

    fn read(&self, path: &Path) -> io::Result<Contents> {
        let mut file = File::open(path)?;
        if !file.metadata()?.is_file() {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            return Ok(bytes.into());
        }
        // SAFETY: the map is only read, and outputs replace files by renaming, never in place.
        // As with any mapped file, another program must not change it meanwhile.
        #[allow(unsafe_code)]
        let map = unsafe { Mmap::map(&file)? };
        Ok(Contents(Bytes::Mapped(map)))
    }

    fn read_start(&self, path: &Path, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(path)?.take(length as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn write_temporary(
        &self,
        folder: &Path,
        predecessors: &[PathBuf],
        write: &mut WriteContents,
    ) -> io::Result<PathBuf> {
        let existing: Vec<Metadata> =
            predecessors.iter().filter_map(|path| fs::metadata(path).ok()).collect();
        let permissions = existing.iter().map(Metadata::permissions).reduce(stricter);
        fs::create_dir_all(folder)?;
        let (file, path) = create_temporary(folder, permissions.as_ref())?;
        if let Some(last) = existing.last() {
            inherit_owner(&file, last);
        }
        // The closure takes the file, so that it is closed before it may have to be removed.
        let written = write_buffered(&file, write).and_then(move |()| {
            let Some(permissions) = permissions else { return Ok(()) };
            file.set_permissions(permissions)?;
            // Some file systems report a full disk only now, and there is something to lose.
            file.sync_data()
        });
        written.inspect_err(|_| _ = self.remove(&path))?;
        Ok(path)
    }

    fn write_to_device(&self, path: &Path, write: &mut WriteContents) -> io::Result<()> {
        write_buffered(&File::create(path)?, write)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut held = temporary::held();
        fs::rename(from, to)?;
        if held.remove(from) && temporary::is_temporary(to) {
            held.insert(to.to_owned());
        }
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let mut held = temporary::held();
        held.remove(path);
        fs::remove_file(path)
    }

    fn is_abandoned(&self, temporary: &Path) -> bool {
        temporary::is_abandoned(temporary)
    }
}

fn create_temporary(
    folder: &Path,
    permissions: Option<&Permissions>,
) -> io::Result<(File, PathBuf)> {
    let (prefix, suffix) = (temporary::own_prefix(), format!(".{STAGED_ENDING}"));
    let mut held = temporary::held();
    let created = (tempfile::Builder::new().prefix(&prefix).suffix(&suffix))
        .make_in(folder, |path| create_new(path, permissions))?;
    let (file, path) = created.into_parts();
    let path = path.keep().map_err(|error| error.error)?;
    held.insert(path.clone());
    Ok((file, path))
}

fn write_buffered(file: &File, write: &mut WriteContents) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(WRITE_BUFFER_BYTES, file);
    write(&mut out)?;
    out.flush()
}

/// A private file is private from its first byte. Any other gets the usual permissions.
#[cfg(unix)]
fn create_new(path: &Path, permissions: Option<&Permissions>) -> io::Result<File> {
    use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
    let mut options = File::options();
    if let Some(permissions) = permissions {
        options.mode(permissions.mode());
    }
    options.write(true).create_new(true).open(path)
}

#[cfg(not(unix))]
fn create_new(path: &Path, _: Option<&Permissions>) -> io::Result<File> {
    File::create_new(path)
}

/// A build that runs as root must not take a private file from its owner.
#[cfg(unix)]
fn inherit_owner(file: &File, predecessor: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    // Other users may only pass on the group, and not always that.
    _ = fchown(file, None, Some(predecessor.gid()));
    _ = fchown(file, Some(predecessor.uid()), None);
}

#[cfg(not(unix))]
fn inherit_owner(_: &File, _: &Metadata) {}

#[cfg(unix)]
fn stricter(a: Permissions, b: Permissions) -> Permissions {
    use std::os::unix::fs::PermissionsExt;
    Permissions::from_mode(a.mode() & b.mode())
}

#[cfg(not(unix))]
fn stricter(a: Permissions, b: Permissions) -> Permissions {
    if a.readonly() { a } else { b }
}
