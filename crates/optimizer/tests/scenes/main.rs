//! Optimizes small scenes that are built in code, and checks each result with `verify`.

mod batches;
mod compressed;
mod counts;
mod embedding;
mod extensions;
mod formats;
mod matches;
mod pipeline;
mod random;
mod reasons;
mod reports;
mod sharing;
mod support;
mod verify;
mod web;
