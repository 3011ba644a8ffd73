//! `meshtwin verify`.

use crate::support::*;

#[test]
fn it_names_the_part_that_differs_and_takes_a_wider_bound() {
    let (folder, mut gltf) = (Folder::new(), frame());
    gltf.json["nodes"][1]["translation"] = json!([0.001, 0, 0]);
    folder.write("moved.glb", gltf.glb());
    folder.run("verify frame.glb moved.glb", 1).prints(&["different", "Base plate 1"]);
    folder.run("verify frame.glb moved.glb --tolerance 0.01", 0).prints(&["same", "1.0e-3 units"]);
    folder.run("verify frame.glb moved.glb --tolerance 0.01 --max-error 0.0005", 1);
}

#[test]
fn names_count_only_when_asked() {
    let (folder, mut gltf) = (Folder::new(), frame());
    gltf.json["nodes"][1]["name"] = "renamed".into();
    folder.pipe(&gltf.glb(), "verify frame.glb -", 0);
    folder.pipe(&gltf.glb(), "verify frame.glb - --names", 1).prints(&["another name"]);
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let folder = Folder::new();
    folder.run("verify frame.glb absent.glb", 1).says(&["absent.glb"]);
    folder.run("verify - -", 2);
}

#[test]
fn a_hint_names_just_the_flags_that_make_the_files_the_same() {
    let (folder, mut gltf) = (Folder::new(), frame());
    folder.run("optimize frame.glb -o web.glb --preset web", 0);
    folder.run("verify frame.glb web.glb", 1).says(&["the same with --preset web. "]);

    gltf.json["nodes"][1]["translation"] = json!([5, 0, 0]);
    gltf.json["nodes"][2]["translation"] = json!([5, 0, 0]);
    folder.write("moved.glb", gltf.glb());
    assert_eq!(folder.run("verify frame.glb moved.glb", 1).stderr, "");
    assert!(!folder.run("verify frame.glb absent.glb", 1).stderr.contains("note"));
}

#[test]
fn two_folders_are_compared_file_by_file() {
    let (folder, mut gltf) = (Folder::new(), frame());
    folder.write("in/a.glb", gltf.glb());
    folder.write("in/deep/b.gltf", gltf.embedded());
    folder.run("optimize in --out-dir in/out", 0);
    folder.run("verify in in/out --names", 0).prints(&["a.glb: same", "b.gltf: same"]);
    folder.run("verify in frame.glb", 2);
    folder.run("verify in absent", 1).says(&["absent"]);

    gltf.json["nodes"][1]["translation"] = json!([1, 0, 0]);
    folder.write("other/deep/b.glb", gltf.glb());
    folder.write("other/c.glb", gltf.glb());
    folder.run("verify in/out other", 1).prints(&["b.glb: different"]).says(&["a.glb", "c.glb"]);
    let json: Value =
        serde_json::from_slice(&folder.run("verify in/out other --json", 1).stdout).unwrap();
    assert_eq!((&json["version"], &json["same"]), (&json!(1), &json!(false)));
    assert!(json["files"][0]["error"].is_string() && json["files"][0]["comparison"].is_null());
    assert_eq!(json["files"][1]["comparison"]["differences"][0]["name"], "Base plate 1");
}

#[test]
fn json_takes_the_place_of_the_text() {
    let run = Folder::new().run("verify frame.glb frame.glb --json", 0);
    let json: Value = serde_json::from_slice(&run.stdout).unwrap();
    assert_eq!((&json["same"], &json["largestDeviation"]["distance"]), (&json!(true), &json!(0.0)));
}
