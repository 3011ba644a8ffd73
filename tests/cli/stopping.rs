//! Runs that are stopped or killed, or that write to one folder at the same time.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::time::Duration;

use crate::support::*;

const TILE: &str = "--out-dir site --tile-size 8kB";

fn temporary_files(folder: &Folder) -> usize {
    let folders = ["site", "site/tiles"].map(|name| fs::read_dir(folder.path(name)));
    let entries = folders.into_iter().flatten().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with('.')).count()
}

/// A run that has staged files, and waits for someone to read the pipe at `pipe`.
fn stalled(folder: &Folder, args: &str, pipe: &str) -> Child {
    fs::create_dir_all(folder.path("site")).unwrap();
    assert!(Command::new("mkfifo").arg(folder.path(pipe)).status().unwrap().success());
    let mut child = folder.command(args).spawn().unwrap();
    while temporary_files(folder) == 0 {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it staged a file");
        std::thread::sleep(Duration::from_millis(5));
    }
    child
}

fn stalled_tile(folder: &Folder) -> Child {
    stalled(folder, &format!("tile frame.glb {TILE}"), "site/tileset.json")
}

fn stalled_optimize(folder: &Folder) -> Child {
    let args = "optimize frame.glb -o site/a.glb --report site/a.json --report site/a.html";
    stalled(folder, args, "site/a.html")
}

#[test]
fn a_run_that_is_told_to_stop_leaves_no_staged_files() {
    for start in [stalled_tile, stalled_optimize] {
        for (signal, number) in [("INT", 2), ("TERM", 15)] {
            let folder = Folder::new();
            let mut child = start(&folder);
            let kill = format!("kill -{signal} {}", child.id());
            assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
            assert_eq!(child.wait().unwrap().signal(), Some(number));
            assert_eq!(temporary_files(&folder), 0);
        }
    }
}

#[test]
fn the_next_run_clears_the_files_of_a_kill_but_not_those_of_a_run_that_is_going() {
    let tile = format!("tile frame.glb {TILE}");
    let nexts = [&*tile, "optimize frame.glb -o site/b.glb"];
    for (start, next) in [stalled_tile, stalled_optimize].into_iter().zip(nexts) {
        let folder = Folder::new();
        let mut child = start(&folder);
        let staged = temporary_files(&folder);
        folder.run("optimize frame.glb -o site/b.glb", 0);
        folder.run("optimize frame.glb -o site/tiles/b.glb", 0);
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(temporary_files(&folder) >= staged);
        _ = fs::remove_file(folder.path("site/tileset.json"));
        folder.run(next, 0);
        assert_eq!(temporary_files(&folder), 0);
    }
}

#[test]
fn runs_into_one_folder_leave_one_whole_tileset() {
    let folder = Folder::new();
    folder.write("gallery.glb", gallery().glb());
    let models = ["frame.glb", "gallery.glb"];
    for _ in 0..3 {
        let start = |model| folder.command(&format!("tile {model} {TILE}")).spawn().unwrap();
        for child in [models, models].concat().into_iter().map(start).collect::<Vec<_>>() {
            assert!(child.wait_with_output().unwrap().status.success());
        }
        let is_whole = |model| {
            let mut verify = folder.command(&format!("verify {model} site/tileset.json"));
            verify.output().unwrap().status.success()
        };
        assert!(models.into_iter().any(is_whole));
        assert_eq!(temporary_files(&folder), 0);
    }
}
