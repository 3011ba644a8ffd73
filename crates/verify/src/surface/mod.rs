//! Decides whether two drawings show the same surface.
//!
//! Space is cut into [`regions`], so that only a few regions' faces are in memory at once. In each,
//! equal faces cancel one against one ([`pairs`]), and what is left of each side must lie on the
//! surface of the other ([`probes`]) and be like its [`lookalikes`]. [`agreement`] says what must be
//! equal besides the place, and the [`gauge`] measures how far the two sides lie apart. Faces that may
//! have been [`simplified`] get a check of their own in place of the probes.

mod agreement;
mod box_tree;
mod gauge;
mod lookalikes;
mod pairs;
mod probes;
mod region;
mod regions;
mod simplified;

pub(super) use self::agreement::{could_become, same_face};
pub(super) use self::box_tree::{BoxTree, TreeEntry};
pub(super) use self::gauge::Gauge;
pub(super) use self::probes::check_unpaired;
pub(super) use self::region::{Among, Region};
pub(super) use self::regions::map_regions;
pub(super) use self::simplified::lattice;
