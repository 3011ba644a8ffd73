//! How copies are found, and whether they are shared, batched or merged.

mod batches;
mod blending;
mod matches;
mod programs;
mod reasons;
mod sharing;
mod viewers;
mod web;
