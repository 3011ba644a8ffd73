//! Checks that one animation takes each moving node, and what it carries, the same way.

use glam::{DAffine3, DVec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::curves::CurveGaps;
use super::estimate::PathEstimate;
use super::rig::Rig;
use crate::OrderedMap;
use crate::comparison::Change;
use crate::findings::Findings;
use crate::limits::PathLimits;
use crate::model::{AnimatedProperty, moments_of};
use crate::sides::Both;
use crate::world::AnimationPair;

const TRANSFORM: [AnimatedProperty; 3] =
    [AnimatedProperty::Translation, AnimatedProperty::Rotation, AnimatedProperty::Scale];

pub(super) fn check(rig: &Rig, animation: &AnimationPair, limits: &[PathLimits]) -> Findings {
    let check = PathCheck { rig, animation, limits };
    let mut trees = check.doubtful_trees().into_values();
    trees.find_map(|doubtful| check.follow(&doubtful).err()).unwrap_or_default()
}

struct PathCheck<'r> {
    rig: &'r Rig<'r>,
    animation: &'r AnimationPair<'r>,
    /// The limits of each node, by its number.
    limits: &'r [PathLimits],
}

impl PathCheck<'_> {
    /// The nodes that the animation moves, directly or through an ancestor.
    fn moved_nodes(&self) -> Vec<usize> {
        let targets = self
            .animation
            .curves
            .keys()
            .filter(|(_, property)| *property != AnimatedProperty::Weights);
        let mut waiting: Vec<usize> = targets.map(|&(number, _)| number).collect();
        let (mut moved, mut known) = (Vec::new(), FxHashSet::default());
        while let Some(number) = waiting.pop() {
            if known.insert(number) {
                moved.push(number);
                waiting.extend(&self.rig.nodes[number].children);
            }
        }
        moved
    }

    /// These nodes and their ancestors, each after its parent.
    fn with_ancestors(&self, nodes: &[usize]) -> Vec<usize> {
        let (mut all, mut known) = (Vec::new(), FxHashSet::default());
        for &node in nodes {
            let upwards =
                std::iter::successors(Some(node), |&ancestor| self.rig.nodes[ancestor].parent.old);
            all.extend(upwards.take_while(|&ancestor| known.insert(ancestor)));
        }
        all.sort_by_key(|&number| self.rig.nodes[number].rank);
        all
    }

    /// The nodes whose estimate is not within the limit, grouped by their topmost moving ancestor.
    fn doubtful_trees(&self) -> OrderedMap<usize, Vec<usize>> {
        let mut gaps = CurveGaps::default();
        let mut known = FxHashMap::<usize, (usize, Option<PathEstimate>)>::default();
        let mut trees = OrderedMap::<usize, Vec<usize>>::default();
        for number in self.with_ancestors(&self.moved_nodes()) {
            let node = &self.rig.nodes[number];
            let of_parent = node.parent.old.and_then(|parent| known.get(&parent).copied());
            let (top, above) = of_parent.unwrap_or((number, Some(PathEstimate::WORLD)));
            let estimate = above
                .and_then(|parent| parent.of_child(self.rig, number, self.animation, &mut gaps));
            let reach = node.load.iter().map(|point| point.length()).fold(0.0, f64::max);
            let is_clear = estimate.is_some_and(|estimate| {
                estimate.gap_at(reach) <= self.limits[number].distance
                    && estimate.turn.to_degrees() <= self.limits[number].degrees
            });
            if !is_clear {
                trees.entry(top).or_default().push(number);
            }
            known.insert(number, (top, estimate));
        }
        trees
    }

    /// Poses the `doubtful` nodes of one tree at every key that moves them or their ancestors, and
    /// between those keys, and compares the two files there.
    fn follow(&self, doubtful: &[usize]) -> Result<(), Findings> {
        let numbers = self.with_ancestors(doubtful);
        let curves_of =
            |&number: &usize| TRANSFORM.map(|property| self.animation.curves_of(number, property));
        let curves =
            numbers.iter().flat_map(curves_of).flat_map(|pair| [pair.old, pair.new]).flatten();
        let mut worlds = FxHashMap::<usize, Both<DAffine3>>::default();
        for time in moments_of(curves) {
            for &number in &numbers {
                let above = self.rig.nodes[number]
                    .parent
                    .old
                    .and_then(|parent| worlds.get(&parent).copied());
                worlds.insert(number, self.worlds_at(number, above, time));
            }
            let mut findings = Findings::default();
            for &number in doubtful {
                if let Some(point) = self.stray_point(number, worlds[&number]) {
                    let name = self.rig.moving.transformed.pairs[number].old.name();
                    findings.note(name, Change::Motion, point);
                }
            }
            findings.at_moment(self.animation.index, time).into_result()?;
        }
        Ok(())
    }

    fn worlds_at(&self, number: usize, above: Option<Both<DAffine3>>, time: f64) -> Both<DAffine3> {
        let node = &self.rig.nodes[number];
        Both::from_fn(|side| {
            let is_driven = TRANSFORM
                .iter()
                .any(|&property| self.animation.curves_of(number, property)[side].is_some());
            let local = if is_driven {
                self.rig.moving.transform_at(side, number, self.animation, time).matrix()
            } else {
                node.at_rest[side]
            };
            above.map_or(DAffine3::IDENTITY, |worlds| worlds[side]) * node.to_parent[side] * local
        })
    }

    /// Finds a point carried by the node that the two files put too far apart. If the node's axes
    /// turn too far, that point is its origin.
    fn stray_point(&self, number: usize, worlds: Both<DAffine3>) -> Option<DVec3> {
        let (node, limits) = (&self.rig.nodes[number], self.limits[number]);
        let (old, new) = (worlds.old, worlds.new * node.old_to_new);
        let has_turned = |axis: usize| {
            let [ours, theirs] = [old, new].map(|world| world.matrix3.col(axis).try_normalize());
            let chord = ours.zip(theirs).map_or(0.0, |(ours, theirs)| ours.distance(theirs));
            chord.to_degrees() > limits.degrees
        };
        if !node.parent.are_equal() || old.is_finite() != new.is_finite() {
            return Some(old.translation);
        }
        let stray = node.load.iter().find_map(|&point| {
            let [ours, theirs] = [old, new].map(|world| world.transform_point3(point));
            let limit = limits.distance_at(ours.abs().max_element());
            (ours.distance(theirs) > limit).then_some(ours)
        });
        stray.or((0..3).any(has_turned).then_some(old.translation))
    }
}
