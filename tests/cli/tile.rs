//! `meshtwin tile`, and `verify` on its result.

use std::collections::BTreeSet;
use std::fs;

use crate::support::*;

const TILE: &str = "tile frame.glb --out-dir site --tile-size 8kB";

fn tiles(folder: &Folder) -> BTreeSet<String> {
    let entries = fs::read_dir(folder.path("site/tiles")).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn tiles_several_inputs_and_verifies_them() {
    let folder = Folder::new();
    folder.write("more/gallery.glb", gallery().glb());
    let flags = "--tile-size 8kB --origin -70.6,-33.4,570 --verify --report report.json";
    folder
        .run(&format!("tile frame.glb more --out-dir site {flags}"), 0)
        .says(&["2 models → site", "tiles"]);
    let report: Value = serde_json::from_slice(&folder.read("report.json")).unwrap();
    assert_eq!(
        (&report["inputs"], &report["preset"]),
        (&json!(["frame.glb", "gallery.glb"]), &json!("web"))
    );
    let sizes =
        tiles(&folder).into_iter().map(|name| folder.read(&format!("site/tiles/{name}")).len());
    assert_eq!(
        report["after"]["bytes"],
        sizes.sum::<usize>() + folder.read("site/tileset.json").len()
    );

    folder.run("verify frame.glb more site/tileset.json --names", 0).prints(&["same"]);
    folder.run("verify frame.glb site/tileset.json", 1).prints(&["different"]);
    folder.run("verify frame.glb more/gallery.glb frame.glb", 2).says(&["tileset.json"]);
}

#[test]
fn a_revision_removes_only_its_own_stale_tiles() {
    let folder = Folder::new();
    folder.run(TILE, 0);
    let first = tiles(&folder);
    folder.run(TILE, 0).says(&["0 written"]);

    let foreign = ["notes.txt", "tile-0123456789abcdef.glb"].map(str::to_owned);
    foreign.iter().for_each(|name| folder.write(&format!("site/tiles/{name}"), "mine"));
    folder.write("site/monday.json", folder.read("site/tileset.json"));
    folder.write("frame.glb", gallery().glb());
    folder.run(TILE, 0).says(&["0 removed"]);

    fs::remove_file(folder.path("site/monday.json")).unwrap();
    folder.run(TILE, 0);
    assert!(tiles(&folder).is_disjoint(&first) && tiles(&folder).is_superset(&foreign.into()));
    folder.run("verify frame.glb site/tileset.json", 0);
}

#[test]
fn a_failure_names_its_file_and_leaves_the_earlier_tileset_whole() {
    let folder = Folder::new();
    folder.run(TILE, 0);
    let before = (tiles(&folder), folder.read("site/tileset.json"));
    folder.write("good.glb", gallery().glb());
    folder.write("broken.glb", &frame().glb()[..5000]);
    folder.run("tile good.glb broken.glb --out-dir site", 1).says(&["broken.glb: "]);
    folder.run("tile good.glb missing.glb --out-dir site", 1).says(&["missing.glb: "]);
    assert!(before == (tiles(&folder), folder.read("site/tileset.json")));
}

#[test]
fn wrong_usage_is_refused() {
    let folder = Folder::new();
    folder.run("tile frame.glb ./frame.glb --out-dir site", 2).says(&["twice"]);
    folder.run("tile frame.glb --out-dir site --tile-size 1", 2).says(&["give a unit"]);
    folder.run("tile frame.glb --out-dir site --origin 5,52", 2).says(&["a height"]);
    folder
        .run("tile frame.glb --out-dir site --report site/tileset.json", 2)
        .says(&["would replace"]);
    folder.run("tile frame.glb --out-dir frame.glb", 1).says(&["not a folder"]);
    assert!(!folder.path("site").exists());
    folder.run(&format!("{TILE} --max-bytes 1kB"), 3).says(&["over budget"]);
}
