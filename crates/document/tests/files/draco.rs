//! Reading Draco, and writing its primitives without it.

use draco_core::{
    DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, Mesh, MeshEncoder,
    PointAttribute,
};
use meshtwin_document::names::{DRACO, MESHOPT};
use meshtwin_document::{Format, Kind, Mode, NewAccessor, Type, Usage};
use meshtwin_scenes::{Gltf, Solid};
use serde_json::json;

use crate::{edited, json_of, positions, with_document};

fn encoded(solid: &Solid) -> Vec<u8> {
    let (mut mesh, mut points) = (Mesh::new(), PointAttribute::new());
    let count = solid.positions.len();
    let floats: Vec<[f32; 3]> =
        solid.positions.iter().map(|position| position.as_vec3().to_array()).collect();
    points.init(GeometryAttributeType::Position, 3, DataType::Float32, false, count);
    points.buffer_mut().write(0, bytemuck::cast_slice(&floats));
    mesh.set_num_points(count);
    mesh.add_attribute(points);
    solid.indices.as_chunks::<3>().0.iter().for_each(|face| mesh.add_face(face.map(Into::into)));
    let (mut encoder, mut stream) = (MeshEncoder::new(), EncoderBuffer::new());
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut stream).unwrap();
    stream.data().to_vec()
}

/// Two balls, each a Draco primitive of this mode.
fn balls(mode: u32) -> Gltf {
    let mut gltf = Gltf::new();
    for solid in [Solid::sphere(30, 20), Solid::sphere(9, 9)] {
        let count = solid.positions.len();
        let points = gltf.add(
            "accessors",
            json!({ "componentType": 5126, "count": count, "type": "VEC3", "name": "points" }),
        );
        let faces = gltf.add(
            "accessors",
            json!({ "componentType": 5123, "count": solid.indices.len(), "type": "SCALAR" }),
        );
        let primitive =
            json!({ "attributes": { "POSITION": points }, "indices": faces, "mode": mode });
        let mesh = gltf.add("meshes", json!({ "primitives": [primitive] }));
        let extension =
            json!({ "bufferView": gltf.view(&encoded(&solid)), "attributes": { "POSITION": 0 } });
        gltf.extend(&format!("/meshes/{mesh}/primitives/0"), DRACO, extension);
        gltf.node(None, json!({ "mesh": mesh }));
    }
    gltf.json["extensionsRequired"] = json!([DRACO]);
    gltf
}

fn triangles(glb: &[u8]) -> Vec<u32> {
    with_document(glb, |document| {
        let primitive = &document.meshes()[0].primitives[0];
        assert_eq!(primitive.mode, Mode::Triangles);
        document.indices(primitive.indices.unwrap()).to_vec()
    })
}

#[test]
fn a_strip_decodes_to_the_triangles_of_its_stream() {
    assert_eq!(triangles(&balls(5).glb()).len(), Solid::sphere(30, 20).indices.len());
}

#[test]
fn without_draco_the_data_is_the_same_and_only_meshopt_is_needed() {
    for input in [4, 5].map(|mode| balls(mode).glb()) {
        let written = edited(&input, |document, edit| {
            let copy = edit.add(Kind::Mesh, document.text(Kind::Mesh, 0).to_owned());
            edit.replace(Kind::Node, 1, json!({ "mesh": copy }).to_string());
            edit.set_codec(meshtwin_document::Codec::Meshopt);
        });
        assert!(positions(&written) == positions(&input));
        // meshopt may start a triangle at another of its corners.
        let from_least =
            |&[a, b, c]: &[u32; 3]| [[a, b, c], [b, c, a], [c, a, b]].into_iter().min();
        let faces = |glb| triangles(glb).as_chunks().0.iter().map(from_least).collect::<Vec<_>>();
        assert_eq!(faces(&written), faces(&input));
        let json = json_of(&written);
        assert!(!json.to_string().contains("draco") && json["meshes"][0] == json["meshes"][1]);
        assert!(json["accessors"][0]["name"] == "points" && json["accessors"][0]["max"].is_array());

        assert_eq!(json["extensionsRequired"], json!([MESHOPT]));
    }
}

#[test]
fn replacing_a_slot_takes_only_its_primitive_out_of_draco() {
    let input = balls(4).glb();
    let doubled: Vec<f32> = positions(&input).iter().map(|coordinate| coordinate * 2.0).collect();
    let written = edited(&input, |document, edit| {
        let slot = document.meshes()[0].primitives[0].attributes.get("POSITION").unwrap();
        edit.replace_accessor(
            slot,
            NewAccessor::new(Usage::Positions, Format::floats(Type::Vec3), doubled.clone()),
        );
    });
    assert!(positions(&written) == doubled && triangles(&written) == triangles(&input));
    let is_draco = |mesh: usize| json_of(&written)["meshes"][mesh].to_string().contains(DRACO);
    assert_eq!([is_draco(0), is_draco(1)], [false, true]);
}
