//! The few functions of C's library that libwebp and Brotli need and that `wasm32-unknown-unknown` lacks. Rust's
//! own runtime has the rest, such as `memcpy` and `pow`. The headers are in this crate's `wasm-include`.

#![allow(unsafe_code, reason = "libwebp is written in C, and calls these")]

use std::alloc::{Layout, alloc, alloc_zeroed, dealloc};
use std::ffi::c_int;
use std::ptr::null_mut;

/// The alignment of every allocation, and the room in front of it that holds its layout for `free`.
const HEADER: usize = 16;

type Comparison = unsafe extern "C" fn(*const u8, *const u8) -> c_int;

fn allocate(size: usize, allocator: unsafe fn(Layout) -> *mut u8) -> *mut u8 {
    let Ok(layout) = Layout::from_size_align(size.saturating_add(HEADER), HEADER) else {
        return null_mut();
    };
    // SAFETY: The layout is not empty, and starts with aligned room for a `Layout`.
    unsafe {
        let start = allocator(layout);
        if start.is_null() {
            return start;
        }
        start.cast::<Layout>().write(layout);
        start.add(HEADER)
    }
}

#[unsafe(no_mangle)]
extern "C" fn malloc(size: usize) -> *mut u8 {
    allocate(size, alloc)
}

#[unsafe(no_mangle)]
extern "C" fn calloc(count: usize, size: usize) -> *mut u8 {
    allocate(count.saturating_mul(size), alloc_zeroed)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free(memory: *mut u8) {
    if !memory.is_null() {
        // SAFETY: C frees only what `allocate` returned, which has its layout in front of it.
        unsafe {
            let start = memory.sub(HEADER);
            dealloc(start, start.cast::<Layout>().read());
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn qsort(base: *mut u8, count: usize, size: usize, compare: Comparison) {
    if count == 0 {
        return;
    }
    // SAFETY: C passes `count` elements of `size` bytes, and a function that compares two of them.
    unsafe {
        let bytes = std::slice::from_raw_parts_mut(base, count * size);
        let mut elements: Vec<&[u8]> = bytes.chunks_exact(size).collect();
        elements.sort_by(|a, b| compare(a.as_ptr(), b.as_ptr()).cmp(&0));
        let sorted = elements.concat();
        bytes.copy_from_slice(&sorted);
    }
}
