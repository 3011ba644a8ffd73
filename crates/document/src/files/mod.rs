//! The file system: opening a model and what it refers to, and saving an output.

pub(crate) mod resources;
pub(crate) mod save;
pub(crate) mod source;
