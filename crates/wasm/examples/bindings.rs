//! `bindings IN.wasm FOLDER` writes the module and its JavaScript glue into the folder.
//!
//! This is wasm-bindgen's command, built from the lock file so that its version always matches.

use std::cmp::Reverse;
use std::error::Error;

use walrus::{FunctionInfo, Module, ModuleConfig};
use wasm_bindgen_cli_support::Bindgen;

/// An index below 128 takes one byte, and the imports have the first few dozen.
const SHORT_INDICES: usize = 96;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1);
    let (Some(path), Some(folder)) = (arguments.next(), arguments.next()) else {
        return Err("usage: bindings IN.wasm FOLDER".into());
    };
    let module = ModuleConfig::new()
        .generate_name_section(false)
        .function_order(order_for_gzip)
        .parse_file(path)?;
    Bindgen::new()
        .input_module("meshtwin", module)
        .web(true)?
        .omit_default_module_path(true)
        .generate(folder)?;
    Ok(())
}

/// gzip looks back only 32 KiB. Sorting by name puts the instances of each generic function side by
/// side, which makes the download about 7% smaller.
fn order_for_gzip(module: &Module, functions: &mut [FunctionInfo]) {
    functions.sort_by_key(|function| Reverse(function.uses()));
    let others = functions.get_mut(SHORT_INDICES..).unwrap_or_default();
    others.sort_by_cached_key(|function| {
        let name = module.funcs.get(function.id()).name.as_deref().unwrap_or_default();
        let without_hash = name.rsplit_once("::h").map_or(name, |(path, _)| path);
        (without_hash, function.size())
    });
}
