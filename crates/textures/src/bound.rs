//! States the bound, and measures an image against it.
//!
//! Each block has a limit on its root mean square error too. A block of data may be off by three times
//! the image's limit. A block of colour may be off by the limit of data, and a block of normals by half
//! of its own limit, each plus a share of the block's contrast and at most three times the limit.
//! Contrast is the root mean square distance of a block's texels from their mean.

use fast_ssim2::{PixelDescriptor, PixelSlice, Ssimulacra2Config, compute_ssimulacra2_with_config};
use glam::DVec3;
use image::RgbaImage;

use crate::{Alpha, Size, Usage};

/// The side of the blocks that are each held to a limit of their own, in texels.
pub const BLOCK_SIDE: u32 = 32;
/// How many times the limit of the whole image a single block may be off.
const BLOCK_ALLOWANCE: f64 = 3.0;
/// How many times the limit of data one channel of a colour image may be off. The score hardly
/// notices a loss of fine detail in hue, which shows once the texture is magnified.
const COLOUR_ALLOWANCE: f64 = 2.0;
/// The share of the limit by which a plain block of normals may be off. A highlight on a smooth, glossy
/// surface shows blotches that a rough one hides.
const PLAIN_NORMAL_SHARE: f64 = 0.5;
/// The SSIMULACRA2 score of equal images.
const PERFECT_SCORE: f64 = 100.0;
/// Larger images are scored in strips, which takes a fraction of the memory.
const MOST_TEXELS_SCORED_AT_ONCE: u64 = 2048 * 2048;
const STRIP_ROWS: usize = 512;

/// How close an image must stay. The order is from strict to loose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// Everything that is read stays exact.
    Lossless,
    /// A score of 85, 2° and 3 of 255.
    High,
    /// A score of 70, 4° and 6 of 255.
    Medium,
    /// A score of 50, 8° and 12 of 255.
    Low,
}

/// The limits of a lossy level.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    score: f64,
    degrees: f64,
    levels: f64,
    /// The share of its own contrast by which a block of colour or normals may be off, beyond what a plain
    /// block may. It keeps faint lettering and shallow relief, which could vanish within the allowance.
    contrast_share: f64,
    /// The coarsest lossy quality that is tried for a normal map. Below it, the steps between WebP's
    /// blocks show as squares in a highlight, though they are only a degree or two high.
    pub least_normal_quality: u8,
}

impl Level {
    pub(crate) fn limits(self) -> Option<Limits> {
        match self {
            Self::Lossless => None,
            Self::High => Some(Limits {
                score: 85.0,
                degrees: 2.0,
                levels: 3.0,
                contrast_share: 0.5,
                least_normal_quality: 85,
            }),
            Self::Medium => Some(Limits {
                score: 70.0,
                degrees: 4.0,
                levels: 6.0,
                contrast_share: 0.5,
                least_normal_quality: 75,
            }),
            Self::Low => Some(Limits {
                score: 50.0,
                degrees: 8.0,
                levels: 12.0,
                contrast_share: 2.0 / 3.0,
                least_normal_quality: 20,
            }),
        }
    }
}

/// How far an image is off in one role.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RoleError {
    /// The measure of the whole image.
    pub whole: f64,
    /// The root mean square error of the block that is off most.
    pub worst_block: f64,
}

/// The top left corner of a block, in texels of the image that the bound applies against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spot {
    /// From the left.
    pub x: u32,
    /// From the top.
    pub y: u32,
}

/// How far an image is off, in each role that it has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Errors {
    /// The SSIMULACRA2 score, where 100 is equal. The worst block is in levels of 255.
    pub colour: Option<RoleError>,
    /// In degrees.
    pub normal: Option<RoleError>,
    /// Of the channel that is off most, in levels of 255.
    pub data: Option<RoleError>,
    /// The block that comes closest to its limit, or `None` if nothing that is read has changed.
    pub worst_spot: Option<Spot>,
}

impl Errors {
    /// The errors of an exact copy.
    pub(crate) fn none(usage: Usage) -> Self {
        let exact = RoleError { whole: 0.0, worst_block: 0.0 };
        Self {
            colour: usage.colour.then_some(RoleError { whole: PERFECT_SCORE, ..exact }),
            normal: usage.normal.then_some(exact),
            data: usage.data.contains(&true).then_some(exact),
            worst_spot: None,
        }
    }
}

/// The errors of an image, and what they mean for the bound.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Measurement {
    pub errors: Errors,
    /// The largest share of any limit that is used up. The bound is kept up to 1.
    pub load: f64,
}

/// The limits that apply to one image.
#[derive(Clone, Copy)]
pub(crate) struct Bound {
    pub usage: Usage,
    pub limits: Limits,
}

impl Bound {
    /// Measures `image` against `reference`, which has the same size.
    pub fn measure(&self, reference: &RgbaImage, image: &RgbaImage) -> Measurement {
        self.add_score(self.measure_without_score(reference, image), reference, image)
    }

    /// Completes what [`Self::measure_without_score`] found.
    pub fn add_score(
        &self,
        mut measurement: Measurement,
        reference: &RgbaImage,
        image: &RgbaImage,
    ) -> Measurement {
        if let Some(colour) = &mut measurement.errors.colour {
            colour.whole = score(reference, image);
            let load = (PERFECT_SCORE - colour.whole) / (PERFECT_SCORE - self.limits.score);
            measurement.load = measurement.load.max(load);
        }
        measurement
    }

    /// Measures all but SSIMULACRA2, which takes ten times as long as the rest.
    pub fn measure_without_score(&self, reference: &RgbaImage, image: &RgbaImage) -> Measurement {
        let mut errors = Errors::none(self.usage);
        let mut whole = Squares::default();
        let mut block_load = 0.0;
        for y in (0..reference.height()).step_by(BLOCK_SIDE as usize) {
            for x in (0..reference.width()).step_by(BLOCK_SIDE as usize) {
                let block = Squares::of_block(reference, image, Spot { x, y }, self.usage);
                whole.add(&block);
                let Limits { levels, degrees, contrast_share, .. } = self.limits;
                let variance = block.reference_variance();
                let colour_limit = levels + contrast_share * (variance / 3.0).sqrt();
                let normal_limit = PLAIN_NORMAL_SHARE * degrees
                    + contrast_share * (variance.sqrt() / 127.5).to_degrees();
                for (role, error, limit) in [
                    (
                        &mut errors.colour,
                        block.colour_error(),
                        colour_limit.min(BLOCK_ALLOWANCE * levels),
                    ),
                    (
                        &mut errors.normal,
                        block.normal_error(),
                        normal_limit.min(BLOCK_ALLOWANCE * degrees),
                    ),
                    (&mut errors.data, block.data_error(self.usage), BLOCK_ALLOWANCE * levels),
                ] {
                    let Some(role) = role else { continue };
                    role.worst_block = role.worst_block.max(error);
                    let load = error / limit;
                    if load > block_load {
                        (block_load, errors.worst_spot) = (load, Some(Spot { x, y }));
                    }
                }
            }
        }
        let alpha_changed = self.usage.alpha != Alpha::Unread && whole.channels[3] > 0;
        let mut load = if alpha_changed { f64::INFINITY } else { block_load };
        for (role, error, limit) in [
            (&mut errors.normal, whole.normal_error(), self.limits.degrees),
            (&mut errors.data, whole.data_error(self.usage), self.limits.levels),
        ] {
            let Some(role) = role else { continue };
            role.whole = error;
            load = load.max(error / limit);
        }
        if self.usage.colour {
            let error = whole.data_error(Usage::data([true; 3]));
            load = load.max(error / (COLOUR_ALLOWANCE * self.limits.levels));
        }
        Measurement { errors, load }
    }
}

/// The direction that a texel of a normal map stands for. It is never zero, and need not be unit.
pub(crate) fn direction([red, green, blue, _]: [u8; 4]) -> DVec3 {
    DVec3::from_array([red, green, blue].map(f64::from)) / 127.5 - 1.0
}

/// Sums of squared errors over some texels.
#[derive(Default)]
struct Squares {
    texels: u64,
    channels: [u64; 4],
    radians: f64,
    /// The sums of the reference's red, green and blue, and the sum of all their squares.
    reference: [u64; 3],
    reference_squares: u64,
}

impl Squares {
    fn of_block(reference: &RgbaImage, image: &RgbaImage, corner: Spot, usage: Usage) -> Self {
        let mut sums = Self::default();
        let width = BLOCK_SIDE.min(reference.width() - corner.x) as usize;
        let (expected, found) =
            (reference.as_raw().as_chunks::<4>().0, image.as_raw().as_chunks::<4>().0);
        for y in corner.y..reference.height().min(corner.y + BLOCK_SIDE) {
            let start = (y * reference.width() + corner.x) as usize;
            sums.texels += width as u64;
            for (&before, &after) in expected[start..][..width].iter().zip(&found[start..][..width])
            {
                for channel in 0..4 {
                    sums.channels[channel] +=
                        u64::from(before[channel].abs_diff(after[channel])).pow(2);
                }
                for (sum, value) in sums.reference.iter_mut().zip(before.map(u64::from)) {
                    *sum += value;
                    sums.reference_squares += value * value;
                }
                if usage.normal && before != after {
                    let (before, after) = (direction(before), direction(after));
                    let cosine = before.dot(after)
                        / (before.length_squared() * after.length_squared()).sqrt();
                    let angle = libm::acos(cosine.clamp(-1.0, 1.0));
                    sums.radians += angle * angle;
                }
            }
        }
        sums
    }

    /// The variances of a block's red, green and blue in the reference, added up.
    fn reference_variance(&self) -> f64 {
        let squared_sums: u64 = self.reference.iter().map(|sum| sum * sum).sum();
        (self.texels * self.reference_squares - squared_sums) as f64
            / (self.texels * self.texels) as f64
    }

    /// Adds the errors of `other`.
    fn add(&mut self, other: &Self) {
        self.texels += other.texels;
        self.channels =
            std::array::from_fn(|channel| self.channels[channel] + other.channels[channel]);
        self.radians += other.radians;
    }

    fn root_mean(&self, squares: f64) -> f64 {
        (squares / self.texels as f64).sqrt()
    }

    fn colour_error(&self) -> f64 {
        self.root_mean(self.channels[..3].iter().sum::<u64>() as f64 / 3.0)
    }

    fn normal_error(&self) -> f64 {
        self.root_mean(self.radians).to_degrees()
    }

    fn data_error(&self, usage: Usage) -> f64 {
        let read = (0..3).filter(|&channel| usage.data[channel]);
        self.root_mean(read.map(|channel| self.channels[channel]).max().unwrap_or(0) as f64)
    }
}

/// The SSIMULACRA2 score of red, green and blue. Alpha plays no part, so that the colour beside a
/// cut-out edge counts in full.
fn score(reference: &RgbaImage, image: &RgbaImage) -> f64 {
    let size = Size::of(reference);
    let colours = [reference, image].map(|image| {
        let texels: Vec<[u8; 3]> =
            image.pixels().map(|texel| [texel[0], texel[1], texel[2]]).collect();
        texels.into_flattened()
    });
    let [reference, image] = colours.each_ref().map(|colours| {
        PixelSlice::new(
            colours,
            size.width,
            size.height,
            3 * size.width as usize,
            PixelDescriptor::RGB8_SRGB,
        )
        .expect("the size is the image's")
    });
    let config = if size.texels() > MOST_TEXELS_SCORED_AT_ONCE {
        Ssimulacra2Config::strips(STRIP_ROWS)
    } else {
        Ssimulacra2Config::default()
    };
    // An image that cannot be scored cannot be shown to keep the bound.
    compute_ssimulacra2_with_config(&reference, &image, &config).unwrap_or(f64::NEG_INFINITY)
}

/// About how many bytes [`score`] takes at its peak.
pub(crate) fn score_memory(size: Size) -> u64 {
    const BYTES_PER_TEXEL: u64 = 96;
    let strip = u64::from(size.width) * (STRIP_ROWS + 2 * fast_ssim2::HALO_ROWS_DEFAULT) as u64;
    let at_once = if size.texels() > MOST_TEXELS_SCORED_AT_ONCE {
        strip.min(size.texels())
    } else {
        size.texels()
    };
    at_once * BYTES_PER_TEXEL
}
