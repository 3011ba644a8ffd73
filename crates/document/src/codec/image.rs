//! Decodes the images that glTF viewers read without a transcoder: PNG, JPEG and WebP.

use std::io::Cursor;

use image::{ImageDecoder, ImageError, ImageReader, Limits, RgbaImage};

/// The most texels that an image may have. It is the largest texture of most desktop GPUs, and takes
/// 1 GiB once it is decoded.
pub const MOST_TEXELS: u64 = 16_384 * 16_384;

/// Why an image has no pixels.
#[derive(Debug, thiserror::Error)]
pub enum PixelError {
    /// The image is on a server, or in a format such as KTX2 or AVIF.
    #[error("it is not a PNG, JPEG or WebP image")]
    OtherFormat,
    /// The image's header gives a size of more than [`MOST_TEXELS`].
    #[error("it has {width} × {height} texels, and the limit is {MOST_TEXELS}")]
    TooLarge {
        /// The width in texels.
        width: u32,
        /// The height in texels.
        height: u32,
    },
    /// The decoder failed.
    #[error("{0}")]
    Damaged(ImageError),
}

impl From<ImageError> for PixelError {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::Unsupported(_) => Self::OtherFormat,
            other => Self::Damaged(other),
        }
    }
}

/// Decodes an image to 8-bit RGBA. Its colour profile and its orientation are ignored, as glTF says.
pub fn decode_image(bytes: &[u8]) -> Result<RgbaImage, PixelError> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), image::guess_format(bytes)?);
    reader.limits(Limits::no_limits());
    let decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MOST_TEXELS {
        return Err(PixelError::TooLarge { width, height });
    }
    Ok(image::DynamicImage::from_decoder(decoder)?.into_rgba8())
}
