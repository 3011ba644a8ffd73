//! The steps that complete an edit before anything is dropped or packed.

pub(super) mod corners;
pub(super) mod draco;
pub(super) mod images;
pub(super) mod replace;
