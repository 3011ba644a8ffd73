//! Optimizes small scenes that are built in code, and checks each result with `verify`.

mod counts;
mod images;
mod input;
mod layout;
mod pipeline;
mod planning;
mod random;
mod reports;
mod rounding;
mod simplifying;
mod support;
mod verify;
