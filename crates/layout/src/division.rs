//! Chooses how to halve some items: by their place, or by their shapes.
//!
//! Halves by place stream best, but both store each shape that has copies on both sides. Where that
//! costs too much, all copies of a shape go to one side, and the halves overlap.

use glam::DVec3;
use meshtwin_core::geometry::Bounds;
use meshtwin_core::grouping::grouped;
use rustc_hash::FxHashMap;

use crate::estimate::Estimate;
use crate::halves;
use crate::item::TileItem;

/// Halves by place are taken if their bytes grow by no more than this factor.
const CHEAP: f64 = 1.1;
/// The copies of a single shape are halved if their bytes grow by no more than this factor.
const AFFORDABLE: f64 = 1.5;
/// Groups get a side of their own if they would fill this share of a leaf.
const WORTH_A_LEAF: f64 = 0.5;

pub(crate) struct Division {
    /// For each item, whether it is in the first half. Neither half is empty.
    pub is_first: Vec<bool>,
    /// Whether it is worth making for items that would fit in one tile.
    pub pays: bool,
}

/// The items whose costliest shared shape is the same, or one item that shares nothing.
struct Group {
    members: Vec<usize>,
    bounds: Bounds,
    bytes: f64,
}

/// `whole` is the estimate of all the items, and `limit` that of a full leaf. One item has no division.
pub(crate) fn of<P>(items: &[TileItem<P>], whole: &Estimate, limit: f64) -> Option<Division> {
    if items.len() < 2 {
        return None;
    }
    let centres: Vec<DVec3> = items.iter().map(|item| item.bounds.centre()).collect();
    let weights: Vec<f64> = items.iter().map(|item| item.faces as f64 + item.label_bytes).collect();
    let by_place = halves::in_space(&centres, &weights);
    let bytes_of = |side: bool| {
        let own = items.iter().zip(&by_place).filter(|(_, is_first)| **is_first == side);
        Estimate::of(own.map(|(item, _)| item)).of_items
    };
    let growth = (bytes_of(true) + bytes_of(false)) / whole.of_items;
    Some(match (growth > CHEAP).then(|| by_shape(items, limit)).flatten() {
        Some(is_first) => Division { is_first, pays: true },
        None => Division { is_first: by_place, pays: growth <= AFFORDABLE },
    })
}

/// `None` if all items are of one group.
fn by_shape<P>(items: &[TileItem<P>], limit: f64) -> Option<Vec<bool>> {
    let groups = Some(groups(items)).filter(|groups| groups.len() > 1)?;
    let centres: Vec<DVec3> = groups.iter().map(|group| group.bounds.centre()).collect();
    let weights: Vec<f64> = groups.iter().map(|group| group.bytes).collect();
    let sides = wide_ones(&groups, limit).unwrap_or_else(|| halves::in_space(&centres, &weights));
    let mut is_first = vec![false; items.len()];
    for (group, side) in groups.iter().zip(sides) {
        group.members.iter().for_each(|&member| is_first[member] = side);
    }
    Some(is_first)
}

/// Groups that reach across the others would make every box as large as its parent's. They get a side
/// of their own if they, and the others, are worth a leaf.
fn wide_ones(groups: &[Group], limit: f64) -> Option<Vec<bool>> {
    let all: Bounds = groups.iter().map(|group| group.bounds).collect();
    let half = libm::exp2(libm::log2(all.half().length()).round() - 1.0);
    let is_wide: Vec<bool> =
        groups.iter().map(|group| group.bounds.half().length() >= half).collect();
    let is_enough = |side: bool| {
        let own = groups.iter().zip(&is_wide).filter(|(_, is_wide)| **is_wide == side);
        own.map(|(group, _)| group.bytes).sum::<f64>() >= WORTH_A_LEAF * limit
    };
    (is_enough(true) && is_enough(false)).then_some(is_wide)
}

fn groups<P>(items: &[TileItem<P>]) -> Vec<Group> {
    let copies = copies_of_shapes(items);
    let key = |(index, item): (usize, &TileItem<P>)| {
        let shared = item.needs.shapes.iter().filter(|shape| copies[&shape.key] > shape.copies);
        let costliest = shared.max_by(|a, b| a.bytes.total_cmp(&b.bytes));
        (costliest.map(|shape| shape.key).ok_or(index), index)
    };
    let group = |members: Vec<usize>| {
        let own = members.iter().map(|&member| &items[member]);
        let bounds = own.clone().map(|item| item.bounds).collect();
        Group { bounds, bytes: Estimate::of(own).of_items, members }
    };
    grouped(items.iter().enumerate().map(key)).into_values().map(group).collect()
}

pub(crate) fn are_of_one_shape<P>(items: &[TileItem<P>]) -> bool {
    groups(items).len() == 1
}

/// How many copies each shape has in all the items, by its key.
pub(crate) fn copies_of_shapes<P>(items: &[TileItem<P>]) -> FxHashMap<u64, u32> {
    let mut copies = FxHashMap::<u64, u32>::default();
    for shape in items.iter().flat_map(|item| &item.needs.shapes) {
        let count = copies.entry(shape.key).or_default();
        *count = count.saturating_add(shape.copies);
    }
    copies
}
