//! Chooses the form of some attributes that makes the smallest download from a server that
//! compresses the file.
//!
//! meshopt stores differences, which suits values that change little by little. But where a few
//! values keep coming back, as the rotations of instances and the corners of a triangle soup do, the
//! server's compression finds them sooner as they are. Only a trial can tell the two apart.

use miniz_oxide::deflate::compress_to_vec;

use super::estimate::estimated_download;
use super::meshopt::is_attribute_stride;
use super::{byte_planes, filter};
use crate::model::compression::Filter;

/// Both forms are tried on about this many bytes. In fewer, too little repeats to tell.
const SAMPLE_BYTES: usize = 32 << 10;
const DEFLATE_LEVEL: u8 = 4;
/// Estimates that differ by this factor decide without deflating. In the views of real models, the two
/// have disagreed up to a factor of 1.22.
pub(super) const CLEAR_DIFFERENCE: f64 = 1.4;
/// A byte on disk counts as much as this share of a downloaded one.
const DISK_SHARE: f64 = 1.0 / 64.0;

pub(crate) enum DownloadForm {
    /// A meshopt stream.
    Stream(Vec<u8>),
    /// What a decoder would give, with the filter undone.
    Plain(Vec<u8>),
}

/// `bytes` are elements of `stride` bytes as `filter` left them. Returns `None` if meshopt cannot take
/// them.
pub(crate) fn smaller_form(bytes: &[u8], stride: usize, filter: Filter) -> Option<DownloadForm> {
    if !is_attribute_stride(stride) || bytes.is_empty() || !bytes.len().is_multiple_of(stride) {
        return None;
    }
    let encode = |data: &[u8]| byte_planes::encode(data, stride);
    let mut sample = middle(bytes, stride).to_vec();
    let stream = encode(&sample);
    filter::undo(filter, &mut sample, stride);
    if !costs_more([&stream, &sample], DISK_SHARE) {
        return Some(DownloadForm::Stream(encode(bytes)));
    }
    let mut plain = bytes.to_vec();
    filter::undo(filter, &mut plain, stride);
    Some(DownloadForm::Plain(plain))
}

fn middle(bytes: &[u8], stride: usize) -> &[u8] {
    let left_out = bytes.len().saturating_sub(SAMPLE_BYTES) / 2 / stride * stride;
    &bytes[left_out..bytes.len() - left_out]
}

/// Whether a web server would send more of `bytes` than of `other`.
pub fn is_larger_download(bytes: &[u8], other: &[u8]) -> bool {
    costs_more([bytes, other], 0.0)
}

/// Whether the first makes the larger download, with this share of each one's length added. Deflate
/// stands in for Brotli, which would rank them nearly the same and take longer.
fn costs_more([first, second]: [&[u8]; 2], disk_share: f64) -> bool {
    let costs = |download: fn(&[u8]) -> usize| {
        let cost = |bytes: &[u8]| download(bytes) as f64 + disk_share * bytes.len() as f64;
        rayon::join(|| cost(first), || cost(second))
    };
    let (mut ours, mut theirs) = costs(estimated_download);
    if ours.max(theirs) < CLEAR_DIFFERENCE * ours.min(theirs) {
        (ours, theirs) = costs(|bytes| compress_to_vec(bytes, DEFLATE_LEVEL).len());
    }
    ours > theirs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn form(words: impl Iterator<Item = u32>) -> DownloadForm {
        let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        smaller_form(&bytes, 4, Filter::Exponential).unwrap()
    }

    #[test]
    fn values_that_creep_become_a_stream() {
        assert!(matches!(form((0..20_000).map(|step| step * 3)), DownloadForm::Stream(_)));
    }

    #[test]
    fn values_that_come_back_stay_plain_and_lose_their_filter() {
        let (values, mut rng) = ([0x12_3456, 0x65_4321, 0x0F_F00F], fastrand::Rng::with_seed(1));
        let chosen: Vec<u32> = (0..20_000).map(|_| values[rng.usize(..3)]).collect();
        let DownloadForm::Plain(bytes) = form(chosen.iter().copied()) else { panic!() };
        let floats = chosen.iter().flat_map(|&value| (value as f32).to_le_bytes());
        assert!(bytes.into_iter().eq(floats));
    }
}
