//! `meshtwin-document` 0.1.0.

use std::borrow::Cow;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use meshtwin_document::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

implements!(Animation: DeserializeOwned);
implements!(Attributes: Deserialize<'static>);
implements!(Channel: DeserializeOwned);
implements!(Container: Clone + Debug + Eq);
implements!(Document:);
implements!(Edit:);
implements_only!(Error: Send + Sync + Unpin + std::error::Error);
implements!(Filter: Copy + Debug + Default + Ord + DeserializeOwned + Serialize);
implements!(Filtered: Clone + Debug);
implements!(Floats: Copy + Debug);
implements!(Format: Copy + Debug + Eq + Hash);
implements!(IndexData: Copy + Debug);
implements!(Kind: Copy + Debug + Ord + Hash);
implements!(Mesh: Deserialize<'static>);
implements!(NewAccessor: Clone + Debug);
implements!(Node: Deserialize<'static>);
implements!(Object: Clone + Debug + Default + Display);
implements!(Output:);
implements!(Primitive: Deserialize<'static>);
implements!(Sampler: DeserializeOwned);
implements!(Scene: DeserializeOwned);
implements!(Skin: DeserializeOwned);
implements!(Slot: Copy + Debug + Ord + Hash + DeserializeOwned);
implements!(Source:);
implements!(Usage: Copy + Debug + Ord);

variants!(ComponentType: I8, U8, I16, U16, U32, F32);
variants!(Container: Glb, Embedded);
variants!(Filter: None, Octahedral, Quaternion, Exponential, Color);
variants!(Kind: Scene, Node, Camera, Skin, Animation, Mesh, Material, Texture, Sampler, Image);
variants!(Kind: Accessor, BufferView, Buffer);
variants!(Mode: Points, Lines, LineLoop, LineStrip, Triangles, TriangleStrip, TriangleFan);
variants!(Type: Scalar, Vec2, Vec3, Vec4, Mat2, Mat3, Mat4);
variants!(Usage: Triangles, Indices, Positions);

const NUMBERED_USAGES: [fn(u8) -> Usage; 2] = [Usage::Vertices, Usage::Other];
const FORMATS: [Format; 2] =
    [Format::new(ComponentType::U8, Type::Vec4, true), Format::floats(Type::Vec3)];
const NAMES: [&str; 14] = [
    names::ANIMATION_POINTER,
    names::DRACO,
    names::INSTANCE_FEATURES,
    names::INSTANCING,
    names::LIGHTS,
    names::LOD,
    names::MESH_FEATURES,
    names::MESHOPT,
    names::MESHOPT_KHR,
    names::METADATA,
    names::QUANTIZATION,
    names::VARIANTS,
    names::VISIBILITY,
    names::VOLUME,
];

fn functions(text: &str, path: &Path) -> Result<(), Error> {
    let _: (bool, String, String) =
        (is_known_extension(text), minified(text), Kind::Node.at(0_usize));
    let once = String::new();
    replace_file(path, |out: &mut dyn Write| out.write_all(&once.into_bytes()))
}

fn sources<'a>(path: &Path, bytes: &'a [u8]) -> Result<[Source<'a>; 4], Error> {
    Ok([
        Source::open(path)?,
        Source::from_bytes(bytes).with_resource_root(Some(path)),
        Source::from_bytes(Vec::<u8>::new()),
        Source::from_bytes(Cow::Borrowed(bytes)),
    ])
}

fn reading<'a>(
    source: &'a Source<'a>,
    kind: Kind,
    index: usize,
    name: &str,
) -> Result<&'a str, Error> {
    let document: Document<'a> = Document::read(source)?;
    let _: (usize, u64, &Object<'a>) = (document.count(kind), document.size(), document.root());
    let _: (&[Scene], Option<usize>) = (document.scenes(), document.default_scene());
    let _: (&[Node<'a>], &[Mesh<'a>]) = (document.nodes(), document.meshes());
    let _: (&[Skin], &[Animation]) = (document.skins(), document.animations());
    let _: (&[Option<u32>], &[u32]) = (document.parents(), document.nodes_from_the_top());
    let _: Option<u32> = document.shared_node();
    let _: [bool; 2] = [document.is_linked(kind, index), document.is_animated(kind, index)];
    let _: [bool; 3] = [document.uses(name), document.requires(name), document.is_readable()];
    let _: [Option<&str>; 2] =
        [document.unknown_extensions().next(), document.blocking_extension()];
    let _: (Option<&str>, Option<&Path>) =
        (document.remote_images().next(), document.files().next());
    let _: [&[u8]; 2] = [document.view(index), document.image(index)];
    let () = document.release_pages();
    let () = document.check_readable()?;
    Ok(document.text(kind, index))
}

fn accessors<'d>(
    document: &'d Document,
    slot: Slot,
    primitive: &Primitive,
) -> [Option<&'d [f32]>; 2] {
    let _: [usize; 3] = [document.slot_count(), document.len(slot), slot.index()];
    let _: (bool, Option<f64>) = (document.is_unusual(slot), document.compressed_size(slot));
    let _: Option<Vec<u32>> = document.expanded_indices(primitive);
    // This one is exhaustive.
    match document.indices(slot) {
        IndexData::U16(indices) => _ = <[u16]>::len(indices),
        IndexData::U32(indices) => _ = <[u32]>::len(indices),
    }
    let format: Format = document.format(slot);
    fields!(format { component: ComponentType, shape: Type, normalized: bool });
    let _: (usize, usize, f32) = (format.width(), format.size(), format.unit());
    let floats: Floats<'d> = document.floats(slot);
    fields!(floats { data: &[f32], width: usize, stride: usize });
    [floats.get(0_usize), floats.iter().clone().next()]
}

fn nodes(scene: &Scene, node: &Node, skin: &Skin) -> Option<Attributes<'static>> {
    fields!(scene { nodes: Box<[u32]> });
    fields!(node { name: Cow<str>, children: Box<[u32]>, weights: Option<Box<[f64]>> });
    fields!(node { mesh: Option<u32>, skin: Option<u32>, camera: Option<u32> });
    fields!(node { matrix: Option<Box<[f64; 16]>>, translation: Option<Box<[f64; 3]>> });
    fields!(node { rotation: Option<Box<[f64; 4]>>, scale: Option<Box<[f64; 3]>> });
    fields!(node { extras: Option<Raw>, extensions: Option<&serde_json::value::RawValue> });
    fields!(skin { joints: Box<[u32]>, inverse_bind_matrices: Option<Slot> });
    node.instances()
}

fn meshes(mesh: &Mesh, primitive: &Primitive, attributes: &Attributes) {
    fields!(mesh { name: Cow<str>, primitives: Box<[Primitive]>, weights: Option<Box<[f64]>> });
    fields!(mesh { extras: Option<Raw>, extensions: Option<Raw> });
    fields!(primitive { attributes: Attributes, indices: Option<Slot>, material: Option<u32> });
    fields!(primitive { mode: Mode, targets: Box<[Attributes]> });
    fields!(primitive { extras: Option<Raw>, extensions: Option<Raw> });
    let _: Option<Slot> = attributes.get("POSITION");
    let _: Option<(&str, Slot)> = attributes.iter().clone().next();
}

fn animations(animation: &Animation, channel: &Channel, sampler: &Sampler) {
    fields!(animation { channels: Vec<Channel>, samplers: Vec<Sampler> });
    fields!(channel { sampler: u32, target: Option<(u32, String)> });
    fields!(sampler { input: Slot, output: Slot, interpolation: Option<String> });
}

fn objects<'a>(text: &'a str, raw: Option<Raw<'a>>, key: &str) {
    let [mut object, _]: [Object<'a>; 2] = [Object::parse(text), Object::of(raw)];
    let _: (bool, Object) = (object.is_empty(), object.object(key));
    let _: [Option<&str>; 3] = [object.keys().next(), object.text(key), object.get::<&str>(key)];
    let () = object.set(key, [1, 2]);
    let () = object.set_text(key, text);
    let () = object.set_text(key, String::new());
    let () = object.remove(key);
    let once = String::new();
    let () = object.edit(&[key], |inner: &mut Object| inner.set(key, once));
}

fn new_data(usage: Usage, format: Format, vectors: &[[f32; 4]], bits: u32) -> [NewAccessor; 3] {
    let [filtered, ..] = [
        Filtered::directions(vectors, bits),
        Filtered::rotations(vectors, bits),
        Filtered::floats::<3>([[(0.0_f64, 0.0_f64); 3]].into_iter()),
    ];
    let values: Vec<f32> = filtered.decoded();
    [
        NewAccessor::new(usage, format, values),
        NewAccessor::filtered(usage, Type::Vec3, filtered),
        NewAccessor::indices(usage, Vec::<u32>::new()),
    ]
}

fn editing<'a>(document: &Document<'a>, kind: Kind, accessor: NewAccessor, name: &str) -> Edit<'a> {
    let mut edit = Edit::new(document);
    let _: &mut Object<'a> = edit.root();
    let _: [usize; 2] = [edit.count(kind), edit.add(kind, String::new())];
    let _: [usize; 2] = [edit.add_accessor(accessor), edit.add_view(Vec::<u8>::new())];
    let () = edit.replace(kind, 0_usize, String::new());
    let () = edit.remove_node(0_usize);
    let () = edit.compress();
    let () = edit.use_extension(name);
    let () = edit.require_extension(name);
    edit
}

fn writing<'a>(
    document: &'a Document<'a>,
    edit: Edit<'a>,
    path: &Path,
    out: &mut dyn Write,
) -> Result<Output<'a>, Error> {
    let [container, ..] =
        [document.container("stem"), document.container_for(path), Container::separate("stem")];
    if let Container::Separate { stem, keeps_image_uris, .. } = &container {
        let _: (&String, &bool) = (stem, keeps_image_uris);
    }
    let output: Output<'a> = document.output(edit, &container)?;
    let _: (bool, u64) = (document.is_in(&container), output.size());
    let _: Option<&str> = output.required_extensions().next();
    let _: io::Result<()> = output.write_to(out);
    let () = output.save(path, [path].into_iter())?;
    document.unchanged(&container)
}

fn errors(
    text: fn() -> String,
    cause: fn() -> io::Error,
    word: &'static str,
    number: u64,
) -> [Error; 12] {
    [
        Error::Read { cause: cause() },
        Error::Write { path: PathBuf::new(), cause: cause() },
        Error::NotGltf { found: word, advice: word },
        Error::Container { problem: text() },
        Error::Syntax { problem: text() },
        Error::Invalid { at: text(), problem: text() },
        Error::MissingResource { at: text(), uri: text(), cause: cause() },
        Error::OutsideRoot { at: text(), uri: text() },
        Error::NoFolder { at: text(), uri: text() },
        Error::Remote { at: text(), uri: text() },
        Error::Limit { at: text(), what: word, found: number, limit: number },
        Error::TooLargeForGlb { bytes: number },
    ]
}
