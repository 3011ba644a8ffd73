//! Rounds positions.

mod geometry;
mod grids;
mod in_place;
mod lattice;
mod lattice_copy;
mod merged;
mod precise;
mod rounded;
mod shared;

pub use geometry::{DetailLimits, Geometry};
pub use grids::grid_step;
pub use in_place::{EvenGrid, InPlaceBudget};
pub use lattice::{Lattice, UnitChoice};
pub use lattice_copy::{MergedBudget, PreciseNeeds};
pub use merged::MergedPoints;
pub use precise::{PrecisePoint, PrecisePoints, cells_near};
pub use rounded::Rounded;
pub use shared::{CopySize, SharedBudget};
