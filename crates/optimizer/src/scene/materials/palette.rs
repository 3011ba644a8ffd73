//! The input's materials, and which of them can take each other's place.

use meshtwin_document::{Document, Kind, Object, Primitive, Raw, minified, names};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::roughness::Roughness;
use super::traits::Traits;
use crate::index::{IndexVec, MaterialId};
use crate::options::Capabilities;

const PBR: &str = "pbrMetallicRoughness";
const BASE_COLOUR: &str = "baseColorFactor";

pub(super) struct Palette {
    pub materials: IndexVec<MaterialId, MaterialFacts>,
    /// Whether something other than the materials may read UVs or tangents.
    pub has_hidden_readers: bool,
}

/// What is known of one material.
pub(super) struct MaterialFacts {
    pub traits: Traits,
    pub base_colour: [f32; 3],
    /// The material to use in its place, which may be itself.
    pub joined: MaterialId,
    /// The first that differs from it in name alone.
    pub first_alike: MaterialId,
    /// The first that differs from it in name and base colour alone.
    pub colour_family: MaterialId,
    /// The first with the same [`shader_features`].
    pub shaded_like: MaterialId,
}

impl Palette {
    pub fn new(document: &Document, can: &Capabilities) -> Self {
        let has_unknown = document.unknown_extensions().next().is_some();
        let all = (0..document.count(Kind::Material)).into_par_iter();
        let roughness = Roughness::new(document, can.quantize);
        let traits: Vec<Traits> =
            all.map(|index| Traits::of(document, index, &roughness)).collect();
        let [mut by_text, mut by_look, mut by_family, mut by_features] =
            <[FxHashMap<String, MaterialId>; 4]>::default();
        let facts = |(index, mut traits): (usize, Traits)| {
            let (id, text) = (MaterialId::new(index), document.text(Kind::Material, index));
            let mut material = Object::parse(text);
            let [red, green, blue, _] = base_colour(&material).map(|channel| channel as f32);
            material.remove("name");
            let is_animated = document.is_animated(Kind::Material, index);
            let look = minified(&material.to_string());
            let first_alike = if is_animated { id } else { *by_look.entry(look).or_insert(id) };

            let may_join = can.join_materials
                && !has_unknown
                && !is_animated
                && !document.is_linked(Kind::Material, index);
            let named =
                if can.ignore_material_names { material.to_string() } else { text.to_owned() };
            let joined = if may_join { *by_text.entry(minified(&named)).or_insert(id) } else { id };
            // Vertex colours hold 0 to 1.
            let base_colour = [red, green, blue];
            traits.is_tintable &=
                may_join && base_colour.iter().all(|channel| (0.0..=1.0).contains(channel));
            let colour_family = match traits.is_tintable && can.join_colours {
                true => *by_family.entry(whitened(text)).or_insert(id),
                false => id,
            };
            let shaded_like = *by_features.entry(shader_features(&material)).or_insert(id);
            MaterialFacts { traits, base_colour, joined, first_alike, colour_family, shaded_like }
        };
        Self {
            materials: traits.into_iter().enumerate().map(facts).collect(),
            // VRM 0 describes its materials in the root.
            has_hidden_readers: document.uses("VRM"),
        }
    }

    /// What a primitive's own material and those of its variants demand together.
    pub fn traits_of(&self, primitive: &Primitive) -> Traits {
        let own = primitive
            .material
            .map_or(Traits::PLAIN, |index| self.materials.raw[index as usize].traits);
        let extensions = Object::of(primitive.extensions);
        let variants = extensions.object(names::VARIANTS);
        let mappings = variants.get::<Vec<Raw>>("mappings").unwrap_or_default().into_iter();
        let others =
            mappings.filter_map(|mapping| Object::of(Some(mapping)).get::<f64>("material"));
        others
            .filter_map(|index| Some(self.materials.raw.get(index as usize)?.traits))
            .fold(own, Traits::and)
    }
}

fn base_colour(material: &Object) -> [f64; 4] {
    material.object(PBR).get(BASE_COLOUR).unwrap_or([1.0; 4])
}

/// What a viewer compiles into a material's shader: its alpha mode, its sides, and which textures
/// and extensions it has. Its numbers are uniforms.
fn shader_features(material: &Object) -> String {
    let (pbr, extensions) = (material.object(PBR), material.object("extensions"));
    let textures = material.keys().chain(pbr.keys()).filter(|key| key.ends_with("Texture"));
    let alpha_mode = material.get::<String>("alphaMode");
    let mut features: Vec<&str> = textures.chain(extensions.keys()).collect();
    features.push(alpha_mode.as_deref().unwrap_or("OPAQUE"));
    features.extend((material.get("doubleSided") == Some(true)).then_some("doubleSided"));
    features.sort_unstable();
    features.join(" ")
}

/// The text of a material without its name and its base colour. Its alpha stays.
pub(crate) fn whitened(text: &str) -> String {
    let mut material = Object::parse(text);
    let [.., alpha] = base_colour(&material);
    material.remove("name");
    material.edit(&[PBR], |pbr| {
        pbr.remove(BASE_COLOUR);
        if alpha != 1.0 {
            pbr.set(BASE_COLOUR, [1.0, 1.0, 1.0, alpha]);
        }
    });
    minified(&material.to_string())
}
