//! Compares the cameras and lights of one scene.

use glam::DAffine3;

use super::comparison::Change;
use super::findings::Findings;
use super::sides::Both;
use super::world::PlacedNode;
use crate::OrderedMap;
use crate::geometry::column_lengths;

/// How far the axes of a camera or light may differ, relative to their length.
const AXIS_TOLERANCE: f64 = 1e-4;

/// `distance` is how far one may move.
pub(crate) fn check(nodes: Both<&[PlacedNode]>, distance: f64) -> Findings {
    let keyed = |side| {
        nodes[side].iter().flat_map(|placed: &PlacedNode| {
            let model = placed.node.model;
            let contents = model.camera_and_light(model.node(placed.node.index));
            contents.map(move |content| ((content, placed.carrier, placed.hiding), placed))
        })
    };
    let Both { old, new } = Both::from_fn(keyed);
    // Reversed, since the order mostly stays and the end of a list is the cheapest to remove.
    let mut free = OrderedMap::<_, Vec<&PlacedNode>>::default();
    new.for_each(|(key, placed)| free.entry(key).or_default().push(placed));
    free.values_mut().for_each(|alike| alike.reverse());

    let mut unmatched = Vec::new();
    for (key, ours) in old {
        let alike = free.entry(key).or_default();
        match alike.iter().rposition(|theirs| stand_alike(ours.world, theirs.world, distance)) {
            Some(place) => _ = alike.remove(place),
            None => unmatched.push(ours),
        }
    }
    let mut findings = Findings::default();
    for placed in unmatched.into_iter().chain(free.into_values().flatten()) {
        findings.note(placed.node.name(), Change::CameraOrLight, placed.world.translation);
    }
    findings
}

fn stand_alike(old: DAffine3, new: DAffine3, distance: f64) -> bool {
    let f32_rounding = f64::from(f32::EPSILON) * old.translation.length();
    let axis_length = column_lengths(old.matrix3).max_element();
    old.translation.distance(new.translation) <= distance + f32_rounding
        && old.matrix3.abs_diff_eq(new.matrix3, AXIS_TOLERANCE * axis_length)
}
