//! Grouping that keeps the order of first appearance, so that no hash order reaches the file.

use std::hash::Hash;

use rustc_hash::FxBuildHasher;

/// A map that keeps the order in which its keys were added.
pub type OrderedMap<K, V> = indexmap::IndexMap<K, V, FxBuildHasher>;
/// A set that keeps the order in which its items were added.
pub type OrderedSet<T> = indexmap::IndexSet<T, FxBuildHasher>;

/// The items of each key, with the keys in the order of their first appearance.
pub fn grouped<K: Hash + Eq, T>(items: impl IntoIterator<Item = (K, T)>) -> OrderedMap<K, Vec<T>> {
    let mut groups = OrderedMap::<K, Vec<T>>::default();
    for (key, item) in items {
        // Most groups hold one item.
        groups.entry(key).or_insert_with(|| Vec::with_capacity(1)).push(item);
    }
    groups
}

/// A hash that is the same on every machine, for where its value could reach the output.
pub fn stable_hash(words: impl IntoIterator<Item = u32>) -> u64 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    words.into_iter().fold(ODD, |hash, word| {
        let mixed = (hash ^ u64::from(word)).wrapping_mul(ODD);
        mixed ^ mixed >> 29
    })
}
