//! Puts coarse tiles over the halves that gain from one. The other halves leave no tile, so a tile of a
//! surface has about four children, and one of a crowded volume about eight.

use meshtwin_core::geometry::Bounds;

use crate::estimate::Estimate;
use crate::item::TileItem;
use crate::leaves::{MOST_FACES, Node};
use crate::maker::{CoarseLimits, Content, TileMaker};
use crate::tree::Tile;

/// The most faces in a coarse tile. A view that just needs the next level then draws under 300,000.
pub(crate) const MOST_COARSE_FACES: u64 = 70_000;
/// A piece that is too small for its shape to show becomes a box of so many faces.
pub const FACES_OF_A_BOX: u64 = 12;
/// The least error that a coarse tile aims for is its diagonal divided by this. That is two pixels when
/// the tile fills a window that is 1080 pixels high.
const FINEST_STEPS: f64 = 1024.0;
/// Its largest error is its diagonal divided by this. A viewer would hardly ever show a coarser tile.
const COARSEST_STEPS: f64 = 8.0;
/// A tile comes at least this many times nearer than the one above it.
const LEAST_REFINEMENT: f64 = 1.6;
/// A coarse tile draws at most this share of its items' faces, unless it is there for their textures.
const MOST_OF_FACES: f64 = 0.25;
/// It weighs at most this share of their leaves, unless the overview needs it in place of many instances.
const MOST_OF_WEIGHT: f64 = 0.5;
/// A tile within the input's diagonal over this will do for an overview, in a window of 600 pixels.
const OVERVIEW_STEPS: f64 = 512.0;
/// A single leaf of fewer faces than this is light enough at any distance.
const LIGHT_LEAF: u64 = 16_000;

pub(crate) struct Levels<'l, M> {
    maker: &'l M,
    tile_size: f64,
    /// The distance that will do for an overview.
    overview: f64,
}

impl<'l, P: Send + Sync, M: TileMaker<Payload = P>> Levels<'l, M> {
    pub fn new(maker: &'l M, tile_size: f64, items: &[TileItem<P>]) -> Self {
        Self { maker, tile_size, overview: diagonal(items.iter()) / OVERVIEW_STEPS }
    }

    /// Returns the topmost tiles for a node. `above` is the error of the coarse tile that they replace,
    /// or infinity if there is none.
    pub fn tiles(
        &self,
        node: Node<P, M::Content>,
        above: f64,
    ) -> Result<Vec<Tile<M::Content>>, M::Error> {
        let coarse = self.coarse(&node, above)?;
        let above = coarse.as_ref().and_then(Content::distance).unwrap_or(above);
        let children = match node {
            Node::Leaf { items, content } => {
                self.maker.done(items.len())?;
                vec![Tile::leaf(content)]
            }
            Node::Halves(halves) => {
                let [first, second] = *halves;
                let (first, second) =
                    rayon::join(|| self.tiles(first, above), || self.tiles(second, above));
                first?.into_iter().chain(second?).collect()
            }
        };
        Ok(if coarse.is_some() { vec![Tile { content: coarse, children }] } else { children })
    }

    fn coarse(
        &self,
        node: &Node<P, M::Content>,
        above: f64,
    ) -> Result<Option<M::Content>, M::Error> {
        let leaves = node.leaves();
        let items: Vec<&TileItem<P>> = leaves.iter().flat_map(|(items, _)| *items).collect();
        let weight: f64 = leaves.iter().map(|(_, content)| content.weight()).sum();
        let Estimate { faces, stored_faces, pieces, .. } = Estimate::of(items.iter().copied());
        let is_mostly_textures =
            2.0 * items.iter().map(|item| item.texture_bytes).sum::<f64>() > weight;
        let diagonal = diagonal(items.iter().copied());

        let share_of_faces = if is_mostly_textures { 1.0 } else { MOST_OF_FACES };
        let is_of_instances = faces > MOST_FACES && faces > 2 * stored_faces;
        let share_of_weight =
            if is_of_instances && above > self.overview { f64::INFINITY } else { MOST_OF_WEIGHT };
        // A tile that must thin its pieces out is measured against children that show each as a box.
        let as_boxes = Some(pieces * FACES_OF_A_BOX).filter(|&boxes| boxes > MOST_COARSE_FACES);
        let faces_below = as_boxes.unwrap_or(faces).min(faces);
        let limits = CoarseLimits {
            finest: diagonal / FINEST_STEPS,
            coarsest: (diagonal / COARSEST_STEPS).min(above / LEAST_REFINEMENT),
            most_faces: MOST_COARSE_FACES.min((share_of_faces * faces_below as f64) as u64),
            most_weight: self.tile_size.min(share_of_weight * weight),
        };
        let is_light = leaves.len() == 1 && faces < LIGHT_LEAF;
        if is_light || limits.finest >= limits.coarsest {
            return Ok(None);
        }
        self.maker.coarse(&items, &limits)
    }
}

fn diagonal<'i, P: 'i>(items: impl Iterator<Item = &'i TileItem<P>>) -> f64 {
    items.map(|item| item.bounds).collect::<Bounds>().diagonal()
}
