//! Divides things in space among a tree of tiles of about one size. It knows boxes and byte counts,
//! and nothing of glTF.
//!
//! The caller describes each thing as a [`TileItem`], and implements [`TileMaker`] to turn some items
//! into a tile. [`lay_out`] chooses by an estimate, and corrects that by what the tiles really weigh.
//! Large items go near the top, so that a viewer fetches small ones only when it comes close. Copies
//! of one shape stay together where that pays.

mod clusters;
mod estimate;
pub mod halves;
mod item;
mod needs;
mod tree;

pub use item::{TileItem, rank_of};
pub use needs::{Needs, ShapeUse, label_bytes};
pub use tree::{Tile, TileMaker, Weighed, lay_out};
