//! Lays items out as a tree of tiles.
//!
//! Each tile takes the largest [`clusters`] that fit. The others are divided in [`halves`] by their
//! place, and each half becomes a child in the same way.

use std::cmp::Reverse;

use meshtwin_core::geometry::Bounds;
use rayon::prelude::*;

use crate::clusters::{Clusterer, ItemCluster};
use crate::estimate::Estimate;
use crate::halves;
use crate::item::{TileItem, rank_of};

/// An input gets about this many tiles or more, so that its first view and a revision each take a
/// small share of it. But its tiles are not made smaller than these bytes for that.
const LEAST_TILES: f64 = 24.0;
const SMALLEST_LIMIT: f64 = 131_072.0;
/// A tile aims for this share of the size, which leaves room for an error of the estimate.
const AIM: f64 = 0.92;
/// A tile that comes out under this share, while items are left over, is made again.
const TOO_EMPTY: f64 = 0.7;
/// It is tried at most so often once it fits.
const MOST_REFILLS: usize = 2;
/// Fewer tiles than this are not divided by their place, but follow each other by size.
const LEAST_TO_HALVE: f64 = 2.6;
/// A correction of the estimate is rounded up to one of so many steps to a doubling.
const CORRECTIONS_PER_DOUBLING: f64 = 8.0;
/// Parts that take this share of a tile each are divided, rather than the cluster of their copies.
const BULKY_SHAPE: f64 = 0.6;
/// A scattered part is divided if it takes this share of a tile, and at least these bytes.
const SCATTERED_SHARE: f64 = 0.25;
const SCATTERED_BYTES: f64 = 32_000.0;

/// Makes the tiles that the layout asks for. It is called on several threads.
pub trait TileMaker: Sync {
    /// What it needs to know of an item.
    type Payload: Send + Sync;
    /// A finished tile.
    type Content: Weighed + Send;
    /// Why a tile could not be made.
    type Error: Send;

    /// Makes a tile of these items. The layout may throw it away and ask for another.
    fn make(
        &self,
        items: &[&TileItem<Self::Payload>],
        is_top: bool,
    ) -> Result<Self::Content, Self::Error>;

    /// One item for each component of an item, if it has several and may be divided.
    fn divided(&self, item: &TileItem<Self::Payload>) -> Option<Vec<TileItem<Self::Payload>>>;

    /// Hears that this many more items are to be placed.
    fn expect(&self, items: usize);

    /// Hears that this many more items have their tile. An error stops the layout.
    fn done(&self, items: usize) -> Result<(), Self::Error>;
}

/// The content of a tile.
pub trait Weighed {
    /// The bytes that count towards the tile size.
    fn weight(&self) -> f64;
}

/// A tile, and the tiles that add smaller things to it.
pub struct Tile<C> {
    /// What the maker made of its items.
    pub content: C,
    /// The size of the largest item in it and in its descendants.
    pub largest: f64,
    /// There are at most two.
    pub children: Vec<Self>,
}

impl<C> Tile<C> {
    /// Itself and its descendants.
    pub fn all(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::all)).collect()
    }
}

/// Divides the items, of which there must be at least one, among tiles of at most `tile_size` bytes.
pub fn lay_out<P: Send + Sync, M: TileMaker<Payload = P>>(
    items: Vec<TileItem<P>>,
    maker: &M,
    tile_size: u64,
) -> Result<Tile<M::Content>, M::Error> {
    let tile_size = tile_size as f64;
    let share = Estimate::of(&items).bytes() / LEAST_TILES;
    let limit = libm::exp2(libm::log2(share).floor()).max(SMALLEST_LIMIT).min(tile_size);
    let divided = |item: TileItem<P>| {
        let bytes = Estimate::of([&item]).of_items;
        let streams_badly =
            item.is_scattered && bytes > SCATTERED_BYTES.max(SCATTERED_SHARE * limit);
        (streams_badly.then(|| maker.divided(&item)).flatten()).unwrap_or_else(|| vec![item])
    };
    let items: Vec<TileItem<P>> = items.into_par_iter().flat_map_iter(divided).collect();
    let layout = TileLayout { maker, clusterer: Clusterer::new(&items, limit), limit, tile_size };
    maker.expect(items.len());
    layout.tile(layout.clusterer.clusters(items), Correction(1.0), true)
}

struct TileLayout<'l, M> {
    maker: &'l M,
    clusterer: Clusterer,
    /// What a tile is filled up to.
    limit: f64,
    /// What a single cluster may take before it is divided. It is no less.
    tile_size: f64,
}

/// Measured bytes over estimated ones. It changes only when a tile misses its size, and in coarse
/// steps, so that one tile's exact bytes do not shape the others.
#[derive(Clone, Copy)]
struct Correction(f64);

impl Correction {
    fn new(measured: f64, estimated: f64) -> Self {
        let steps = (libm::log2(measured / estimated) * CORRECTIONS_PER_DOUBLING).ceil();
        Self(libm::exp2(steps / CORRECTIONS_PER_DOUBLING))
    }
}

/// The first `count` clusters, as a tile.
struct FilledTile<C> {
    count: usize,
    content: C,
}

impl<P: Send + Sync, M: TileMaker<Payload = P>> TileLayout<'_, M> {
    fn tile(
        &self,
        mut clusters: Vec<ItemCluster<P>>,
        mut correction: Correction,
        is_top: bool,
    ) -> Result<Tile<M::Content>, M::Error> {
        let FilledTile { count, content } = loop {
            clusters
                .sort_by_key(|cluster| (Reverse(rank_of(cluster.size)), cluster.items[0].number));
            let filled = self.fill(&clusters, &mut correction, is_top)?;
            if filled.content.weight() <= self.tile_size
                || !self.divide_first(&mut clusters, filled.content.weight())?
            {
                break filled;
            }
        };
        let largest = clusters.iter().map(|cluster| cluster.size).fold(0.0, f64::max);
        let rest = clusters.split_off(count);
        self.maker.done(clusters.into_iter().map(|cluster| cluster.items.len()).sum())?;

        let child = |clusters: Vec<ItemCluster<P>>| self.tile(clusters, correction, false);
        let children: Vec<_> = self.divide(rest, correction).into_par_iter().map(child).collect();
        Ok(Tile { content, largest, children: children.into_iter().collect::<Result<_, _>>()? })
    }

    /// As many clusters as fit, or the first one if not even that does.
    fn fill(
        &self,
        clusters: &[ItemCluster<P>],
        correction: &mut Correction,
        is_top: bool,
    ) -> Result<FilledTile<M::Content>, M::Error> {
        let (mut best, mut most, mut refills) = (None::<FilledTile<M::Content>>, clusters.len(), 0);
        loop {
            let count = self.count_that_fits(clusters, *correction).min(most);
            if let Some(best) = best.take_if(|best| count <= best.count) {
                return Ok(best);
            }
            let items = clusters[..count].iter().flat_map(|cluster| &cluster.items);
            let content = self.maker.make(&Vec::from_iter(items.clone()), is_top)?;
            let (weight, fits) = (content.weight(), content.weight() <= self.limit);
            let is_full =
                weight >= TOO_EMPTY * self.limit || count == most || refills == MOST_REFILLS;
            if (fits && is_full) || (!fits && count == 1) {
                return Ok(FilledTile { count, content });
            }
            *correction = Correction::new(weight, Estimate::of(items).bytes());
            if fits {
                (best, refills) = (Some(FilledTile { count, content }), refills + 1);
            } else {
                most = count - count.div_ceil(10);
            }
        }
    }

    /// By the estimate, and at least one. It ends with a whole rank where it can, so that a change
    /// to one cluster does not push another across the end.
    fn count_that_fits(&self, clusters: &[ItemCluster<P>], correction: Correction) -> usize {
        let mut estimate = Estimate::default();
        let bytes_so_far = clusters.iter().map(|cluster| {
            cluster.items.iter().for_each(|item| estimate.add(item));
            estimate.bytes() * correction.0
        });
        let sums: Vec<f64> = bytes_so_far.take_while(|&bytes| bytes <= self.limit).collect();
        if sums.len() == clusters.len() {
            return clusters.len();
        }
        let count = sums.iter().take_while(|&&bytes| bytes <= AIM * self.limit).count();
        let next = rank_of(clusters[count].size);
        let whole_ranks = clusters[..count].partition_point(|cluster| rank_of(cluster.size) > next);
        let is_enough = sums[..whole_ranks]
            .last()
            .is_some_and(|&sum| sum >= (AIM + TOO_EMPTY) / 2.0 * self.limit);
        if is_enough { whole_ranks } else { count.max(1) }
    }

    /// Divides the first cluster, which has been found to have `weight` by itself, if that helps.
    fn divide_first(
        &self,
        clusters: &mut Vec<ItemCluster<P>>,
        weight: f64,
    ) -> Result<bool, M::Error> {
        let items = &clusters[0].items;
        let costliest = items.iter().max_by_key(|&item| Estimate::of([item]).bytes() as u64);
        let of_one = match items.len() {
            1 => weight,
            _ => self.maker.make(costliest.as_slice(), false)?.weight(),
        };
        // Halving a cluster stores its shape twice. That gets nowhere if the shape is most of a tile.
        let is_bulky = of_one > BULKY_SHAPE * self.tile_size;
        let divided = |item| is_bulky.then(|| self.maker.divided(item)).flatten();
        let components: Vec<Option<Vec<TileItem<P>>>> = items.iter().map(divided).collect();
        let smaller = if components.iter().any(Option::is_some) {
            let both = clusters.remove(0).items.into_iter().zip(components);
            let before = both.len();
            let items: Vec<TileItem<P>> =
                both.flat_map(|(item, pieces)| pieces.unwrap_or_else(|| vec![item])).collect();
            self.maker.expect(items.len() - before);
            self.clusterer.clusters(items)
        } else if of_one <= self.tile_size || weight > of_one + self.tile_size {
            self.clusterer.halved(clusters.remove(0))
        } else {
            return Ok(false);
        };
        clusters.extend(smaller);
        Ok(true)
    }

    /// The clusters of each child.
    fn divide(
        &self,
        clusters: Vec<ItemCluster<P>>,
        correction: Correction,
    ) -> Vec<Vec<ItemCluster<P>>> {
        if clusters.len() < 2 {
            return Vec::from_iter(Some(clusters).filter(|all| !all.is_empty()));
        }
        // Halves of so little would each leave a tile half empty.
        let bytes = Estimate::of(clusters.iter().flat_map(|cluster| &cluster.items)).bytes();
        if bytes * correction.0 <= LEAST_TO_HALVE * self.limit {
            return vec![clusters];
        }
        let weights: Vec<f64> = clusters.iter().map(|cluster| cluster.bytes).collect();
        let centres: Vec<_> = clusters.iter().map(|cluster| cluster.bounds.centre()).collect();
        let is_first = self
            .wide_ones(&clusters, correction)
            .unwrap_or_else(|| halves::in_space(&centres, &weights));
        halves::apply(clusters, &is_first).into()
    }

    /// Clusters that reach across the others would make every box as large as its parent's. They
    /// get tiles of their own if they, and the others, are enough to fill one.
    fn wide_ones(&self, clusters: &[ItemCluster<P>], correction: Correction) -> Option<Vec<bool>> {
        let all = clusters.iter().fold(Bounds::EMPTY, |all, cluster| all.union(cluster.bounds));
        let half = libm::exp2(libm::log2(all.half().length()).round() - 1.0);
        let is_wide: Vec<bool> =
            clusters.iter().map(|cluster| cluster.bounds.half().length() >= half).collect();
        let fills_a_tile = |side: bool| {
            let own = clusters.iter().zip(&is_wide).filter(|flagged| *flagged.1 == side);
            own.map(|flagged| flagged.0.bytes).sum::<f64>() * correction.0 >= TOO_EMPTY * self.limit
        };
        (fills_a_tile(true) && fills_a_tile(false)).then_some(is_wide)
    }
}
