//! The compression codecs, from bytes to bytes.

pub(crate) mod draco;
pub(crate) mod filter;
pub(crate) mod meshopt;
