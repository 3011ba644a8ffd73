//! Optimizes small scenes that are built in code, and checks each result with `verify`.

mod batches;
mod blending;
mod bound;
mod compressed;
mod counts;
mod crowds;
mod embedding;
mod extensions;
mod formats;
mod identity;
mod in_place;
mod layout;
mod matches;
mod one_table;
mod pictures;
mod pipeline;
mod random;
mod reasons;
mod reports;
mod sharing;
mod support;
mod verify;
mod viewers;
mod web;
