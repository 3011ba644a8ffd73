//! Writes a scene as a GLB: `cargo run --example scene -- frame assets/frame.glb`.
//!
//! The benchmark's scenes take a size, as in `boxes-20000`.

use std::error::Error;

use meshtwin_scenes::{Gltf, large, site};

const USAGE: &str = "usage: scene frame|gallery|yard|KIND-N FILE.glb, where KIND is plant, boxes, spheres, \
                     shared-positions, merged, stacked, library, terrain, cloud or lattice";

fn build(name: &str) -> Option<Gltf> {
    let sized = name.rsplit_once('-').and_then(|(kind, size)| Some((kind, size.parse().ok()?)));
    match (name, sized) {
        ("frame", _) => Some(meshtwin_scenes::frame()),
        ("gallery", _) => Some(meshtwin_scenes::gallery()),
        ("yard", _) => Some(site::yard()),
        (_, Some(("terrain", size))) => Some(site::terrain(size)),
        (_, Some(("cloud", size))) => Some(site::cloud(size)),
        (_, Some(("lattice", size))) => Some(site::lattice(size)),
        (_, Some(("plant", size))) => Some(large::plant(size)),
        (_, Some(("boxes", size))) => Some(large::boxes(size)),
        (_, Some(("spheres", size))) => Some(large::spheres(size)),
        (_, Some(("shared-positions", size))) => Some(large::shared_positions(size)),
        (_, Some(("merged", size))) => Some(large::merged(size)),
        (_, Some(("stacked", size))) => Some(large::stacked(size)),
        (_, Some(("library", size))) => Some(large::library(size)),
        _ => None,
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [name, path] = args.as_slice() else { return Err(USAGE.into()) };
    Ok(std::fs::write(path, build(name).ok_or(USAGE)?.glb())?)
}
