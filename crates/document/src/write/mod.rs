//! Applies an edit to a document, and lays out the new file.

pub(crate) mod assemble;
pub(crate) mod binary;
pub(crate) mod edit;
pub(crate) mod lists;
pub(crate) mod numbering;
pub(crate) mod output;
pub(crate) mod pack;
pub(crate) mod segments;
