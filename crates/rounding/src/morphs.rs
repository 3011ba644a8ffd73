//! Rounds the morph targets of a mesh, and measures what their errors add up to at each vertex.

use glam::{DVec3, Vec3};
use meshtwin_document::{Filtered, Floats};

use crate::accessors::{decode, short_vectors};

/// The first step that is tried, as a multiple of the limit.
const COARSEST_STEP: f64 = 2.0;
/// Targets that still miss their limit after this many halvings stay exact.
const MOST_HALVINGS: usize = 16;

/// What the targets of one primitive add to one of its attributes.
pub struct MorphOffsets<'m> {
    /// For each target, three numbers a vertex.
    pub targets: Vec<Floats<'m>>,
    /// For each vertex, how much an error in an offset is magnified.
    pub gains: Vec<f64>,
}

/// Morph targets on one grid.
pub struct RoundedMorphs {
    /// The targets of all primitives, in their order.
    pub targets: Vec<Filtered>,
    /// The most that a vertex is off, with all its targets applied at once.
    pub error: f64,
}

/// Finds the coarsest grid that keeps the limit. Most targets leave most vertices alone, so that is
/// far coarser than an equal share for each. All primitives get the same grid, which keeps the seams
/// between them shut. Returns `None` if no grid will do.
pub fn round_morphs(primitives: &[MorphOffsets], limit: f64) -> Option<RoundedMorphs> {
    let steps = std::iter::successors(Some(COARSEST_STEP * limit), |step| Some(step / 2.0));
    steps.take(MOST_HALVINGS).find_map(|step| on_grid(primitives, step, limit))
}

fn on_grid(primitives: &[MorphOffsets], step: f64, limit: f64) -> Option<RoundedMorphs> {
    let mut rounded = RoundedMorphs { targets: Vec::new(), error: 0.0 };
    for MorphOffsets { targets, gains } in primitives {
        let mut errors = vec![0.0; gains.len()];
        for target in targets {
            let offsets: Vec<DVec3> =
                target.iter().map(|offset| Vec3::from_slice(offset).into()).collect();
            let filtered = short_vectors(&offsets, std::iter::repeat(DVec3::splat(step)));
            let gaps =
                decode(&filtered).into_iter().zip(offsets).map(|(new, old)| new.distance(old));
            for ((error, gain), gap) in errors.iter_mut().zip(gains).zip(gaps) {
                *error += gain * gap;
                rounded.error = rounded.error.max(*error);
            }
            if rounded.error > limit {
                return None;
            }
            rounded.targets.push(filtered);
        }
    }
    Some(rounded)
}
