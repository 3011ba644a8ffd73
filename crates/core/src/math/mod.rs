//! Geometry and data structures that know nothing of meshes.

pub(crate) mod box_tree;
pub(crate) mod matrix;
pub(crate) mod nearest;
pub(crate) mod overlay;
pub(crate) mod point_grid;
mod point_scan;
mod point_tree;
mod segment;
pub(crate) mod svd;
pub(crate) mod union_find;
