//! Gathers the copies of a shape that are better kept in one tile.
//!
//! Copies in different tiles each store the shape again. Copies in one tile are all fetched as soon
//! as any is needed. A cluster is divided while that lowers what a visitor is expected to fetch.

use glam::DVec3;
use meshtwin_core::geometry::Bounds;
use meshtwin_core::grouping::grouped;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::estimate::Estimate;
use crate::halves;
use crate::halves::Sample;
use crate::item::{TileItem, rank_of};

/// The share of visitors who are taken to see everything. The others stand in one place.
const SEE_EVERYTHING: f64 = 0.25;
/// They need what is within so many times its own size.
const SIGHT: f64 = 8.0;
/// Copies whose sizes differ by more than this factor may be divided by size.
const MOST_ALIKE: f64 = 4.0;
/// A cluster over this share of a tile packs badly.
const BULKY: f64 = 1.0 / 8.0;
/// So it is divided if its bytes grow by no more than this factor.
const CHEAP: f64 = 1.1;

/// Items that go into one tile, unless they turn out not to fit.
pub struct ItemCluster<P> {
    /// Never empty.
    pub items: Vec<TileItem<P>>,
    pub bounds: Bounds,
    /// Of its largest item.
    pub size: f64,
    /// Estimated, and by itself.
    pub bytes: f64,
}

/// What decides whether a cluster is divided.
#[derive(Clone, Copy)]
struct ClusterMeasures {
    bounds: Bounds,
    size: f64,
    bytes: f64,
}

impl ClusterMeasures {
    fn of<'i, P: 'i>(items: impl Iterator<Item = &'i TileItem<P>> + Clone) -> Self {
        Self {
            bounds: items.clone().fold(Bounds::EMPTY, |all, item| all.union(item.bounds)),
            size: items.clone().map(|item| item.size).fold(0.0, f64::max),
            bytes: Estimate::of(items).of_items,
        }
    }
}

impl<P> ItemCluster<P> {
    fn new(items: Vec<TileItem<P>>) -> Self {
        let ClusterMeasures { bounds, size, bytes } = ClusterMeasures::of(items.iter());
        Self { items, bounds, size, bytes }
    }
}

pub struct Clusterer {
    /// About how far the input's items spread along each axis.
    extent: DVec3,
    tile_size: f64,
}

impl Clusterer {
    pub fn new<P>(items: &[TileItem<P>], tile_size: f64) -> Self {
        let spread = |axis: usize| {
            halves::spread(items.iter().map(|item| item.bounds.centre()[axis]).collect())
        };
        let rounded_up = |length: f64| libm::exp2(libm::log2(length).ceil());
        Self { extent: [0, 1, 2].map(spread).map(rounded_up).into(), tile_size }
    }

    pub fn clusters<P: Send + Sync>(&self, items: Vec<TileItem<P>>) -> Vec<ItemCluster<P>> {
        let mut users = FxHashMap::<u64, u32>::default();
        for shape in items.iter().flat_map(|item| &item.needs.shapes) {
            *users.entry(shape.key).or_default() += 1;
        }
        let costliest_shared = |item: &TileItem<P>| {
            let shared = item.needs.shapes.iter().filter(|shape| users[&shape.key] > 1);
            shared.max_by(|a, b| a.bytes.total_cmp(&b.bytes)).map(|shape| shape.key)
        };
        let groups = grouped(items.into_iter().map(|item| (costliest_shared(&item), item)));
        let of_group = |(key, items): (Option<u64>, Vec<TileItem<P>>)| match key {
            Some(_) => self.refined(ItemCluster::new(items)),
            None => items.into_iter().map(|item| ItemCluster::new(vec![item])).collect(),
        };
        groups.into_iter().collect::<Vec<_>>().into_par_iter().flat_map_iter(of_group).collect()
    }

    fn refined<P: Send + Sync>(&self, cluster: ItemCluster<P>) -> Vec<ItemCluster<P>> {
        let ItemCluster { bounds, size, bytes, .. } = cluster;
        let Some(division) = self.best_division(&cluster.items) else { return vec![cluster] };
        let pays =
            division.expected_bytes < self.expected_bytes(ClusterMeasures { bounds, size, bytes });
        if !pays && (bytes <= BULKY * self.tile_size || division.bytes > CHEAP * bytes) {
            return vec![cluster];
        }
        let [first, second] =
            halves::apply(cluster.items, &division.is_first).map(ItemCluster::new);
        let (mut all, second) = rayon::join(|| self.refined(first), || self.refined(second));
        all.extend(second);
        all
    }

    /// Divides a cluster whatever that costs. One of a single item stays as it is.
    pub fn halved<P>(&self, cluster: ItemCluster<P>) -> Vec<ItemCluster<P>> {
        match self.best_division(&cluster.items) {
            Some(division) => {
                halves::apply(cluster.items, &division.is_first).map(ItemCluster::new).into()
            }
            None => vec![cluster],
        }
    }

    fn best_division<P>(&self, items: &[TileItem<P>]) -> Option<Division> {
        if items.len() < 2 {
            return None;
        }
        let centres: Vec<DVec3> = items.iter().map(|item| item.bounds.centre()).collect();
        let by_place = halves::in_space(&centres, &vec![1.0; items.len()]);
        let measured = |is_first: Vec<bool>| {
            let half = |side: bool| {
                items
                    .iter()
                    .zip(&is_first)
                    .filter(move |flagged| *flagged.1 == side)
                    .map(|flagged| flagged.0)
            };
            let halves = [true, false].map(|side| ClusterMeasures::of(half(side)));
            Division {
                bytes: halves.iter().map(|half| half.bytes).sum(),
                expected_bytes: halves.iter().map(|&half| self.expected_bytes(half)).sum(),
                is_first,
            }
        };
        let candidates = [Some(by_place), by_size(items)].into_iter().flatten().map(measured);
        candidates.min_by(|a, b| a.expected_bytes.total_cmp(&b.expected_bytes))
    }

    fn expected_bytes(&self, ClusterMeasures { bounds, size, bytes }: ClusterMeasures) -> f64 {
        let around = 2.0 * SIGHT * size + f64::MIN_POSITIVE;
        let shares = ((2.0 * bounds.half() + around) / (self.extent + around)).min(DVec3::ONE);
        bytes * (SEE_EVERYTHING + (1.0 - SEE_EVERYTHING) * shares.element_product())
    }
}

struct Division {
    is_first: Vec<bool>,
    bytes: f64,
    expected_bytes: f64,
}

/// For each item, whether it is among the small. The cut is at the roundest rank in the middle third
/// of their range. It is `None` if the sizes are alike.
fn by_size<P>(items: &[TileItem<P>]) -> Option<Vec<bool>> {
    let ranks = items.iter().map(|item| f64::from(rank_of(item.size.max(f64::MIN_POSITIVE))));
    let ends = [ranks.clone().reduce(f64::min)?, ranks.clone().reduce(f64::max)?];
    if ends[1] - ends[0] <= f64::from(rank_of(MOST_ALIKE)) {
        return None;
    }
    let third = (ends[1] - ends[0]) / 3.0;
    let middle = [ends[0] + third, ends[1] - third].map(|value| Sample { value, weight: 1.0 });
    let threshold = halves::threshold(middle.into())?;
    Some(ranks.map(|rank| rank < threshold).collect())
}
