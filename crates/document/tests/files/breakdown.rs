//! What the bytes of an output are for.

use meshtwin_document::names::{INSTANCING, METADATA};
use meshtwin_document::{Category, Container, Document, Edit, Output, Source};
use meshtwin_scenes::Gltf;
use serde_json::json;

const SIZES: [(Category, u64); 4] = [
    (Category::Instances, 12_000),
    (Category::Tables, 9_000),
    (Category::Images, 30_000),
    (Category::Animation, 16_000),
];

/// A ball, and data of each of the [`SIZES`].
fn mixed() -> Gltf {
    let mut gltf = crate::ball();
    let places = gltf.floats((0..1000).map(|index| [f64::from(index).sqrt(); 3]));
    gltf.extend("/nodes/0", INSTANCING, json!({ "attributes": { "TRANSLATION": places } }));
    let column = json!({ "values": gltf.view(&[b'n'; 9000]) });
    gltf.extend("", METADATA, json!({ "propertyTables": [{ "properties": { "name": column } }] }));
    let view = gltf.view(&[b'i'; 30_000]);
    gltf.add("images", json!({ "bufferView": view, "mimeType": "image/png" }));
    gltf.animate(json!({ "node": 0, "path": "scale" }), &[[1.0; 3]; 1000]);
    gltf
}

fn bytes_of(output: &Output, category: Category) -> Vec<u8> {
    let mut bytes = Vec::new();
    output.breakdown().write_to(category, &mut bytes).unwrap();
    assert_eq!(bytes.len() as u64, output.breakdown().size(category));
    bytes
}

fn total(output: &Output) -> u64 {
    Category::ALL.iter().map(|&category| bytes_of(output, category).len() as u64).sum()
}

#[test]
fn every_byte_has_its_category_in_every_container() {
    let geometry = (Category::Geometry, crate::ball().bin.len() as u64);
    for input in [mixed().glb(), mixed().embedded().into_bytes()] {
        let source = Source::from_bytes(input);
        let document = Document::read(&source).unwrap();
        for container in [Container::Glb, Container::Embedded, Container::separate("model")] {
            let outputs =
                [document.unchanged(&container), document.output(Edit::new(&document), &container)];
            for output in outputs.map(Result::unwrap) {
                assert_eq!(total(&output), output.size());
                for (category, size) in SIZES.into_iter().chain([geometry]) {
                    let expected =
                        if container == Container::Embedded { size * 4 / 3 } else { size };
                    let found = output.breakdown().size(category);
                    assert!(found.abs_diff(expected) < 50, "{container:?} {category:?}: {found}");
                }
                if container != Container::Embedded {
                    assert!(bytes_of(&output, Category::Images).starts_with(&[b'i'; 30_000]));
                }
            }
        }
    }
}

#[test]
fn compressed_data_counts_at_its_stored_size() {
    let source = Source::from_bytes(mixed().glb());
    let document = Document::read(&source).unwrap();
    let mut edit = Edit::new(&document);
    edit.set_codec(meshtwin_document::Codec::Meshopt);
    let output = document.output(edit, &Container::Glb).unwrap();
    assert_eq!(total(&output), output.size());
    assert!((1..8000).contains(&output.breakdown().size(Category::Animation)));
    assert!(output.breakdown().size(Category::Other) < 40);
}

#[test]
fn a_document_counts_the_files_that_it_refers_to() {
    let mut gltf = mixed();
    (0..2).for_each(|_| _ = gltf.add("images", json!({ "uri": "paint.png" })));
    let bin = gltf.bin.clone();
    let resolver = |path: &str| Ok(if path == "data.bin" { bin.clone() } else { vec![1; 500] });
    let source =
        Source::from_bytes(gltf.text(Some("data.bin")).into_bytes()).with_resolver(&resolver);
    let document = Document::read(&source).unwrap();
    let breakdown = document.breakdown();
    assert!(breakdown.files().count() == 3 && breakdown.files().any(|file| file == bin));
    assert_eq!(
        Category::ALL.iter().map(|&category| breakdown.size(category)).sum::<u64>(),
        document.size()
    );
    assert_eq!(
        [Category::Images, Category::Tables].map(|category| breakdown.size(category)),
        [30_500, 9000]
    );
}
