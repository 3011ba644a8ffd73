//! A tree of four-dimensional boxes, which finds those that overlap another.
//!
//! An R-tree's bulk load splits along every axis in turn. Here some axes are often constant, and
//! only splitting along the widest keeps look-ups logarithmic. With `rstar` in its place, the
//! benchmark's boxes take 8% (20,000 parts) to 16% (200,000) more processor time in all.

use std::ops::ControlFlow;

use glam::Vec4;

/// The most entries in a leaf.
const LEAF: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct Box4 {
    pub low: Vec4,
    pub high: Vec4,
}

impl Box4 {
    const EMPTY: Self = Self { low: Vec4::INFINITY, high: Vec4::NEG_INFINITY };

    pub fn at(point: Vec4) -> Self {
        Self { low: point, high: point }
    }

    fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn overlaps(&self, other: Self) -> bool {
        (self.low.cmple(other.high) & other.low.cmple(self.high)).all()
    }
}

/// What to do after a box was found.
pub(crate) enum Next {
    Keep,
    /// Never find it again.
    Remove,
    Stop,
}

pub(crate) struct Box4Tree<T> {
    entries: Vec<(Box4, T)>,
    /// The box around each run of entries. Node `n` has the halves `2n + 1` and `2n + 2`.
    nodes: Vec<Box4>,
}

impl<T: Copy> Box4Tree<T> {
    pub fn new(mut entries: Vec<(Box4, T)>) -> Self {
        let mut nodes = vec![Box4::EMPTY; 2 * entries.len().div_ceil(LEAF).next_power_of_two()];
        build(&mut entries, &mut nodes, 0);
        Self { entries, nodes }
    }

    /// Calls `found` for each box that overlaps `query`. Breaks if `found` stopped the search.
    pub fn find(&mut self, query: Box4, found: &mut impl FnMut(T) -> Next) -> ControlFlow<()> {
        search(&mut self.entries, &mut self.nodes, 0, query, found)
    }
}

fn around<T>(entries: &[(Box4, T)]) -> Box4 {
    entries.iter().fold(Box4::EMPTY, |all, entry| all.union(entry.0))
}

fn build<T>(entries: &mut [(Box4, T)], nodes: &mut [Box4], node: usize) {
    nodes[node] = around(entries);
    if entries.len() > LEAF {
        let centre = |entry: &(Box4, T)| entry.0.low + entry.0.high;
        let centres =
            entries.iter().map(centre).fold(Box4::EMPTY, |all, centre| all.union(Box4::at(centre)));
        let (axis, middle) = ((centres.high - centres.low).max_position(), entries.len() / 2);
        entries.select_nth_unstable_by(middle, |a, b| centre(a)[axis].total_cmp(&centre(b)[axis]));
        build(&mut entries[..middle], nodes, 2 * node + 1);
        build(&mut entries[middle..], nodes, 2 * node + 2);
    }
}

fn search<T: Copy>(
    entries: &mut [(Box4, T)],
    nodes: &mut [Box4],
    node: usize,
    query: Box4,
    found: &mut impl FnMut(T) -> Next,
) -> ControlFlow<()> {
    if !nodes[node].overlaps(query) {
        return ControlFlow::Continue(());
    }
    if entries.len() > LEAF {
        let (low, high) = entries.split_at_mut(entries.len() / 2);
        search(low, nodes, 2 * node + 1, query, found)?;
        search(high, nodes, 2 * node + 2, query, found)?;
        nodes[node] = nodes[2 * node + 1].union(nodes[2 * node + 2]);
    } else {
        for (bounds, item) in entries.iter_mut().filter(|entry| entry.0.overlaps(query)) {
            match found(*item) {
                Next::Keep => {}
                Next::Remove => *bounds = Box4::EMPTY,
                Next::Stop => return ControlFlow::Break(()),
            }
        }
        nodes[node] = around(entries);
    }
    ControlFlow::Continue(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_scan_and_forgets_what_is_removed() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut point = || Vec4::new(rng.f32(), rng.f32(), 0.5, rng.f32());
        let mut all: Vec<_> = (0..777)
            .map(|item| (point(), item))
            .map(|(centre, item)| (Box4 { low: centre - 0.1, high: centre + 0.1 }, item))
            .collect();
        let mut tree = Box4Tree::new(all.clone());
        for query in (0..300).map(|_| point()).map(|low| Box4 { low, high: low + 0.02 }) {
            let mut found = Vec::new();
            _ = tree.find(query, &mut |item| {
                found.push(item);
                if item % 2 == 0 { Next::Remove } else { Next::Keep }
            });
            found.sort_unstable();
            assert!(
                all.iter().filter(|entry| entry.0.overlaps(query)).map(|entry| entry.1).eq(found)
            );
            all.retain(|entry| entry.1 % 2 == 1 || !entry.0.overlaps(query));
        }
    }
}
