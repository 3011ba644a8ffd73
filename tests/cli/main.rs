//! Drives the real binary in a scratch folder.

mod files;
mod inspect;
mod optimize;
mod pipelines;
#[cfg(unix)]
mod stopping;
mod support;
mod tile;
mod verify;
