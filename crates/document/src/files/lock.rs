//! Lets runs that write to one folder take turns, and clears what killed runs have left there.

use std::hash::BuildHasher;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustc_hash::FxBuildHasher;

use crate::error::Error;
use crate::files::system::FileSystem;
use crate::files::temporary::{LOCK_ENDING, is_temporary};

/// A lock is held only while files are renamed and removed, which takes far less than this.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const LONGEST_PAUSE_MILLISECONDS: u64 = 100;

/// While it lives, no other lock on its folder does, in this process or in another.
///
/// A run puts a file of its own into the folder, and then looks for those of others. Of two runs,
/// the later to look must see the other's file, and it steps back.
pub struct FolderLock<'a> {
    file_system: &'a dyn FileSystem,
    path: PathBuf,
}

impl<'a> FolderLock<'a> {
    /// Waits for the folder, and fails if another run holds it for a minute.
    pub fn acquire(file_system: &'a dyn FileSystem, folder: &Path) -> Result<Self, Error> {
        let failed = |cause| Error::Write { path: folder.to_owned(), cause };
        let mut waited = Duration::ZERO;
        loop {
            let lock = Self::announce(file_system, folder).map_err(failed)?;
            let Some(rival) = lock.rival(folder).map_err(failed)? else {
                // The run that held it may have been killed meanwhile.
                remove_abandoned_files(file_system, folder);
                return Ok(lock);
            };
            if waited >= LONGEST_WAIT {
                let problem = format!("another run holds it; if none is going, remove {rival:?}");
                return Err(failed(io::Error::other(problem)));
            }
            // Two runs may both step back. Their names are random, so they return at other times.
            let milliseconds = 1 + FxBuildHasher.hash_one(&lock.path) % LONGEST_PAUSE_MILLISECONDS;
            drop(lock);
            file_system.wait(Duration::from_millis(milliseconds));
            waited += Duration::from_millis(milliseconds);
        }
    }

    fn announce(file_system: &'a dyn FileSystem, folder: &Path) -> io::Result<Self> {
        let path = file_system.write_temporary(folder, &[], &mut |_| Ok(()))?;
        let mut lock = Self { file_system, path };
        let renamed = lock.path.with_extension(LOCK_ENDING);
        file_system.rename(&lock.path, &renamed)?;
        lock.path = renamed;
        Ok(lock)
    }

    /// The lock file of another run that is still going.
    fn rival(&self, folder: &Path) -> io::Result<Option<PathBuf>> {
        let mut paths = self.file_system.list(folder)?.into_iter().map(|entry| entry.path);
        Ok(paths.find(|path| {
            is_temporary(path)
                && path.extension().is_some_and(|ending| ending == LOCK_ENDING)
                && path.file_name() != self.path.file_name()
                && !self.file_system.is_abandoned(path)
        }))
    }
}

impl Drop for FolderLock<'_> {
    fn drop(&mut self) {
        // A file that stays counts as abandoned once this process has ended.
        _ = self.file_system.remove(&self.path);
    }
}

/// Removes the staged files and the locks that killed runs have left in a folder.
pub fn remove_abandoned_files(file_system: &dyn FileSystem, folder: &Path) {
    for entry in file_system.list(folder).unwrap_or_default() {
        if is_temporary(&entry.path) && file_system.is_abandoned(&entry.path) {
            // It may be another user's, and it does this run no harm.
            _ = file_system.remove(&entry.path);
        }
    }
}
