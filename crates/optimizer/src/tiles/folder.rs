//! Puts a tileset into a folder, so that a kill leaves the earlier one whole, and so that runs
//! into one folder take turns to replace it.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use meshtwin_document::{FileKind, FileSystem, FolderLock, StagedFiles, remove_abandoned_files};

use super::names;
use super::report::FileCounts;
use crate::error::Error;

pub(super) struct Folder<'f> {
    file_system: &'f dyn FileSystem,
    path: &'f Path,
    staged: StagedFiles<'f>,
    counts: FileCounts,
}

impl<'f> Folder<'f> {
    pub fn new(file_system: &'f dyn FileSystem, path: &'f Path) -> Result<Self, Error> {
        for folder in [path, &path.join(names::FOLDER)] {
            if file_system.kind(folder).is_ok_and(|kind| kind != FileKind::Folder) {
                return Err(cannot_write(folder, "it is not a folder"));
            }
            remove_abandoned_files(file_system, folder);
        }
        Ok(Self {
            file_system,
            path,
            staged: StagedFiles::new(file_system),
            counts: FileCounts::default(),
        })
    }

    /// A file that is there already is left alone, so that it keeps its date.
    pub fn add(&mut self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let path = self.path.join(names::FOLDER).join(name);
        if self.read(&path).is_some_and(|old| old.as_ref() == bytes) {
            self.counts.kept += 1;
            return self.staged.add_spare(&path, &mut |out| out.write_all(bytes)).map_err(unblamed);
        }
        self.counts.written += 1;
        self.staged.add(&path, &mut |out| out.write_all(bytes)).map_err(unblamed)
    }

    /// Replaces the tileset, and then removes its stale files. Those whose names are `needed` stay,
    /// and so do the real paths in `spared`.
    pub fn commit(
        mut self,
        tileset: &str,
        needed: &BTreeSet<String>,
        spared: &BTreeSet<PathBuf>,
    ) -> Result<FileCounts, Error> {
        let (path, mut last) = (self.path.join(names::TILESET), StagedFiles::new(self.file_system));
        if spared.contains(&self.file_system.resolved(&path)) {
            return Err(cannot_write(&path, "an input needs that file"));
        }
        last.add(&path, &mut |out| out.write_all(tileset.as_bytes())).map_err(unblamed)?;
        let tiles = std::mem::replace(&mut self.staged, StagedFiles::new(self.file_system));
        // To another run, tiles that are in place before their tileset would look stale.
        let _lock = FolderLock::acquire(self.file_system, self.path).map_err(unblamed)?;
        tiles.commit().and_then(|()| last.commit()).map_err(unblamed)?;

        for path in self.stale_files(needed, spared) {
            // The new tileset is whole, so a file that cannot be removed is no failure.
            self.counts.removed += u64::from(self.file_system.remove(&path).is_ok());
        }
        Ok(self.counts)
    }

    /// A file is ours if its name has our form and holds the hash of its content. It is stale if
    /// no tileset in the folder needs it, a renamed copy of an earlier one included.
    fn stale_files(&self, needed: &BTreeSet<String>, spared: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
        let list = |folder: &Path| {
            self.file_system.list(folder).unwrap_or_default().into_iter().map(|entry| entry.path)
        };
        let name_of =
            |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let is_spared =
            |path: &Path| self.file_system.real_path(path).is_ok_and(|real| spared.contains(&real));
        let is_ours = |path: &Path, name: &str| {
            names::hash_in(name).is_some_and(|hash| {
                self.read(path).is_some_and(|contents| names::hash(contents.as_ref()) == hash)
            })
        };
        let files = list(&self.path.join(names::FOLDER)).map(|path| (name_of(&path), path));
        let mut unused: Vec<(String, PathBuf)> = files
            .filter(|(name, path)| {
                !needed.contains(name) && is_ours(path, name) && !is_spared(path)
            })
            .collect();

        let is_other_tileset =
            |path: &PathBuf| name_of(path).ends_with(".json") && name_of(path) != names::TILESET;
        let mut readers: Vec<PathBuf> = list(self.path).filter(is_other_tileset).collect();
        while let Some(reader) = readers.pop().filter(|_| !unused.is_empty()) {
            let Some(bytes) = self.read(&reader) else { continue };
            let text = String::from_utf8_lossy(bytes.as_ref());
            let needed = unused.extract_if(.., |(name, _)| text.contains(name.as_str()));
            readers
                .extend(needed.filter(|(name, _)| !names::is_texture(name)).map(|(_, path)| path));
        }
        unused.into_iter().map(|(_, path)| path).collect()
    }

    fn read(&self, path: &Path) -> Option<meshtwin_document::Contents> {
        let is_file = self.file_system.kind(path).is_ok_and(|kind| kind == FileKind::File);
        is_file.then(|| self.file_system.read(path).ok())?
    }
}

fn cannot_write(path: &Path, why: &str) -> Error {
    let cause =
        meshtwin_document::Error::Write { path: path.to_owned(), cause: io::Error::other(why) };
    unblamed(cause)
}

fn unblamed(cause: meshtwin_document::Error) -> Error {
    Error::Tileset { path: None, problem: cause.to_string() }
}
