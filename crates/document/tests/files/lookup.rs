//! Files that are not where their URIs say, or not what they should be.

use std::fs;
use std::io;

use meshtwin_document::{Container, Document, Edit, Error, Source};
use serde_json::{Value, json};

use crate::{as_glb, assert_refused, cube, repacked, with_warnings};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\npixels";
const POINTER: &[u8] = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n";

fn textured(uri: &str) -> String {
    let mut gltf = cube();
    gltf.add("images", json!({ "uri": uri }));
    gltf.embedded()
}

/// A folder `model` with a model that names an image, and with files by their paths from there.
struct Project(tempfile::TempDir);

impl Project {
    fn new(uri: &str, files: &[(&str, &[u8])]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let model = textured(uri);
        for (name, bytes) in [("cube.gltf", model.as_bytes())].iter().chain(files) {
            let path = root.path().join("model").join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        Self(root)
    }

    fn source(&self) -> Source<'static> {
        Source::open(&self.0.path().join("model/cube.gltf")).unwrap()
    }

    fn glb(&self) -> Result<Vec<u8>, Error> {
        repacked(&self.source(), &Container::Glb)
    }

    /// The image's URI in a `.gltf` that is written beside the model.
    fn uri_in_output(&self) -> Value {
        let source = self.source();
        let document = Document::read(&source).unwrap();
        let container = document.container_for(&self.0.path().join("model/out.gltf"));
        let output = document.output(Edit::new(&document), &container).unwrap();
        serde_json::from_slice::<Value>(&output.to_vec()).unwrap()["images"][0]["uri"].take()
    }
}

#[test]
fn a_near_match_gives_the_same_result_as_a_clean_file() {
    let clean = Project::new("Wood.png", &[("Wood.png", PNG)]).glb().unwrap();
    let mut spellings = vec![
        (r"C:\Author\Chair\Wood.png", "Wood.png", "Wood.png"),
        ("file:///C:/Author/Old%20maps/wood.png", "Old maps/wood.png", "Old%20maps/wood.png"),
        ("/home/Author/Wood.png", "Wood.png", "Wood.png"),
        (r"\\Author\share\Wood.png", "Wood.png", "Wood.png"),
    ];
    // Other systems find these by themselves.
    if cfg!(target_os = "linux") {
        spellings.push((r"maps\wood.PNG", "Maps/Wood.png", "Maps/Wood.png"));
        spellings.push(("%C3%89.png", "e\u{301}.png", "e%CC%81.png"));
    }
    for (uri, file, mended) in spellings {
        let project = Project::new(uri, &[(file, PNG)]);
        let (glb, warnings) = with_warnings(&project.source(), &Container::Glb);
        assert!(glb == clean, "{uri}");
        assert!(warnings.contains("for images[0]") && !warnings.contains("Author"), "{warnings}");
        assert_eq!(project.uri_in_output(), mended);
    }
}

#[test]
fn several_near_matches_are_listed_and_none_is_an_error() {
    let both = [("maps/Wood.png", PNG), ("Wood.png", PNG)];
    assert_refused(
        Project::new("C:/maps/Wood.png", &both).glb(),
        &["images[0]", r#"["Wood.png", "maps/Wood.png"]"#],
    );
    assert_refused(Project::new("file:///C:/Oak.png", &both).glb(), &["beside the model"]);
    if cfg!(target_os = "linux") {
        let both = [("Wood.png", PNG), ("WOOD.png", PNG)];
        assert_refused(Project::new("wood.png", &both).glb(), &["WOOD.png", "Wood.png"]);
        assert_eq!(with_warnings(&Project::new("Wood.png", &both).source(), &Container::Glb).1, "");
    }
}

#[cfg(unix)]
#[test]
fn a_near_match_does_not_lead_out_of_the_folder() {
    let project = Project::new("", &[("../Secret.png", PNG)]);
    let root = project.0.path();
    std::os::unix::fs::symlink(root, root.join("model/Up")).unwrap();
    std::os::unix::fs::symlink(root.join("Secret.png"), root.join("model/Link.png")).unwrap();
    let file_uri = format!("file://{}/Secret.png", root.canonicalize().unwrap().display());
    for uri in ["../secret.png", "up/secret.png", "link.png", "C:/a/Link.png", &file_uri] {
        fs::write(root.join("model/cube.gltf"), textured(uri)).unwrap();
        assert_refused(project.glb(), &["images[0].uri"]);
        assert!(
            repacked(&project.source().with_resource_root(Some(root)), &Container::Glb).is_ok(),
            "{uri}"
        );
    }
}

#[test]
fn a_resolver_is_asked_for_near_matches() {
    let resolver = |path: &str| match path {
        "e\u{301}.png" => Ok(PNG.to_vec()),
        _ => Err(io::ErrorKind::NotFound.into()),
    };
    for uri in ["\u{e9}.png", "C:\\Author\\\u{e9}.png"] {
        let source = Source::from_bytes(textured(uri).into_bytes()).with_resolver(&resolver);
        assert!(with_warnings(&source, &Container::Glb).1.contains("for images[0]"), "{uri}");
    }
}

#[test]
fn what_stands_in_for_a_file_is_refused_with_its_cause() {
    for (bytes, cause) in
        [(POINTER, "git lfs pull"), (b"", "empty"), (b"<!DOCTYPE html>", "web page")]
    {
        assert_refused(
            Project::new("a.png", &[("a.png", bytes)]).glb(),
            &["images[0]", "a.png", cause],
        );
        let mut gltf = cube();
        let view = gltf.view(bytes);
        gltf.add("images", json!({ "bufferView": view, "mimeType": "image/png" }));
        assert_refused(as_glb(&gltf.glb()), &["images[0]", "embedded", cause]);
    }
    let model = cube().text(Some("a.bin"));
    let project = Project::new("", &[("cube.gltf", model.as_bytes()), ("a.bin", POINTER)]);
    assert_refused(project.glb(), &["buffers[0]", "a.bin", "git lfs pull"]);
}

#[test]
fn a_tileset_is_called_a_tileset() {
    for version in ["1.0", "1.1"] {
        let tileset = json!({ "asset": { "version": version }, "root": { "boundingVolume": {} } });
        assert_refused(as_glb(tileset.to_string().as_bytes()), &["a 3D Tiles tileset"]);
    }
    assert_refused(as_glb(b"b3dm\x01\0\0\0"), &["a tile of 3D Tiles 1.0"]);
}
