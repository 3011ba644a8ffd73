//! Shows a person the spot where a replacement is worst.

use image::math::Rect;
use image::{GenericImageView, RgbaImage};

use crate::scale::Linear;
use crate::unread::fill_unread_channels;
use crate::{BLOCK_SIDE, Error, Options, Replacement, Size, Usage, decode};

/// The worst block, and half a block on each side of it.
const SIDE: u32 = 2 * BLOCK_SIDE;

/// The surroundings of the worst block, in the original and in its replacement, or `None` if nothing is
/// lost. The other arguments are those that [`shrink`](crate::shrink()) was given.
pub fn close_ups(
    original: &[u8],
    usage: Usage,
    options: Options,
    replacement: &Replacement,
) -> Result<Option<[RgbaImage; 2]>, Error> {
    let Some(spot) = replacement.errors.worst_spot else { return Ok(None) };
    let mut reference = decode(original)?;
    let size = options.reference_size(Size::of(&reference), usage);
    if size != Size::of(&reference) {
        reference = Linear::new(&reference, usage).reduced(size);
    }
    let (width, height) = (SIDE.min(size.width), SIDE.min(size.height));
    let x = spot.x.saturating_sub(BLOCK_SIDE / 2).min(size.width - width);
    let y = spot.y.saturating_sub(BLOCK_SIDE / 2).min(size.height - height);
    let stored = Linear::new(&decode(&replacement.webp)?, usage);
    let mut both = [
        reference.view(x, y, width, height).to_image(),
        stored.magnified(size, Rect { x, y, width, height }),
    ];
    both.iter_mut().for_each(|image| fill_unread_channels(image, usage));
    Ok(Some(both))
}
