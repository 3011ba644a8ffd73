//! What became of a model's images.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::pictures::Png;

/// One image of the input.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    /// Its index, in the input and in the output.
    pub index: u32,
    /// Its name or, failing that, its file's. It is empty if it has neither, or names are dropped.
    pub name: String,
    /// In the input.
    pub before: StoredImage,
    /// In the output.
    pub after: StoredImage,
    /// How it is stored in the output.
    pub encoding: ImageEncoding,
    /// The index of an earlier image whose data it shares in the output.
    pub same_as: Option<u32>,
    /// What was measured in each of its roles, if it was encoded again.
    pub errors: Vec<ImageError>,
    /// The column and row at which the block of 32 × 32 texels starts that comes closest to its limit.
    pub worst_spot: Option<[u32; 2]>,
    /// The surroundings of that block, before and after. They are not part of the JSON.
    #[serde(skip)]
    pub close_ups: Option<[Png; 2]>,
}

/// The size of an image. All but its bytes are 0 unless it is a PNG, JPEG or WebP.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredImage {
    /// Of its file.
    pub bytes: u64,
    /// In texels.
    pub width: u32,
    /// In texels.
    pub height: u32,
    /// Of GPU memory, with its mipmaps.
    pub gpu_bytes: u64,
}

/// How an image is stored in the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ImageEncoding {
    /// As in the input, or as another image with equal pixels is.
    Kept,
    /// As lossless WebP.
    Lossless,
    /// As lossless WebP, after rounding its low bits.
    NearLossless,
    /// As lossy WebP.
    Lossy,
}

/// How far an image is off in one role.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ImageError {
    /// What it is read as.
    pub role: ImageRole,
    /// Of the whole image: a SSIMULACRA2 score for colour, degrees for normals, and levels of 255 for data.
    pub whole: f64,
    /// Of the block that is off most: degrees for normals, and otherwise levels of 255.
    pub worst_block: f64,
}

impl fmt::Display for ImageError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.role {
            ImageRole::Colour => write!(f, "colour scores {:.0} of 100", self.whole.floor()),
            ImageRole::Normal => write!(f, "normals are off by {:.1}°", self.whole),
            ImageRole::Data => write!(f, "data is off by {:.1} of 255", self.whole),
        }
    }
}

/// What materials read an image as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ImageRole {
    /// An sRGB colour.
    Colour,
    /// A normal map.
    Normal,
    /// Numbers such as roughness or occlusion.
    Data,
}

/// The sums over a model's images.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ImageTotals {
    /// Of their files in the input.
    pub bytes_before: u64,
    /// Of their files in the output, where those that share their data count once.
    pub bytes_after: u64,
    /// Of GPU memory for the input.
    pub gpu_bytes_before: u64,
    /// Of GPU memory for the output. A viewer uploads each image, even if it shares its data.
    pub gpu_bytes_after: u64,
}

impl ImageTotals {
    /// Adds some images to the sums.
    pub fn add(&mut self, images: &[Image]) {
        for image in images {
            self.bytes_before += image.before.bytes;
            self.bytes_after += if image.same_as.is_none() { image.after.bytes } else { 0 };
            self.gpu_bytes_before += image.before.gpu_bytes;
            self.gpu_bytes_after += image.after.gpu_bytes;
        }
    }
}
