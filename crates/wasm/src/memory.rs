//! Grows WebAssembly's memory in one step.
//!
//! The allocator grows it 64 KiB at a time, and each step may make the JavaScript engine collect
//! its garbage. On a large model, that took over a third of the run.

use std::hint::black_box;

/// A run needs about this many times its input. Pages that it never touches cost only addresses.
const ROOM_PER_BYTE: usize = 8;
const LEAST_ROOM: usize = 32 << 20;
const MOST_ROOM: usize = 1 << 30;

/// Allocates and frees one large block, which the allocator then keeps for the small ones.
pub fn make_room_for(input_bytes: usize) {
    let mut block = Vec::<u8>::new();
    // Without it the run is only slower.
    _ = block.try_reserve(input_bytes.saturating_mul(ROOM_PER_BYTE).clamp(LEAST_ROOM, MOST_ROOM));
    black_box(&mut block);
}
