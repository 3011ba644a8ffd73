//! Checks that one animation gives each morph target the same weight.

use rustc_hash::FxHashMap;

use crate::comparison::Change;
use crate::findings::Findings;
use crate::geometry::Bounds;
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

/// The lengths of a morphed part, in the world.
#[derive(Clone, Default)]
pub(super) struct MorphReach {
    /// How far each target moves a point.
    targets: Vec<f64>,
    radius: f64,
}

/// For each node whose weights are animated, how far each target moves a point in the world.
pub(super) fn morph_reaches<'a>(
    models: &'a [CheckedModel<'a>],
    moving: &'a MovingNodes<'a>,
) -> Vec<MorphReach> {
    let mut reaches = vec![MorphReach::default(); moving.morphed.pairs.len()];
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
                let targets = stored.iter().map(|extent| extent * part.scales().max_element());
                reaches[number] =
                    MorphReach { targets: targets.collect(), radius: radius_of(&part) };
            }
        }
    }
    reaches
}

fn radius_of(part: &DrawnPart) -> f64 {
    let points = part.primitives().iter().flat_map(|primitive| {
        primitive.used_vertices().map(move |vertex| part.position(primitive, vertex))
    });
    Bounds::of(points.filter(|point| point.is_finite())).half().length()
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
    reaches: &[MorphReach],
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
        // The errors of all targets may add up at one point.
        let mut distance_left = limits.of_motion(reaches[number].radius, scene_size).distance;
        for (gap, reach) in gaps.iter().zip(&reaches[number].targets) {
            distance_left -= gap.largest * reach;
            if gap.largest > limits.weight || distance_left < 0.0 {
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
