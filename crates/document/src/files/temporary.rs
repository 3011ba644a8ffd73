//! The temporary files that [`Disk`](crate::Disk) writes: whose they are, and which ones this
//! process holds.
//!
//! Each is called `.meshtwin-MACHINE-PROCESS-RANDOM.tmp`, so that a later run can tell whether its
//! writer is still going. Node.js cannot lock a file, which rules out the usual way to tell.
//! `js/src/node/files.js` names and judges its files in the same way.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use md5::{Digest, Md5};

pub(crate) const PREFIX: &str = ".meshtwin-";
pub(crate) const STAGED_ENDING: &str = "tmp";
pub(crate) const LOCK_ENDING: &str = "lock";

/// A file whose writer cannot be asked for, as on another machine, is abandoned at this age.
const LONGEST_RUN: Duration = Duration::from_secs(24 * 60 * 60);

/// Eight hexadecimal digits that stand for the place in which process IDs are unique. Containers
/// may share a host name, but then differ in their namespace of processes.
static MACHINE: LazyLock<String> = LazyLock::new(|| {
    let namespace = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    let hash = Md5::digest(format!("{}{}", host_name(), namespace.display()));
    format!("{:08x}", u128::from_be_bytes(hash.into()) >> 96)
});

static HELD: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// The temporary files of this process. Each is created, renamed and removed under this lock.
pub(super) fn held() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    HELD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How the names of this process's files begin.
pub(super) fn own_prefix() -> String {
    format!("{PREFIX}{}-{}-", *MACHINE, std::process::id())
}

pub(crate) fn is_temporary(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PREFIX.as_bytes()))
        && path.extension().is_some_and(|ending| ending == STAGED_ENDING || ending == LOCK_ENDING)
}

pub(super) fn is_abandoned(path: &Path) -> bool {
    let age = || fs::metadata(path).ok()?.modified().ok()?.elapsed().ok();
    local_writer(path).and_then(has_ended).unwrap_or_else(|| age() > Some(LONGEST_RUN))
}

/// The ID of the process that wrote the file, if it ran on this machine.
fn local_writer(path: &Path) -> Option<i32> {
    let mut fields = path.file_name()?.to_str()?.strip_prefix(PREFIX)?.split('-');
    fields.next().filter(|machine| *machine == *MACHINE)?;
    fields.next()?.parse().ok()
}

#[cfg(unix)]
fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

#[cfg(not(unix))]
fn host_name() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

/// Whether a process has ended, or `None` if the system cannot be asked.
#[cfg(unix)]
fn has_ended(process: i32) -> Option<bool> {
    let answer = rustix::process::test_kill_process(rustix::process::Pid::from_raw(process)?);
    Some(answer == Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
fn has_ended(_: i32) -> Option<bool> {
    None
}
