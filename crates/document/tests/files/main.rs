//! Reads and writes files: well-formed, untidy and broken.

mod broken;
mod lossless;
mod resources;
mod saving;

use meshtwin_document::{Container, Document, Edit, Error, Source};
use meshtwin_scenes::{Gltf, Solid};

fn cube() -> Gltf {
    let mut gltf = Gltf::new();
    gltf.part("cube", &Solid::cuboid(1.0, 2.0, 3.0), None);
    gltf
}

/// Reads a model, and packs it again.
fn repacked(source: &Source, container: &Container) -> Result<Vec<u8>, Error> {
    let (document, mut bytes) = (Document::read(source)?, Vec::new());
    let output = document.output(Edit::new(&document), container)?;
    output.write_to(&mut bytes).unwrap();
    assert_eq!(output.size(), bytes.len() as u64);
    Ok(bytes)
}

fn as_glb(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    repacked(&Source::from_bytes(bytes), &Container::Glb)
}

#[track_caller]
fn assert_refused(result: Result<Vec<u8>, Error>, expected: &[&str]) {
    let message = result.map(drop).expect_err("it should be refused").to_string();
    assert!(expected.iter().all(|it| message.contains(it)), "{expected:?} is not in: {message}");
}
