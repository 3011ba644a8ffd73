//! The checks of `read` and `pipeline`, on GLBs whose JSON is always well-formed. Mutating bytes
//! mostly breaks the syntax, and so seldom reaches the code behind the parser.

#![no_main]

libfuzzer_sys::fuzz_target!(init: meshtwin_fuzz::use_one_thread(), |bytes: &[u8]| {
    meshtwin_fuzz::check_reading(bytes);
    meshtwin_fuzz::check_optimizing(bytes);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mutant = meshtwin_fuzz::mutate::mutated(&data[..size], seed.into());
    if mutant.len() > max_size {
        return size.min(max_size);
    }
    data[..mutant.len()].copy_from_slice(&mutant);
    mutant.len()
});
