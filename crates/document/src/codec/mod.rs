//! The compression extensions.

pub(crate) mod draco;
pub(crate) mod meshopt;
