//! Divides things in space among a tree of tiles with levels of detail. It knows boxes and counts, and
//! nothing of glTF.
//!
//! The caller describes each thing as a [`TileItem`], and implements [`TileMaker`] to turn some items
//! into a tile. [`lay_out`] then works in two passes:
//!
//! 1. `leaves` halves the items, as `division` says, until each half fits in a tile.
//! 2. `levels` walks down those halves, and puts a coarse tile over each that gains from one.

mod division;
mod estimate;
pub mod halves;
mod item;
mod leaves;
mod levels;
mod maker;
mod needs;
mod tree;

pub use item::{Role, TileItem, rank_of};
pub use levels::FACES_OF_A_BOX;
pub use maker::{CoarseLimits, Content, TileMaker};
pub use needs::{Needs, ShapeUse, label_bytes};
pub use tree::{Budget, Tile, lay_out};
