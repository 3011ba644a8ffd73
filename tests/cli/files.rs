//! What a run may do to the files around it, and what a failure may not do to the run.

use std::io;
use std::sync::{Arc, Mutex};

use meshtwin::{Crash, Host, Stream};
use meshtwin_optimizer::files::{Disk, FileSystem};

use crate::support::*;

#[test]
fn a_report_never_replaces_a_file_that_an_input_uses() {
    let folder = Folder::new();
    folder.write("split.gltf", frame().text(Some("data.json")));
    folder.write("data.json", frame().bin);
    folder.run("optimize split.gltf -o out.glb --report data.json", 2).says(&["uses that file"]);
    let piped = "optimize - -o out.glb --resource-root . --report data.json";
    folder.pipe(&folder.read("split.gltf"), piped, 2).says(&["standard input uses"]);
    assert!(folder.read("data.json") == frame().bin && !folder.path("out.glb").exists());

    folder.write("other.json", "{}");
    folder.run("optimize split.gltf -o out.glb --report other.json", 0);
    folder.run("optimize split.gltf -o out.glb --report other.json", 0);
}

#[test]
fn a_detour_through_a_missing_folder_does_not_reach_a_file_that_an_input_uses() {
    let folder = Folder::new();
    folder.write("split.gltf", frame().text(Some("data.json")));
    folder.write("data.json", frame().bin);
    folder.run("optimize split.gltf -o out.glb --report new/../data.json", 2).says(&["uses that"]);
    folder.run("optimize split.gltf -o new/../data.json", 1).says(&["needs that file"]);
    assert!(folder.read("data.json") == frame().bin);
}

#[test]
fn a_file_that_an_unknown_extension_seems_to_name_is_not_replaced() {
    let (folder, mut gltf) = (Folder::new(), frame());
    gltf.extend("", "ACME_notes", json!({ "uri": "notes.json" }));
    folder.write("noted.glb", gltf.glb());
    folder.write("notes.json", "{}");
    folder.run("optimize noted.glb -o out.glb --report notes.json", 2).says(&["uses that file"]);
    assert_eq!(folder.read("notes.json"), b"{}");
}

#[cfg(unix)]
#[test]
fn a_pipe_in_the_place_of_a_result_fails_that_model_alone() {
    let folder = Folder::new();
    for name in ["in/a.glb", "in/b.glb", "out/b.glb"] {
        folder.write(name, frame().glb());
    }
    let made = std::process::Command::new("mkfifo").arg(folder.path("out/a.glb")).status();
    assert!(made.unwrap().success());
    folder.run("optimize in --out-dir out", 1).says(&["a.glb: it is a pipe", "b.glb →"]);
    folder.run("verify in out", 1).says(&["a.glb: it is a pipe"]).prints(&["b.glb: same"]);
}

#[cfg(unix)]
#[test]
fn a_model_keeps_its_owner_in_place() {
    use std::os::unix::fs::{MetadataExt, chown};
    let folder = Folder::new();
    let owner = || {
        std::fs::metadata(folder.path("frame.glb")).map(|metadata| (metadata.uid(), metadata.gid()))
    };
    // Only root may give a file away. For other users, the owner is simply their own.
    _ = chown(folder.path("frame.glb"), Some(1234), Some(1234));
    let before = owner().unwrap();
    folder.run("optimize frame.glb --in-place", 0);
    assert_eq!(owner().unwrap(), before);
}

#[cfg(unix)]
#[test]
fn a_pipe_in_a_folder_is_skipped() {
    let folder = Folder::new();
    let made = std::process::Command::new("mkfifo").arg(folder.path("pipe.glb")).status();
    assert!(made.unwrap().success());
    folder.run("optimize . --out-dir out", 0);
    assert_eq!(std::fs::read_dir(folder.path("out")).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_private_model_stays_private_in_place() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    folder.write("in/split.gltf", frame().text(Some("split.bin")));
    folder.write("in/split.bin", frame().bin);
    for name in ["in/split.gltf", "in/split.bin"] {
        fs::set_permissions(folder.path(name), Permissions::from_mode(0o600)).unwrap();
    }
    folder.run("optimize in --in-place", 0);
    let entries = fs::read_dir(folder.path("in")).unwrap();
    let modes =
        entries.map(|entry| entry.unwrap().metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes.collect::<Vec<_>>(), [0o600; 3]);
}

#[test]
fn verifying_reads_each_container_back_and_changes_no_byte() {
    let (folder, mut gltf) = (Folder::new(), frame());
    gltf.add("images", json!({ "uri": "paint.png" }));
    folder.write("paint.png", b"\x89PNG\r\n\x1a\npixels");
    folder.write("split.gltf", gltf.text(Some("split.bin")));
    folder.write("split.bin", &gltf.bin);
    for output in ["out.glb", "out.gltf", "far/out.gltf"] {
        let command = format!("optimize split.gltf -o {output} --preset web");
        folder.run(&format!("{command} --verify --report r.json"), 0);
        assert!(String::from_utf8(folder.read("r.json")).unwrap().contains("\"verify\""));
        let verified = folder.read(output);
        folder.run(&command, 0);
        assert!(folder.read(output) == verified);
    }
}

/// A host that panics while it shows the progress of `b.glb`.
#[derive(Default)]
struct PanickingHost {
    messages: Mutex<String>,
    checkpoints: Mutex<Vec<String>>,
    crash: Option<Crash>,
}

impl Host for PanickingHost {
    fn file_system(&self) -> Arc<dyn FileSystem> {
        Arc::new(Disk)
    }
    fn read_input(&self) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::Unsupported.into())
    }
    fn write_output(&self, _: &[u8]) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
    fn write_text(&self, _: Stream, text: &str) -> io::Result<()> {
        self.messages.lock().unwrap().push_str(text);
        Ok(())
    }
    fn is_output_a_terminal(&self) -> bool {
        false
    }
    fn show_progress(&self, line: Option<&str>) {
        assert!(!line.is_some_and(|line| line.ends_with("b.glb: report")), "on purpose");
    }
    fn start_threads(&self, _: Option<usize>) -> io::Result<()> {
        Ok(())
    }
    fn seconds(&self) -> f64 {
        0.0
    }
    fn checkpoint(&self, describe: &dyn Fn() -> String) {
        self.checkpoints.lock().unwrap().push(describe());
    }
    fn crash(&self) -> Option<Crash> {
        self.crash.clone()
    }
}

#[test]
fn a_panic_fails_one_model_of_a_folder_even_where_it_cannot_be_caught() {
    let folder = Folder::new();
    for name in ["in/a.glb", "in/b.glb", "in/c.glb"] {
        folder.write(name, frame().glb());
    }
    let run = |host: &PanickingHost, out: &str| {
        let arguments =
            ["optimize".into(), folder.path("in"), "--out-dir".into(), folder.path(out)];
        assert_eq!(meshtwin::run(host, arguments.map(Into::into)), 1);
        assert!(host.messages.lock().unwrap().contains("2 of 3 models"));
        let entries = std::fs::read_dir(folder.path(out)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        (names, host.messages.lock().unwrap().clone())
    };

    let host = PanickingHost::default();
    let (written, messages) = run(&host, "caught");
    assert_eq!(written, ["a.glb", "c.glb"]);
    assert!(messages.contains("b.glb: meshtwin has a bug") && messages.contains("on purpose"));

    let checkpoint = host.checkpoints.lock().unwrap().get(1).cloned();
    let crash = Some(Crash { checkpoint, cause: "out of memory".to_owned() });
    let (written, messages) = run(&PanickingHost { crash, ..PanickingHost::default() }, "resumed");
    assert_eq!(written, ["c.glb"]);
    assert!(messages.contains("b.glb: out of memory"));
}
