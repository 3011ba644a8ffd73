//! Finds the boxes near a point, nearer ones first.
//!
//! Each box has a reach of its own, which an R-tree could hold only by widening the box. In a
//! cloud that is denser than its bound, every search would then meet every box.

use glam::DVec3;

use crate::geometry::Bounds;

const LEAF_SIZE: usize = 4;
/// Halving keeps a tree of 2^32 entries within this depth.
const MOST_DEPTH: usize = 34;

#[derive(Clone, Copy)]
pub(crate) struct TreeEntry {
    pub bounds: Bounds,
    /// How far beyond its box a search may ask to find it.
    pub reach: f64,
    pub id: usize,
}

pub(crate) struct BoxTree {
    /// The root is first.
    nodes: Vec<TreeNode>,
}

#[derive(Clone, Copy)]
struct TreeNode {
    bounds: Bounds,
    reach: f64,
    /// The index of the first child or, without children, the entry's ID.
    target: u32,
    child_count: u32,
}

impl BoxTree {
    pub fn new(entries: impl Iterator<Item = TreeEntry>) -> Self {
        let leaf = |entry: TreeEntry| TreeNode {
            bounds: entry.bounds,
            reach: entry.reach,
            target: entry.id as u32,
            child_count: 0,
        };
        let leaves: Vec<TreeNode> = entries.map(leaf).collect();
        let mut this = Self { nodes: Vec::with_capacity(2 * leaves.len()) };
        let Some(&first) = leaves.first() else { return this };
        // Sorting small keys is several times quicker than sorting the boxes.
        let origin = first.bounds.centre();
        let key = |(leaf, index): (&TreeNode, u32)| SortKey {
            centre: (leaf.bounds.centre() - origin).as_vec3(),
            index,
        };
        let mut keys: Vec<SortKey> = leaves.iter().zip(0..).map(key).collect();
        this.nodes.push(first);
        this.nodes[0] = this.branch(&leaves, &mut keys);
        this
    }

    /// Adds everything below a node for these leaves, and returns the node.
    fn branch(&mut self, leaves: &[TreeNode], keys: &mut [SortKey]) -> TreeNode {
        let first;
        if keys.len() <= LEAF_SIZE {
            first = self.nodes.len();
            self.nodes.extend(keys.iter().map(|key| leaves[key.index as usize]));
        } else {
            let (mut low, mut high) = (keys[0].centre, keys[0].centre);
            keys.iter().for_each(|key| (low, high) = (low.min(key.centre), high.max(key.centre)));
            let (axis, middle) = ((high - low).max_position(), keys.len() / 2);
            keys.select_nth_unstable_by(middle, |a, b| {
                a.centre[axis].total_cmp(&b.centre[axis]).then(a.index.cmp(&b.index))
            });
            let (lower, upper) = keys.split_at_mut(middle);
            let halves = [self.branch(leaves, lower), self.branch(leaves, upper)];
            first = self.nodes.len();
            self.nodes.extend(halves);
        }
        let children = &self.nodes[first..];
        TreeNode {
            bounds: children.iter().fold(Bounds::EMPTY, |all, child| all.union(child.bounds)),
            reach: children.iter().map(|child| child.reach).fold(0.0, f64::max),
            target: first as u32,
            child_count: children.len() as u32,
        }
    }

    /// The IDs of all entries. Those that follow each other mostly lie close together.
    pub fn ids(&self) -> impl Iterator<Item = usize> {
        self.nodes.iter().filter(|node| node.child_count == 0).map(|node| node.target as usize)
    }

    /// The IDs of the entries whose box is within `radius` of the point.
    pub fn within(&self, point: DVec3, radius: f64) -> TreeSearch<'_> {
        self.search(point, radius, 0.0)
    }

    /// The same, with each entry's own reach added to `radius`.
    pub fn reaching(&self, point: DVec3, radius: f64) -> TreeSearch<'_> {
        self.search(point, radius, 1.0)
    }

    fn search(&self, point: DVec3, radius: f64, reach_share: f64) -> TreeSearch<'_> {
        let mut search = TreeSearch {
            nodes: &self.nodes,
            point,
            radius,
            reach_share,
            waiting: [0; MOST_DEPTH + LEAF_SIZE],
            waiting_count: 0,
        };
        if let Some(root) = self.nodes.first() {
            search.wait_for(0, search.distance_squared(root));
        }
        search
    }
}

struct SortKey {
    centre: glam::Vec3,
    index: u32,
}

pub(crate) struct TreeSearch<'t> {
    nodes: &'t [TreeNode],
    point: DVec3,
    radius: f64,
    reach_share: f64,
    /// A stack of nodes.
    waiting: [u32; MOST_DEPTH + LEAF_SIZE],
    waiting_count: usize,
}

impl TreeSearch<'_> {
    /// From now on, finds only what is within this radius.
    pub fn narrow(&mut self, radius: f64) {
        (self.radius, self.reach_share) = (radius, 0.0);
    }

    #[inline]
    fn distance_squared(&self, node: &TreeNode) -> f64 {
        let Bounds { low, high } = node.bounds;
        (low - self.point).max(self.point - high).max(DVec3::ZERO).length_squared()
    }

    #[inline]
    fn wait_for(&mut self, node: u32, distance_squared: f64) {
        let radius = self.radius + self.reach_share * self.nodes[node as usize].reach;
        if distance_squared <= radius * radius {
            self.waiting[self.waiting_count] = node;
            self.waiting_count += 1;
        }
    }
}

impl Iterator for TreeSearch<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        loop {
            self.waiting_count = self.waiting_count.checked_sub(1)?;
            let TreeNode { target, child_count, .. } =
                self.nodes[self.waiting[self.waiting_count] as usize];
            let distance =
                |search: &Self, node: u32| search.distance_squared(&search.nodes[node as usize]);
            match child_count {
                0 => return Some(target as usize),
                2 => {
                    // The nearer child goes on the stack last.
                    let (first, second) = (distance(self, target), distance(self, target + 1));
                    if first <= second {
                        self.wait_for(target + 1, second);
                        self.wait_for(target, first);
                    } else {
                        self.wait_for(target, first);
                        self.wait_for(target + 1, second);
                    }
                }
                _ => (target..target + child_count)
                    .for_each(|child| self.wait_for(child, distance(self, child))),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_finds_what_a_scan_finds() {
        let entry = |id: usize| {
            let centre = DVec3::new((id * 7 % 13) as f64, (id * 5 % 11) as f64, (id % 3) as f64);
            TreeEntry { bounds: Bounds::of([centre]).widened(0.25), reach: (id % 4) as f64, id }
        };
        let (tree, point) = (BoxTree::new((0..500).map(entry)), DVec3::new(6.0, 5.0, 1.0));
        let apart =
            |entry: &TreeEntry| point.clamp(entry.bounds.low, entry.bounds.high).distance(point);
        for (search, share) in [(tree.within(point, 1.5), 0.0), (tree.reaching(point, 1.5), 1.0)] {
            let mut found: Vec<usize> = search.collect();
            found.sort_unstable();
            let scanned =
                (0..500).map(entry).filter(|entry| apart(entry) <= 1.5 + share * entry.reach);
            assert!(!found.is_empty());
            assert_eq!(found, scanned.map(|entry| entry.id).collect::<Vec<_>>());
        }
    }
}
