//! `meshtwin inspect`.

use crate::support::*;

#[test]
fn it_says_what_would_be_gained_and_why_not_more_and_writes_nothing() {
    let folder = Folder::new();
    folder.run("inspect frame.glb --keep Tread*", 0).prints(&[
        "draw calls",
        "Shapes that save most",
        "stretched",
        "Not batched",
        "(try without --keep)",
        "after Brotli",
        "geometry",
        "risk",
    ]);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn its_json_agrees_with_optimize() {
    let folder = Folder::new();
    folder.run("optimize frame.glb -o out.glb --preset web", 0);
    assert_eq!(folder.report("--preset web")["after"]["bytes"], folder.read("out.glb").len());
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let (folder, mut gltf) = (Folder::new(), Gltf::new());
    gltf.part("evil\u{1b}[2J\nname", &Solid::cuboid(1.0, 1.0, 1.0), None);
    folder.pipe(&gltf.glb(), "inspect -", 0).prints(&[r"evil\u{1b}[2J\nname"]);
}

#[test]
fn an_ifc_file_is_answered_with_the_command_that_adds_ifc() {
    const ADVICE: &str = r#"pip install "meshtwin[ifc]""#;
    let folder = Folder::new();
    folder.write("bim/house.IFC", "\u{FEFF}ISO-10303-21;\nHEADER;");
    folder.run("inspect bim/house.IFC", 1).says(&["house.IFC", ADVICE]);
    folder.run("optimize bim --out-dir out", 1).says(&["only IFC", ADVICE]);

    // Other models of the folder are optimized as they always were.
    folder.write("bim/frame.glb", frame().glb());
    folder.run("optimize bim --out-dir out", 0).says(&["IFC files are skipped", ADVICE]);
    folder.write("bim/house.glb", frame().glb());
    assert!(!folder.run("optimize bim --out-dir out", 0).stderr.contains("IFC"));
}

#[test]
fn the_page_and_the_summary_give_the_same_percentages() {
    let folder = Folder::new();
    let summary = folder.run("optimize frame.glb -o out.glb --report r.html", 0).stderr;
    let page = String::from_utf8(folder.read("r.html")).unwrap();
    for label in ["bytes", "draw calls", "stored triangles"] {
        let line = summary.lines().find(|line| line.trim_start().starts_with(label)).unwrap();
        let change = line.split_whitespace().last().unwrap();
        assert!(page.contains(&format!("<strong>{change}</strong>")), "{line}");
    }
}
