//! What a material demands of the geometry that it is drawn on.

use meshtwin_document::{Document, Kind, Object, is_known_extension, names};
use serde_json::Value;

use super::blending::Tint;
use super::roughness::Roughness;
use crate::budget;
/// An animated texture transform may magnify UVs by any amount. This keeps them as they are.
const ANIMATED_UV_GAIN: f32 = 1e6;
/// Extensions whose materials do not multiply their base colour by the vertex colour.
const UNTINTABLE: [&str; 2] = ["KHR_materials_pbrSpecularGlossiness", "VRMC_materials_mtoon"];

#[derive(Clone, Copy)]
pub(crate) struct Traits {
    /// The colours that it may show, if it is blended.
    pub tint: Option<Tint>,
    pub is_double_sided: bool,
    /// Whether it has a normal map or anisotropy. Viewers disagree on how to mirror those.
    pub has_tangent_space: bool,
    /// Its thickness scales with the node.
    pub has_volume: bool,
    pub is_unknown: bool,
    pub is_glossy: bool,
    /// Whether its base colour may move to vertices or instances.
    pub is_tintable: bool,
    /// How many sets of UVs it needs, counted from the first.
    pub uv_sets: u32,
    /// The most that its texture transforms magnify a change in UVs, or else 1.
    pub uv_gain: f32,
    /// The same for its base colour and a change in vertex colours.
    pub colour_gain: f32,
}

impl Traits {
    /// Those of the default material, which has no object to give another colour.
    pub const PLAIN: Self = Self {
        tint: None,
        is_double_sided: false,
        has_tangent_space: false,
        has_volume: false,
        is_unknown: false,
        is_glossy: false,
        is_tintable: false,
        uv_sets: 0,
        uv_gain: 1.0,
        colour_gain: 1.0,
    };

    pub(super) fn of(document: &Document, index: usize, roughness: &Roughness) -> Self {
        let text = document.text(Kind::Material, index);
        let material = Object::parse(text);
        let extensions = material.object("extensions");
        // Too deep a nesting to parse leaves it unknown.
        let parsed: Option<Value> = serde_json::from_str(text).ok();
        let is_known = |name: &str| is_known_extension(name) || document.is_label_extension(name);
        let is_unknown = parsed.is_none() || !extensions.keys().all(is_known);
        let (value, is_animated) =
            (parsed.unwrap_or_default(), document.is_animated(Kind::Material, index));
        let mut traits = Self {
            is_double_sided: value["doubleSided"] == true,
            has_tangent_space: extensions.text("KHR_materials_anisotropy").is_some(),
            has_volume: extensions.text(names::VOLUME).is_some(),
            is_unknown,
            is_glossy: is_animated || roughness.is_glossy(&value),
            is_tintable: !is_unknown
                && !is_animated
                && !document.is_linked(Kind::Material, index)
                && !extensions.keys().any(|name| UNTINTABLE.contains(&name)),
            colour_gain: budget::colour_gain(colour_factors(&value)),
            ..Self::PLAIN
        };
        traits.add_textures(&value);
        if is_animated && traits.uv_sets > 0 {
            traits.uv_gain = ANIMATED_UV_GAIN;
        }
        let has_own_shading = |name: &str| !is_known_extension(name) || UNTINTABLE.contains(&name);
        let may_be_any_colour = is_animated || is_unknown || extensions.keys().any(has_own_shading);
        traits.tint = (value["alphaMode"] == "BLEND").then(|| match may_be_any_colour {
            true => Tint::ANY,
            false => Tint::of_material(&value, traits.is_textured()),
        });
        traits
    }

    /// Finds the textures at any depth, since extensions add their own.
    fn add_textures(&mut self, holder: &Value) {
        let members = holder.as_object().into_iter().flatten();
        for (key, member) in members.filter(|(key, _)| *key != "extras") {
            if !key.ends_with("Texture") {
                self.add_textures(member);
                continue;
            }
            self.has_tangent_space |= key == "normalTexture" || key.ends_with("NormalTexture");
            let transform = &member["extensions"]["KHR_texture_transform"];
            // A viewer without the extension reads the set that the texture itself names.
            let set =
                [member, transform].map(|holder| holder["texCoord"].as_f64().unwrap_or(0.0) as u32);
            self.uv_sets = self.uv_sets.max(set[0].max(set[1]).saturating_add(1));
            let [u, v] = [0, 1].map(|k| transform["scale"][k].as_f64().unwrap_or(1.0).abs());
            let is_turned = transform["rotation"].as_f64().is_some_and(|angle| angle != 0.0);
            let gain = if is_turned { (u * u + v * v).sqrt() } else { u.max(v) };
            self.uv_gain = self.uv_gain.max(gain as f32);
        }
    }

    /// What two materials demand together, as the variants of one primitive do.
    pub fn and(self, other: Self) -> Self {
        Self {
            tint: self.tint.or(other.tint).and(Some(Tint::ANY)),
            is_double_sided: self.is_double_sided || other.is_double_sided,
            has_tangent_space: self.has_tangent_space || other.has_tangent_space,
            has_volume: self.has_volume || other.has_volume,
            is_unknown: self.is_unknown || other.is_unknown,
            is_glossy: self.is_glossy || other.is_glossy,
            is_tintable: false,
            uv_sets: self.uv_sets.max(other.uv_sets),
            uv_gain: self.uv_gain.max(other.uv_gain),
            colour_gain: self.colour_gain.max(other.colour_gain),
        }
    }

    /// An unknown extension may add textures.
    pub fn is_textured(&self) -> bool {
        self.uv_sets > 0 || self.is_unknown
    }

    /// Whether a vertex attribute could show.
    pub fn reads(&self, attribute: &str) -> bool {
        let uv_set =
            attribute.strip_prefix("TEXCOORD_").and_then(|digits| digits.parse::<u32>().ok());
        match uv_set {
            _ if self.is_unknown => true,
            // Without a texture, anisotropy takes its direction from the first set.
            Some(set) => set < self.uv_sets.max(self.has_tangent_space.into()),
            None => attribute != "TANGENT" || self.has_tangent_space,
        }
    }
}

/// The numbers that a viewer may multiply vertex colours by.
fn colour_factors(material: &Value) -> impl Iterator<Item = f32> {
    let base = &material["pbrMetallicRoughness"]["baseColorFactor"];
    let diffuse = &material["extensions"][UNTINTABLE[0]]["diffuseFactor"];
    let numbers = [base, diffuse].into_iter().filter_map(Value::as_array).flatten();
    numbers.filter_map(Value::as_f64).map(|number| number as f32)
}
