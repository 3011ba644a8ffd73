//! Lists the ways in which materials read images.

use image::RgbaImage;
use meshtwin_document::{Document, Kind, Object};
use rustc_hash::FxHashSet;
use serde_json::Value;

use crate::model::digest;

const NEAREST: f64 = 9728.0;

/// What red, green and blue mean.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Colour,
    Normal,
    /// Numbers, in the channels that are marked.
    Data([bool; 3]),
}

/// One way to read an image.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Reading {
    pub role: Role,
    pub reads_alpha: bool,
    /// Whether a texel with an alpha of zero is not drawn.
    pub alpha_hides: bool,
    /// Whether it allows no loss, because its slot is unknown or its sampler shows single texels.
    pub is_exact: bool,
}

impl Reading {
    fn of(slot: &str, material: &Value, sampler: &Value) -> Self {
        let data = |channels: &str| {
            (
                Role::Data(['r', 'g', 'b'].map(|channel| channels.contains(channel))),
                channels.contains('a'),
            )
        };
        let is_see_through = material["alphaMode"].as_str().is_some_and(|mode| mode != "OPAQUE");
        let is_base = matches!(slot, "baseColorTexture" | "diffuseTexture");
        let known = match slot.trim_end_matches("Texture") {
            _ if is_base => Some((Role::Colour, is_see_through)),
            "specularGlossiness" => Some((Role::Colour, true)),
            "emissive" | "sheenColor" | "specularColor" | "diffuseTransmissionColor" => {
                Some((Role::Colour, false))
            }
            "normal" | "clearcoatNormal" => Some((Role::Normal, false)),
            "occlusion" | "transmission" | "clearcoat" | "iridescence" => Some(data("r")),
            "thickness" | "clearcoatRoughness" | "iridescenceThickness" => Some(data("g")),
            "metallicRoughness" => Some(data("gb")),
            "anisotropy" => Some(data("rgb")),
            "specular" | "sheenRoughness" | "diffuseTransmission" => Some(data("a")),
            _ => None,
        };
        let (role, reads_alpha) = known.unwrap_or(data("rgba"));
        let draws_all =
            material["alphaMode"] == "MASK" && material["alphaCutoff"].as_f64() == Some(0.0);
        Self {
            role,
            reads_alpha,
            alpha_hides: is_base && is_see_through && !draws_all,
            is_exact: known.is_none() || sampler["magFilter"].as_f64() == Some(NEAREST),
        }
    }

    /// The indices of the channels that are read.
    pub fn channels(self) -> Vec<usize> {
        let rgb = if let Role::Data(channels) = self.role { channels } else { [true; 3] };
        (0..4).filter(|&channel| rgb.get(channel).copied().unwrap_or(self.reads_alpha)).collect()
    }

    /// The sum of the squared differences in those channels, between images of one size.
    pub fn distance(self, a: &RgbaImage, b: &RgbaImage) -> u64 {
        let of_channel = |channel: usize| -> u64 {
            a.pixels()
                .zip(b.pixels())
                .map(|(a, b)| u64::from(a[channel].abs_diff(b[channel])).pow(2))
                .sum()
        };
        self.channels().into_iter().map(of_channel).sum()
    }
}

/// An image, and one way in which it is read.
pub(super) struct ImageUse<'d> {
    pub bytes: &'d [u8],
    pub digest: u64,
    pub reading: Reading,
    /// In the first file that has it.
    pub index: usize,
    text: &'d str,
}

impl ImageUse<'_> {
    pub fn label(&self) -> String {
        let image = Object::parse(self.text);
        let file = || image.get("uri").filter(|uri: &String| !uri.starts_with("data:"));
        let name = image.get::<String>("name").or_else(file);
        format!("images[{}]{}", self.index, name.map_or(String::new(), |name| format!(" ({name})")))
    }
}

/// Each distinct use in some files.
pub(super) fn uses_of<'d>(documents: &[&'d Document<'d>]) -> Vec<ImageUse<'d>> {
    let (mut uses, mut seen) = (Vec::new(), FxHashSet::default());
    for &document in documents.iter().filter(|document| document.count(Kind::Image) > 0) {
        let parsed =
            |kind, index| serde_json::from_str(document.text(kind, index)).unwrap_or(Value::Null);
        let digests: Vec<u64> =
            (0..document.count(Kind::Image)).map(|image| digest(document.image(image))).collect();
        for material in
            (0..document.count(Kind::Material)).map(|index| parsed(Kind::Material, index))
        {
            for (slot, texture) in slots_in(&material) {
                let sampler = parsed(Kind::Texture, texture)["sampler"].as_f64();
                let sampler =
                    sampler.map_or(Value::Null, |index| parsed(Kind::Sampler, index as usize));
                let reading = Reading::of(slot, &material, &sampler);
                for index in document.images_of_texture(texture) {
                    if seen.insert((digests[index], reading)) {
                        let (bytes, text) =
                            (document.image(index), document.text(Kind::Image, index));
                        uses.push(ImageUse { bytes, digest: digests[index], reading, index, text });
                    }
                }
            }
        }
    }
    uses
}

/// The key and the texture of each slot, at any depth.
fn slots_in(holder: &Value) -> Vec<(&str, usize)> {
    let members = holder.as_object().into_iter().flatten().filter(|(key, _)| *key != "extras");
    members
        .flat_map(|(key, member)| match member["index"].as_f64() {
            Some(texture) => vec![(key.as_str(), texture as usize)],
            None => slots_in(member),
        })
        .collect()
}
