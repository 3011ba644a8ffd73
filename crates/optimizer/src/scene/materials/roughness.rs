//! Finds the materials that are smooth enough to mirror their surroundings.

use std::sync::OnceLock;

use meshtwin_document::{Document, Kind, decode_image};
use serde_json::Value;

/// A smoother surface than this shows any step in its normals.
const GLOSSY_ROUGHNESS: f64 = 0.3;
/// Roughness textures, those of a clear coat included, keep it in their green channel.
const ROUGHNESS_CHANNEL: usize = 1;

/// Reads the roughness textures of a document, each at most once.
pub(super) struct Roughness<'d> {
    document: &'d Document<'d>,
    /// The least roughness of each image. The list is empty if images are not to be read.
    smoothest_texels: Vec<OnceLock<f64>>,
}

impl<'d> Roughness<'d> {
    /// Gloss matters only if normals are rounded. Otherwise `reads_images` saves decoding them, and
    /// every roughness texture counts as glossy.
    pub fn new(document: &'d Document<'d>, reads_images: bool) -> Self {
        let images = if reads_images { document.count(Kind::Image) } else { 0 };
        Self { document, smoothest_texels: vec![OnceLock::new(); images] }
    }

    /// Whether any texel of the material, or of its clear coat, is glossy.
    pub fn is_glossy(&self, material: &Value) -> bool {
        let (base, extensions) = (&material["pbrMetallicRoughness"], &material["extensions"]);
        let coat = &extensions["KHR_materials_clearcoat"];
        let specular = &extensions["KHR_materials_pbrSpecularGlossiness"];
        let number = |value: &Value, default: f64| value.as_f64().unwrap_or(default);
        let is_smooth = |factor: f64, texture: &Value| {
            factor < GLOSSY_ROUGHNESS || factor * self.smoothest_texel(texture) < GLOSSY_ROUGHNESS
        };
        // A glossiness texture can only make its material rougher than the factor says.
        specular.is_object() && 1.0 - number(&specular["glossinessFactor"], 1.0) < GLOSSY_ROUGHNESS
            || number(&coat["clearcoatFactor"], 0.0) > 0.0
                && is_smooth(
                    number(&coat["clearcoatRoughnessFactor"], 0.0),
                    &coat["clearcoatRoughnessTexture"],
                )
            || is_smooth(number(&base["roughnessFactor"], 1.0), &base["metallicRoughnessTexture"])
    }

    /// The least roughness in the texture that a material's slot names, or 1 if it names none.
    fn smoothest_texel(&self, slot: &Value) -> f64 {
        let Some(texture) = slot["index"].as_f64() else { return 1.0 };
        let images = self.document.images_of_texture(texture as usize);
        images.into_iter().map(|image| self.smoothest_in(image)).fold(1.0, f64::min)
    }

    /// An image that cannot be decoded may hold a mirror. One that is replaced counts by the smoother of
    /// its two forms.
    fn smoothest_in(&self, image: usize) -> f64 {
        let least_in =
            |bytes| decode_image(bytes).ok()?.pixels().map(|texel| texel[ROUGHNESS_CHANNEL]).min();
        let (old, new) = (self.document.image(image), self.document.written_image(image));
        let least = || {
            if std::ptr::eq(old, new) { least_in(old) } else { least_in(old).min(least_in(new)) }
        };
        let known = self.smoothest_texels.get(image);
        known.map_or(0.0, |known| *known.get_or_init(|| f64::from(least().unwrap_or(0)) / 255.0))
    }
}
