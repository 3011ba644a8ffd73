//! Buffers and images in files of their own, and saving.

use std::fs;
use std::io;
use std::path::Path;

use meshtwin_document::{Container, Disk, Document, Edit, Error, Source, StagedFiles};
use serde_json::json;

use crate::{as_glb, assert_refused, cube, repacked};

/// A folder with `model/cube.gltf`, whose buffer has this URI and is stored at `file`.
fn folder(uri: &str, file: &str) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (path, bytes) in
        [("model/cube.gltf", cube().text(Some(uri)).into_bytes()), (file, cube().bin)]
    {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    root
}

fn read(root: &Path, resource_root: Option<&Path>) -> Result<Vec<u8>, Error> {
    repacked(
        &Source::open(&root.join("model/cube.gltf"))?.with_resource_root(resource_root),
        &Container::Glb,
    )
}

#[test]
fn uris_as_people_write_them() {
    let spellings = [
        ("a%20b.bin", "a b.bin"),
        ("a b.bin", "a b.bin"),
        ("данные.bin", "данные.bin"),
        ("%C3%A9.bin", "é.bin"),
        ("sub\\a.bin", "sub/a.bin"),
        ("./sub/../100%.bin", "100%.bin"),
    ];
    for (uri, file) in spellings {
        let root = folder(uri, &format!("model/{file}"));
        fs::create_dir_all(root.path().join("model/sub")).unwrap();
        assert_eq!(read(root.path(), None).unwrap(), as_glb(&cube().glb()).unwrap(), "{uri}");
    }
}

#[test]
fn a_missing_or_remote_buffer_is_explained() {
    assert_refused(
        read(folder("gone.bin", "model/other.bin").path(), None),
        &["buffers[0].uri", "gone.bin", "beside the model"],
    );
    assert_refused(
        read(folder("https://example.com/a.bin", "model/a.bin").path(), None),
        &["nothing is fetched"],
    );
    assert_refused(as_glb(cube().text(Some("a.bin")).as_bytes()), &["--resource-root"]);
}

#[test]
fn a_uri_outside_the_folder_needs_a_resource_root() {
    for uri in ["../secret.bin", "..%2Fsecret.bin", "..\\secret.bin"] {
        let root = folder(uri, "secret.bin");
        assert_refused(read(root.path(), None), &["--resource-root"]);
        assert!(read(root.path(), Some(root.path())).is_ok());
    }
}

#[cfg(unix)]
#[test]
fn a_link_does_not_lead_out_of_the_folder() {
    let root = folder("link.bin", "secret.bin");
    std::os::unix::fs::symlink(root.path().join("secret.bin"), root.path().join("model/link.bin"))
        .unwrap();
    assert_refused(read(root.path(), None), &["--resource-root"]);
}

#[test]
fn an_output_works_from_wherever_it_was_written() {
    let root = folder("cube.bin", "model/cube.bin");
    let mut gltf = cube();
    gltf.add("images", json!({ "uri": "paint%20job.png" }));
    fs::write(root.path().join("model/cube.gltf"), gltf.text(Some("cube.bin"))).unwrap();
    fs::write(root.path().join("model/paint job.png"), b"\x89PNG\r\n\x1a\npixels").unwrap();
    let outputs = ["far/away/out.gltf", "alone/out.glb"].map(|name| root.path().join(name));
    {
        let source = Source::open(&root.path().join("model/cube.gltf")).unwrap();
        let document = Document::read(&source).unwrap();
        for path in &outputs {
            document
                .output(Edit::new(&document), &document.container_for(path))
                .unwrap()
                .save(path, document.files())
                .unwrap();
        }
    }
    fs::remove_dir_all(root.path().join("model")).unwrap();
    for (path, files) in outputs.iter().zip([2, 0]) {
        let source = Source::open(path).unwrap();
        let document = Document::read(&source).unwrap();
        assert!(document.image(0).ends_with(b"pixels") && document.files().count() == files);
    }
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("out.glb");
    fs::write(&path, "earlier").unwrap();
    let result = StagedFiles::new(&Disk).add(&path, &mut |out| {
        out.write_all(&[0; 1 << 20]).and(Err(io::ErrorKind::StorageFull.into()))
    });
    assert!(matches!(result, Err(Error::Write { .. })));
    assert_eq!(
        (fs::read_to_string(&path).unwrap().as_str(), fs::read_dir(root.path()).unwrap().count()),
        ("earlier", 1)
    );
}

#[test]
fn a_resolver_gets_plain_paths_and_none_that_leaves_the_folder() {
    let resolver = |path: &str| match path {
        "sub/a b.bin" => Ok(cube().bin),
        _ => Err(io::Error::other(format!("no {path} here"))),
    };
    let read = |uri: &str| {
        let text = cube().text(Some(uri));
        repacked(&Source::from_bytes(text.as_bytes()).with_resolver(&resolver), &Container::Glb)
    };
    for uri in ["sub/a%20b.bin", "./sub\\x/../a b.bin"] {
        assert_eq!(read(uri).unwrap(), as_glb(&cube().glb()).unwrap(), "{uri}");
    }
    assert_refused(read("other.bin"), &["buffers[0].uri", "no other.bin here"]);
    for uri in ["../a.bin", "sub/../../a.bin", "/a.bin", "C:\\a.bin"] {
        assert_refused(read(uri), &["outside the model's folder"]);
    }
}
