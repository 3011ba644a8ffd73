//! Picks a few patches that stand for a whole image, so that trying a setting is quick.

use image::math::Rect;
use image::{GenericImageView, RgbaImage, imageops};

use crate::Size;

/// A multiple of WebP's macroblock and of the bound's block, so a patch is coded as it is in the whole.
const PATCH_SIDE: u32 = 64;
/// The patches are laid out in a square mosaic with this many to a side.
const PATCHES_ACROSS: u32 = 5;
const PATCH_COUNT: usize = (PATCHES_ACROSS * PATCHES_ACROSS) as usize;
/// How many texels to each side of a seam take on the neighbouring patch's colour.
const SEAM_REACH: u32 = 2;

/// Regions of an image, all of one size.
pub(crate) struct Sample {
    patches: Vec<Rect>,
    across: u32,
}

impl Sample {
    /// Ranks the image's patches by how busy they are, and takes them at even steps of rank. A small
    /// image is its own sample.
    pub fn of(image: &RgbaImage) -> Self {
        let (columns, rows) = (image.width() / PATCH_SIDE, image.height() / PATCH_SIDE);
        let patch = |column, row| Rect {
            x: column * PATCH_SIDE,
            y: row * PATCH_SIDE,
            width: PATCH_SIDE,
            height: PATCH_SIDE,
        };
        let mut ranked: Vec<Rect> =
            (0..rows).flat_map(|row| (0..columns).map(move |column| patch(column, row))).collect();
        if ranked.len() <= PATCH_COUNT {
            return Self { patches: vec![whole(Size::of(image))], across: 1 };
        }
        ranked.sort_by_cached_key(|&patch| activity(image, patch));
        let patches = (0..PATCH_COUNT)
            .map(|step| ranked[(2 * step + 1) * ranked.len() / (2 * PATCH_COUNT)])
            .collect();
        Self { patches, across: PATCHES_ACROSS }
    }

    pub fn texels(&self) -> u64 {
        self.patches.iter().map(|patch| u64::from(patch.width) * u64::from(patch.height)).sum()
    }

    /// The same regions in the image after it is halved some times.
    pub fn halved(&self, times: u32) -> Self {
        let halved = |patch: &Rect| Rect {
            x: patch.x >> times,
            y: patch.y >> times,
            width: (patch.width >> times).max(1),
            height: (patch.height >> times).max(1),
        };
        Self { patches: self.patches.iter().map(halved).collect(), across: self.across }
    }

    /// The mosaic of the patches of `image`.
    pub fn cut(&self, image: &RgbaImage) -> RgbaImage {
        self.mosaic(|patch| image.view(patch.x, patch.y, patch.width, patch.height).to_image())
    }

    /// The mosaic of the patches that `render` draws.
    pub fn mosaic(&self, render: impl Fn(Rect) -> RgbaImage) -> RgbaImage {
        let mut mosaic = RgbaImage::new(
            self.across * self.patches[0].width,
            self.across * self.patches[0].height,
        );
        for (patch, x, y) in self.places() {
            imageops::replace(&mut mosaic, &render(patch), x.into(), y.into());
        }
        mosaic
    }

    /// Puts the patches of a mosaic back where they were cut from.
    pub fn paste(&self, mosaic: &RgbaImage, image: &mut RgbaImage) {
        for (patch, x, y) in self.places() {
            imageops::replace(
                image,
                &*mosaic.view(x, y, patch.width, patch.height),
                patch.x.into(),
                patch.y.into(),
            );
        }
    }

    /// Takes the texels along the seams of a decoded mosaic from the original one. The encoder blurs
    /// colour across those seams, which the whole image does not have.
    pub fn mend_seams(&self, decoded: &mut RgbaImage, original: &RgbaImage) {
        if self.across == 1 {
            return;
        }
        let reach = SEAM_REACH.min(self.patches[0].width / 16);
        let is_near_seam = |at: u32| (at + reach) % self.patches[0].width < 2 * reach;
        for (x, y, texel) in decoded.enumerate_pixels_mut() {
            if is_near_seam(x) || is_near_seam(y) {
                *texel = original[(x, y)];
            }
        }
    }

    /// Each patch, with its corner in the mosaic.
    fn places(&self) -> impl Iterator<Item = (Rect, u32, u32)> {
        (0..).zip(&self.patches).map(|(index, &patch)| {
            (patch, index % self.across * patch.width, index / self.across * patch.height)
        })
    }
}

/// The region that covers an image of this size.
pub(crate) fn whole(size: Size) -> Rect {
    Rect { x: 0, y: 0, width: size.width, height: size.height }
}

/// The sum of squared differences between diagonal neighbours, over every other row.
fn activity(image: &RgbaImage, patch: Rect) -> u64 {
    let mut sum = 0;
    for y in (patch.y..patch.y + patch.height - 1).step_by(2) {
        for x in patch.x..patch.x + patch.width - 1 {
            let (here, next) = (image[(x, y)], image[(x + 1, y + 1)]);
            sum += (0..3)
                .map(|channel| u64::from(here[channel].abs_diff(next[channel])).pow(2))
                .sum::<u64>();
        }
    }
    sum
}
