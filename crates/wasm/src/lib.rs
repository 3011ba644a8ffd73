//! The WebAssembly inside the npm package: the library's functions and the command.
//!
//! It runs in a worker of its own, and reaches the world through that worker's `meshtwinHost`
//! object, which `js/src/engine.js` sets. Options and reports cross as JSON.

#![cfg(target_family = "wasm")]

mod command;
mod files;
mod functions;
mod imports;
mod memory;

use wasm_bindgen::prelude::wasm_bindgen;

/// A panic ends the instance with a bare trap, so its message is handed over first.
#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|info| {
        // A list may hold at most 2 GiB here, and asking for more panics with these words.
        if info.payload_as_str() != Some("capacity overflow") {
            imports::panicked(&meshtwin::describe_panic(info.payload()));
        }
    }));
}
