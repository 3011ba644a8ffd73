//! Files: opening a model and what it refers to, and saving an output.
//!
//! Only [`disk`] and [`temporary`] touch the operating system. The rest goes through
//! [`system::FileSystem`].

pub(crate) mod bytes;
pub(crate) mod disk;
pub(crate) mod lock;
pub(crate) mod lookup;
pub(crate) mod outdated;
pub(crate) mod resources;
pub(crate) mod source;
pub(crate) mod staging;
pub(crate) mod system;
pub(crate) mod temporary;
