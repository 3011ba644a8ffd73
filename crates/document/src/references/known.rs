//! The extensions that are understood: every index that they hold is in the [`table`].

use std::sync::LazyLock;

use super::table;
use crate::model::extensions::names;
use crate::model::kind::Kind;

/// The known extensions that hold no index to anything that is renumbered.
const WITHOUT_INDICES: &[&str] = &[
    "AGI_articulations",
    "CESIUM_RTC",
    "EXT_lights_image_based",
    "EXT_texture_avif",
    "GODOT_single_root",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
    "MSFT_texture_dds",
    "VRMC_materials_hdr_emissiveMultiplier",
    "VRMC_materials_mtoon",
    names::INSTANCE_FEATURES,
    names::LIGHTS,
    names::MESH_FEATURES,
    names::QUANTIZATION,
    names::VISIBILITY,
    names::VOLUME,
    names::WEBP,
];

/// Label extensions describe what carries them, and refer to nothing.
pub(crate) const LABELS: &[&str] =
    &["HYPAR_info", "HYPAR_representation_info", "PTC_onshape_metadata"];

/// Whether objects can be renumbered safely in a file that uses this extension.
pub fn is_known_extension(name: &str) -> bool {
    WITHOUT_INDICES.contains(&name) || LABELS.contains(&name) || has_rules(name)
}

fn has_rules(name: &str) -> bool {
    static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let rules = Kind::all().map(Some).chain([None]).flat_map(table::rules);
        rules.filter_map(|rule| rule.0.split('/').find_map(|step| step.strip_prefix('@'))).collect()
    });
    NAMES.contains(&name)
}
