//! Where a result goes.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use meshtwin_document::{Container, Document, FileSystem, Output, StagedFiles};

use super::input::Input;
use crate::error::Error;

/// Where the result goes.
#[non_exhaustive]
pub enum Target<'a> {
    /// A file, which is replaced only once the result is whole. It may be the input. An ending of
    /// `.glb` or `.gltf` chooses the container.
    Path(&'a Path),
    /// A stream, in the input's container. JSON gets its buffers and images embedded.
    Writer(&'a mut dyn Write),
    /// Nowhere: only the report is wanted.
    Nowhere,
    /// Memory.
    Memory {
        /// With a name, the files are those that [`Target::Path`] would write into an empty folder.
        /// Without, there is one, as for [`Target::Writer`].
        name: Option<&'a str>,
        /// Receives the result.
        files: &'a mut OutputFiles,
    },
}

/// A result in memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OutputFiles {
    /// The `.glb` or `.gltf`.
    pub main: Vec<u8>,
    /// The buffer and images that go beside a `.gltf`, by name.
    pub others: BTreeMap<String, Vec<u8>>,
}

impl Target<'_> {
    pub(super) fn container(&self, document: &Document) -> Container {
        match (self, document.container("model")) {
            (Self::Path(path), _) => document.container_for(path),
            (Self::Memory { name: Some(name), .. }, _) => document.container_named(name),
            (Self::Writer(_) | Self::Memory { .. }, Container::Separate { .. }) => {
                Container::Embedded
            }
            (_, own) => own,
        }
    }

    /// Writes the output. Files are only staged, and replace nothing until they are committed.
    pub(super) fn write<'f>(
        self,
        output: &Output,
        input: Input,
        document: &Document,
        file_system: &'f dyn FileSystem,
    ) -> Result<StagedFiles<'f>, Error> {
        match self {
            Self::Path(path) => {
                return output.stage(file_system, path, document.files()).map_err(input.blame());
            }
            Self::Writer(out) => {
                output.write_to(out).and_then(|()| out.flush()).map_err(Error::Stream)?;
            }
            Self::Memory { files, .. } => {
                let others = output.other_files().map(|(name, bytes)| (name.to_owned(), bytes));
                *files = OutputFiles { main: output.to_vec(), others: others.collect() };
            }
            Self::Nowhere => {}
        }
        Ok(StagedFiles::new(file_system))
    }
}
