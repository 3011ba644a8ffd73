//! What a glTF file holds once it has been read.

pub(crate) mod accessors;
pub(crate) mod document;
pub(crate) mod extensions;
pub(crate) mod format;
pub(crate) mod hierarchy;
pub(crate) mod kind;
pub(crate) mod schema;
