//! Boxes, transforms and the thickness of solids, for the crates that build on the matcher.

mod bounds;
pub mod thickness;
mod transform;

pub use bounds::Bounds;
pub use transform::*;
