//! The names of a tileset's files. All but one hold a hash of their content.

use md5::{Digest, Md5};

pub(super) const TILESET: &str = "tileset.json";
/// The folder beside it that holds the tiles and their textures.
pub(super) const FOLDER: &str = "tiles";

const TILE: &str = "tile-";
const TEXTURE: &str = "texture-";

pub(super) fn of_tile(glb: &[u8]) -> String {
    format!("{TILE}{}.glb", hash(glb))
}

pub(super) fn of_texture(bytes: &[u8], media_type: &str) -> String {
    // Servers choose the media type by the ending.
    let ending = match media_type.strip_prefix("image/") {
        Some("jpeg") => "jpg",
        Some(subtype) => subtype.rsplit('.').next().unwrap_or(subtype),
        None => "bin",
    };
    format!("{TEXTURE}{}.{ending}", hash(bytes))
}

/// A file's path from the tileset.
pub(super) fn uri(name: &str) -> String {
    format!("{FOLDER}/{name}")
}

/// The hash in a name that has the form of ours.
pub(super) fn hash_in(name: &str) -> Option<&str> {
    let rest = name.strip_prefix(TILE).or(name.strip_prefix(TEXTURE))?;
    rest.split_once('.').filter(|(_, ending)| !ending.contains('.')).map(|(hash, _)| hash)
}

pub(super) fn is_texture(name: &str) -> bool {
    name.starts_with(TEXTURE)
}

pub(super) fn hash(bytes: &[u8]) -> String {
    format!("{:016x}", u128::from_be_bytes(Md5::digest(bytes).into()) >> 64)
}
