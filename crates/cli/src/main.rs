//! The native binary.

use std::ffi::c_long;
use std::process::ExitCode;

use mimalloc::{option_set, sys};

/// Matching makes many small allocations on every core, and the system allocator is slow at that.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How soon freed memory goes back to the system. By default it is held for a second, in which a
/// later stage has already asked for more. Returning it at once costs a tenth more time.
const PURGE_DELAY_MILLISECONDS: c_long = 20;

/// A block as large as a huge page goes back at once. Waiting for those raises the peak by a fifth on a
/// model of a few large meshes.
const PURGE_AT_ONCE_KIBIBYTES: c_long = 2 << 10;

/// Smaller blocks go back too, although that splits their huge page.
const LEAST_PURGE_KIBIBYTES: c_long = 64;

fn main() -> ExitCode {
    option_set(sys::mi_option_purge_delay, PURGE_DELAY_MILLISECONDS);
    option_set(sys::mi_option_arena_purge_immediate_size, PURGE_AT_ONCE_KIBIBYTES);
    option_set(sys::mi_option_arena_purge_min_size, LEAST_PURGE_KIBIBYTES);
    meshtwin::run(&meshtwin::Native::default(), std::env::args_os().skip(1)).into()
}
