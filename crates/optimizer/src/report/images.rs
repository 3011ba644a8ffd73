//! Reads what became of the images into a report.

use std::io::Cursor;

use image::{ImageFormat, RgbaImage};
use meshtwin_document::{Document, Kind};
use meshtwin_report::pictures::{Png, Size};
use meshtwin_report::{Image, ImageEncoding, ImageError, ImageRole, StoredImage};
use meshtwin_textures::{Encoding, Replacement, close_ups, dimensions, gpu_bytes};
use rustc_hash::FxHashMap;

use crate::images::{ImageGroup, ImagePlan, name_of};
use crate::options::{Detail, Options};

/// Every image whose data is at hand. `plan` must have been applied to `document`.
pub(crate) fn describe_images(
    document: &Document,
    plan: &ImagePlan,
    options: &Options,
) -> Vec<Image> {
    let group_of: FxHashMap<usize, &ImageGroup> = (plan.groups.iter())
        .flat_map(|group| group.members.iter().map(move |&image| (image, group)))
        .collect();
    let mut first_with_bytes = FxHashMap::default();
    let describe = |index: usize| {
        let group = group_of.get(&index);
        let replacement = group.and_then(|group| group.replacement());
        let first = *first_with_bytes.entry(document.written_image(index)).or_insert(index);
        let is_pictured = options.detail >= Detail::Pictures && first == index;
        Image {
            index: index as u32,
            name: name_of(document, index).filter(|_| options.keeps_names()).unwrap_or_default(),
            before: stored(document.image(index)),
            after: stored(document.written_image(index)),
            encoding: replacement.map_or(ImageEncoding::Kept, |new| match new.encoding {
                Encoding::Lossless => ImageEncoding::Lossless,
                Encoding::NearLossless { .. } => ImageEncoding::NearLossless,
                Encoding::Lossy { .. } => ImageEncoding::Lossy,
            }),
            same_as: (first != index).then_some(first as u32),
            errors: replacement.map(errors).unwrap_or_default(),
            worst_spot: replacement
                .and_then(|new| new.errors.worst_spot)
                .map(|spot| [spot.x, spot.y]),
            close_ups: group.filter(|_| is_pictured).and_then(|group| pictures(document, group)),
        }
    };
    let at_hand = |&index: &usize| document.image_type(index).is_some();
    (0..document.count(Kind::Image)).filter(at_hand).map(describe).collect()
}

fn stored(bytes: &[u8]) -> StoredImage {
    let unsized_image = StoredImage { bytes: bytes.len() as u64, ..StoredImage::default() };
    dimensions(bytes).map_or(unsized_image, |size| StoredImage {
        width: size.width,
        height: size.height,
        gpu_bytes: gpu_bytes(size),
        ..unsized_image
    })
}

fn errors(Replacement { errors, .. }: &Replacement) -> Vec<ImageError> {
    [
        (ImageRole::Colour, errors.colour),
        (ImageRole::Normal, errors.normal),
        (ImageRole::Data, errors.data),
    ]
    .into_iter()
    .filter_map(|(role, error)| {
        Some(ImageError { role, whole: error?.whole, worst_block: error?.worst_block })
    })
    .collect()
}

fn pictures(document: &Document, group: &ImageGroup) -> Option<[Png; 2]> {
    let png = |image: RgbaImage| {
        let mut bytes = Vec::new();
        image.write_to(&mut Cursor::new(&mut bytes), ImageFormat::Png).ok()?;
        Some(Png { bytes, size: Size { width: image.width() as _, height: image.height() as _ } })
    };
    let original = document.image(group.smallest);
    let [before, after] =
        close_ups(original, group.usage, group.options?, group.replacement()?).ok()??;
    Some([png(before)?, png(after)?])
}
