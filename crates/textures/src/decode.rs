//! Reads the images that viewers decode without a transcoder: PNG, JPEG and WebP.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageReader, Limits, RgbaImage};
use md5::{Digest, Md5};

use crate::Error;

/// The most texels that are decoded. It is the largest texture of most desktop GPUs, and takes 1 GiB.
pub const MOST_DECODED_TEXELS: u64 = 16_384 * 16_384;

/// The size of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    /// In texels.
    pub width: u32,
    /// In texels.
    pub height: u32,
}

impl Size {
    pub(crate) fn of(image: &RgbaImage) -> Self {
        Self { width: image.width(), height: image.height() }
    }

    /// Width times height.
    pub fn texels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// The size with the same proportions whose longer side is at most `max_side`.
    #[must_use]
    pub fn fitted(self, max_side: u32) -> Self {
        let longer = u64::from(self.width.max(self.height));
        if longer <= u64::from(max_side) {
            return self;
        }
        let scaled = |side: u32| {
            ((u64::from(side) * u64::from(max_side) + longer / 2) / longer).max(1) as u32
        };
        Self { width: scaled(self.width), height: scaled(self.height) }
    }

    pub(crate) fn check(self, limit: u64) -> Result<(), Error> {
        if self.texels() > limit { Err(Error::TooLarge { size: self, limit }) } else { Ok(()) }
    }
}

/// Reads an image's size from its header.
pub fn dimensions(bytes: &[u8]) -> Result<Size, Error> {
    let (width, height) = decoder(bytes)?.dimensions();
    Ok(Size { width, height })
}

/// The GPU memory of a texture of this size: four bytes a texel, and a third more for its mipmaps.
pub fn gpu_bytes(size: Size) -> u64 {
    size.texels().saturating_mul(16) / 3
}

/// Decodes an image to 8-bit RGBA, as browsers upload it. A colour profile is ignored.
pub fn decode(bytes: &[u8]) -> Result<RgbaImage, Error> {
    Ok(decode_at_full_depth(bytes)?.into_rgba8())
}

/// A digest of an image's size and pixels, whatever its format. Equal digests nominate images as
/// equal, and comparing what [`decode`] returns decides.
pub fn pixel_digest(bytes: &[u8]) -> Result<[u8; 16], Error> {
    let image = decode(bytes)?;
    Ok(Md5::new()
        .chain_update(image.width().to_le_bytes())
        .chain_update(image.as_raw())
        .finalize()
        .into())
}

pub(crate) fn decode_at_full_depth(bytes: &[u8]) -> Result<DynamicImage, Error> {
    let mut decoder = decoder(bytes)?;
    let (width, height) = decoder.dimensions();
    Size { width, height }.check(MOST_DECODED_TEXELS)?;
    if decoder.orientation().is_ok_and(|orientation| orientation != Orientation::NoTransforms) {
        return Err(Error::Oriented);
    }
    Ok(DynamicImage::from_decoder(decoder)?)
}

fn decoder(bytes: &[u8]) -> Result<impl ImageDecoder, Error> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), image::guess_format(bytes)?);
    reader.limits(Limits::no_limits());
    Ok(reader.into_decoder()?)
}
