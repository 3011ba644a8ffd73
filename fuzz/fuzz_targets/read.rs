//! Any bytes are refused or read, and what is read can be written and read again.

#![no_main]

libfuzzer_sys::fuzz_target!(init: meshtwin_fuzz::use_one_thread(), |bytes: &[u8]| {
    meshtwin_fuzz::check_reading(bytes);
});
