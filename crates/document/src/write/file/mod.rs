//! The files of an output, held as segments of bytes that each know what they are for.

pub(crate) mod breakdown;
pub(crate) mod category;
pub(super) mod draft;
mod glb;
pub(super) mod linked_files;
pub(crate) mod output;
pub(crate) mod save;
pub(crate) mod segments;
