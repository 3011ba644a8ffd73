//! Compares animations over their whole length, without drawing the scene at any key.
//!
//! The faces that a moving node carries were compared where it stands at rest. What is left is to
//! show that it takes them the same way on both sides ([`paths`]), and that morph [`weights`]
//! follow the same curves.
//!
//! Moving nodes are paired by name, or in the order of their channels if the names differ. A path is
//! compared at every key of either file, and at four times between keys.

mod bound;
mod curves;
mod estimate;
mod paths;
mod rig;
mod weights;

use rayon::prelude::*;

use self::rig::Rig;
use super::comparison::Change;
use super::findings::Findings;
use super::limits::Limits;
use super::model::{CheckedModel, Name};
use super::sides::Both;
use super::world::MovingNodes;

/// Compares the channels that move and morph nodes.
pub(super) fn check<'a>(
    models: Both<&'a [CheckedModel<'a>]>,
    moving: &'a MovingNodes<'a>,
    limits: &Limits,
    scene_size: f64,
) -> Findings {
    if moving.animations.is_empty() {
        return Findings::default();
    }
    let rig = Rig::new(models, moving);
    let path_limits = bound::path_limits(models.old, &rig, limits, scene_size);
    let morph_reaches = weights::morph_reaches(models.old, moving);
    let first = moving.animations.par_iter().find_map_first(|animation| {
        let moved = paths::check(&rig, animation, &path_limits);
        let morphed = weights::check(moving, &morph_reaches, animation, limits, scene_size);
        moved.and(morphed).into_result().err()
    });
    first.unwrap_or_default()
}

/// Compares the length of each animation, and its channels that set any other property.
pub(super) fn check_the_rest(models: Both<&CheckedModel>) -> Findings {
    let keyframes = models.map(|model| &model.keyframes);
    let differs = |&index: &usize| {
        !keyframes.map(|keys| (keys.lengths[index], keys.other_channels[index])).are_equal()
    };
    (0..keyframes.old.lengths.len()).find(differs).map_or_else(Findings::default, |index| {
        let end = keyframes.old.lengths[index].max(keyframes.new.lengths[index]);
        Findings::of(&Name::NONE, Change::Motion).at_moment(index, end)
    })
}
