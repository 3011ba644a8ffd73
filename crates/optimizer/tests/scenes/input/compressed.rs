//! Input that is already compressed or quantized.

use draco_core::{
    DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, Mesh, MeshEncoder,
    PointAttribute,
};
use meshtwin_document::{Container, Document, Edit, Source};

use crate::support::*;

const MESHOPT: &str = "EXT_meshopt_compression";
const MESHOPT_KHR: &str = "KHR_meshopt_compression";

fn with_meshopt(gltf: &Gltf) -> Vec<u8> {
    let source = Source::from_bytes(gltf.glb());
    let document = Document::read(&source).unwrap();
    let (mut edit, mut bytes) = (Edit::new(&document), Vec::new());
    edit.set_codec(meshtwin_document::Codec::Meshopt);
    document.output(edit, &Container::Glb).unwrap().write_to(&mut bytes).unwrap();
    bytes
}

fn add_draco(gltf: &mut Gltf, name: &str, solid: &Solid) -> Vec<u8> {
    let (mut mesh, mut positions) = (Mesh::new(), PointAttribute::new());
    positions.init(
        GeometryAttributeType::Position,
        3,
        DataType::Float32,
        false,
        solid.positions.len(),
    );
    let bytes: Vec<u8> = solid
        .positions
        .iter()
        .flat_map(|position| position.as_vec3().to_array())
        .flat_map(f32::to_le_bytes)
        .collect();
    positions.buffer_mut().write(0, &bytes);
    mesh.set_num_points(solid.positions.len());
    mesh.add_attribute(positions);
    solid
        .indices
        .chunks(3)
        .for_each(|face| mesh.add_face([face[0].into(), face[1].into(), face[2].into()]));
    let (mut encoder, mut stream, mut settings) =
        (MeshEncoder::new(), EncoderBuffer::new(), EncoderOptions::new());
    settings.set_attribute_int(0, "quantization_bits", 18);
    encoder.set_mesh(mesh);
    encoder.encode(&settings, &mut stream).unwrap();

    let positions = gltf.add(
        "accessors",
        json!({ "componentType": 5126, "count": solid.positions.len(), "type": "VEC3" }),
    );
    let indices = gltf.add(
        "accessors",
        json!({ "componentType": 5123, "count": solid.indices.len(), "type": "SCALAR" }),
    );
    let mesh = gltf.add(
        "meshes",
        json!({ "primitives": [{ "attributes": { "POSITION": positions }, "indices": indices }] }),
    );
    let view = gltf.view(stream.data());
    gltf.extend(
        &format!("/meshes/{mesh}/primitives/0"),
        DRACO,
        json!({ "bufferView": view, "attributes": { "POSITION": 0 } }),
    );
    gltf.json["extensionsRequired"] = json!([DRACO]);
    gltf.node(None, json!({ "name": name, "mesh": mesh }));
    stream.data().to_vec()
}

#[test]
fn rewritten_meshopt_data_is_encoded_again() {
    let mut gltf = rocks(8);
    gltf.part("ball", &Solid::sphere(60, 40), None);
    let result = run_with(&with_meshopt(&gltf), &options(Preset::Instance));
    assert_eq!(result.triangles(), 100 + 4800);
    assert!(result.bytes.len() < run(&gltf, Preset::Instance).bytes.len() * 4 / 5);
    assert!(result.list("extensionsRequired").contains(&"EXT_meshopt_compression".into()));
}

#[test]
fn input_with_the_khronos_meshopt_extension_is_read_and_needs_one_decoder_afterwards() {
    let mut gltf = rocks(8);
    gltf.part("ball", &Solid::sphere(60, 40), None);
    // The newer extension takes every stream that the older one does.
    let older = with_meshopt(&gltf);
    let mut glb = gltf::Glb::from_slice(&older).unwrap();
    glb.json = str::from_utf8(&glb.json).unwrap().replace(MESHOPT, MESHOPT_KHR).into_bytes().into();
    let input = glb.to_vec().unwrap();

    for preset in PRESETS {
        let result = run_with(&input, &options(preset));
        assert!(
            result.report.changed && (preset == Preset::Web || result.triangles() == 100 + 4800)
        );
        // Many viewers lack the newer extension, so `web` must write the older.
        let keeps_khr = preset != Preset::Web && result.file.json.to_string().contains(MESHOPT_KHR);
        let (used, other) = if keeps_khr { (MESHOPT_KHR, MESHOPT) } else { (MESHOPT, MESHOPT_KHR) };
        assert!(result.list("extensionsRequired").contains(&used.into()), "{preset}");
        assert!(!result.file.json.to_string().contains(other), "{preset}");
        let against_plain =
            verify(Input::Bytes(&gltf.glb()), Input::Bytes(&result.bytes), &options(preset));
        assert!(against_plain.unwrap().is_same());
    }
}

#[test]
fn draco_copies_are_found_and_a_unique_stream_is_copied_as_it_is() {
    let (mut gltf, mut rng) = (Gltf::new(), Rng::with_seed(1));
    (0..6).for_each(|_| _ = add_draco(&mut gltf, "copy", &rock().transformed(placement(&mut rng))));
    let stream = add_draco(&mut gltf, "ball", &Solid::sphere(60, 40));
    for preset in [Preset::Share, Preset::Instance] {
        let result = run(&gltf, preset);
        assert_eq!(result.triangles(), 100 + 4800);
        assert!(result.bytes.windows(stream.len()).any(|window| window == stream));
    }
    let result = run(&gltf, Preset::Web);
    assert!(result.requires(DRACO) != result.requires(MESHOPT), "one decoder is enough");
}

#[test]
fn draco_input_is_merged_and_leaves_in_the_codec_that_suits_it_or_is_asked_for() {
    let mut gltf = Gltf::new();
    for index in 0..8 {
        let ball = Solid::sphere(40 + index, 30).transformed(at(3.0 * index as f64, 0.0, 0.0));
        add_draco(&mut gltf, "ball", &ball);
    }
    let unasked = run(&gltf, Preset::Web);
    assert!(unasked.draw_calls() == 1 && unasked.requires(DRACO) && !unasked.requires(MESHOPT));

    let mut options = options(Preset::Web);
    options.codec = Some(Codec::Meshopt);
    let asked = run_with(&gltf.glb(), &options);
    assert!(asked.requires(MESHOPT) && !asked.requires(DRACO));
    assert!(unasked.bytes.len() < asked.bytes.len());
}

#[test]
fn meshopt_input_needs_only_draco_afterwards() {
    let result = run_with(&with_meshopt(&frame()), &draco_options());
    assert!(result.requires(DRACO) && !result.file.json.to_string().contains("meshopt"));
}

#[test]
fn a_damaged_draco_stream_is_an_error_that_names_the_place() {
    let mut gltf = Gltf::new();
    add_draco(&mut gltf, "rock", &rock());
    gltf.json["bufferViews"][0]["byteLength"] = 40.into();
    let message = optimize_bytes(&gltf.glb(), &Options::default()).unwrap_err().to_string();
    assert!(message.contains("meshes[0].primitives[0]"), "{message}");
}

#[test]
fn quantized_copies_stay_quantized() {
    let mut gltf = Gltf::new();
    for index in 0..5 {
        gltf.part("", &rock(), None);
        let whole = rock().positions.into_iter().flat_map(|position| {
            (position * 1000.0 + 2000.0 * index as f64).round().extend(0.0).to_array()
        });
        let view = gltf.view(
            &whole.flat_map(|coordinate| (coordinate as i16).to_le_bytes()).collect::<Vec<_>>(),
        );
        gltf.json["bufferViews"][view]["byteStride"] = 8.into();
        gltf.json["accessors"][3 * index] =
            json!({ "bufferView": view, "componentType": 5122, "count": 52, "type": "VEC3" });
    }
    gltf.json["extensionsUsed"] = json!(["KHR_mesh_quantization"]);
    let result = run(&gltf, Preset::Instance);
    let positions = result
        .get("accessors", &result.list("meshes")[0]["primitives"][0]["attributes"]["POSITION"]);
    assert!(result.triangles() == 100 && positions["componentType"] == 5122);
}
