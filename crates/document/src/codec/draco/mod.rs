//! Draco streams.
//!
//! Draco is used without loss. Its quantizers are set so that they give back the very numbers that
//! they were given, so whoever rounded those numbers knows the whole error.

mod decode;
mod encode;
mod grids;

pub(crate) use decode::{Decoded, DracoMesh};
pub(crate) use encode::{Attribute, Order, Stream, encode};
pub use grids::{DRACO_NORMAL_BITS, nearest_draco_normals};
