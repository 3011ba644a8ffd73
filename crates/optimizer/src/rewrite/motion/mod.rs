//! Makes animations smaller, within the bound on motion.
//!
//! 1. The [`rig`] says which nodes move, what [`loads`] they carry, and how far those may stray.
//! 2. Each [`clip`] gives its curves a tolerance by their lever, and has them fitted.
//! 3. [`poses`] measures the real displacement along the hierarchy, and the clip tightens the curves
//!    that are to blame until the bound holds.
//! 4. The [`writer`] stores equal times, values and samplers once.
//!
//! The fitted curves become new accessors, so whatever else reads the old ones still gets them exact.
//! The targets of [`morphs`] are rounded with their meshes.
//!
//! A constant channel keeps one key, since a viewer may not reset a node between clips. Viewers do not
//! normalize a rounded quaternion, so poses are also measured as they compute them. The bound holds
//! for each clip by itself, and the errors of clips that play on top of each other can add up.
//!
//! | These keep their exact values | Because |
//! |---|---|
//! | Curves that move a camera or a light, or no part | The smallest turn of a camera shows across the picture |
//! | Rotations with a half turn between two keys | Rounding could reverse their direction |
//! | Scales that pass through zero | Rounding would shift the moment when the part turns inside out |
//! | Keys that are compressed or rounded already | Optimizing an output again would add to their error |
//! | Cubic splines | They have few keys, and their tangents would need fitting too |
//! | Pointers to anything but a node's transform or all its weights | No bound is stated for them |
//! | All keys of a file with an unknown extension or a broken curve | The extension may read them, and a broken pose cannot be measured |
//! | Clips past 1,024 posed nodes for each stored key | That keeps the work linear where clips share their keys |

mod clip;
mod curves;
mod loads;
pub(super) mod morphs;
mod poses;
mod rig;
mod writer;

use meshtwin_core::Deviation;
use meshtwin_document::Edit;
use rayon::prelude::*;

use self::clip::{Clip, FittedClip};
use self::curves::Curves;
use self::rig::Rig;
use self::writer::ClipWriter;
use crate::options::Settings;
use crate::scene::Scene;

/// Measuring may pose this many nodes for each key that the file stores. Only clips that share their
/// keys very often need more, and those past the limit stay as they are.
const POSES_PER_KEY: usize = 1024;
/// It may pose this many more, whatever the file stores.
const FREE_POSES: usize = 1 << 20;

/// Fits every animation. `at_rest` is how far the geometry has been moved already. Returns how much
/// further anything may have moved and turned.
pub(super) fn fit(scene: &Scene, settings: &Settings, at_rest: f64, edit: &mut Edit) -> Deviation {
    let document = scene.document;
    // An unknown extension may read the keys.
    if document.animations().is_empty() || document.unknown_extensions().next().is_some() {
        return Deviation::default();
    }
    let Some(curves) = Curves::read(document) else { return Deviation::default() };
    let rig = Rig::new(scene, &curves, remaining_error(scene, settings, at_rest));
    let mut poses_left =
        curves.key_count().saturating_mul(POSES_PER_KEY).saturating_add(FREE_POSES);
    let mut is_affordable = |clip: &Clip| {
        poses_left.checked_sub(clip.pose_count()).inspect(|&left| poses_left = left).is_some()
    };
    let clips: Vec<Option<Clip>> = (0..document.animations().len())
        .map(|index| {
            Some(Clip::new(scene, &rig, &curves, index, settings)).filter(&mut is_affordable)
        })
        .collect();
    let fitted: Vec<Option<FittedClip>> =
        clips.into_par_iter().map(|clip| clip.map(Clip::fit)).collect();

    let mut writer = ClipWriter::new(document, edit);
    let mut deviation = Deviation::default();
    for (index, clip) in fitted.into_iter().enumerate() {
        if let Some(clip) = clip.filter(|clip| !clip.curves.is_empty()) {
            deviation = deviation.max(clip.deviation);
            writer.write(index, clip.curves);
        }
    }
    deviation
}

/// What `--max-error` leaves for motion, once the geometry's error has grown with its nodes.
fn remaining_error(scene: &Scene, settings: &Settings, at_rest: f64) -> f64 {
    let motions = scene.hierarchy.nodes.iter().filter_map(|node| node.motion);
    let growth = motions.map(|motion| f64::from(motion.growth)).fold(1.0, f64::max);
    settings.max_error.map_or(f64::INFINITY, |most| (most - at_rest * growth).max(0.0))
}
