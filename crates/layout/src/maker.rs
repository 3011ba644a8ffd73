//! What the layout asks of its caller.

use crate::item::TileItem;

/// Makes the tiles that the layout asks for. It is called on several threads, and the layout may throw a
/// tile away and ask for another.
pub trait TileMaker: Sync {
    /// What it needs to know of an item.
    type Payload: Send + Sync;
    /// A finished tile.
    type Content: Content + Send + Sync;
    /// Why a tile could not be made.
    type Error: Send;

    /// Makes a tile that has these items in full.
    fn leaf(&self, items: &[&TileItem<Self::Payload>]) -> Result<Self::Content, Self::Error>;

    /// Makes the finest tile that stands for these items within the limits, if any does.
    fn coarse(
        &self,
        items: &[&TileItem<Self::Payload>],
        limits: &CoarseLimits,
    ) -> Result<Option<Self::Content>, Self::Error>;

    /// Divides an item into its components, and cuts those that have more than about `most_bytes` or
    /// `most_faces`. The result is `None` if the item must stay whole.
    fn divided(
        &self,
        item: &TileItem<Self::Payload>,
        most_bytes: f64,
        most_faces: u64,
    ) -> Option<Vec<TileItem<Self::Payload>>>;

    /// Hears that this many more items are to be placed. Each is placed once in each pass.
    fn expect(&self, items: usize);

    /// Hears that this many more have been. An error stops the layout.
    fn done(&self, items: usize) -> Result<(), Self::Error>;
}

/// The content of a tile.
pub trait Content {
    /// The bytes that count towards the tile size.
    fn weight(&self) -> f64;

    /// How far a coarse tile lies from what it stands for. It is `None` for any other tile.
    fn distance(&self) -> Option<f64>;
}

/// What makes a coarse tile worth having.
#[derive(Clone, Copy, Debug)]
pub struct CoarseLimits {
    /// It need not come nearer than this to its items.
    pub finest: f64,
    /// It may not lie further than this from them.
    pub coarsest: f64,
    /// The most faces that it may draw.
    pub most_faces: u64,
    /// The most that it may weigh.
    pub most_weight: f64,
}
