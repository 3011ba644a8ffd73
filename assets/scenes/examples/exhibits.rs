//! Writes the scenes of the browser tests into a folder: `cargo run --example exhibits -- DIR`.

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: exhibits DIR")?);
    for (name, gltf) in meshtwin_scenes::exhibits() {
        std::fs::write(folder.join(format!("{name}.glb")), gltf.glb())?;
    }
    Ok(())
}
