//! The bytes of a model, and where the files that it refers to come from.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::error::Error;
use crate::files::bytes::Bytes;
use crate::files::disk::Disk;
use crate::files::system::{FileSystem, file_behind, folder_of};

/// Supplies the buffers and images of a model in memory. A function of the path is one.
pub trait Resolver: Sync + RefUnwindSafe {
    /// The bytes of a file. `path` is relative to the model, decoded, and divided by `/`, as in
    /// `textures/old brick.png`.
    fn resolve(&self, path: &str) -> io::Result<Vec<u8>>;

    /// Whether paths may begin with `../`. Otherwise a model that names one is refused, so that a
    /// resolver that reads from a folder cannot be led out of it.
    fn allows_parent_folders(&self) -> bool {
        false
    }
}

impl<F: Fn(&str) -> io::Result<Vec<u8>> + Sync + RefUnwindSafe> Resolver for F {
    fn resolve(&self, path: &str) -> io::Result<Vec<u8>> {
        self(path)
    }
}

impl fmt::Debug for dyn Resolver + '_ {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Resolver")
    }
}

/// A `.glb` or `.gltf` that has not been parsed yet. Its content decides which it is.
pub struct Source<'a> {
    pub(crate) bytes: Bytes<'a>,
    pub(crate) origin: SourceOrigin<'a>,
    /// For an output that is read back before it is saved, its other files by name.
    pub(crate) unsaved_files: BTreeMap<String, Vec<u8>>,
}

/// Where the other files of a model are looked for.
#[derive(Clone)]
pub(crate) struct SourceOrigin<'a> {
    pub file_system: &'a dyn FileSystem,
    /// The model's folder and then, if the model is a link into another, that one.
    pub folders: Vec<PathBuf>,
    pub resource_root: Option<PathBuf>,
    /// If there is one, it is asked in place of the file system.
    pub resolver: Option<&'a dyn Resolver>,
    /// Otherwise images keep their URIs, as if they were on a network.
    pub reads_images: bool,
}

impl<'a> Source<'a> {
    /// Maps a file. It may refer to files in its own folder and below.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::open_in(&Disk, path)
    }

    /// Like [`Self::open`], in any file system.
    pub fn open_in(file_system: &'a dyn FileSystem, path: &Path) -> Result<Self, Error> {
        let contents = file_system.read(path).map_err(|cause| Error::Read { cause })?;
        let real_file = file_behind(file_system, path);
        let mut folders = [path, &real_file]
            .map(folder_of)
            .map(|folder| file_system.real_path(folder).unwrap_or(folder.to_owned()))
            .to_vec();
        folders.dedup();
        let mut source = Self::new(contents.0).with_file_system(file_system);
        source.origin.folders = folders;
        Ok(source)
    }

    /// A model in memory. It may refer to no file, unless it is given a resolver or a resource root.
    pub fn from_bytes(bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self::new(Bytes::Memory(bytes.into()))
    }

    fn new(bytes: Bytes<'a>) -> Self {
        let origin = SourceOrigin {
            file_system: &Disk,
            folders: Vec::new(),
            resource_root: None,
            resolver: None,
            reads_images: true,
        };
        Self { bytes, origin, unsaved_files: BTreeMap::new() }
    }

    /// Also allows files in `root` and below. A model in memory resolves its URIs there.
    #[must_use]
    pub fn with_resource_root(mut self, root: Option<&Path>) -> Self {
        self.origin.resource_root = root.map(Path::to_owned);
        self
    }

    /// Looks for the model's other files in this file system, and not on the disk.
    #[must_use]
    pub fn with_file_system(mut self, file_system: &'a dyn FileSystem) -> Self {
        self.origin.file_system = file_system;
        self
    }

    /// Leaves the files of images unread, so that an output names them by the same URIs.
    #[must_use]
    pub fn with_images_unread(mut self) -> Self {
        self.origin.reads_images = false;
        self
    }

    /// Asks `resolver` for the model's other files, and no file system.
    #[must_use]
    pub fn with_resolver(mut self, resolver: &'a dyn Resolver) -> Self {
        self.origin.resolver = Some(resolver);
        self
    }
}
