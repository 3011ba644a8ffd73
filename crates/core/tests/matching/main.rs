//! Seeded property tests: true copies are always found, and near misses never are.

mod limits;
mod meshes;
mod mirrors_and_stretch;
mod needles;
mod refusals;
mod rigid;
mod same_order;
mod shapes;
