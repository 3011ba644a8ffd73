//! The native binary.

use std::process::ExitCode;

/// Matching makes many small allocations on every core, and the system allocator is slow at that.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    meshtwin::run(&meshtwin::Native::default(), std::env::args_os().skip(1)).into()
}
