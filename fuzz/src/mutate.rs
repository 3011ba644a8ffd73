//! Changes the structure of a GLB's JSON, and leaves its syntax and its binary chunk whole.

use fastrand::Rng;
use gltf::Glb;
use meshtwin_scenes::{Gltf, Solid, at};
use serde_json::{Value, json};

/// Members that a model may lack, and that change how it is read.
const KEYS: &[&str] = &[
    "bufferView",
    "byteOffset",
    "byteStride",
    "camera",
    "children",
    "extensions",
    "extras",
    "indices",
    "material",
    "matrix",
    "mesh",
    "minVersion",
    "mode",
    "name",
    "normalized",
    "rotation",
    "scale",
    "skin",
    "sparse",
    "targets",
    "translation",
    "weights",
    "COLOR_0",
    "NORMAL",
    "TANGENT",
    "TEXCOORD_0",
    "_CUSTOM",
];

/// Enumerations, and the edges of the number types.
const NUMBERS: &[f64] = &[
    -1.0,
    0.5,
    1e-30,
    255.0,
    5120.0,
    5121.0,
    5122.0,
    5123.0,
    5125.0,
    5126.0,
    65_535.0,
    65_536.0,
    16_777_216.0,
    4_294_967_295.0,
    4_294_967_296.0,
    1e15,
    1e38,
    1e308,
];

const WORDS: &[&str] = &[
    "",
    "2.1",
    "SCALAR",
    "VEC2",
    "VEC3",
    "VEC4",
    "MAT2",
    "MAT3",
    "MAT4",
    "BLEND",
    "CUBICSPLINE",
    "scale",
    "weights",
];

/// Bytes that are no GLB give way to a small scene, so that an empty corpus will do.
pub fn mutated(bytes: &[u8], seed: u64) -> Vec<u8> {
    let Some((mut glb, mut json)) = parse(bytes) else { return first_scene() };
    let mut rng = Rng::with_seed(seed);
    for _ in 0..rng.usize(1..=3) {
        mutate(&mut json, &mut rng);
    }
    glb.json = json.to_string().into_bytes().into();
    glb.to_vec().expect("writing to memory does not fail")
}

fn parse(bytes: &[u8]) -> Option<(Glb<'_>, Value)> {
    // The crate panics on a header whose length is less than its own.
    let length = u32::from_le_bytes(*bytes.get(8..)?.first_chunk()?);
    let glb = (length as usize == bytes.len()).then(|| Glb::from_slice(bytes).ok())??;
    let json = serde_json::from_slice(&glb.json).ok()?;
    Some((glb, json))
}

fn first_scene() -> Vec<u8> {
    let mut gltf = Gltf::new();
    for x in [0.0, 3.0, 6.0] {
        gltf.part("box", &Solid::cuboid(1.0, 2.0, 3.0).transformed(at(x, 0.0, 0.0)), None);
    }
    gltf.glb()
}

fn mutate(json: &mut Value, rng: &mut Rng) {
    let mut pointers = Vec::new();
    collect_pointers(json, String::new(), &mut pointers);
    let mut pick = || &pointers[rng.usize(..pointers.len())];
    let (target, other) = (pick(), json.pointer(pick()).cloned().unwrap_or_default());
    let Some(value) = json.pointer_mut(target) else { return };
    match (value, rng.u8(..6)) {
        (value, 0) => *value = other,
        (value @ Value::Object(_), 1) => {
            *value =
                value.as_object().into_iter().flat_map(|object| object.values().cloned()).collect()
        }
        (Value::Object(members), 2) if !members.is_empty() => {
            let key = rng.choice(members.keys().cloned().collect::<Vec<_>>());
            members.remove(&key.unwrap_or_default());
        }
        (Value::Object(members), 3) => _ = members.insert("extensions".to_owned(), extension(rng)),
        (Value::Object(members), _) => {
            _ = members.insert(one_of(KEYS, rng).to_owned(), any_value(rng))
        }
        (Value::Array(elements), 1 | 2) if !elements.is_empty() => {
            _ = elements.remove(rng.usize(..elements.len()))
        }
        (Value::Array(elements), _) => {
            elements.push(rng.choice(&*elements).cloned().unwrap_or(other))
        }
        (value @ Value::Number(_), 1 | 2) => {
            *value = json!(value.as_f64().unwrap_or(0.0) + f64::from(rng.i8(-4..=4)))
        }
        (value @ Value::Number(_), 3 | 4) => *value = number(rng),
        (value @ Value::String(_), 1..=4) => *value = one_of(WORDS, rng).into(),
        (value, _) => *value = any_value(rng),
    }
}

fn collect_pointers(value: &Value, pointer: String, pointers: &mut Vec<String>) {
    for (key, member) in value.as_object().into_iter().flatten() {
        collect_pointers(member, format!("{pointer}/{key}"), pointers);
    }
    for (index, element) in value.as_array().into_iter().flatten().enumerate() {
        collect_pointers(element, format!("{pointer}/{index}"), pointers);
    }
    pointers.push(pointer);
}

fn one_of<T: Copy>(choices: &[T], rng: &mut Rng) -> T {
    choices[rng.usize(..choices.len())]
}

/// Mostly one that is valid as an index.
fn number(rng: &mut Rng) -> Value {
    if rng.u8(..3) == 0 { one_of(NUMBERS, rng).into() } else { rng.u8(..8).into() }
}

fn any_value(rng: &mut Rng) -> Value {
    match rng.u8(..8) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => json!({}),
        3 | 4 => (0..one_of(&[0, 1, 3, 3, 4, 16], rng)).map(|_| number(rng)).collect(),
        _ => number(rng),
    }
}

fn extension(rng: &mut Rng) -> Value {
    let index = number(rng);
    match rng.u8(..6) {
        0 => json!({ "ACME_unknown": { "mesh": index } }),
        1 => json!({ "CESIUM_primitive_outline": { "indices": index } }),
        2 => json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": index } } }),
        3 => json!({ "HYPAR_info": { "id": index } }),
        4 => {
            json!({ "KHR_materials_variants": { "mappings": [{ "material": index, "variants": [0] }] } })
        }
        _ => json!({ "MSFT_lod": { "ids": [index] } }),
    }
}
