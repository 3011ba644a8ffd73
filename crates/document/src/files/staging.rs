//! Writes files so that a full disk or a kill leaves the earlier ones whole.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::error::Error;
use crate::files::lock::remove_abandoned_files;
use crate::files::outdated;
use crate::files::system::{FileKind, FileSystem, WriteContents, file_behind, folder_of};

/// Files that have been written whole under temporary names, and have replaced nothing yet.
/// Dropping this removes them.
#[must_use = "nothing is replaced until `commit` is called"]
pub struct StagedFiles<'a> {
    file_system: &'a dyn FileSystem,
    files: Vec<StagedFile>,
    /// Buffers of the output that is being replaced.
    pub(crate) outdated_buffers: Vec<PathBuf>,
}

struct StagedFile {
    temporary: PathBuf,
    /// The path as it was given, for messages.
    shown: PathBuf,
    /// Where that path leads.
    real: PathBuf,
    /// Whether the file is left out if another already has its path at the time of the commit.
    is_spare: bool,
}

impl<'a> StagedFiles<'a> {
    /// No files yet.
    pub fn new(file_system: &'a dyn FileSystem) -> Self {
        Self { file_system, files: Vec::new(), outdated_buffers: Vec::new() }
    }

    /// Writes the file that will take the place and the permissions of `path`, or of the file that
    /// `path` links to. A device or a pipe cannot be replaced, and is written to at once.
    pub fn add(&mut self, path: &Path, write: &mut WriteContents) -> Result<(), Error> {
        self.add_in_place_of(path, &[], write)
    }

    /// Writes a copy of the file at `path`, which takes its place only if another run has removed
    /// that by the time of the commit. Otherwise the file is not touched.
    pub fn add_spare(&mut self, path: &Path, write: &mut WriteContents) -> Result<(), Error> {
        let temporary = (self.file_system.write_temporary(folder_of(path), &[], write))
            .map_err(|cause| Error::Write { path: path.to_owned(), cause })?;
        let (shown, real) = (path.to_owned(), path.to_owned());
        self.files.push(StagedFile { temporary, shown, real, is_spare: true });
        Ok(())
    }

    /// Like [`Self::add`], for a file that is also no more open than any of `predecessors`.
    pub(crate) fn add_in_place_of(
        &mut self,
        path: &Path,
        predecessors: &[PathBuf],
        write: &mut WriteContents,
    ) -> Result<(), Error> {
        let failed = |cause| Error::Write { path: path.to_owned(), cause };
        let kind = self.file_system.kind(&self.file_system.resolved(path));
        if kind.is_ok_and(|kind| kind != FileKind::File) {
            return self.file_system.write_to_device(path, write).map_err(failed);
        }
        let real = file_behind(self.file_system, path);
        clear_once(self.file_system, folder_of(&real));
        let predecessors = [predecessors, std::slice::from_ref(&real)].concat();
        let temporary = self
            .file_system
            .write_temporary(folder_of(&real), &predecessors, write)
            .map_err(failed)?;
        self.files.push(StagedFile { temporary, shown: path.to_owned(), real, is_spare: false });
        Ok(())
    }

    /// Gives each file its name, in the reverse of the order in which they were added. So a file
    /// that is added before those that it refers to never appears without them.
    ///
    /// Windows does not replace a file that is mapped, so drop any [`Source`](crate::Source) of
    /// these paths first.
    pub fn commit(mut self) -> Result<(), Error> {
        while let Some(StagedFile { temporary, shown, real, is_spare }) = self.files.last() {
            let failed = |cause| Error::Write { path: shown.clone(), cause };
            if *is_spare && self.file_system.kind(real).is_ok() {
                self.file_system.remove(temporary).map_err(failed)?;
            } else {
                self.file_system.rename(temporary, real).map_err(failed)?;
            }
            self.files.pop();
        }
        for buffer in &self.outdated_buffers {
            // The new output is whole, so a buffer that cannot be removed is no failure.
            _ = outdated::remove_unless_needed(self.file_system, buffer);
        }
        Ok(())
    }
}

/// Clears what killed runs have left in a folder, when this process first writes to it. To list it
/// for each of many outputs would take time in the square of their number.
fn clear_once(file_system: &dyn FileSystem, folder: &Path) {
    static CLEARED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let is_first = CLEARED.lock().unwrap_or_else(PoisonError::into_inner).insert(folder.to_owned());
    if is_first {
        remove_abandoned_files(file_system, folder);
    }
}

impl Drop for StagedFiles<'_> {
    fn drop(&mut self) {
        for file in &self.files {
            // Something has failed already, and that is the error to report.
            _ = self.file_system.remove(&file.temporary);
        }
    }
}
