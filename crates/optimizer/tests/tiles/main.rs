//! Tiles small scenes that are built in code, and checks each tileset with `verify_tileset`.

mod bound;
mod contents;
mod frames;
mod layout;
mod levels;
mod overlays;
mod schema;
mod support;
mod verify;
mod view;
