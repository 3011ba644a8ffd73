//! Any bytes are refused or optimized, and the result draws the same.

#![no_main]

libfuzzer_sys::fuzz_target!(init: meshtwin_fuzz::use_one_thread(), |bytes: &[u8]| {
    meshtwin_fuzz::check_optimizing(bytes);
});
