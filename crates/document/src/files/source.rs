//! The bytes of a model, and the files that it may refer to.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use memmap2::Mmap;

use crate::error::Error;

/// Bytes that are mapped, borrowed or owned.
pub(crate) enum Bytes<'a> {
    Mapped(Mmap),
    Memory(Cow<'a, [u8]>),
}

impl Bytes<'_> {
    pub fn of_file(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        if !file.metadata()?.is_file() {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            return Ok(Self::Memory(bytes.into()));
        }
        // SAFETY: the map is only read, and outputs replace files by renaming, never in place.
        // As with any mapped file, another program must not change it meanwhile.
        #[allow(unsafe_code)]
        let map = unsafe { Mmap::map(&file)? };
        Ok(Self::Mapped(map))
    }

    /// Lets the system take back the pages that have been read. They return when they are read again.
    pub fn release(&self) {
        #[cfg(unix)]
        if let Self::Mapped(map) = self {
            // SAFETY: the map is shared and read-only, so its pages come back with the same bytes.
            #[allow(unsafe_code)]
            let _only_a_hint = unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        }
    }
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Memory(bytes) => bytes,
        }
    }
}

/// A `.glb` or `.gltf` that has not been parsed yet. Its content decides which it is.
pub struct Source<'a> {
    pub(crate) bytes: Bytes<'a>,
    pub(crate) folder: Option<PathBuf>,
    pub(crate) resource_root: Option<PathBuf>,
}

impl<'a> Source<'a> {
    /// Maps a file. It may refer to files in its own folder and below.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let bytes = Bytes::of_file(path).map_err(|cause| Error::Read { cause })?;
        Ok(Self { bytes, folder: Some(folder_of(path).to_owned()), resource_root: None })
    }

    /// A model in memory. It may refer to no file, unless it is given a resource root.
    pub fn from_bytes(bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { bytes: Bytes::Memory(bytes.into()), folder: None, resource_root: None }
    }

    /// Also allows files in `root` and below. A model in memory resolves its URIs there.
    #[must_use]
    pub fn with_resource_root(mut self, root: Option<&Path>) -> Self {
        self.resource_root = root.map(Path::to_owned);
        self
    }
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
