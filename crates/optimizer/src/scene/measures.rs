//! Measures each part and its scene, for the error budget.
//!
//! Sizes in the world are underestimated from each mesh's box. That is exact unless a node is
//! turned askew, and never loosens a budget.

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use super::hierarchy::Hierarchy;
use super::part::Part;
use crate::budget::{ErrorBudget, Measures, Motion};
use crate::index::{IndexVec, MeshId, PartId, SceneSetId, filled};
use crate::settings::Settings;
use crate::transform::{Bounds, column_lengths};

pub(super) fn assign_budgets(
    parts: &mut IndexVec<PartId, Part>,
    boxes: &IndexVec<MeshId, Bounds>,
    hierarchy: &Hierarchy,
    settings: &Settings,
) {
    let scene_sizes = scene_sizes(parts, boxes, hierarchy);
    parts.raw.par_iter_mut().filter(|part| part.may_change()).for_each(|part| {
        let (node, local) = (&hierarchy.nodes[part.node], &boxes[part.mesh]);
        let (root, linear) = (&hierarchy.roots[node.root], hierarchy.world(part.node).matrix3);
        // Each face of the box holds a point, so some two are as far apart as two opposite faces.
        let across = (local.half() / column_lengths(linear.inverse().transpose())).max_element();
        let (radius, scene_size) = match node.motion {
            None => {
                let radius = inner_half(local, linear).max(DVec3::ZERO).length();
                (across.max(radius), scene_sizes[root.scene_set])
            }
            // In another pose, both the part's box and the scene's may be smaller.
            Some(_) => (across, 0.0),
        };
        let measures = Measures {
            radius,
            scene_size,
            largest_coordinate: (local.reach() * column_lengths(linear)).max_element(),
            mesh_radius: local.half().length(),
            mesh_to_world: linear,
            root_to_world: root.world.matrix3,
            motion: node.motion.unwrap_or(Motion::RIGID),
        };
        part.budget = ErrorBudget::new(&measures, settings);
    });
}

/// How far the contents of a transformed box surely reach from its centre along each axis.
fn inner_half(local: &Bounds, linear: DMat3) -> DVec3 {
    let [x, y, z] = [0, 1, 2].map(|k| linear.col(k).abs() * local.half()[k]);
    2.0 * x.max(y).max(z) - (x + y + z)
}

/// For each set of scenes, the smallest of their diagonals in any pose.
fn scene_sizes(
    parts: &IndexVec<PartId, Part>,
    boxes: &IndexVec<MeshId, Bounds>,
    hierarchy: &Hierarchy,
) -> IndexVec<SceneSetId, f64> {
    let mut of_sets: IndexVec<SceneSetId, Bounds> =
        filled(Bounds::EMPTY, hierarchy.scene_sets.len());
    let stands_still = |part: &&Part| hierarchy.nodes[part.node].motion.is_none();
    for part in parts.iter().filter(|part| part.may_change()).filter(stands_still) {
        let (local, world) = (&boxes[part.mesh], hierarchy.world(part.node));
        let centre = world.transform_point3(local.centre());
        let all = &mut of_sets[hierarchy.roots[hierarchy.nodes[part.node].root].scene_set];
        *all = all.union(Bounds::around(centre, inner_half(local, world.matrix3)));
    }
    let count = hierarchy.scene_sets.iter().flatten().max().map_or(0, |&last| last + 1);
    let mut of_scenes = vec![Bounds::EMPTY; count];
    for (scenes, bounds) in hierarchy.scene_sets.iter().zip(of_sets) {
        for &scene in scenes {
            of_scenes[scene] = of_scenes[scene].union(bounds);
        }
    }
    let diagonal = |&scene: &usize| 2.0 * of_scenes[scene].half().length();
    let smallest = |scenes: &Vec<usize>| scenes.iter().map(diagonal).reduce(f64::min);
    hierarchy.scene_sets.iter().map(|scenes| smallest(scenes).unwrap_or(0.0)).collect()
}
