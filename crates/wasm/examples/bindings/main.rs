//! `bindings IN.wasm FOLDER` writes the module and its JavaScript glue into the folder.
//!
//! This is wasm-bindgen's command, built from the lock file so that its version always matches.

mod order;

use std::error::Error;
use std::fs;
use std::path::Path;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1);
    let (Some(path), Some(folder)) = (arguments.next(), arguments.next()) else {
        return Err("usage: bindings IN.wasm FOLDER".into());
    };
    Bindgen::new()
        .input_path(path)
        .out_name("meshtwin")
        .web(true)?
        .omit_default_module_path(true)
        .generate(&folder)?;
    let module = Path::new(&folder).join("meshtwin_bg.wasm");
    fs::write(&module, order::sorted_by_name(&fs::read(&module)?)?)?;
    Ok(())
}
