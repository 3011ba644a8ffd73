//! Many files, budgets, reports, and manners in a log.

use crate::support::*;

#[test]
fn a_folder_keeps_its_tree_and_a_bad_file_does_not_stop_the_others() {
    let folder = Folder::new();
    folder.write("in/a/broken.glb", "nonsense");
    folder.write("in/b/FRAME.GLB", frame().glb());
    folder.write("in/gallery.gltf", gallery().embedded());
    folder.write("in/notes.txt", "not a model");
    folder
        .run("optimize in --out-dir out --report reports/{}.json", 1)
        .says(&["broken.glb", "2 of 3 models"]);
    folder.run("verify in/b/FRAME.GLB out/b/FRAME.GLB", 0);
    folder.run("verify in/gallery.gltf out/gallery.gltf", 0);
    assert!(folder.path("reports/b/FRAME.GLB.json").exists() && !folder.path("out/a").exists());
}

#[test]
fn two_inputs_for_one_output_are_refused_before_anything_is_written() {
    let folder = Folder::new();
    folder.write("other/frame.glb", frame().glb());
    folder.write("first.glb", frame().glb());
    folder
        .run("optimize first.glb frame.glb other/frame.glb --out-dir out", 2)
        .says(&["would both write"]);
    folder.run("optimize first.glb frame.glb --out-dir out --report r.json", 2).says(&["{}"]);
    assert!(!folder.path("out").exists());
}

#[test]
fn in_place_replaces_each_input() {
    let folder = Folder::new();
    folder.write("in/copy.glb", frame().glb());
    folder.write("in/split.gltf", frame().text(Some("split.bin")));
    folder.write("in/split.bin", frame().bin);
    assert_eq!(folder.run("optimize in --in-place --quiet", 0).stderr, "");
    for name in ["in/copy.glb", "in/split.gltf"] {
        assert!(folder.read(name).len() < 50_000);
        folder.run(&format!("verify frame.glb {name} --names"), 0);
    }
    folder.write("in/backup.gltf", folder.read("in/split.gltf"));
    folder.run("optimize in/split.gltf --in-place --preset web", 0);
    folder.run("verify frame.glb in/backup.gltf", 0);
}

#[test]
fn a_result_over_budget_is_written_and_exits_3() {
    let folder = Folder::new();
    folder.run("optimize frame.glb -o out.glb --max-bytes 2MB --max-draw-calls 100", 0);
    folder
        .run("optimize frame.glb -o big.glb --max-bytes 1kB", 3)
        .says(&["over budget", "--max-bytes"]);
    folder
        .run("optimize frame.glb -o out.glb --max-draw-calls 1 -q", 3)
        .says(&["--max-draw-calls"]);
    folder.run("optimize frame.glb -o out.glb --simplify 0.1% --verify --max-triangles 13108", 0);
    folder
        .run("optimize frame.glb -o out.glb --max-triangles 13107 -q", 3)
        .says(&["13,108 drawn triangles", "--max-triangles"]);
    folder.run("optimize frame.glb absent.glb --out-dir out --max-bytes 1kB", 1);
    assert!(folder.path("big.glb").exists());
}

#[test]
fn reports_describe_the_file_that_was_written() {
    let folder = Folder::new();
    folder.run("optimize frame.glb -o out.glb --report r.json --report r.html", 0);
    let report: Value = serde_json::from_slice(&folder.read("r.json")).unwrap();
    assert_eq!(report["after"]["bytes"], folder.read("out.glb").len());
    assert!(String::from_utf8(folder.read("r.html")).unwrap().contains("data:image/png"));
}

#[test]
fn colour_follows_the_environment_and_a_log_gets_no_progress() {
    let folder = Folder::new();
    let has_escapes = |variables: &[(&str, &str)]| {
        let output = folder
            .command("optimize frame.glb -o out.glb")
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        output.stderr.iter().any(|byte| matches!(byte, b'\x1b' | b'\r'))
    };
    assert!(!has_escapes(&[]) && has_escapes(&[("CLICOLOR_FORCE", "1")]));
    assert!(!has_escapes(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new();
    for args in ["optimize frame.glb -o - -q", "inspect frame.glb --json", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(args).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{args}");
    }
}

#[test]
fn help_has_examples_and_completions_know_the_flags() {
    let folder = Folder::new();
    for command in ["", "optimize", "inspect", "verify"] {
        folder.run(&format!("{command} --help"), 0).prints(&["Examples:"]);
    }
    folder.run("completions zsh", 0).prints(&["--draw-call-cost"]);
    folder.run("--version", 0).prints(&[env!("CARGO_PKG_VERSION")]);
}
