//! Measures one image against its original.
//!
//! The figures are those of the bound in `docs/textures.md`. They are stated here a second time on
//! purpose: a mistake in the encoder's measure must not reach its check.

use fast_image_resize::images::TypedImage;
use fast_image_resize::pixels::U16;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use fast_ssim2::{PixelDescriptor, PixelSlice, Ssimulacra2Config, compute_ssimulacra2_with_config};
use glam::DVec3;
use image::{GenericImageView, Rgba, RgbaImage};
use meshtwin_document::decode_image;

use super::uses::{ImageUse, Reading, Role};
use crate::limits::{Allowances, ImageLevel};

const BLOCK_SIDE: u32 = 32;
/// How many times the limit of the whole image a block may be off.
const BLOCK_FACTOR: f64 = 3.0;
/// The side of the tiles by which colour under transparent texels is hidden.
const TILE_SIDE: u32 = 8;
/// What summing in another order may change, relative to the sum.
const OWN_ROUNDING: f64 = 1e-6;
/// An image with more texels is scored in strips of [`STRIP_ROWS`], to save memory.
const MOST_TEXELS_AT_ONCE: usize = 2048 * 2048;
const STRIP_ROWS: usize = 512;

#[derive(Clone, Copy)]
struct ImageLimits {
    score: f64,
    degrees: f64,
    levels: f64,
    /// The share of its contrast that a block of colour or normals may be off by, on top of a plain one.
    of_contrast: f64,
}

impl ImageLimits {
    /// `None` if nothing may be lost.
    fn of(level: ImageLevel) -> Option<Self> {
        let (score, degrees, levels, of_contrast) = match level {
            ImageLevel::Exact | ImageLevel::Lossless => return None,
            ImageLevel::High => (85.0, 2.0, 3.0, 1.0 / 2.0),
            ImageLevel::Medium => (70.0, 4.0, 6.0, 1.0 / 2.0),
            ImageLevel::Low => (50.0, 8.0, 12.0, 2.0 / 3.0),
        };
        Some(Self { score, degrees, levels, of_contrast })
    }
}

/// How an image is scaled, which depends on all its roles.
#[derive(Clone, Copy)]
pub(super) struct Filtering {
    in_linear_light: bool,
    makes_unit: bool,
}

impl Filtering {
    pub fn of(image: &ImageUse, all: &[ImageUse]) -> Self {
        let roles =
            all.iter().filter(|other| other.digest == image.digest).map(|other| other.reading.role);
        Self {
            in_linear_light: roles.clone().any(|role| role == Role::Colour),
            makes_unit: roles
                .clone()
                .all(|role| role == Role::Normal || role == Role::Data([false; 3])),
        }
    }
}

/// Says how `new` breaks the bound against `old`, if it does.
pub(super) fn fault(
    old: &ImageUse,
    new: &ImageUse,
    filtering: Filtering,
    allowed: &Allowances,
) -> Option<String> {
    let (mut original, mut image) = match (decode_image(old.bytes), decode_image(new.bytes)) {
        (Ok(original), Ok(image)) => (original, image),
        (Err(cause), _) => return Some(format!("its original cannot be decoded: {cause}")),
        (_, Err(cause)) => return Some(format!("it cannot be decoded: {cause}")),
    };
    let (reading, mut level) = (new.reading, allowed.images);
    let longer_side = |image: &RgbaImage| image.width().max(image.height());
    if let Some(limit) = allowed.max_image_size.filter(|_| !reading.is_exact)
        && longer_side(&original) > limit
        && longer_side(&image) <= limit
    {
        let ratio = f64::from(limit) / f64::from(longer_side(&original));
        let [width, height] = [original.width(), original.height()]
            .map(|side| (f64::from(side) * ratio + OWN_ROUNDING).round().max(1.0) as u32);
        original = resized(&original, (width, height), FilterType::CatmullRom, filtering);
        if filtering.makes_unit && reading.role == Role::Normal {
            original.pixels_mut().for_each(make_unit);
        }
        if level == ImageLevel::Exact {
            level = ImageLevel::High;
        }
    }
    if image.dimensions() != original.dimensions() {
        let is_larger = image.width() > original.width() || image.height() > original.height();
        if is_larger || reading.is_exact || level == ImageLevel::Exact {
            let ((width, height), (old_width, old_height)) =
                (image.dimensions(), original.dimensions());
            return Some(format!(
                "it has {width} × {height} texels in place of {old_width} × {old_height}"
            ));
        }
        image = resized(&image, original.dimensions(), FilterType::Bilinear, filtering);
    }

    if level == ImageLevel::Exact {
        return (image != original).then(|| "its pixels differ".to_owned());
    }
    if reading.distance(&original, &image) == 0 {
        return None;
    }
    if reading.reads_alpha && original.pixels().zip(image.pixels()).any(|(a, b)| a[3] != b[3]) {
        return Some("its alpha differs, and must stay exact".to_owned());
    }
    let Some(limits) = ImageLimits::of(level).filter(|_| !reading.is_exact) else {
        return Some("a channel that is read differs, and must stay exact".to_owned());
    };
    if !reading.alpha_hides {
        return excess(&original, &image, reading, limits);
    }
    // An image that another slot reads in full keeps the bound as a whole, with nothing averaged.
    excess(
        &with_hidden_tiles_averaged(&original),
        &with_hidden_tiles_averaged(&image),
        reading,
        limits,
    )
    .filter(|_| excess(&original, &image, reading, limits).is_some())
}

/// The first limit that is exceeded, in words.
fn excess(
    original: &RgbaImage,
    image: &RgbaImage,
    reading: Reading,
    limits: ImageLimits,
) -> Option<String> {
    let by_channels = |channels: &[usize], a: &Rgba<u8>, b: &Rgba<u8>| {
        let square = |&channel: &usize| f64::from(a[channel].abs_diff(b[channel])).powi(2);
        channels.iter().map(square).sum::<f64>() / channels.len() as f64
    };
    let ImageLimits { levels, degrees, of_contrast, .. } = limits;
    match reading.role {
        Role::Colour => {
            let of_block = |spread: f64| {
                (levels + of_contrast * spread / 3_f64.sqrt()).min(BLOCK_FACTOR * levels)
            };
            let measure = Measure {
                role: "colour",
                unit: " of 255",
                of_whole: f64::INFINITY,
                of_block: &of_block,
            };
            measure.excess(original, image, |a, b| by_channels(&[0, 1, 2], a, b)).or_else(|| {
                let score = score(original, image);
                let least = limits.score;
                (score < least - OWN_ROUNDING)
                    .then(|| format!("as colour it scores {score:.1}, and must score {least}"))
            })
        }
        Role::Normal => {
            let of_block = |spread: f64| {
                (degrees / 2.0 + of_contrast * (spread / 127.5).to_degrees())
                    .min(BLOCK_FACTOR * degrees)
            };
            let measure =
                Measure {
                    role: "a normal map", unit: "°", of_whole: degrees, of_block: &of_block
                };
            measure.excess(original, image, |a, b| {
                let (a, b) = (direction(a), direction(b));
                libm::atan2(a.cross(b).length(), a.dot(b)).to_degrees().powi(2)
            })
        }
        Role::Data(is_read) => (0..3).filter(|&channel| is_read[channel]).find_map(|channel| {
            let role = ["data in red", "data in green", "data in blue"][channel];
            let measure = Measure {
                role,
                unit: " of 255",
                of_whole: levels,
                of_block: &|_| BLOCK_FACTOR * levels,
            };
            measure.excess(original, image, |a, b| by_channels(&[channel], a, b))
        }),
    }
}

/// Limits on a root mean square error.
struct Measure<'m> {
    role: &'m str,
    unit: &'m str,
    of_whole: f64,
    /// The limit of a block, given the root mean square distance of its RGB values from their mean.
    of_block: &'m dyn Fn(f64) -> f64,
}

impl Measure<'_> {
    fn excess(
        &self,
        original: &RgbaImage,
        image: &RgbaImage,
        squared_error: impl Fn(&Rgba<u8>, &Rgba<u8>) -> f64,
    ) -> Option<String> {
        let Self { role, unit, of_whole, .. } = *self;
        let (mut all_squares, mut bad_block) = (0.0, None);
        for (x, y, width, height) in squares_of(original, BLOCK_SIDE) {
            let (mut squares, mut sum, mut sum_of_squares) = (0.0, DVec3::ZERO, 0.0);
            for at in (y..y + height).flat_map(|y| (x..x + width).map(move |x| (x, y))) {
                squares += squared_error(&original[at], &image[at]);
                sum += rgb(&original[at]);
                sum_of_squares += rgb(&original[at]).length_squared();
            }
            all_squares += squares;
            let count = f64::from(width * height);
            let spread = (sum_of_squares / count - (sum / count).length_squared()).max(0.0).sqrt();
            let (error, limit) = ((squares / count).sqrt(), (self.of_block)(spread));
            if bad_block.is_none() && error > limit * (1.0 + OWN_ROUNDING) {
                bad_block = Some(format!(
                    "as {role}, the block at ({x}, {y}) is off by {error:.1}{unit}, and its limit is {limit:.1}{unit}"
                ));
            }
        }
        let error = (all_squares / original.pixels().len() as f64).sqrt();
        (error > of_whole * (1.0 + OWN_ROUNDING))
            .then(|| {
                format!(
                    "as {role} it is off by {error:.1}{unit}, and the limit is {of_whole}{unit}"
                )
            })
            .or(bad_block)
    }
}

/// The corner, width and height of each square of a grid over an image, row by row.
fn squares_of(image: &RgbaImage, side: u32) -> impl Iterator<Item = (u32, u32, u32, u32)> + use<> {
    let (width, height) = image.dimensions();
    (0..height).step_by(side as usize).flat_map(move |y| {
        (0..width)
            .step_by(side as usize)
            .map(move |x| (x, y, side.min(width - x), side.min(height - y)))
    })
}

fn rgb(texel: &Rgba<u8>) -> DVec3 {
    DVec3::new(texel[0].into(), texel[1].into(), texel[2].into())
}

fn direction(texel: &Rgba<u8>) -> DVec3 {
    rgb(texel) / 127.5 - 1.0
}

fn make_unit(texel: &mut Rgba<u8>) {
    let stored = ((direction(texel).normalize() + 1.0) * 127.5).round();
    *texel = Rgba([stored.x as u8, stored.y as u8, stored.z as u8, texel[3]]);
}

/// A tile is hidden if it and the eight around it are wholly transparent, where the image repeats. Only
/// its mean can show, through mipmaps, and that is taken as the root mean square.
fn with_hidden_tiles_averaged(image: &RgbaImage) -> RgbaImage {
    let tiles: Vec<_> = squares_of(image, TILE_SIDE).collect();
    let texels = |&(x, y, width, height): &(u32, u32, u32, u32)| {
        Vec::from_iter(image.view(x, y, width, height).pixels().map(|(_, _, texel)| texel))
    };
    let is_clear: Vec<bool> =
        tiles.iter().map(|tile| texels(tile).iter().all(|texel| texel[3] == 0)).collect();
    let [columns, rows] =
        [image.width(), image.height()].map(|side| i64::from(side.div_ceil(TILE_SIDE)));
    let mut result = image.clone();
    for (index, tile @ &(x, y, width, height)) in (0_i64..).zip(&tiles) {
        let neighbour = |step: i64| {
            let (row, column) = (index / columns + step / 3 - 1, index % columns + step % 3 - 1);
            (row.rem_euclid(rows) * columns + column.rem_euclid(columns)) as usize
        };
        if (0..9).all(|step| is_clear[neighbour(step)]) {
            let squares: DVec3 = texels(tile).iter().map(|texel| rgb(texel) * rgb(texel)).sum();
            let [red, green, blue] =
                (squares / f64::from(width * height)).to_array().map(|mean| mean.sqrt() as u8);
            for at in (y..y + height).flat_map(|y| (x..x + width).map(move |x| (x, y))) {
                result[at] = Rgba([red, green, blue, 0]);
            }
        }
    }
    result
}

/// Scales each channel by itself, at 16 bits.
fn resized(
    image: &RgbaImage,
    (width, height): (u32, u32),
    filter: FilterType,
    filtering: Filtering,
) -> RgbaImage {
    let is_srgb = |channel: usize| filtering.in_linear_light && channel < 3;
    let widened = |channel: usize, byte: u8| {
        let value = match f64::from(byte) / 255.0 {
            value if !is_srgb(channel) => value,
            value if value <= 0.04045 => value / 12.92,
            value => libm::pow((value + 0.055) / 1.055, 2.4),
        };
        (value * 65_535.0).round() as u16
    };
    let narrowed = |channel: usize, word: u16| {
        let value = match f64::from(word) / 65_535.0 {
            value if !is_srgb(channel) => value,
            value if value <= 0.003_130_8 => value * 12.92,
            value => 1.055 * libm::pow(value, 1.0 / 2.4) - 0.055,
        };
        (value * 255.0).round() as u8
    };
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(filter));
    let mut result = RgbaImage::new(width, height);
    for channel in 0..4 {
        let words = Vec::from_iter((0..=u8::MAX).map(|byte| widened(channel, byte)));
        let bytes = Vec::from_iter((0..=u16::MAX).map(|word| narrowed(channel, word)));
        let wide = image.pixels().map(|texel| U16::new(words[usize::from(texel[channel])]));
        let source = TypedImage::from_pixels(image.width(), image.height(), wide.collect())
            .expect("the size is the image's");
        let mut target = TypedImage::<U16>::new(width, height);
        Resizer::new().resize_typed(&source, &mut target, &options).expect("nothing is cropped");
        for (texel, word) in result.pixels_mut().zip(target.pixels()) {
            texel[channel] = bytes[usize::from(word.0)];
        }
    }
    result
}

/// SSIMULACRA2, without alpha.
fn score(original: &RgbaImage, image: &RgbaImage) -> f64 {
    let (width, height) = original.dimensions();
    let opaque = |image: &RgbaImage| {
        Vec::from_iter(image.pixels().flat_map(|texel| [texel[0], texel[1], texel[2]]))
    };
    let (before, after) = (opaque(original), opaque(image));
    let slice = |bytes| {
        PixelSlice::new(bytes, width, height, 3 * width as usize, PixelDescriptor::RGB8_SRGB)
            .expect("the size is the image's")
    };
    let config = match original.pixels().len() {
        ..=MOST_TEXELS_AT_ONCE => Ssimulacra2Config::default(),
        _ => Ssimulacra2Config::strips(STRIP_ROWS),
    };
    compute_ssimulacra2_with_config(&slice(&before), &slice(&after), &config)
        .unwrap_or(f64::NEG_INFINITY)
}
