//! Fits the curves of one animation, and tightens them until its poses keep the bound.

use meshtwin_core::Deviation;
use meshtwin_core::grouping::{OrderedMap, grouped};
use meshtwin_document::names;
use meshtwin_rounding::{CurveBudget, FittedCurve, Quantity};
use rustc_hash::{FxHashMap, FxHashSet};

use super::curves::{Curves, SourceCurve};
use super::poses::{self, CurvePair, PosedBone, Stray, TURN_LIMIT, Tree};
use super::rig::Rig;
use crate::budget::{self, MORPH_WEIGHT};
use crate::index::NodeId;
use crate::options::Settings;
use crate::scene::Scene;

/// A curve that is to blame keeps this share of its tolerance.
const TIGHTENING: f64 = 0.75;
/// A curve is to blame if it does at least this share of what the worst of its chain does.
const BLAME: f64 = 0.6;
/// After this many rounds, every curve above a bone that still strays becomes exact.
const MOST_ROUNDS: usize = 16;
/// The properties of a transform, in the order of [`PosedBone::tracks`].
const TRANSFORM: [Quantity; 3] = [Quantity::Translation, Quantity::Rotation, Quantity::Scale];

pub(super) struct Clip<'c> {
    rig: &'c Rig,
    tracks: Vec<Track<'c>>,
    trees: Vec<Tree>,
    filters_rotations: bool,
    /// Some viewers ignore channels with pointers, so no one track can hold the length for them all.
    keeps_all_ends: bool,
}

pub(super) struct FittedClip {
    /// Each new curve, with the samplers that get it.
    pub curves: Vec<(Vec<usize>, FittedCurve)>,
    pub deviation: Deviation,
}

/// One curve, for all the clip's channels that share it.
struct Track<'c> {
    source: &'c SourceCurve,
    /// The samplers to change. There are none if the curve must stay as it is.
    samplers: Vec<usize>,
    tolerance: f64,
    /// The property's value at rest, on the first node that the curve drives.
    rest: Option<Vec<f64>>,
    /// For weights, the most that a point moves if each changes by 1.
    morph_reach: f64,
    fitted: Option<FittedCurve>,
}

impl<'c> Clip<'c> {
    pub fn new(
        scene: &Scene,
        rig: &'c Rig,
        curves: &'c Curves,
        animation: usize,
        settings: &Settings,
    ) -> Self {
        let mut tracks = OrderedMap::<usize, Track>::default();
        let mut drivers = OrderedMap::<usize, [Option<usize>; 3]>::default();
        // A sampler that also drives something of another kind must stay as it is.
        let (mut uses, mut mixed) = (FxHashMap::default(), FxHashSet::default());
        for channel in &curves.channels[animation] {
            let curve = channel.target.map(|(_, curve)| curve);
            if *uses.entry(channel.sampler).or_insert(curve) != curve {
                mixed.insert(channel.sampler);
            }
            let Some((node, curve)) = channel.target else { continue };
            let entry = tracks.entry(curve);
            let index = entry.index();
            let track = entry.or_insert_with(|| Track::new(&curves.all[curve]));
            track.drive(rig, node, channel.sampler);
            let quantity = track.source.curve.quantity();
            let property = TRANSFORM.iter().position(|&property| property == quantity);
            if let Some((bone, property)) = rig.mounts[node].bone.zip(property) {
                drivers.entry(bone).or_default()[property] = Some(index);
            }
        }
        let mut tracks: Vec<Track> = tracks.into_values().collect();
        for track in &mut tracks {
            if !track.source.may_change || track.samplers.iter().any(|place| mixed.contains(place))
            {
                track.samplers.clear();
            }
        }
        Self {
            rig,
            tracks,
            trees: trees(rig, &drivers),
            filters_rotations: settings.can.filter_rotation_keys,
            keeps_all_ends: scene.document.uses(names::ANIMATION_POINTER),
        }
    }

    /// About how many bones one measurement poses.
    pub fn pose_count(&self) -> usize {
        let of_tree = |tree: &Tree| {
            let sources = tracks_of(tree).into_iter().map(|track| self.tracks[track].source);
            let inputs: FxHashMap<_, _> =
                sources.map(|source| (source.input, source.curve.times().len())).collect();
            inputs.values().sum::<usize>().saturating_mul(tree.len())
        };
        let keys = self.tracks.iter().map(|track| track.source.curve.times().len());
        self.trees.iter().map(of_tree).chain(keys).fold(0, usize::saturating_add)
    }

    pub fn fit(mut self) -> FittedClip {
        (0..self.tracks.len()).for_each(|track| self.refit(track, self.keeps_all_ends));
        let moments_of = |tree: &Tree| {
            poses::moments(
                tracks_of(tree).into_iter().map(|track| &self.tracks[track].source.curve),
            )
        };
        let moments: Vec<Vec<f64>> = self.trees.iter().map(moments_of).collect();
        let mut strays = vec![Vec::new(); self.trees.len()];
        let mut changed: FxHashSet<usize> = (0..self.tracks.len()).collect();
        for round in 0.. {
            let curves: Vec<CurvePair> = self.tracks.iter().map(Track::curves).collect();
            let (is_last, mut blamed) = (round >= MOST_ROUNDS, FxHashSet::default());
            for ((tree, moments), strays) in self.trees.iter().zip(&moments).zip(&mut strays) {
                if tracks_of(tree).iter().any(|track| changed.contains(track)) {
                    *strays = poses::measure(self.rig, tree, &curves, moments);
                    for (place, stray) in strays.iter().enumerate() {
                        blamed.extend(self.to_blame(tree, place, stray, is_last));
                    }
                }
            }
            if blamed.is_empty() {
                break;
            }
            for &track in &blamed {
                self.tracks[track].tolerance *= if is_last { 0.0 } else { TIGHTENING };
                self.refit(track, self.keeps_all_ends);
            }
            changed = blamed;
        }
        self.keep_length();

        let mut deviation = Deviation::default();
        for stray in strays.iter().flatten() {
            deviation.distance = deviation.distance.max(stray.distance.size);
            deviation.angle = deviation.angle.max(stray.turn.size as f32);
        }
        deviation.distance += self.tracks.iter().map(Track::morph_error).fold(0.0, f64::max);
        let curves =
            self.tracks.into_iter().filter_map(|track| Some((track.samplers, track.fitted?)));
        FittedClip { curves: curves.collect(), deviation }
    }

    fn refit(&mut self, track: usize, keeps_end: bool) {
        let track = &mut self.tracks[track];
        let budget = CurveBudget {
            tolerance: track.tolerance,
            filters_rotations: self.filters_rotations,
            keeps_end,
            usual_value: track.rest.as_deref(),
        };
        if !track.samplers.is_empty() {
            track.fitted = budget.fit(&track.source.curve);
        }
    }

    /// A clip ends with its last key. If only constant curves had that one, one of them keeps it.
    fn keep_length(&mut self) {
        let end = self.tracks.iter().map(|track| track.curves().old.end()).fold(f32::MIN, f32::max);
        if !self.tracks.iter().any(|track| track.curves().new.end() == end)
            && let Some(track) =
                self.tracks.iter().position(|track| track.curves().old.end() == end)
        {
            self.refit(track, true);
        }
    }

    /// The tracks to tighten for the bone at this place of a tree. There are none if it keeps the bound.
    fn to_blame(&self, tree: &Tree, place: usize, stray: &Stray, takes_all: bool) -> Vec<usize> {
        let is_too_far = stray.distance.size > self.rig.bones[tree[place].bone].limit;
        if !is_too_far && stray.turn.size <= TURN_LIMIT {
            return Vec::new();
        }
        let time = if is_too_far { stray.distance.time } else { stray.turn.time };
        let mut effects = Vec::new();
        for place in std::iter::successors(Some(place), |&place| tree[place].parent) {
            let tracks = tree[place].tracks.into_iter().zip(TRANSFORM);
            for (track, quantity) in tracks.filter_map(|(track, quantity)| Some((track?, quantity)))
            {
                let CurvePair { old, new } = self.tracks[track].curves();
                let lever = match (is_too_far, quantity) {
                    (true, _) => self.rig.lever(tree[place].bone, quantity),
                    (false, Quantity::Translation) => 0.0,
                    (false, _) => 1.0,
                };
                if self.tracks[track].tolerance > 0.0 {
                    effects
                        .push((track, lever * quantity.gap(&old.sample(time), &new.sample(time))));
                }
            }
        }
        let worst = effects.iter().map(|&(_, effect)| effect).fold(0.0, f64::max);
        effects.retain(|&(_, effect)| takes_all || effect.is_nan() || effect >= BLAME * worst);
        effects.into_iter().map(|(track, _)| track).collect()
    }
}

impl<'c> Track<'c> {
    fn new(source: &'c SourceCurve) -> Self {
        let samplers = Vec::new();
        Self { source, samplers, tolerance: f64::MAX, rest: None, morph_reach: 0.0, fitted: None }
    }

    /// Narrows the tolerance to what this node allows.
    fn drive(&mut self, rig: &Rig, node: NodeId, sampler: usize) {
        self.samplers.push(sampler);
        let quantity = self.source.curve.quantity();
        let tolerance = match (quantity, rig.mounts[node].bone, rig.morphed.get(&node)) {
            (Quantity::Weights, _, Some(lever)) => {
                self.morph_reach = self.morph_reach.max(lever.reach);
                (lever.limit / lever.reach).min(MORPH_WEIGHT)
            }
            (Quantity::Weights, ..) | (_, None, _) => 0.0,
            (_, Some(bone), _) => {
                let rest = &rig.bones[bone].rest;
                self.rest.get_or_insert_with(|| match quantity {
                    Quantity::Translation => rest.translation.to_array().into(),
                    Quantity::Rotation => rest.rotation.to_array().into(),
                    _ => rest.scale.to_array().into(),
                });
                first_tolerance(rig, bone, quantity)
            }
        };
        self.tolerance = self.tolerance.min(if tolerance.is_finite() { tolerance } else { 0.0 });
    }

    fn curves(&self) -> CurvePair<'_> {
        let old = &self.source.curve;
        CurvePair { old, new: self.fitted.as_ref().map_or(old, |fitted| &fitted.curve) }
    }

    /// The most that the errors of its weights move a point.
    fn morph_error(&self) -> f64 {
        let gap = self.fitted.as_ref().map_or(0.0, |fitted| fitted.gap);
        if gap > 0.0 { gap * self.morph_reach } else { 0.0 }
    }
}

/// The tolerance at which a bone's curve alone would use the whole limit. The errors along a chain
/// seldom peak together, so most curves end far above an equal share.
fn first_tolerance(rig: &Rig, index: usize, quantity: Quantity) -> f64 {
    let (bone, lever) = (&rig.bones[index], rig.lever(index, quantity));
    let distance = bone.least_limit;
    if distance <= 0.0 {
        0.0
    } else if quantity != Quantity::Translation {
        (distance / lever).min(TURN_LIMIT)
    } else if bone.extent.is_empty() {
        distance / lever
    } else {
        // A small part of a large rig would otherwise shake by much of its own size.
        distance.min(budget::ceiling(bone.extent.half().length())) / lever
    }
}

/// The driven bones with their descendants and ancestors, by their outermost bone.
fn trees(rig: &Rig, drivers: &OrderedMap<usize, [Option<usize>; 3]>) -> Vec<Tree> {
    let (mut members, mut waiting) =
        (FxHashSet::default(), Vec::from_iter(drivers.keys().copied()));
    while let Some(bone) = waiting.pop() {
        if members.insert(bone) {
            waiting.extend(&rig.bones[bone].children);
        }
    }
    for &bone in drivers.keys() {
        for ancestor in rig.chain(bone).skip(1) {
            if !members.insert(ancestor) {
                break;
            }
        }
    }
    let mut members = Vec::from_iter(members);
    members.sort_unstable();
    let tree = |(_, bones): (usize, Vec<usize>)| {
        let posed = |&bone: &usize| PosedBone {
            bone,
            parent: rig.bones[bone]
                .parent
                .bone
                .and_then(|parent| bones.binary_search(&parent).ok()),
            tracks: drivers.get(&bone).copied().unwrap_or_default(),
        };
        bones.iter().map(posed).collect()
    };
    grouped(members.into_iter().map(|bone| (rig.bones[bone].top, bone)))
        .into_iter()
        .map(tree)
        .collect()
}

/// The distinct tracks that drive a tree.
fn tracks_of(tree: &Tree) -> Vec<usize> {
    let mut tracks: Vec<usize> = tree.iter().flat_map(|posed| posed.tracks).flatten().collect();
    tracks.sort_unstable();
    tracks.dedup();
    tracks
}
