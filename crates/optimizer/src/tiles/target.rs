//! Where a tileset goes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use meshtwin_document::Document;

use super::folder::Folder;
use super::names;
use super::report::FileCounts;
use crate::error::Error;
use crate::options::Options;
use crate::pipeline::Input;

/// Where a tileset goes.
#[non_exhaustive]
pub enum TileTarget<'a> {
    /// A folder, which gets `tileset.json` and a folder `tiles`. A tileset that is there stays whole
    /// until the new one is, and then its tiles that are no longer needed are removed.
    Folder(&'a Path),
    /// Receives the same files, by their paths within that folder.
    Memory(&'a mut BTreeMap<String, Vec<u8>>),
}

/// The tiles and textures so far.
pub(super) struct Files<'f> {
    options: &'f Options,
    destination: TileDestination<'f>,
    /// By their paths. They are held only for a target in memory, or to be verified.
    pub held: BTreeMap<String, Vec<u8>>,
    names: BTreeSet<String>,
    /// The real paths of the inputs and their files.
    spared: BTreeSet<PathBuf>,
    pub size: u64,
}

enum TileDestination<'f> {
    Folder(Folder<'f>),
    Memory(&'f mut BTreeMap<String, Vec<u8>>),
}

impl<'f> Files<'f> {
    pub fn new<'t: 'f>(target: TileTarget<'t>, options: &'f Options) -> Result<Self, Error> {
        let destination = match target {
            TileTarget::Folder(path) => {
                TileDestination::Folder(Folder::new(&*options.file_system, path)?)
            }
            TileTarget::Memory(files) => TileDestination::Memory(files),
        };
        let (held, names, spared) = Default::default();
        Ok(Self { options, destination, held, names, spared, size: 0 })
    }

    /// Keeps an input's files from being replaced or removed.
    pub fn spare(&mut self, input: Input, document: &Document) {
        self.spared.extend(document.files().map(Path::to_owned));
        if let Input::Path(path) = input {
            self.spared.extend(self.options.file_system.real_path(path));
        }
    }

    /// Equal files have one name, and are stored once.
    pub fn add(&mut self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        if !self.names.insert(name.to_owned()) {
            return Ok(());
        }
        self.size += bytes.len() as u64;
        if self.options.verify || matches!(self.destination, TileDestination::Memory(_)) {
            self.held.insert(names::uri(name), bytes.to_vec());
        }
        match &mut self.destination {
            TileDestination::Folder(folder) => folder.add(name, bytes),
            TileDestination::Memory(_) => Ok(()),
        }
    }

    pub fn commit(mut self, tileset: String) -> Result<FileCounts, Error> {
        match self.destination {
            TileDestination::Folder(folder) => folder.commit(&tileset, &self.names, &self.spared),
            TileDestination::Memory(files) => {
                self.held.insert(names::TILESET.to_owned(), tileset.into_bytes());
                *files = self.held;
                Ok(FileCounts { written: self.names.len() as u64, ..FileCounts::default() })
            }
        }
    }
}
