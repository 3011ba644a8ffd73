//! What a model weighs on the wire, where a web server has compressed it with Brotli.

use std::io::{self, Write};

use brotlic::{CompressionMode, Quality, WindowSize};
use meshtwin_document::{Breakdown, Category};

/// A model up to this size is compressed whole. Of a larger one, each category is sampled.
const LARGEST_WHOLE: u64 = 24 << 20;
/// At most about this many bytes of one category are compressed, in blocks spread evenly over it.
const SAMPLE: u64 = 8 << 20;
const BLOCK: u64 = 1 << 20;

/// The size of all of a model's files after Brotli.
pub(super) fn download_size(model: &Breakdown) -> Option<u64> {
    let size: u64 = Category::ALL.iter().map(|&category| model.size(category)).sum();
    if size > LARGEST_WHOLE {
        Category::ALL.iter().map(|&category| category_size(model, category)).sum()
    } else {
        // A server compresses each file by itself.
        model.files().map(|file| compressed_size(&file)).sum()
    }
}

/// The size of one category of a model's bytes, compressed by itself.
pub(super) fn category_size(model: &Breakdown, category: Category) -> Option<u64> {
    let size = model.size(category);
    let mut sampler =
        DownloadSampler { step: size.div_ceil(SAMPLE), position: 0, sample: Vec::new() };
    model.write_to(category, &mut sampler).ok()?;
    let ratio = compressed_size(&sampler.sample)? as f64 / sampler.sample.len().max(1) as f64;
    Some((size as f64 * ratio).round() as u64)
}

fn compressed_size(bytes: &[u8]) -> Option<u64> {
    /// What web servers commonly use for files that they compress on request.
    const QUALITY: u8 = 6;
    let quality = Quality::new(QUALITY).ok()?;
    let mut compressed = vec![0; brotlic::compress_bound(bytes.len(), quality)?];
    let (window, mode) = (WindowSize::default(), CompressionMode::Generic);
    brotlic::compress(bytes, &mut compressed, quality, window, mode).ok().map(|size| size as u64)
}

/// Keeps one block in every `step` of what is written to it.
struct DownloadSampler {
    step: u64,
    position: u64,
    sample: Vec<u8>,
}

impl Write for DownloadSampler {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let rest_of_block = (BLOCK - self.position % BLOCK) as usize;
        let bytes = &bytes[..bytes.len().min(rest_of_block)];
        if (self.position / BLOCK).is_multiple_of(self.step) {
            self.sample.extend_from_slice(bytes);
        }
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_is_spread_over_the_whole() {
        let mut sampler = DownloadSampler { step: 3, position: 0, sample: Vec::new() };
        let blocks: Vec<u8> = (0..7).flat_map(|block| vec![block; BLOCK as usize]).collect();
        blocks.chunks(700_001).for_each(|chunk| sampler.write_all(chunk).unwrap());
        assert_eq!(sampler.sample.len() as u64, 3 * BLOCK);
        sampler.sample.dedup();
        assert_eq!(sampler.sample, [0, 3, 6]);
    }
}
