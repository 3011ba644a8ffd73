//! Decides what becomes of one image.

use std::borrow::Cow;
use std::num::NonZeroU32;

use image::{ImageFormat, RgbaImage};

use crate::bound::Bound;
use crate::decode::decode_at_full_depth;
use crate::scale::Linear;
use crate::search::{Checkpoint, SMALLEST_SIDE, Search};
use crate::unread::{fill_unread_channels, flatten_hidden_colour};
use crate::webp::{Encoder, with_chunk};
use crate::{Alpha, Encoding, Error, Errors, Level, MOST_DECODED_TEXELS, Size, Usage, dimensions};

/// The most texels that are encoded, after [`Options::max_size`] has applied. It is 8,192 × 8,192, or
/// half of that where there are only 4 GiB to address, as in WebAssembly.
pub const MOST_ENCODED_TEXELS: u64 = if usize::BITS > 32 { 8192 * 8192 } else { 8192 * 4096 };

/// A JPEG or WebP may have lost detail already, so it loses more only to save this share of its bytes.
const CLEAR_GAIN: f64 = 0.15;
/// Lossless WebP is seldom smaller than a PNG or another WebP by more than this factor.
const BEST_LOSSLESS_RATIO: usize = 3;

/// The chunk that ends each result of a lossy level, and holds that level's letter. A measurement cannot
/// tell that an image has used up its bound already, so without it each run would lose a little more.
const MARK: [u8; 4] = *b"mtwn";
const MARKED_LEVELS: [(Level, u8); 3] =
    [(Level::High, b'h'), (Level::Medium, b'm'), (Level::Low, b'l')];
/// The most bytes that a mark adds: itself, and the header of WebP's extended format.
const MARK_BYTES: usize = 28;

/// What the user asks of every image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// How close it must stay.
    pub level: Level,
    /// An image with a longer side is scaled down to this first, and the bound applies against the
    /// result. [`Usage::lossless`] exempts an image.
    pub max_size: Option<NonZeroU32>,
}

impl Options {
    /// The size of the image that the bound applies against.
    pub fn reference_size(self, original: Size, usage: Usage) -> Size {
        self.max_size
            .filter(|_| !usage.lossless)
            .map_or(original, |max_side| original.fitted(max_side.get()))
    }
}

/// A WebP image to use in place of the original.
#[derive(Clone, Debug, PartialEq)]
pub struct Replacement {
    /// The file.
    pub webp: Vec<u8>,
    /// Its size, which may be less than [`Options::reference_size`].
    pub size: Size,
    /// How it was encoded.
    pub encoding: Encoding,
    /// What was measured after decoding it again.
    pub errors: Errors,
}

/// Returns the smallest WebP that it finds within the bound, or `None` if the original should be kept.
/// A replacement has fewer bytes than the original, unless [`Options::max_size`] forced it.
pub fn shrink(bytes: &[u8], usage: Usage, options: Options) -> Result<Option<Replacement>, Error> {
    shrink_with_checkpoint(bytes, usage, options, &|| Ok(()))
}

pub(crate) fn shrink_with_checkpoint(
    bytes: &[u8],
    usage: Usage,
    options: Options,
    checkpoint: Checkpoint,
) -> Result<Option<Replacement>, Error> {
    let level = if usage.lossless { Level::Lossless } else { options.level };
    let original_size = dimensions(bytes)?;
    let size = options.reference_size(original_size, usage);
    let must_replace = size != original_size;
    if !must_replace && marked_level(bytes).is_some_and(|marked| marked >= level) {
        return Ok(None);
    }
    original_size.check(MOST_DECODED_TEXELS)?;
    size.check(MOST_ENCODED_TEXELS)?;

    let decoded = decode_at_full_depth(bytes)?;
    // WebP has eight bits a channel.
    if usage.lossless && decoded.color().bytes_per_pixel() > decoded.color().channel_count() {
        return Ok(None);
    }
    let mut reference = decoded.into_rgba8();
    if must_replace {
        reference = Linear::new(&reference, usage).reduced(size);
    }
    fill_unread_channels(&mut reference, usage);

    let format = image::guess_format(bytes)?;
    let letter =
        MARKED_LEVELS.iter().find(|(marked, _)| *marked == level).map(|&(_, letter)| letter);
    let mark_bytes = if letter.is_some() { MARK_BYTES } else { 0 };
    let original_bytes =
        if must_replace { usize::MAX } else { bytes.len().saturating_sub(mark_bytes) };

    let mut best = None;
    let mut try_lossless = true;
    if !usage.lossless && reference.pixels().all(|texel| *texel == reference[(0, 0)]) {
        let (width, height) = (size.width.min(SMALLEST_SIDE), size.height.min(SMALLEST_SIDE));
        reference = RgbaImage::from_pixel(width, height, reference[(0, 0)]);
    } else if let Some(limits) = level.limits() {
        if usage.alpha == Alpha::Coverage {
            flatten_hidden_colour(&mut reference);
        }
        let gain = if format == ImageFormat::Png { 0.0 } else { CLEAR_GAIN };
        let bytes_to_beat = (original_bytes as f64 * (1.0 - gain)) as usize;
        best = Search::new(&reference, Bound { usage, limits }, checkpoint).run(bytes_to_beat)?;
        // A sample hides the repetition that lossless formats live on, and the original's size shows it.
        try_lossless = match &best {
            None => must_replace || format != ImageFormat::Jpeg,
            Some(found) => {
                format != ImageFormat::Jpeg
                    && found.webp.len() * BEST_LOSSLESS_RATIO > bytes.len()
                    && (found.encoding, found.size) != (Encoding::Lossless, size)
            }
        };
    }
    if try_lossless {
        checkpoint()?;
        let webp = Encoder::new(Cow::Borrowed(&reference), usage).encode(Encoding::Lossless)?;
        if webp.len() < best.as_ref().map_or(original_bytes, |found| found.webp.len()) {
            let size = Size::of(&reference);
            best = Some(Replacement {
                webp,
                size,
                encoding: Encoding::Lossless,
                errors: Errors::none(usage),
            });
        }
    }
    if let (Some(found), Some(letter)) = (&mut best, letter) {
        found.webp = with_chunk(&found.webp, MARK, &[letter, 0])?;
    }
    Ok(best)
}

/// The level at which this crate wrote the image, if it did.
fn marked_level(bytes: &[u8]) -> Option<Level> {
    // A chunk is its name, the length of its content in four bytes, and that content.
    let [name @ .., 2, 0, 0, 0, letter, 0] = bytes.last_chunk::<10>()? else { return None };
    MARKED_LEVELS
        .iter()
        .find(|(_, marked)| *name == MARK && marked == letter)
        .map(|&(level, _)| level)
}
