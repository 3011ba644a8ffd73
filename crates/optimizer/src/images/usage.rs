//! Finds what is read of each image.

use meshtwin_document::{Document, Kind, Object, is_known_extension, names};
use meshtwin_textures::{Alpha, Usage};
use serde_json::Value;

use super::palettes::{self, Reading};

const NEAREST: f64 = 9728.0;
/// Extensions that keep IDs or properties in textures.
const FEATURE_EXTENSIONS: [&str; 3] =
    [names::MESH_FEATURES, names::METADATA, "EXT_feature_metadata"];
/// Known extensions that may read any channel of a material's images in ways of their own.
const OPEN_EXTENSIONS: [&str; 4] = ["KHR_interactivity", "NV_materials_mdl", "VRM", "VRMC_vrm"];
/// The formats that a GPU or a browser decodes, and that meshtwin does not.
const OTHER_FORMATS: [&str; 3] = ["image/ktx2", "image/avif", "image/vnd-ms.dds"];

/// How a model's materials use its images.
pub(crate) struct ImageUses {
    /// What is read of each image, or `None` for one that must stay as it is, byte for byte.
    pub usages: Vec<Option<Usage>>,
    /// In the order of their materials.
    pub readings: Vec<Reading>,
}

pub(crate) fn image_uses(document: &Document) -> ImageUses {
    let parsed =
        |kind, index| serde_json::from_str(document.text(kind, index)).unwrap_or(Value::Null);
    let mut usages: Vec<Option<Usage>> = vec![None; document.count(Kind::Image)];
    let mut pinned_textures = feature_textures(document);
    let mut readings = Vec::new();

    for index in 0..document.count(Kind::Material) {
        let material = parsed(Kind::Material, index);
        let is_animated = document.is_animated(Kind::Material, index);
        for_each_slot(&material, "", &mut |holder, slot, info, texture| {
            let Some(mut usage) = usage_of_slot(holder, slot, alpha_of(&material, is_animated))
            else {
                return pinned_textures.push(texture);
            };
            let sampler = parsed(Kind::Texture, texture)["sampler"].as_f64();
            usage.lossless = sampler.is_some_and(|sampler| {
                parsed(Kind::Sampler, sampler as usize)["magFilter"].as_f64() == Some(NEAREST)
            });
            for image in document.images_of_texture(texture) {
                usages[image] = Some(usages[image].unwrap_or_default().union(usage));
                readings.push(Reading::new(index, image, info));
            }
        });
    }

    let has_open_reader = document.unknown_extensions().next().is_some()
        || OPEN_EXTENSIONS.iter().any(|name| document.uses(name));
    let every_channel = Usage { lossless: false, ..Usage::UNKNOWN };
    for (usage, is_palette) in usages.iter_mut().zip(palettes::find(document, &readings)) {
        let Some(usage) = usage else { continue };
        usage.lossless |= is_palette;
        if has_open_reader {
            // The bound of colour or of normals covers all three channels already.
            let data = if usage.colour || usage.normal { usage.data } else { every_channel.data };
            *usage = usage.union(Usage { data, ..every_channel });
        }
    }

    let offers_choice = |&texture: &usize| !has_single_source(&parsed(Kind::Texture, texture));
    pinned_textures.extend((0..document.count(Kind::Texture)).filter(offers_choice));
    for image in pinned_textures.into_iter().flat_map(|texture| document.images_of_texture(texture))
    {
        usages[image] = None;
    }
    for (image, usage) in usages.iter_mut().enumerate() {
        usage.take_if(|_| {
            document.image_type(image).is_none_or(|format| OTHER_FORMATS.contains(&format))
        });
    }
    ImageUses { usages, readings }
}

/// What a slot reads, or `None` if it is unknown. `holder` is the key of the object that has the slot,
/// and `coverage` is what the material makes of its base colour's alpha.
fn usage_of_slot(holder: &str, slot: &str, coverage: Alpha) -> Option<Usage> {
    const RED: Usage = Usage::data([true, false, false]);
    const GREEN: Usage = Usage::data([false, true, false]);
    const ALPHA: Usage = Usage { alpha: Alpha::Data, ..Usage::data([false; 3]) };
    let is_known_holder = ["", "pbrMetallicRoughness"].contains(&holder)
        || holder.starts_with("KHR_materials_") && is_known_extension(holder);
    Some(match slot.strip_suffix("Texture").filter(|_| is_known_holder)? {
        "baseColor" | "diffuse" => Usage { alpha: coverage, ..Usage::COLOUR },
        "emissive" | "sheenColor" | "specularColor" | "diffuseTransmissionColor" => Usage::COLOUR,
        "specularGlossiness" => Usage::COLOUR.union(ALPHA),
        "normal" | "clearcoatNormal" => Usage::NORMAL,
        "metallicRoughness" => Usage::data([false, true, true]),
        "anisotropy" => Usage::data([true; 3]),
        "occlusion" | "transmission" | "clearcoat" | "iridescence" => RED,
        "thickness" | "clearcoatRoughness" | "iridescenceThickness" => GREEN,
        "specular" | "sheenRoughness" | "diffuseTransmission" => ALPHA,
        _ => return None,
    })
}

fn alpha_of(material: &Value, is_animated: bool) -> Alpha {
    // A cutoff of 0 draws even what is wholly transparent, and an animation may take it there.
    let cuts_out =
        !is_animated && material["alphaCutoff"].as_f64().is_none_or(|cutoff| cutoff > 0.0);
    match material["alphaMode"].as_str() {
        None | Some("OPAQUE") => Alpha::Unread,
        Some("BLEND") => Alpha::Coverage,
        Some("MASK") if cuts_out => Alpha::Coverage,
        Some(_) => Alpha::Data,
    }
}

/// Calls `visit` with the holder's key, the slot's key, the slot and its texture, at any depth.
fn for_each_slot(value: &Value, holder: &str, visit: &mut dyn FnMut(&str, &str, &Value, usize)) {
    for item in value.as_array().into_iter().flatten() {
        for_each_slot(item, holder, visit);
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        match member["index"].as_f64() {
            // An application may find a texture through its extras, in a slot that nobody else knows.
            Some(texture) => visit(holder, key, member, texture as usize),
            None => for_each_slot(member, key, visit),
        }
    }
}

/// The textures that hold feature IDs or properties.
fn feature_textures(document: &Document) -> Vec<usize> {
    let mut textures = Vec::new();
    for name in FEATURE_EXTENSIONS.into_iter().filter(|name| document.uses(name)) {
        let primitives = document.meshes().iter().flat_map(|mesh| &mesh.primitives);
        let holders = primitives.map(|primitive| Object::of(primitive.extensions));
        for extensions in holders.chain([document.root().object("extensions")]) {
            let extension = extensions.get(name).unwrap_or(Value::Null);
            for_each_slot(&extension, name, &mut |_, _, _, texture| textures.push(texture));
        }
    }
    textures
}

/// False if a texture has a fallback, or an extension that may offer another image.
fn has_single_source(texture: &Value) -> bool {
    match texture["extensions"].as_object().filter(|extensions| !extensions.is_empty()) {
        None => true,
        Some(extensions) => {
            extensions.keys().all(|name| name == names::WEBP) && texture["source"].is_null()
        }
    }
}
