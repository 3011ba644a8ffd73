//! Lays the items of one input out as a tree of tiles.

use crate::estimate::Estimate;
use crate::item::{Role, TileItem};
use crate::leaves::{Halving, MOST_FACES, Node};
use crate::levels::Levels;
use crate::maker::{Content, TileMaker};

/// The estimate misses what a tile's own run finds to share, but seldom by more than this factor.
const MOST_OVERESTIMATED: f64 = 8.0;

/// What the tiles of an input are held to.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The most bytes in a tile.
    pub tile_size: u64,
    /// Whether no other input is drawn beside it.
    pub is_whole_site: bool,
}

/// A tile and those below it. They replace it if its content is coarse, and otherwise add to it.
pub struct Tile<C> {
    /// Only a top tile may have none.
    pub content: Option<C>,
    /// A leaf has none.
    pub children: Vec<Self>,
}

impl<C: Content> Tile<C> {
    pub(crate) fn leaf(content: C) -> Self {
        Self { content: Some(content), children: Vec::new() }
    }

    /// Its own content and that of its descendants, each before those below it.
    pub fn contents(&self) -> Vec<&C> {
        self.content.iter().chain(self.children.iter().flat_map(Self::contents)).collect()
    }

    /// The fewest contents that show all of it.
    pub fn coarsest(&self) -> Vec<&C> {
        let added = self.children.iter().filter(|_| self.distance().is_none());
        self.content.iter().chain(added.flat_map(Self::coarsest)).collect()
    }

    /// How far its content lies from what its children draw, if they replace it.
    pub fn distance(&self) -> Option<f64> {
        self.content.as_ref()?.distance()
    }
}

/// Divides the items, of which there must be at least one, among tiles.
pub fn lay_out<P: Send + Sync, M: TileMaker<Payload = P>>(
    items: Vec<TileItem<P>>,
    maker: &M,
    budget: Budget,
) -> Result<Tile<M::Content>, M::Error> {
    let (tile_size, estimate) = (budget.tile_size as f64, Estimate::of(&items));
    let levels = Levels::new(maker, tile_size, &items);
    if estimate.faces <= MOST_FACES && estimate.bytes() <= MOST_OVERESTIMATED * tile_size {
        let content = maker.leaf(&Vec::from_iter(&items))?;
        if content.weight() <= tile_size {
            if budget.is_whole_site || items.iter().any(|item| item.role != Role::Ordinary) {
                return Ok(Tile::leaf(content));
            }
            maker.expect(items.len());
            return Ok(under(None, levels.tiles(Node::Leaf { items, content }, f64::INFINITY)?));
        }
    }

    let halving = Halving::new(maker, tile_size, &estimate);
    let mut items = halving.with_large_items_divided(items);
    maker.expect(2 * items.len());
    let mut with_role = |role| Vec::from_iter(items.extract_if(.., |item| item.role == role));
    let (anchors, exact) = (with_role(Role::Anchor), with_role(Role::Exact));
    let anchor =
        (!anchors.is_empty()).then(|| maker.leaf(&Vec::from_iter(&anchors))).transpose()?;
    let mut children = Vec::new();
    // Nothing may lie any distance from the exact items, so those get no coarse tiles.
    for (items, distance) in [(items, f64::INFINITY), (exact, 0.0)] {
        if !items.is_empty() {
            children.extend(levels.tiles(halving.node(items)?, distance)?);
        }
    }
    Ok(under(anchor, children))
}

/// A top tile over some others. There need be none over a single tile.
fn under<C>(content: Option<C>, mut children: Vec<Tile<C>>) -> Tile<C> {
    match (&content, children.len()) {
        (None, 1) => children.remove(0),
        _ => Tile { content, children },
    }
}
