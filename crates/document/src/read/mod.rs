//! Parses a file, loads its data and checks both.

pub(crate) mod buffers;
pub(crate) mod container;
pub(crate) mod validate;
