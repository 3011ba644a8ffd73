//! What the crate needs of a file system, so that it also runs where the standard library has none.

use std::fmt::Debug;
use std::io::{self, Write};
use std::panic::RefUnwindSafe;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use crate::files::bytes::Bytes;

/// Where paths lead. [`Disk`](crate::Disk) is the usual one; the npm package has one over Node.js.
pub trait FileSystem: Debug + Send + Sync + RefUnwindSafe {
    /// What `path` is, once links have been followed.
    fn kind(&self, path: &Path) -> io::Result<FileKind>;

    /// The absolute path of something that exists, without links or dots.
    fn real_path(&self, path: &Path) -> io::Result<PathBuf>;

    /// What a symbolic link holds. Anything else is an error.
    fn link_target(&self, _link: &Path) -> io::Result<PathBuf> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// One spelling for each file, whether it exists yet or not.
    fn resolved(&self, path: &Path) -> PathBuf {
        if let Ok(real) = self.real_path(path) {
            return real;
        }
        if let Some(target) = missing_target(self, path) {
            return self.resolved(&target);
        }
        let Some(last @ (Component::Normal(_) | Component::ParentDir)) =
            path.components().next_back()
        else {
            return path.to_owned();
        };
        let mut whole = self.resolved(folder_of(path));
        if last == Component::ParentDir {
            whole.pop();
        } else {
            whole.push(last);
        }
        // A missing folder and a `..` may have cancelled.
        self.real_path(&whole).unwrap_or(whole)
    }

    /// The entries of a folder, in any order.
    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>>;

    /// All of a file.
    fn read(&self, path: &Path) -> io::Result<Contents>;

    /// The first `length` bytes of a file, or all of a shorter one.
    fn read_start(&self, path: &Path, length: usize) -> io::Result<Vec<u8>>;

    /// Writes a new hidden file in `folder`, which is created if it is missing, and returns its
    /// path. If that fails, no file is left.
    ///
    /// The file stands in for those of `predecessors` that exist: it gets the permissions that they
    /// all have and, where it may, the owner of the last. It reaches the disk before this returns.
    fn write_temporary(
        &self,
        folder: &Path,
        predecessors: &[PathBuf],
        write: &mut WriteContents,
    ) -> io::Result<PathBuf>;

    /// Writes to a device or a pipe.
    fn write_to_device(&self, path: &Path, write: &mut WriteContents) -> io::Result<()>;

    /// Gives a file another name in one step, replacing any file of that name.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;

    /// Removes a file.
    fn remove(&self, path: &Path) -> io::Result<()>;

    /// Whether the run that made this file with [`Self::write_temporary`] has ended. In doubt, it
    /// has not. It is asked only of names that begin with `.meshtwin-`.
    fn is_abandoned(&self, _temporary: &Path) -> bool {
        false
    }

    /// Lets time pass while another run holds a folder.
    fn wait(&self, time: Duration) {
        std::thread::sleep(time);
    }
}

/// Writes the contents of a file.
pub type WriteContents<'a> = dyn FnMut(&mut dyn Write) -> io::Result<()> + 'a;

/// What a path leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// A regular file.
    File,
    /// A folder.
    Folder,
    /// A device, a pipe or a socket.
    Special,
}

/// Something in a folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct FolderEntry {
    /// The folder's path, joined with the entry's name.
    pub path: PathBuf,
    /// Whether it is a folder itself. A link to one is not.
    pub is_folder: bool,
}

impl FolderEntry {
    /// An entry with these fields.
    pub fn new(path: PathBuf, is_folder: bool) -> Self {
        Self { path, is_folder }
    }
}

/// The bytes of a file, mapped or in memory.
pub struct Contents(pub(crate) Bytes<'static>);

impl From<Vec<u8>> for Contents {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Bytes::Memory(bytes.into()))
    }
}

impl AsRef<[u8]> for Contents {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Where `path` points, if it is a link to something that does not exist. The system reports a loop
/// of links as another error, so following these comes to an end.
fn missing_target(file_system: &(impl FileSystem + ?Sized), path: &Path) -> Option<PathBuf> {
    file_system.kind(path).err().filter(|error| error.kind() == io::ErrorKind::NotFound)?;
    Some(folder_of(path).join(file_system.link_target(path).ok()?))
}

/// The regular file that `path` leads to, or that writing through the link would create. If there
/// is neither, it is `path` itself.
pub(crate) fn file_behind(file_system: &dyn FileSystem, path: &Path) -> PathBuf {
    let resolved = file_system.resolved(path);
    let is_file = file_system.kind(&resolved).is_ok_and(|kind| kind == FileKind::File);
    if is_file || missing_target(file_system, path).is_some() { resolved } else { path.to_owned() }
}
