//! Halves the items until each half fits in a tile.
//!
//! An estimate says when to stop. Each leaf is then made and weighed, so its size does not rest on that.

use rayon::prelude::*;

use crate::division::{self, Division, copies_of_shapes};
use crate::estimate::Estimate;
use crate::halves;
use crate::item::TileItem;
use crate::levels::{FACES_OF_A_BOX, MOST_COARSE_FACES};
use crate::maker::{Content, TileMaker};

/// The most faces that a tile draws, unless it is a leaf of instances.
pub(crate) const MOST_FACES: u64 = 100_000;
/// The most faces that a leaf of instances draws, unless halving it would store a large shape twice.
const MOST_INSTANCED_FACES: u64 = 1_000_000;
/// An input gets about this many leaves or more, so that a close view and a revision each take a small
/// share of it. But its leaves are not made smaller than these bytes for that.
const LEAST_LEAVES: f64 = 24.0;
const SMALLEST_LIMIT: f64 = 262_144.0;
/// A surface is cut into patches of at most this share of a leaf.
const PATCH_SHARE: f64 = 0.5;
/// A scattered part is divided if it takes this share of a leaf, and at least these bytes.
const SCATTERED_SHARE: f64 = 0.25;
const SCATTERED_BYTES: f64 = 32_000.0;
/// A shape with this many copies is not cut, since each would be cut in its own way and stored again.
const MANY_COPIES: u32 = 4;

/// Some items, as one leaf or as two halves.
pub(crate) enum Node<P, C> {
    Leaf { items: Vec<TileItem<P>>, content: C },
    Halves(Box<[Self; 2]>),
}

impl<P, C> Node<P, C> {
    /// The items and the content of each leaf.
    pub fn leaves(&self) -> Vec<(&[TileItem<P>], &C)> {
        match self {
            Self::Leaf { items, content } => vec![(items, content)],
            Self::Halves(halves) => halves.iter().flat_map(Self::leaves).collect(),
        }
    }
}

pub(crate) struct Halving<'h, M> {
    maker: &'h M,
    /// The estimated bytes at which halving stops.
    limit: f64,
    /// What a leaf may weigh. It is no less.
    tile_size: f64,
}

impl<'h, P: Send + Sync, M: TileMaker<Payload = P>> Halving<'h, M> {
    pub fn new(maker: &'h M, tile_size: f64, all: &Estimate) -> Self {
        let share = libm::exp2(libm::log2(all.bytes() / LEAST_LEAVES).ceil());
        Self { maker, limit: share.max(SMALLEST_LIMIT).min(tile_size), tile_size }
    }

    /// Divides each item that is over a budget by itself, or that merges many small things.
    pub fn with_large_items_divided(&self, items: Vec<TileItem<P>>) -> Vec<TileItem<P>> {
        let copies = copies_of_shapes(&items);
        let divided = |item: TileItem<P>| {
            let bytes = Estimate::of([&item]).of_items;
            let is_rare = item.needs.shapes.iter().any(|shape| copies[&shape.key] < MANY_COPIES);
            let is_large = is_rare && (bytes > self.tile_size || item.faces > MOST_FACES);
            let streams_badly =
                item.is_scattered && bytes > SCATTERED_BYTES.max(SCATTERED_SHARE * self.limit);
            ((is_large || streams_badly).then(|| self.divided(&item)).flatten())
                .unwrap_or_else(|| vec![item])
        };
        items.into_par_iter().flat_map_iter(divided).collect()
    }

    fn divided(&self, item: &TileItem<P>) -> Option<Vec<TileItem<P>>> {
        self.maker.divided(item, PATCH_SHARE * self.limit, (PATCH_SHARE * MOST_FACES as f64) as u64)
    }

    pub fn node(&self, mut items: Vec<TileItem<P>>) -> Result<Node<P, M::Content>, M::Error> {
        let estimate = Estimate::of(&items);
        let division = || division::of(&items, &estimate, self.limit);
        if let Some(Division { is_first, .. }) =
            (!self.suits_a_leaf(&estimate)).then(division).flatten().filter(|found| found.pays)
        {
            return self.halves(items, &is_first);
        }
        let content = self.maker.leaf(&Vec::from_iter(&items))?;
        if content.weight() > self.tile_size {
            let (costliest, alone) = self.costliest(&items, content.weight())?;
            let is_too_large = alone > self.tile_size;
            let is_rare = items.len() < MANY_COPIES as usize || !division::are_of_one_shape(&items);
            if is_too_large
                && is_rare
                && let Some(parts) = self.divided(&items[costliest])
            {
                self.maker.expect(2 * (parts.len() - 1));
                items.splice(costliest..=costliest, parts);
                return self.node(items);
            }
            // Halves of copies that are each over the size would only store their shape twice.
            if !is_too_large || content.weight() > alone + self.tile_size {
                let Division { is_first, .. } =
                    division().expect("it weighs more than one of its items");
                return self.halves(items, &is_first);
            }
        }
        self.maker.done(items.len())?;
        Ok(Node::Leaf { items, content })
    }

    /// The index of the costliest item of a leaf of this `weight`, and what it would weigh alone.
    fn costliest(&self, items: &[TileItem<P>], weight: f64) -> Result<(usize, f64), M::Error> {
        let bytes = |&index: &usize| Estimate::of([&items[index]]).bytes() as u64;
        let index = (0..items.len()).max_by_key(bytes).expect("a node has an item");
        let alone =
            if items.len() == 1 { weight } else { self.maker.leaf(&[&items[index]])?.weight() };
        Ok((index, alone))
    }

    fn suits_a_leaf(&self, estimate: &Estimate) -> bool {
        // Such a leaf has so few pieces that a coarse tile can show each of them.
        let is_of_instances = estimate.stored_faces <= MOST_FACES
            && estimate.faces <= MOST_INSTANCED_FACES
            && estimate.pieces * FACES_OF_A_BOX <= MOST_COARSE_FACES;
        estimate.bytes() <= self.limit && (estimate.faces <= MOST_FACES || is_of_instances)
    }

    fn halves(
        &self,
        items: Vec<TileItem<P>>,
        is_first: &[bool],
    ) -> Result<Node<P, M::Content>, M::Error> {
        let [first, second] = halves::apply(items, is_first);
        let (first, second) = rayon::join(|| self.node(first), || self.node(second));
        Ok(Node::Halves(Box::new([first?, second?])))
    }
}
