//! Poses a tree of bones by its old and its new curves, and measures how far they part.

use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4};
use meshtwin_core::geometry::Bounds;
use meshtwin_rounding::Curve;

use super::rig::{Bone, Rig};
use crate::budget::{MOTION_ANGLE, shares};

/// The bones under one outermost bone that a clip moves, with their ancestors. Each comes after its
/// parent.
pub(super) type Tree = Vec<PosedBone>;

pub(super) struct PosedBone {
    pub bone: usize,
    /// Its parent's place in the tree.
    pub parent: Option<usize>,
    /// The tracks of its translation, rotation and scale.
    pub tracks: [Option<usize>; 3],
}

/// A track's curve before and after fitting.
#[derive(Clone, Copy)]
pub(super) struct CurvePair<'c> {
    pub old: &'c Curve,
    pub new: &'c Curve,
}

/// The most that one bone is off during a clip.
#[derive(Clone, Copy, Default)]
pub(super) struct Stray {
    pub distance: Peak,
    /// In radians.
    pub turn: Peak,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Peak {
    pub size: f64,
    pub time: f64,
}

impl Peak {
    fn raise(&mut self, size: f64, time: f64) {
        // What cannot be measured counts as too much.
        let size = if size.is_nan() { f64::INFINITY } else { size };
        if size > self.size {
            *self = Self { size, time };
        }
    }
}

/// How far any bone may turn.
pub(super) const TURN_LIMIT: f64 = shares::MOTION * MOTION_ANGLE;

/// A rounded quaternion is not quite of unit length, and viewers differ in what they make of that.
const READINGS: usize = 3;

/// The rotation as the specification, as three.js and Babylon.js, and as CesiumJS read a quaternion
/// whose squared length is too large by the share `excess`.
fn readings(rotation: DMat3, excess: f64) -> [DMat3; READINGS] {
    [rotation, rotation + (rotation - DMat3::IDENTITY) * excess, rotation * (1.0 + excess)]
}

/// The moments of all a tree's curves, and those halfway between them.
pub(super) fn moments<'c>(curves: impl Iterator<Item = &'c Curve>) -> Vec<f64> {
    let mut moments: Vec<f64> = curves.flat_map(Curve::moments).collect();
    moments.sort_unstable_by(f64::total_cmp);
    moments.dedup();
    let halfway: Vec<f64> = moments.windows(2).map(|span| span[0].midpoint(span[1])).collect();
    moments.extend(halfway);
    moments
}

/// For each bone of a tree, the most that it is off at these moments in any viewer.
pub(super) fn measure(rig: &Rig, tree: &Tree, curves: &[CurvePair], moments: &[f64]) -> Vec<Stray> {
    let mut strays = vec![Stray::default(); tree.len()];
    let mut worlds = Vec::<Transforms>::with_capacity(tree.len());
    for &time in moments {
        worlds.clear();
        for (posed, stray) in tree.iter().zip(&mut strays) {
            let bone = &rig.bones[posed.bone];
            let local =
                Transforms::local(bone, posed.tracks.map(|track| Some(curves[track?])), time);
            let world = posed.parent.map_or(local, |parent| worlds[parent].then(&local));
            for new in world.new.iter().filter(|&&new| new != world.old) {
                // The cheap bound spares most poses the exact one.
                if bone.load.gap(&world.old, new) > stray.distance.size || !new.is_finite() {
                    stray.distance.raise(largest_gap(&bone.load, &world.old, new), time);
                }
                stray.turn.raise(largest_turn(world.old.matrix3, new.matrix3), time);
            }
            worlds.push(world);
        }
    }
    strays
}

/// A transform by the old curves, and by each reading of the new.
#[derive(Clone, Copy)]
struct Transforms {
    old: DAffine3,
    new: [DAffine3; READINGS],
}

impl Transforms {
    /// From a bone to the one above it.
    fn local(bone: &Bone, curves: [Option<CurvePair>; 3], time: f64) -> Self {
        if curves.iter().all(Option::is_none) {
            let old = bone.parent.to_bone * bone.local;
            return Self { old, new: [old; READINGS] };
        }
        let sample = |property: usize, rest: DVec4| {
            let both =
                |pair: CurvePair| [pair.old, pair.new].map(|curve| curve.sample(time).into());
            curves[property].map_or([rest; 2], both)
        };
        let translations = sample(0, bone.rest.translation.extend(0.0));
        let rotations = sample(1, bone.rest.rotation.into());
        let scales = sample(2, bone.rest.scale.extend(0.0));
        let [old, new] = rotations.map(|rotation| {
            DMat3::from_quat(rotation.try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4))
        });
        let [old_square, new_square] = rotations.map(DVec4::length_squared);
        let excess = (new_square - old_square) / old_square.max(f64::MIN_POSITIVE);
        let transform = |side: usize, rotation: DMat3| {
            let linear = rotation.mul_diagonal_scale(scales[side].truncate());
            bone.parent.to_bone
                * DAffine3::from_mat3_translation(linear, translations[side].truncate())
        };
        Self { old: transform(0, old), new: readings(new, excess).map(|new| transform(1, new)) }
    }

    fn then(&self, local: &Self) -> Self {
        let new = std::array::from_fn(|reading| self.new[reading] * local.new[reading]);
        Self { old: self.old * local.old, new }
    }
}

/// The furthest apart that two transforms put a point of a box, which is at one of its corners.
fn largest_gap(load: &Bounds, old: &DAffine3, new: &DAffine3) -> f64 {
    let (linear, shift) = (new.matrix3 - old.matrix3, new.translation - old.translation);
    let gap = |corner: usize| {
        let side =
            |axis: usize| if corner >> axis & 1 == 0 { load.low[axis] } else { load.high[axis] };
        (linear * DVec3::new(side(0), side(1), side(2)) + shift).length()
    };
    (0..8).map(gap).max_by(f64::total_cmp).unwrap_or_default()
}

/// The angle of the turn from one frame to the other, and no less than that of any one axis.
fn largest_turn(old: DMat3, new: DMat3) -> f64 {
    let squares = [0, 1, 2].map(|axis| {
        old.col(axis).normalize_or_zero().distance_squared(new.col(axis).normalize_or_zero())
    });
    // For a small turn, the three axes' squared chords add up to twice the squared angle.
    squares.into_iter().fold(squares.iter().sum::<f64>() / 2.0, f64::max).sqrt()
}
