//! Stores the surviving data in buffer views and buffers, compressed where it should be.

pub(super) mod accessors;
pub(super) mod buffer;
pub(super) mod compression;
pub(super) mod dissolve;
mod layout;
pub(super) mod pack;
