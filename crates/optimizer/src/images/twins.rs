//! Finds the images whose pixels are equal, whatever their format.

use meshtwin_core::grouping::grouped as grouped_by_key;
use meshtwin_document::Document;
use meshtwin_textures::{DEFAULT_MEMORY_BUDGET, decode, dimensions, pixel_digest};
use rayon::prelude::*;

/// What decoding takes at its peak.
const BYTES_PER_TEXEL: u64 = 8;

/// Divides `images` into groups, each in order of index. Only those that share their size with an image
/// of other bytes are decoded.
pub(super) fn grouped(document: &Document, images: &[usize]) -> Vec<Vec<usize>> {
    let files = grouped_by_key(images.iter().map(|&image| (document.image(image), image)));
    let sides = |bytes| dimensions(bytes).ok().map(|size| (size.width, size.height));
    let by_size = grouped_by_key(files.into_iter().map(|file| (sides(file.0), file)));

    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (sides, files) in by_size {
        let Some((width, height)) = sides.filter(|_| files.len() > 1) else {
            groups.extend(files.into_iter().map(|(_, images)| images));
            continue;
        };
        let at_once =
            DEFAULT_MEMORY_BUDGET / BYTES_PER_TEXEL / (u64::from(width) * u64::from(height)).max(1);
        let digests: Vec<_> = (files.chunks(at_once.max(1) as usize))
            .flat_map(|chunk| {
                chunk.par_iter().map(|(bytes, _)| pixel_digest(bytes).ok()).collect::<Vec<_>>()
            })
            .collect();
        for (digest, nominees) in grouped_by_key(digests.into_iter().zip(files)) {
            let mut nominees = nominees.into_iter();
            let Some((first, mut members)) = nominees.next() else { continue };
            let pixels = digest.filter(|_| nominees.len() > 0).and_then(|_| decode(first).ok());
            for (bytes, images) in nominees {
                if pixels.is_some() && decode(bytes).ok() == pixels {
                    members.extend(images);
                } else {
                    groups.push(images);
                }
            }
            groups.push(members);
        }
    }
    groups.iter_mut().for_each(|members| members.sort_unstable());
    groups.sort_unstable();
    groups
}
