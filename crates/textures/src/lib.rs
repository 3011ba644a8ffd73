//! Finds the smallest WebP of a texture that keeps a measured bound.
//!
//! This crate knows pixels and roles, and nothing of scenes. The caller says what is read of an image,
//! in a [`Usage`], and how close it must stay, as a [`Level`]. [`shrink`] then answers with a
//! [`Replacement`], or with `None` if the original is best.
//!
//! ```
//! use image::{ImageFormat, Rgb, RgbImage};
//! use meshtwin_textures::{Level, Options, Usage, shrink};
//!
//! let sky = RgbImage::from_fn(128, 128, |x, y| Rgb([(x * y / 100) as u8, 90 + y as u8, 230]));
//! let mut png = Vec::new();
//! sky.write_to(&mut std::io::Cursor::new(&mut png), ImageFormat::Png)?;
//!
//! let options = Options { level: Level::Medium, max_size: None };
//! let smaller = shrink(&png, Usage::COLOUR, options)?.expect("a gradient compresses well");
//! assert!(smaller.webp.len() < png.len());
//! assert!(smaller.errors.colour.is_some_and(|colour| colour.whole >= 70.0));
//!
//! // Loss does not add up: a result is left as it is.
//! assert!(shrink(&smaller.webp, Usage::COLOUR, options)?.is_none());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # The bound
//!
//! | Role | Measure | `High` | `Medium` | `Low` |
//! |---|---|--:|--:|--:|
//! | Colour | SSIMULACRA2, at least | 85 | 70 | 50 |
//! | Normal map | Angle, root mean square | 2° | 4° | 8° |
//! | Data | Each channel that is read, root mean square, of 255 | 3 | 6 | 12 |
//!
//! - An image with several roles keeps all their bounds.
//! - No block of 32 × 32 texels is off by more than three times the limit. A block of colour is held
//!   to the limit of a block of data, by the root mean square over its three channels.
//! - A block with little contrast has less to hide errors in. Colour may be off by the limit of data plus
//!   half of the block's contrast, and normals by half their limit plus half of it. Contrast is the root
//!   mean square distance from the block's mean, in the unit of the error. At `Low`, two thirds of
//!   it count.
//! - Alpha that is read stays exact. Colour under transparent texels keeps the bound like any other,
//!   since filtering shows it. Only where it is [far from anything visible](Alpha::Coverage) does it
//!   count by its local mean, which is all that mipmaps show of it.
//! - An image that is stored smaller is measured after scaling it back up bilinearly, as a GPU does.
//!
//! # The search
//!
//! Each way to store the image, lossy or near-lossless and at full or a halved size, is tuned on a
//! sample of its blocks. The most promising ways are then encoded whole, decoded again and measured.
//! Nothing is returned on the word of the sample alone.
//!
//! [`shrink_all`] works on many images at once, within a memory budget. [`dimensions`], [`gpu_bytes`]
//! and [`pixel_digest`] describe an image without changing it.

mod batch;
mod bound;
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod c_runtime;
mod close_up;
mod decode;
mod error;
mod sample;
mod scale;
mod search;
mod shrink;
mod unread;
mod usage;
mod webp;

pub use batch::{Cancelled, DEFAULT_MEMORY_BUDGET, Job, Outcome, shrink_all};
pub use bound::{BLOCK_SIDE, Errors, Level, RoleError, Spot};
pub use close_up::close_ups;
pub use decode::{MOST_DECODED_TEXELS, Size, decode, dimensions, gpu_bytes, pixel_digest};
pub use error::Error;
pub use shrink::{MOST_ENCODED_TEXELS, Options, Replacement, shrink};
pub use usage::{Alpha, Usage};
pub use webp::Encoding;
