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
