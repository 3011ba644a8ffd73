//! Reads and writes files: well-formed, untidy and broken.

mod breakdown;
mod broken;
mod compression;
mod draco;
mod equal;
mod extensions;
mod locks;
mod lookup;
mod lossless;
mod replacing;
mod resources;
mod saving;
mod warnings;

use meshtwin_document::{Container, Document, Edit, Error, Source};
use meshtwin_scenes::{Gltf, Solid};
use serde_json::Value;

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

/// The GLB that an edit makes of a model.
fn edited(bytes: &[u8], change: impl FnOnce(&Document, &mut Edit)) -> Vec<u8> {
    let source = Source::from_bytes(bytes);
    let document = Document::read(&source).unwrap();
    let (mut edit, mut written) = (Edit::new(&document), Vec::new());
    change(&document, &mut edit);
    document.output(edit, &Container::Glb).unwrap().write_to(&mut written).unwrap();
    written
}

fn with_document<T>(bytes: &[u8], look: impl FnOnce(&Document) -> T) -> T {
    look(&Document::read(&Source::from_bytes(bytes)).unwrap())
}

/// Those of the first primitive.
fn positions(bytes: &[u8]) -> Vec<f32> {
    with_document(bytes, |document| {
        let slot = document.meshes()[0].primitives[0].attributes.get("POSITION").unwrap();
        document.floats(slot).iter().flatten().copied().collect()
    })
}

fn json_of(glb: &[u8]) -> Value {
    serde_json::from_slice(&gltf::Glb::from_slice(glb).unwrap().json).unwrap()
}

/// The output of an edit that changes nothing, and its warnings joined by line breaks.
fn with_warnings(source: &Source, container: &Container) -> (Vec<u8>, String) {
    let (document, mut bytes) = (Document::read(source).unwrap(), Vec::new());
    let output = document.output(Edit::new(&document), container).unwrap();
    output.write_to(&mut bytes).unwrap();
    (bytes, output.warnings().collect::<Vec<_>>().join("\n"))
}

fn ball() -> Gltf {
    let mut gltf = Gltf::new();
    gltf.part("ball", &Solid::sphere(30, 20), None);
    gltf
}

#[track_caller]
fn assert_refused(result: Result<Vec<u8>, Error>, expected: &[&str]) {
    let message = result.map(drop).expect_err("it should be refused").to_string();
    assert!(
        expected.iter().all(|phrase| message.contains(phrase)),
        "{expected:?} is not in: {message}"
    );
}
