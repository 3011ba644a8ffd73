//! The compression codecs, from bytes to bytes.

mod byte_planes;
pub(crate) mod download;
pub(crate) mod draco;
pub(crate) mod estimate;
pub(crate) mod filter;
pub(crate) mod image;
pub(crate) mod meshopt;

use meshoptimizer_rs::{Limits, Workspace};

/// Scratch memory for meshopt, without the codec's own limits. Reading has checked this crate's.
fn workspace() -> Workspace {
    Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX })
}
