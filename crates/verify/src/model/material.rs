//! What a primitive's material, with all its variants, means for a comparison.

use std::sync::{Arc, OnceLock};

use glam::{DVec2, Mat2, Vec3, Vec4};
use meshtwin_document::{
    Document, Kind, Object, Primitive, decode_image, is_known_extension, names,
};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::animation::Keyframes;
use super::content::{canonical, digest, objects_in, resolve};
use crate::images::ImageIdentities;

/// A material with a lower roughness is glossy.
const GLOSSY_ROUGHNESS: f64 = 0.3;
/// Under these, vertex colours do not stand in for `baseColorFactor`.
const OTHER_SHADING: [&str; 2] = ["KHR_materials_pbrSpecularGlossiness", "VRMC_materials_mtoon"];

#[derive(Clone)]
pub(crate) struct Appearance {
    /// A digest of everything that shows, other than `base_colour`.
    pub key: u64,
    /// The factor that vertex colours are multiplied by. Where they could not take its place, it
    /// is in `key` instead, and this is white.
    pub base_colour: Vec4,
    /// `None` unless it is blended.
    pub blending: Option<Blending>,
    pub is_double_sided: bool,
    pub is_glossy: bool,
    pub has_volume: bool,
    pub reads_tangents: bool,
    pub uv_reads: Vec<UvRead>,
}

/// What, besides its base colour, decides the colours that a blended material shows.
#[derive(Clone, Copy)]
pub(crate) enum Blending {
    Known {
        glow: Vec3,
        is_lit: bool,
        is_metal: bool,
    },
    /// It is animated, has variants or is shaded in a way of its own, and may show any colour.
    Unknown,
}

impl Blending {
    fn of(material: &Value) -> Self {
        let extensions = &material["extensions"];
        let strength = extensions["KHR_materials_emissive_strength"]["emissiveStrength"].as_f64();
        let glow = [0, 1, 2].map(|k| material["emissiveFactor"][k].as_f64().unwrap_or(0.0) as f32);
        let is_lit = !extensions["KHR_materials_unlit"].is_object();
        let metallic = material["pbrMetallicRoughness"]["metallicFactor"].as_f64().unwrap_or(1.0);
        Self::Known {
            glow: Vec3::from(glow) * strength.unwrap_or(1.0) as f32,
            is_lit,
            is_metal: is_lit && metallic > 0.5,
        }
    }
}

/// One texture's use of a set of UVs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct UvRead {
    pub set: u32,
    /// The texture transform without its offset.
    pub transform: Mat2,
}

impl Appearance {
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.key == other.key && self.base_colour == other.base_colour
    }

    /// A digest of everything that shows.
    pub fn whole_key(&self) -> u64 {
        digest((self.key, self.base_colour.to_array().map(f32::to_bits)))
    }

    /// `animation` is a digest of the keys that change the material, if any do.
    fn new(mut material: Value, textures: &[Value], animation: Option<u64>) -> Self {
        let mut this = Self {
            key: 0,
            base_colour: Vec4::ONE,
            blending: None,
            is_double_sided: material["doubleSided"] == true,
            is_glossy: false,
            has_volume: material["extensions"][names::VOLUME]["thicknessFactor"]
                .as_f64()
                .is_some_and(|thickness| thickness > 0.0),
            reads_tangents: false,
            uv_reads: Vec::new(),
        };
        this.find_reads(&material);
        let mut extensions = material["extensions"].as_object().into_iter().flatten();
        let is_plain = animation.is_none()
            && extensions
                .all(|(name, _)| is_known_extension(name) && !OTHER_SHADING.contains(&&**name));
        this.blending = (material["alphaMode"] == "BLEND")
            .then(|| if is_plain { Blending::of(&material) } else { Blending::Unknown });
        if is_plain && let Some(factor) = take_base_colour(&mut material) {
            this.base_colour = factor;
        }
        resolve(&mut material, "index", textures);
        this.key = digest((material.to_string(), animation));
        this
    }

    fn find_reads(&mut self, value: &Value) {
        for (key, member) in value.as_object().into_iter().flatten() {
            let is_normal_map = key == "normalTexture" || key.ends_with("NormalTexture");
            self.reads_tangents |= is_normal_map || key == "KHR_materials_anisotropy";
            if member["index"].is_number() {
                self.add_read(UvRead::of(member));
            } else {
                self.find_reads(member);
            }
        }
    }

    fn add_read(&mut self, read: UvRead) {
        if !self.uv_reads.contains(&read) {
            self.uv_reads.push(read);
        }
    }
}

impl UvRead {
    fn of(texture: &Value) -> Self {
        let transform = &texture["extensions"]["KHR_texture_transform"];
        let set = transform["texCoord"].as_f64().or(texture["texCoord"].as_f64());
        let scale = [0, 1].map(|axis| transform["scale"][axis].as_f64().unwrap_or(1.0));
        // The v axis points down, so glTF's counter-clockwise turn is a negative angle.
        let rotation = Mat2::from_angle(-transform["rotation"].as_f64().unwrap_or(0.0) as f32);
        let transform = rotation * Mat2::from_diagonal(DVec2::from(scale).as_vec2());
        Self { set: set.unwrap_or(0.0) as u32, transform }
    }
}

/// Leaves the material as it would be with a white base colour.
fn take_base_colour(material: &mut Value) -> Option<Vec4> {
    let pbr = material.get_mut("pbrMetallicRoughness")?.as_object_mut()?;
    let factor: [f32; 4] = serde_json::from_value(pbr.get("baseColorFactor")?.clone()).ok()?;
    pbr.remove("baseColorFactor");
    if pbr.is_empty() {
        material.as_object_mut()?.remove("pbrMetallicRoughness");
    }
    Some(factor.into())
}

pub(super) struct MaterialReader {
    materials: Vec<Arc<Appearance>>,
    default: Arc<Appearance>,
    /// What outlines are drawn with. No material is like it.
    pub outline: Arc<Appearance>,
    /// Applications choose a variant by its name.
    variant_names: Vec<Option<String>>,
}

impl MaterialReader {
    /// `finds_gloss` says whether the comparison depends on gloss, which may take decoding images.
    pub fn new(
        document: &Document,
        keyframes: &Keyframes,
        images: &ImageIdentities,
        finds_gloss: bool,
    ) -> Self {
        let smoothest_texels = vec![OnceLock::new(); document.count(Kind::Image)];
        let textures = textures(document, images);
        let material = |index: usize| {
            let content = canonical(document.text(Kind::Material, index));
            let is_glossy = finds_gloss && is_glossy(&content, document, &smoothest_texels);
            let animation = keyframes.of_object("materials", index);
            Arc::new(Appearance { is_glossy, ..Appearance::new(content, &textures, animation) })
        };
        let root_extensions = document.root().object("extensions");
        let variants = root_extensions.object(names::VARIANTS);
        let name_of = |variant: &str| Object::parse(variant).get("name");
        Self {
            materials: (0..document.count(Kind::Material)).into_par_iter().map(material).collect(),
            default: Arc::new(Appearance::new(json!({}), &[], None)),
            outline: Arc::new(Appearance::new(json!({ names::OUTLINE: true }), &[], None)),
            variant_names: objects_in(&variants, "variants").map(name_of).collect(),
        }
    }

    pub fn of(&self, primitive: &Primitive) -> Arc<Appearance> {
        let own = self.get(primitive.material.map(f64::from));
        let extensions = Object::of(primitive.extensions);
        let Some(mappings) = extensions.object(names::VARIANTS).get::<Vec<Value>>("mappings")
        else {
            return own.clone();
        };
        let mut all = Appearance { base_colour: Vec4::ONE, ..Appearance::clone(own) };
        let mut key_of_variants = Vec::new();
        for mapping in &mappings {
            let material = self.get(mapping["material"].as_f64());
            all.blending = all.blending.or(material.blending).and(Some(Blending::Unknown));
            all.is_double_sided |= material.is_double_sided;
            all.is_glossy |= material.is_glossy;
            all.has_volume |= material.has_volume;
            all.reads_tangents |= material.reads_tangents;
            material.uv_reads.iter().for_each(|&read| all.add_read(read));
            let variants = mapping["variants"].as_array().into_iter().flatten();
            let variants = variants.filter_map(Value::as_f64);
            let key_of =
                |index: f64| digest((index as u64, self.variant_names.get(index as usize)));
            key_of_variants.extend(variants.map(|variant| (key_of(variant), material.whole_key())));
        }
        key_of_variants.sort();
        all.key = digest((own.whole_key(), key_of_variants));
        Arc::new(all)
    }

    fn get(&self, index: Option<f64>) -> &Arc<Appearance> {
        index.and_then(|index| self.materials.get(index as usize)).unwrap_or(&self.default)
    }
}

/// Whether the material or its clear coat is glossy at its smoothest texel. `smoothest_texels`
/// remembers that of each image. One that cannot be decoded counts by its factor alone.
fn is_glossy(material: &Value, document: &Document, smoothest_texels: &[OnceLock<u8>]) -> bool {
    let smoothest_in = |image: usize| {
        let greens =
            || decode_image(document.image(image)).ok()?.pixels().map(|texel| texel[1]).min();
        f64::from(*smoothest_texels[image].get_or_init(|| greens().unwrap_or(u8::MAX))) / 255.0
    };
    let is_smooth = |factor: f64, slot: &Value| {
        let images =
            slot["index"].as_f64().map(|texture| document.images_of_texture(texture as usize));
        factor < GLOSSY_ROUGHNESS
            || images
                .into_iter()
                .flatten()
                .any(|image| factor * smoothest_in(image) < GLOSSY_ROUGHNESS)
    };
    let (base, coat) =
        (&material["pbrMetallicRoughness"], &material["extensions"]["KHR_materials_clearcoat"]);
    let has_coat = coat["clearcoatFactor"].as_f64().is_some_and(|factor| factor > 0.0);
    is_smooth(base["roughnessFactor"].as_f64().unwrap_or(1.0), &base["metallicRoughnessTexture"])
        || has_coat
            && is_smooth(
                coat["clearcoatRoughnessFactor"].as_f64().unwrap_or(0.0),
                &coat["clearcoatRoughnessTexture"],
            )
}

/// Each texture, with its sampler and the identity of its image in place of their indices.
fn textures(document: &Document, identities: &ImageIdentities) -> Vec<Value> {
    let image = |index: usize| match document.image(index) {
        // An image on a server is known by its address alone.
        [] => canonical(document.text(Kind::Image, index)),
        bytes => json!(identities.of(digest(bytes)).to_string()),
    };
    let images: Vec<Value> = (0..document.count(Kind::Image)).into_par_iter().map(image).collect();
    let contents = |kind: Kind| {
        (0..document.count(kind)).map(move |index| canonical(document.text(kind, index)))
    };
    let samplers: Vec<Value> = contents(Kind::Sampler).collect();
    let resolved = |mut texture: Value| {
        // A viewer that has the extension shows a lone WebP source as it does any other.
        let source = texture["extensions"][names::WEBP]["source"].clone();
        let is_lone = texture["source"].is_null()
            && texture["extensions"] == json!({ names::WEBP: { "source": source } });
        if is_lone
            && document.uses(names::WEBP)
            && let Value::Object(members) = &mut texture
        {
            members.remove("extensions");
            members.insert("source".to_owned(), source);
        }
        resolve(&mut texture, "source", &images);
        resolve(&mut texture, "sampler", &samplers);
        if let Value::Object(members) = &mut texture {
            members.retain(|key, member| key != "sampler" || *member != json!({}));
        }
        texture
    };
    contents(Kind::Texture).map(resolved).collect()
}
