//! States the bound on motion for each moving node, from the radius of what moves with it.

use rustc_hash::FxHashMap;

use super::rig::Rig;
use crate::geometry::Bounds;
use crate::limits::{Limits, PathLimits};
use crate::model::{CheckedModel, MorphWeights};
use crate::world::{DrawnPart, Pose};

/// Returns the limits of each moving node, by its number. What moves with a node is all that its
/// outermost moving ancestor carries, and for a joint no more than its skin.
pub(super) fn path_limits<'a>(
    models: &'a [CheckedModel<'a>],
    rig: &Rig<'a>,
    limits: &Limits,
    scene_size: f64,
) -> Vec<PathLimits> {
    let (tops, pose) = (outermost_ancestors(rig), Pose::at_rest(rig.moving, models));
    let mut of_trees = vec![Bounds::EMPTY; tops.len()];
    let mut skin_radii = vec![f64::INFINITY; tops.len()];
    let mut has_fixture = vec![false; tops.len()];
    for model in models {
        let mut nodes = pose.nodes(model, model.roots());
        for placed in &nodes {
            if let Some(carrier) = placed.carrier {
                let mut fixtures = model.camera_and_light(model.node(placed.node.index));
                has_fixture[carrier] |= fixtures.next().is_some();
            }
        }
        nodes.retain(|placed| {
            placed.carrier.is_some() || model.node(placed.node.index).skin.is_some()
        });
        let mut skins = FxHashMap::default();
        for mut part in pose.parts(&nodes) {
            part.weights = MorphWeights::Listed(&[]);
            let of_part = add_part(&part, &tops, &mut of_trees);
            if let Some(skinning) = part.skinning {
                let (_, bounds) = skins.entry(skinning.skin).or_insert((skinning.joints, of_part));
                *bounds = bounds.union(of_part);
            }
        }
        for (joints, bounds) in skins.values().filter(|(_, bounds)| bounds.low.is_finite()) {
            for joint in joints.iter() {
                skin_radii[joint.number] = skin_radii[joint.number].min(bounds.half().length());
            }
        }
    }
    let limits_of = |number: usize| {
        let radius = of_trees[tops[number]].half().length().min(skin_radii[number]);
        // A node that moves nothing may be where an application puts its camera.
        match has_fixture[number] || radius == 0.0 {
            true => limits.of_fixture(scene_size),
            false => limits.of_motion(radius, scene_size),
        }
    };
    (0..tops.len()).map(limits_of).collect()
}

fn outermost_ancestors(rig: &Rig) -> Vec<usize> {
    let mut tops: Vec<usize> = (0..rig.nodes.len()).collect();
    let mut from_the_top = tops.clone();
    from_the_top.sort_by_key(|&number| rig.nodes[number].rank);
    for number in from_the_top {
        tops[number] = rig.nodes[number].parent.old.map_or(number, |parent| tops[parent]);
    }
    tops
}

/// Adds a part's points at rest to the box of each tree that moves them, and returns their own box.
fn add_part(part: &DrawnPart, tops: &[usize], of_trees: &mut [Bounds]) -> Bounds {
    let mut of_part = Bounds::EMPTY;
    for primitive in part.primitives() {
        for vertex in primitive.used_vertices() {
            let stored = primitive.positions.unmorphed(vertex).truncate().as_dvec3();
            let carried = part.carrier.map(|carrier| (carrier, part.position(primitive, vertex)));
            let joints = part.joints_of(primitive, vertex);
            let skinned =
                joints.map(|(joint, _)| (joint.number, joint.matrix.transform_point3(stored)));
            for (number, point) in skinned.chain(carried).filter(|(_, point)| point.is_finite()) {
                of_trees[tops[number]] = of_trees[tops[number]].union(Bounds::of([point]));
                of_part = of_part.union(Bounds::of([point]));
            }
        }
    }
    of_part
}
