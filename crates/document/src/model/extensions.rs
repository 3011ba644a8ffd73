//! The names of extensions, and the lists in which a file declares them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::kind::Kind;
use crate::json::Object;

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
    pub const OUTLINE: &str = "CESIUM_primitive_outline";
    pub const QUANTIZATION: &str = "KHR_mesh_quantization";
    pub const VARIANTS: &str = "KHR_materials_variants";
    pub const VISIBILITY: &str = "KHR_node_visibility";
    pub const VOLUME: &str = "KHR_materials_volume";
    pub const WEBP: &str = "EXT_texture_webp";
}

/// What is made of the extensions in a file.
pub(crate) struct Extensions {
    /// The label extensions, whether the file uses them or not.
    pub labels: BTreeSet<String>,
    /// Those that are not understood. A later version of glTF counts as one, such as
    /// `glTF 2.1`. With any, every object keeps its index.
    pub unknown: BTreeSet<String>,
    /// The first that forbids any change.
    pub blocking: Option<String>,
    /// What would have been an error, had the blocking extension not perhaps allowed it.
    pub excused_fault: Option<String>,
    /// The URIs of local files that unknown extensions seem to name.
    pub guessed_files: BTreeSet<String>,
    /// The real paths of those that exist.
    pub guessed_paths: Vec<PathBuf>,
    /// The kinds that an exporter has extended with members of its own, outside `extensions`.
    pub kinds_with_undefined_members: BTreeSet<Kind>,
}

/// One of the root's two lists of extensions.
#[derive(Clone, Copy)]
pub(crate) enum Declared {
    Used,
    Required,
}

impl Declared {
    fn key(self) -> &'static str {
        match self {
            Self::Used => "extensionsUsed",
            Self::Required => "extensionsRequired",
        }
    }

    pub fn names(self, root: &Object) -> Vec<String> {
        root.get(self.key()).unwrap_or_default()
    }

    pub fn has(self, root: &Object, name: &str) -> bool {
        self.names(root).iter().any(|listed| listed == name)
    }

    /// A required extension is also listed as used.
    pub fn add(self, root: &mut Object, name: &str) {
        if let Self::Required = self {
            Self::Used.add(root, name);
        }
        if !self.has(root, name) {
            let mut names = self.names(root);
            names.push(name.to_owned());
            root.set(self.key(), names);
        }
    }

    /// Takes an extension off both lists.
    pub fn remove(root: &mut Object, name: &str) {
        for list in [Self::Used, Self::Required] {
            let mut names = list.names(root);
            names.retain(|listed| listed != name);
            if names.is_empty() { root.remove(list.key()) } else { root.set(list.key(), names) }
        }
    }
}
