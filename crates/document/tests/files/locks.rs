//! Runs that write to one folder.

use std::fs::{self, File};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use meshtwin_document::{Disk, FolderLock, StagedFiles};

#[test]
fn one_run_holds_a_folder_at_a_time_and_no_lock_stays() {
    let (folder, is_held) = (tempfile::tempdir().unwrap(), AtomicBool::new(false));
    let hold = || {
        for _ in 0..5 {
            let _lock = FolderLock::acquire(&Disk, folder.path()).unwrap();
            assert!(!is_held.swap(true, Ordering::SeqCst));
            std::thread::sleep(Duration::from_millis(2));
            is_held.store(false, Ordering::SeqCst);
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(hold)));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn files_of_another_machine_are_cleared_only_when_they_are_old() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        (".meshtwin-elsewhere-7-a.tmp", 1),
        (".meshtwin-elsewhere-7-b.lock", 25),
        ("mine.tmp", 25),
    ];
    for (name, hours) in files {
        let written = SystemTime::now() - Duration::from_secs(hours * 3600);
        File::create(folder.path().join(name)).unwrap().set_modified(written).unwrap();
    }
    drop(FolderLock::acquire(&Disk, folder.path()).unwrap());
    assert_eq!(files.map(|(name, _)| folder.path().join(name).exists()), [true, false, true]);
}

#[test]
fn a_spare_replaces_only_a_file_that_has_gone() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["kept", "gone"].map(|name| folder.path().join(name));
    let mut files = StagedFiles::new(&Disk);
    for path in &paths {
        fs::write(path, "first").unwrap();
        files.add_spare(path, &mut |out| out.write_all(b"spare")).unwrap();
    }
    fs::remove_file(&paths[1]).unwrap();
    files.commit().unwrap();
    assert_eq!(paths.map(|path| fs::read_to_string(path).unwrap()), ["first", "spare"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}
