//! Why an image cannot be worked on.

use image::ImageError;

use crate::Size;

/// Why an image has to stay as it is.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is in a format such as KTX2 or AVIF.
    #[error("it is not a PNG, JPEG or WebP image")]
    OtherFormat,
    /// Its header gives a size that is past a limit.
    #[error("it has {} × {} texels, and the limit is {limit}", size.width, size.height)]
    TooLarge {
        /// The size that is too large.
        size: Size,
        /// In texels.
        limit: u64,
    },
    /// Its Exif data turns or mirrors it. Browsers obey that and other readers do not, so no new
    /// image would look the same in all of them.
    #[error("its Exif data turns or mirrors it, which only some viewers obey")]
    Oriented,
    /// The decoder failed.
    #[error("{0}")]
    Damaged(ImageError),
    /// libwebp ran out of memory, or a side is longer than the 16,383 texels that WebP allows.
    #[error("it cannot be written as WebP: {0}")]
    Encoder(String),
    /// The progress listener asked to stop.
    #[error("the work was cancelled")]
    Cancelled,
}

impl From<ImageError> for Error {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::Unsupported(_) => Self::OtherFormat,
            other => Self::Damaged(other),
        }
    }
}
