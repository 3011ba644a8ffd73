//! The extensions that are understood: every index that they hold is in [`crate::references`].

/// The names of the extensions that code refers to.
#[allow(missing_docs, reason = "each constant is its value")]
pub mod names {
    pub const ANIMATION_POINTER: &str = "KHR_animation_pointer";
    pub const DRACO: &str = "KHR_draco_mesh_compression";
    pub const INSTANCE_FEATURES: &str = "EXT_instance_features";
    pub const INSTANCING: &str = "EXT_mesh_gpu_instancing";
    pub const LIGHTS: &str = "KHR_lights_punctual";
    pub const LOD: &str = "MSFT_lod";
    pub const MESH_FEATURES: &str = "EXT_mesh_features";
    pub const MESHOPT: &str = "EXT_meshopt_compression";
    pub const MESHOPT_KHR: &str = "KHR_meshopt_compression";
    pub const METADATA: &str = "EXT_structural_metadata";
    pub const QUANTIZATION: &str = "KHR_mesh_quantization";
    pub const VARIANTS: &str = "KHR_materials_variants";
    pub const VISIBILITY: &str = "KHR_node_visibility";
    pub const VOLUME: &str = "KHR_materials_volume";
}

/// Those that hold no index to anything that is renumbered.
const WITHOUT_INDICES: &[&str] = &[
    "AGI_articulations",
    "CESIUM_RTC",
    "EXT_lights_image_based",
    "EXT_texture_avif",
    "EXT_texture_webp",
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
];

/// Whether objects can be renumbered safely in a file that uses this extension.
pub fn is_known_extension(name: &str) -> bool {
    WITHOUT_INDICES.contains(&name) || crate::references::covers_extension(name)
}
