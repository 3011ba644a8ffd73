//! Replaces what nobody can see with what costs least to store.

use image::RgbaImage;

use crate::{Alpha, Usage};

/// The side of the tiles by which hidden colour is found and averaged.
const TILE_SIDE: u32 = 8;

/// Makes unread alpha opaque, and copies a channel that is read over those that are not. One channel
/// thus becomes grey, which lossy WebP stores at full resolution and lossless WebP stores once.
pub(crate) fn fill_unread_channels(image: &mut RgbaImage, usage: Usage) {
    let is_read = usage.channels();
    let model = [1, 0, 2].into_iter().find(|&channel| is_read[channel]);
    for texel in image.pixels_mut() {
        let filler = model.map_or(0, |channel| texel[channel]);
        for channel in (0..3).filter(|&channel| !is_read[channel]) {
            texel[channel] = filler;
        }
        if usage.alpha == Alpha::Unread {
            texel[3] = u8::MAX;
        }
    }
}

/// Gives each hidden tile its mean colour.
///
/// Bilinear filtering of the three finest mipmap levels reaches less than a tile beyond what is visible,
/// and coarser levels hold only means of tiles. So the picture stays the same at every distance, which
/// it would not if hidden texels were cleared.
pub(crate) fn flatten_hidden_colour(image: &mut RgbaImage) {
    let (width, height) = image.dimensions();
    let (columns, rows) = (width.div_ceil(TILE_SIDE), height.div_ceil(TILE_SIDE));
    let mut is_visible = vec![false; (columns * rows) as usize];
    for (x, y, texel) in image.enumerate_pixels() {
        is_visible[(y / TILE_SIDE * columns + x / TILE_SIDE) as usize] |= texel[3] > 0;
    }
    // A texture may repeat, so tiles at opposite edges are neighbours.
    let around = |index: u32, count: u32| [(index + count - 1) % count, index, (index + 1) % count];
    for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let shows = |y: u32| {
            around(column, columns).into_iter().any(|x| is_visible[(y * columns + x) as usize])
        };
        if around(row, rows).into_iter().any(shows) {
            continue;
        }
        let span = |index: u32, end: u32| index * TILE_SIDE..end.min((index + 1) * TILE_SIDE);
        let texels = || span(row, height).flat_map(|y| span(column, width).map(move |x| (x, y)));
        // Squares are close to linear light, in which mipmaps are averaged.
        let mean: [u8; 3] = std::array::from_fn(|channel| {
            let squares: u32 = texels().map(|at| u32::from(image[at][channel]).pow(2)).sum();
            (squares / texels().count() as u32).isqrt() as u8
        });
        for at in texels() {
            image[at].0[..3].copy_from_slice(&mean);
        }
    }
}
