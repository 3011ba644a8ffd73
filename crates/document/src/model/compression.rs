//! `EXT_` and `KHR_meshopt_compression` as a buffer view declares them.

use serde::{Deserialize, Serialize};

use super::extensions::names::{MESHOPT, MESHOPT_KHR};
use super::schema::whole;

/// What kind of data the codec takes a view for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Encoding {
    Attributes,
    /// The codec may rotate the corners of a triangle.
    Triangles,
    Indices,
}

/// A reversible change of form that makes data compress better. The decoder undoes it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize,
)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Filter {
    /// The data as it is.
    #[default]
    None,
    /// Unit vectors by two coordinates.
    Octahedral,
    /// Unit quaternions by three components.
    Quaternion,
    /// Floats as a whole number times a power of two.
    Exponential,
    /// Colours as luma and chroma.
    Color,
}

/// The extension on one buffer view.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Compression {
    #[serde(skip)]
    pub name: &'static str,
    #[serde(deserialize_with = "whole")]
    pub buffer: u32,
    #[serde(default, deserialize_with = "whole")]
    pub byte_offset: usize,
    #[serde(deserialize_with = "whole")]
    pub byte_length: usize,
    #[serde(deserialize_with = "whole")]
    pub byte_stride: usize,
    #[serde(deserialize_with = "whole")]
    pub count: u32,
    #[serde(rename = "mode")]
    pub encoding: Encoding,
    #[serde(default)]
    pub filter: Filter,
}

impl Compression {
    pub const NAMES: [&str; 2] = [MESHOPT, MESHOPT_KHR];
}
