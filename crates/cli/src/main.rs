//! The native binary.

use std::process::ExitCode;

/// Matching makes many small allocations on every core, and the system allocator is slow at that.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How soon freed memory goes back to the system. By default it is held for a second, in which a
/// later stage has already asked for more. Returning it at once costs a tenth more time.
const PURGE_DELAY_MILLISECONDS: std::ffi::c_long = 20;

/// A block of this size goes back at once. Waiting for those raises the peak by a tenth on a model of
/// a few large meshes.
const PURGE_AT_ONCE_KIBIBYTES: std::ffi::c_long = 4 << 10;

fn main() -> ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MILLISECONDS);
    let at_once = mimalloc::sys::mi_option_arena_purge_immediate_size;
    mimalloc::option_set(at_once, PURGE_AT_ONCE_KIBIBYTES);
    meshtwin::run(&meshtwin::Native::default(), std::env::args_os().skip(1)).into()
}
