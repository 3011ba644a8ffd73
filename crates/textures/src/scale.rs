//! Scales images in the space in which a GPU filters them: linear light for colour, and the stored
//! numbers for all else. Alpha is never multiplied in, since a GPU filters each channel alone.

use std::sync::LazyLock;

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U16;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use image::RgbaImage;
use image::math::Rect;

use crate::bound::direction;
use crate::{Size, Usage};

/// Converts between stored bytes and 16-bit linear values.
struct Transfer {
    to_linear: Vec<u16>,
    to_stored: Vec<u8>,
}

impl Transfer {
    fn new(to_linear: fn(f64) -> f64, to_stored: fn(f64) -> f64) -> Self {
        Self {
            to_linear: (0..=u8::MAX)
                .map(|byte| (to_linear(f64::from(byte) / 255.0) * 65_535.0).round() as u16)
                .collect(),
            to_stored: (0..=u16::MAX)
                .map(|word| (to_stored(f64::from(word) / 65_535.0) * 255.0).round() as u8)
                .collect(),
        }
    }
}

static IDENTITY: LazyLock<Transfer> =
    LazyLock::new(|| Transfer::new(|stored| stored, |linear| linear));
// The resizer's own sRGB tables use the system's `powf`, whose last bit differs from system to system.
static SRGB: LazyLock<Transfer> = LazyLock::new(|| {
    Transfer::new(
        |stored| {
            if stored <= 0.04045 {
                stored / 12.92
            } else {
                libm::pow((stored + 0.055) / 1.055, 2.4)
            }
        },
        |linear| {
            if linear <= 0.003_130_8 {
                linear * 12.92
            } else {
                1.055 * libm::pow(linear, 1.0 / 2.4) - 0.055
            }
        },
    )
});

/// An image that is ready to be filtered.
pub(crate) struct Linear {
    /// Red, green, blue and alpha, each filtered alone.
    channels: [Vec<U16>; 4],
    size: Size,
    usage: Usage,
}

impl Linear {
    pub fn new(image: &RgbaImage, usage: Usage) -> Self {
        let transfers = transfers(usage);
        let channels = std::array::from_fn(|channel| {
            let table = &transfers[channel].to_linear;
            image.pixels().map(|texel| U16::new(table[usize::from(texel[channel])])).collect()
        });
        Self { channels, size: Size::of(image), usage }
    }

    /// The image at a smaller size, with its normals made unit again.
    pub fn reduced(&self, size: Size) -> RgbaImage {
        let mut image = self.resized(size, ResizeOptions::new(), FilterType::CatmullRom);
        // Another role would see the change of length.
        if self.usage.normal && !self.usage.colour && self.usage.data == [false; 3] {
            for texel in image.pixels_mut() {
                let unit = direction(texel.0).normalize().to_array();
                texel.0[..3].copy_from_slice(
                    &unit.map(|component| ((component + 1.0) * 127.5).round() as u8),
                );
            }
        }
        image
    }

    /// One region of what a GPU shows when it magnifies the image to `size`.
    pub fn magnified(&self, size: Size, region: Rect) -> RgbaImage {
        let across =
            |texels: u32| f64::from(texels) * f64::from(self.size.width) / f64::from(size.width);
        let down =
            |texels: u32| f64::from(texels) * f64::from(self.size.height) / f64::from(size.height);
        let crop = ResizeOptions::new().crop(
            across(region.x),
            down(region.y),
            across(region.width),
            down(region.height),
        );
        self.resized(
            Size { width: region.width, height: region.height },
            crop,
            FilterType::Bilinear,
        )
    }

    fn resized(&self, size: Size, options: ResizeOptions, filter: FilterType) -> RgbaImage {
        let options = options.resize_alg(ResizeAlg::Convolution(filter));
        let (mut resizer, mut target) =
            (Resizer::new(), TypedImage::<U16>::new(size.width, size.height));
        let mut image = RgbaImage::new(size.width, size.height);
        for (channel, transfer) in transfers(self.usage).into_iter().enumerate() {
            let source =
                TypedImageRef::new(self.size.width, self.size.height, &self.channels[channel])
                    .expect("the size is the image's");
            resizer
                .resize_typed(&source, &mut target, &options)
                .expect("the region lies within the image");
            for (stored, linear) in image.pixels_mut().zip(target.pixels()) {
                stored[channel] = transfer.to_stored[usize::from(linear.0)];
            }
        }
        image
    }
}

fn transfers(usage: Usage) -> [&'static Transfer; 4] {
    let rgb: &Transfer = if usage.colour { &SRGB } else { &IDENTITY };
    [rgb, rgb, rgb, &IDENTITY]
}
