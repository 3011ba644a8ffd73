//! Equal data is stored once, if the edit asks for that.

use meshtwin_document::{
    Container, Document, Edit, Format, Kind, NewAccessor, Source, Type, Usage,
};
use serde_json::json;

use crate::{cube, edited, json_of, with_document};

#[test]
fn equal_new_accessors_become_one() {
    let written = |deduplicates: bool| {
        edited(&cube().glb(), |_, edit| {
            let primitives = [1.0, 2.0, 1.0].map(|value| {
                let points =
                    NewAccessor::new(Usage::Positions, Format::floats(Type::Vec3), vec![value; 9]);
                json!({ "attributes": { "POSITION": edit.add_accessor(points) } })
            });
            edit.replace(Kind::Mesh, 0, json!({ "primitives": primitives }).to_string());
            if deduplicates {
                edit.deduplicate();
            }
        })
    };
    for (deduplicates, stored) in [(false, 3), (true, 2)] {
        let glb = written(deduplicates);
        assert_eq!(json_of(&glb)["buffers"][0]["byteLength"], 36 * stored);
        with_document(&glb, |document| {
            assert_eq!(document.count(Kind::Accessor), stored);
            let slots = document.meshes()[0]
                .primitives
                .iter()
                .map(|primitive| primitive.attributes.get("POSITION"));
            assert!(slots.map(|slot| document.floats(slot.unwrap()).data[0]).eq([1.0, 2.0, 1.0]));
        });
    }
}

#[test]
fn equal_replacements_share_their_bytes_and_keep_their_indices() {
    let written = edited(&cube().glb(), |document, edit| {
        for index in [0, 1] {
            let points =
                NewAccessor::new(Usage::Positions, Format::floats(Type::Vec3), vec![1.0; 72]);
            edit.replace_accessor(document.slot(index).unwrap(), points);
        }
        edit.deduplicate();
    });
    let json = json_of(&written);
    assert_eq!(json["accessors"][0], json["accessors"][1]);
    assert_eq!(json["buffers"][0]["byteLength"], 24 * 12 + 36 * 2);
}

#[test]
fn equal_images_are_stored_once_in_every_container() {
    let picture = |fill: &str| [b"\x89PNG".as_slice(), fill.repeat(3000).as_bytes()].concat();
    let mut gltf = cube();
    gltf.add("images", json!({ "uri": format!("data:image/png,%89PNG{}", "a".repeat(3000)) }));
    for fill in ["a", "b", "a"] {
        let view = gltf.view(&picture(fill));
        gltf.add("images", json!({ "bufferView": view, "mimeType": "image/png", "name": fill }));
    }
    let source = Source::from_bytes(gltf.glb());
    let document = Document::read(&source).unwrap();
    for container in [Container::Glb, Container::Embedded] {
        let (mut edit, mut written) = (Edit::new(&document), Vec::new());
        edit.deduplicate();
        document.output(edit, &container).unwrap().write_to(&mut written).unwrap();
        let plain = document.output(Edit::new(&document), &container).unwrap();
        assert!(written.len() as u64 + 5500 < plain.size());
        with_document(&written, |document| {
            assert!(
                (0..4).map(|index| document.image(index)).eq(["a", "a", "b", "a"].map(picture))
            );
            assert!(document.text(Kind::Image, 3).contains(r#""name":"a""#));
        });
    }
}
