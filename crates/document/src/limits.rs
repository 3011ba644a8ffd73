//! Limits that keep a small hostile file from asking for a great deal of memory or time.

use crate::error::Error;

/// Levels of JSON arrays and objects.
pub(crate) const NESTING: u64 = 1000;
/// Extra drawings of nodes that have several parents, in one scene.
pub(crate) const REPEATED_NODES: u64 = 1 << 20;
/// No size may pass this, so that padding it to four times as much still fits a `usize`. It matters
/// only on a 32-bit system.
const ADDRESSABLE: u64 = usize::MAX as u64 / 4;

/// Bytes that all compressed data may decode to, and that all views may hold between them.
pub(crate) fn decoded_bytes(input_bytes: u64) -> u64 {
    ((256 << 20) + 256 * input_bytes).min(ADDRESSABLE)
}

/// Bytes that one Draco stream may decode to. Encoders may split or merge vertices, so what its
/// accessors declare is only a guide.
pub(crate) fn draco_bytes(declared_bytes: u64) -> u64 {
    (DRACO_SPREAD * declared_bytes + (1 << 20)).min(ADDRESSABLE)
}

/// How far a count that is declared for a Draco stream and the one that it decodes to may differ.
pub(crate) const DRACO_SPREAD: u64 = 8;

/// Elements of an accessor that has no data of its own, only zeros and sparse values. In a real
/// file it runs parallel to one that has data, whose count is at most `largest_real_count`.
pub(crate) fn count_without_data(largest_real_count: u64) -> u64 {
    largest_real_count.max(1 << 16)
}

/// Bytes that all accessors without data take as floats. A face rig has hundreds of sparse morph
/// targets over one mesh.
pub(crate) fn bytes_without_data(input_bytes: u64) -> u64 {
    ((32 << 20) + 1024 * input_bytes).min(ADDRESSABLE)
}

pub(crate) fn check(
    found: u64,
    limit: u64,
    what: &'static str,
    at: impl FnOnce() -> String,
) -> Result<(), Error> {
    if found <= limit { Ok(()) } else { Err(Error::Limit { at: at(), what, found, limit }) }
}
