//! The shapes that still await a prototype, grouped by digest and indexed so that near misses
//! are found without comparing all pairs.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::descriptor::{Cluster, DescribedShape, Descriptor};
use super::limits::{FAILURES_PER_COPY, MOST_FALSE_HITS};
use crate::math::box_tree::{Box4, Box4Tree, Next};

/// The index of a [`Group`] in its pool.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct GroupId(u32);

impl GroupId {
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// A shape, and where it waits.
#[derive(Clone, Copy)]
pub(super) struct PoolEntry {
    /// The shape's index among the subjects.
    pub subject: usize,
    pub group: GroupId,
}

/// Shapes with one digest.
struct Group {
    /// The descriptor of the group, widened to cover the windows of all its shapes.
    descriptor: Descriptor,
    /// The shapes that have no class yet, as indices among the subjects.
    waiting: VecDeque<usize>,
    /// How many of its shapes were lent, and may yet come back.
    on_loan: u32,
}

/// The groups that could hold copies of a shape.
pub(super) struct NearbyGroups {
    pub groups: Vec<GroupId>,
    pub end: LookupEnd,
}

/// Why a look-up ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LookupEnd {
    /// There are no others.
    Complete,
    /// The look-up found as many groups as were asked for. Another can find more.
    Enough,
    /// The look-up met too many false hits.
    CutShort,
}

pub(super) struct Pool {
    groups: Vec<Group>,
    tree: Box4Tree<GroupId>,
}

impl Pool {
    /// Also returns the shapes in the order given, which is the order in which they wait.
    pub fn new(cluster: Cluster) -> (Self, Vec<PoolEntry>) {
        let mut groups: Vec<Group> = Vec::with_capacity(cluster.len());
        let mut by_digest: FxHashMap<[u8; 16], GroupId> = FxHashMap::default();
        let mut shapes = Vec::with_capacity(cluster.len());
        for DescribedShape { subject, descriptor } in cluster {
            let id = *by_digest.entry(descriptor.digest).or_insert(GroupId(groups.len() as u32));
            match groups.get_mut(id.index()) {
                Some(group) => {
                    group.descriptor.widen_to(&descriptor);
                    group.waiting.push_back(subject);
                }
                None => groups.push(Group {
                    descriptor,
                    waiting: VecDeque::from([subject]),
                    on_loan: 0,
                }),
            }
            shapes.push(PoolEntry { subject, group: id });
        }
        let entries =
            groups.iter().zip(0..).map(|(group, index)| (group.descriptor.reach(), GroupId(index)));
        (Self { tree: Box4Tree::new(entries.collect()), groups }, shapes)
    }

    /// Takes `shape` out if it is next in its group.
    pub fn take(&mut self, shape: PoolEntry) -> bool {
        let waiting = &mut self.groups[shape.group.index()].waiting;
        waiting.pop_front_if(|next| *next == shape.subject).is_some()
    }

    /// About `wanted` groups with waiting shapes whose distances agree with those of `group`,
    /// itself first.
    pub fn near(&mut self, group: GroupId, wanted: usize) -> NearbyGroups {
        let own = &self.groups[group.index()];
        let mut groups = Vec::from_iter((!own.waiting.is_empty()).then_some(group));
        let most_false_hits = MOST_FALSE_HITS.max(FAILURES_PER_COPY * wanted);
        let (mut false_hits, mut end) = (0, LookupEnd::Complete);
        _ = self.tree.find(Box4::at(own.descriptor.summary.into()), &mut |id| {
            let other = &self.groups[id.index()];
            if other.waiting.is_empty() {
                return if other.on_loan == 0 { Next::Remove } else { Next::Keep };
            }
            if !other.descriptor.could_be_copy_of(&own.descriptor) {
                false_hits += 1;
            } else if id != group {
                groups.push(id);
            }
            if false_hits > most_false_hits {
                end = LookupEnd::CutShort;
            } else if groups.len() >= wanted {
                end = LookupEnd::Enough;
            }
            if end == LookupEnd::Complete { Next::Keep } else { Next::Stop }
        });
        NearbyGroups { groups, end }
    }

    /// Takes out the next shape of `group`, as a candidate.
    pub fn lend(&mut self, group: GroupId) -> Option<PoolEntry> {
        let subject = self.groups[group.index()].waiting.pop_front()?;
        self.groups[group.index()].on_loan += 1;
        Some(PoolEntry { subject, group })
    }

    /// Puts back a shape that was lent. Those lent last must come back first.
    pub fn give_back(&mut self, shape: PoolEntry) {
        self.groups[shape.group.index()].waiting.push_front(shape.subject);
        self.end_loan(shape);
    }

    /// Notes that a shape that was lent will not come back.
    pub fn end_loan(&mut self, shape: PoolEntry) {
        self.groups[shape.group.index()].on_loan -= 1;
    }
}
