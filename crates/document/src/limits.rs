//! Limits that keep a small hostile file from asking for a great deal of memory or time.

use crate::error::Error;

/// Levels of JSON arrays and objects.
pub(crate) const NESTING: u64 = 1000;
/// Elements of an accessor that has no data of its own, only zeros and sparse values.
pub(crate) const UNBACKED_COUNT: u64 = 1 << 24;
/// Extra drawings of nodes that have several parents, in one scene.
pub(crate) const REPEATED_NODES: u64 = 1 << 20;
/// Bytes that compressed data may decode to: this many, plus [`EXPANSION`] times the input.
const DECODED_BASE: u64 = 256 << 20;
const EXPANSION: u64 = 256;

pub(crate) fn decoded_bytes(input_bytes: u64) -> u64 {
    DECODED_BASE + EXPANSION * input_bytes
}

/// Bytes that one Draco stream may decode to. Encoders may split or merge vertices, so what its
/// accessors declare is only a guide.
pub(crate) fn draco_bytes(declared_bytes: u64) -> u64 {
    8 * declared_bytes + (1 << 20)
}

pub(crate) fn check(
    found: u64,
    limit: u64,
    what: &'static str,
    at: impl FnOnce() -> String,
) -> Result<(), Error> {
    if found <= limit { Ok(()) } else { Err(Error::Limit { at: at(), what, found, limit }) }
}
