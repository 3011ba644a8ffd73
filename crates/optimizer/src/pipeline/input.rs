//! Where a model comes from.

use std::path::{Path, PathBuf};

use meshtwin_document::{Document, Resolver, Source};

use crate::error::Error;
use crate::options::Options;

/// A model to read. Its content decides whether it is a GLB or JSON.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Input<'a> {
    /// A file, which may refer to others in its folder and below.
    Path(&'a Path),
    /// A file's bytes. They may refer to other files only in [`Options::resource_root`].
    Bytes(&'a [u8]),
    /// A file's bytes, with its name and a way to its other files.
    Memory {
        /// What errors call it.
        name: &'a str,
        /// The `.glb` or `.gltf`.
        bytes: &'a [u8],
        /// Supplies its buffers and images. Without one, they come from [`Options::resource_root`].
        resolver: Option<&'a dyn Resolver>,
    },
}

impl<'a> Input<'a> {
    /// Reads the model, and returns the real paths of the buffers, images and other files that it
    /// refers to.
    pub fn used_files(self, options: &Options) -> Result<Vec<PathBuf>, Error> {
        let source = self.open(options)?;
        let document = read(&source, options).map_err(self.blame())?;
        Ok(document.files().map(Path::to_owned).collect())
    }

    pub(crate) fn open(self, options: &'a Options) -> Result<Source<'a>, Error> {
        let file_system = &*options.file_system;
        let source = match self {
            Self::Path(path) => Source::open_in(file_system, path).map_err(self.blame())?,
            Self::Memory { bytes, resolver: Some(resolver), .. } => {
                Source::from_bytes(bytes).with_resolver(resolver)
            }
            Self::Bytes(bytes) | Self::Memory { bytes, .. } => Source::from_bytes(bytes),
        };
        Ok(source
            .with_file_system(file_system)
            .with_resource_root(options.resource_root.as_deref()))
    }

    /// Names this input in an error.
    pub(crate) fn blame(self) -> impl Fn(meshtwin_document::Error) -> Error {
        move |cause| Error::Model { path: self.name(), cause }
    }

    pub(crate) fn name(self) -> Option<PathBuf> {
        match self {
            Self::Path(path) => Some(path.to_owned()),
            Self::Memory { name, .. } => Some(name.into()),
            Self::Bytes(_) => None,
        }
    }
}

pub(crate) fn read<'a>(
    source: &'a Source<'a>,
    options: &Options,
) -> Result<Document<'a>, meshtwin_document::Error> {
    Document::read_with_labels(source, &options.label_extensions)
}
