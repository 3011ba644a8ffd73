//! Finds data that is stored more than once.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// For each item, the position of the first that equals it, which may be its own.
pub(super) fn first_equals<T: Hash + Eq>(items: impl Iterator<Item = T>) -> Vec<usize> {
    let mut first_of = FxHashMap::default();
    items.enumerate().map(|(position, item)| *first_of.entry(item).or_insert(position)).collect()
}
