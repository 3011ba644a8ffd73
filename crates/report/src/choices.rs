//! The choices that a run was made under.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How far to go, which depends on what the viewer supports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Preset {
    /// Copies share one mesh. No extension is added, and every node stays.
    Share,
    /// Also draws copies as `EXT_mesh_gpu_instancing` batches where that pays.
    #[default]
    Instance,
    /// Also merges the static rest by material, quantizes, and compresses with meshopt.
    Web,
}

impl fmt::Display for Preset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// A viewer in which the output must look right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Viewer {
    /// three.js.
    Three,
    /// Babylon.js.
    Babylon,
    /// CesiumJS.
    Cesium,
    /// The `<model-viewer>` element.
    ModelViewer,
}

impl Viewer {
    /// Every viewer whose faults are known.
    pub const ALL: &[Self] = &[Self::Three, Self::Babylon, Self::Cesium, Self::ModelViewer];
}

impl fmt::Display for Viewer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// How close images must stay. Each level but the first makes them the smallest WebP within its bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Textures {
    /// No image is encoded again.
    Keep,
    /// Everything that materials read stays exact.
    Lossless,
    /// Colour scores 85 in SSIMULACRA2, normals stay within 2°, and data within 3 of 255.
    High,
    /// Colour scores 70, normals stay within 4°, and data within 6 of 255.
    Medium,
    /// Colour scores 50, normals stay within 8°, and data within 12 of 255.
    Low,
}
