//! The steps that complete an edit before anything is dropped or packed.

pub(super) mod corners;
pub(super) mod from_draco;
pub(super) mod images;
pub(super) mod into_draco;
pub(crate) mod outline;
pub(super) mod replace;
