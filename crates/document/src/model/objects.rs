//! The JSON of a file, as text.

use super::kind::{Kind, PerKind};
use crate::json::Object;

#[derive(Default)]
pub(crate) struct Objects<'a> {
    /// The top-level members, less the arrays of objects.
    pub root: Object<'a>,
    pub lists: PerKind<Vec<&'a str>>,
}

impl<'a> Objects<'a> {
    pub fn count(&self, kind: Kind) -> usize {
        self.lists[kind].len()
    }

    /// An object as the file spells it, or `{}` if there is no such object.
    pub fn text(&self, kind: Kind, index: usize) -> &'a str {
        self.lists[kind].get(index).copied().unwrap_or("{}")
    }
}
