//! The options for images that are worth a run.

use meshtwin_report::words::{count, size};
use meshtwin_report::{ImageEncoding, Textures};
use meshtwin_textures::{Size, gpu_bytes};

use super::{Alternative, LEAST_BYTES, LEAST_BYTES_PERCENT};
use crate::options::Options;
use crate::report::Report;

/// The limits that are offered: the first that some image is over.
const TEXTURE_SIZES: [u32; 2] = [2048, 1024];

pub(super) fn alternatives(options: &Options, report: &Report) -> Vec<Alternative> {
    let bytes = report.image_totals.bytes_after;
    let are_decodable = report.image_totals.gpu_bytes_after > 0;
    if !are_decodable || bytes < LEAST_BYTES.max(report.after.bytes * LEAST_BYTES_PERCENT / 100) {
        return Vec::new();
    }
    [smaller_size(options, report), encoded(options, report)].into_iter().flatten().collect()
}

fn smaller_size(options: &Options, report: &Report) -> Option<Alternative> {
    let sizes = report
        .images
        .iter()
        .map(|image| Size { width: image.after.width, height: image.after.height });
    let longest = sizes.clone().map(|size| size.width.max(size.height)).max()?;
    let limit = TEXTURE_SIZES.into_iter().find(|&limit| longest > limit)?;
    let memory: u64 = sizes.map(|size| gpu_bytes(size.fitted(limit))).sum();
    let flags = format!("--max-texture-size {limit}");
    Some(Alternative::new(options, &flags, |changed| changed.max_texture_size = Some(limit)).explained(
        format!(
            "Scales larger images down to {} pixels, which takes their GPU memory from {} to about {}.",
            count(limit.into()),
            size(report.image_totals.gpu_bytes_after),
            size(memory)
        ),
        "Those images blur when they are seen from close up.",
    ))
}

fn encoded(options: &Options, report: &Report) -> Option<Alternative> {
    let are_kept = options.image_settings().level == Textures::Keep
        && report.images.iter().any(|image| image.encoding == ImageEncoding::Kept);
    let alternative = Alternative::new(options, "--textures medium", |changed| {
        changed.textures = Some(Textures::Medium);
    });
    are_kept.then_some(alternative.explained(
        "Stores each image as the smallest WebP that keeps a measured bound.",
        "The viewer needs EXT_texture_webp, and the finest grain of an image is lost.",
    ))
}
