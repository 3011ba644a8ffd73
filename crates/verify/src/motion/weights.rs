//! Checks that one animation gives each morph target the same weight.

use rustc_hash::FxHashMap;

use crate::comparison::Change;
use crate::findings::Findings;
use crate::limits::Limits;
use crate::model::{AnimatedProperty, CheckedModel, Curve, moments_of};
use crate::sides::Both;
use crate::world::{AnimationPair, DrawnPart, MovingNodes, Pose};

/// The most that one target's weight differs by, and when.
#[derive(Clone, Copy, Default)]
struct WeightGap {
    largest: f64,
    time: f64,
}

/// For each node whose weights are animated, how far each target moves a point in the world.
pub(super) fn morph_reaches<'a>(
    models: &'a [CheckedModel<'a>],
    moving: &'a MovingNodes<'a>,
) -> Vec<Vec<f64>> {
    let mut reaches = vec![Vec::new(); moving.morphed.pairs.len()];
    let pose = Pose::at_rest(moving, models);
    let mut of_meshes = FxHashMap::default();
    for model in models {
        let mut nodes = pose.nodes(model, model.roots());
        nodes.retain(|placed| moving.morphed.number(placed.node).is_some());
        for part in pose.parts(&nodes) {
            let stored = of_meshes
                .entry((model.ordinal, part.mesh))
                .or_insert_with(|| stored_reaches(&part));
            if let Some(number) = part.morph_number {
                reaches[number] =
                    stored.iter().map(|extent| extent * part.scales().max_element()).collect();
            }
        }
    }
    reaches
}

fn stored_reaches(part: &DrawnPart) -> Vec<f64> {
    let reach = |target: usize| {
        let primitives = part.primitives().iter();
        let moves = primitives.flat_map(|primitive| {
            primitive.used_vertices().map(move |vertex| primitive.positions.morph(vertex, target))
        });
        f64::from(moves.map(|offset| offset.truncate().length()).fold(0.0, f32::max))
    };
    (0..part.target_count()).map(reach).collect()
}

pub(super) fn check(
    moving: &MovingNodes,
    reaches: &[Vec<f64>],
    animation: &AnimationPair,
    limits: &Limits,
    scene_size: f64,
) -> Findings {
    let mut known = FxHashMap::default();
    let of_weights =
        animation.curves.iter().filter(|((_, property), _)| *property == AnimatedProperty::Weights);
    for (&(number, _), curves) in of_weights {
        let nodes = moving.morphed.pairs[number];
        let difference =
            |time| Findings::of(nodes.old.name(), Change::Motion).at_moment(animation.index, time);
        let Some((old, new)) =
            curves.old.zip(curves.new).filter(|(old, new)| old.width == new.width)
        else {
            return difference(0.0);
        };
        let gaps = known.entry((nodes.new.model.ordinal, old.id, new.id));
        let gaps = gaps.or_insert_with(|| weight_gaps(Both { old: &old, new: &new }));
        for (gap, reach) in gaps.iter().zip(&reaches[number]) {
            if gap.largest > limits.weight || gap.largest * reach > limits.motion(scene_size, 0.0) {
                return difference(gap.time);
            }
        }
    }
    Findings::default()
}

fn weight_gaps(curves: Both<&Curve>) -> Vec<WeightGap> {
    let mut gaps = vec![WeightGap::default(); curves.old.width];
    for time in moments_of([curves.old, curves.new]) {
        let weights = curves.old.numbers(time).zip(curves.new.numbers(time));
        for (gap, (old, new)) in gaps.iter_mut().zip(weights) {
            let apart =
                if old.is_nan() == new.is_nan() { (old - new).abs() } else { f64::INFINITY };
            if apart > gap.largest {
                *gap = WeightGap { largest: apart, time };
            }
        }
    }
    gaps
}
