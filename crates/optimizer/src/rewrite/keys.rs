//! Rounds the keys of animations, so that they compress.
//!
//! The errors of all channels along a chain of nodes add up, so each gets an equal share of the
//! budget. A rotation or a scale moves a point by more the further it is from the node, so each
//! node's reach is bounded first, over all poses.

use glam::{DVec3, Mat4, Vec3, Vec4};
use meshtwin_core::Deviation;
use meshtwin_core::geometry::{Bounds, largest_stretch};
use meshtwin_core::grouping::OrderedMap;
use meshtwin_document::{
    ComponentType, Document, Edit, Filtered, NewAccessor, Sampler, Slot, Type, Usage,
};
use meshtwin_rounding::grid_step;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::budget::KEY_ANGLE;
use crate::index::{IndexVec, Lookup, NodeId, filled};
use crate::options::Settings;
use crate::scene::{Part, Scene, local_transform};

const VECTORS: Usage = Usage::Other(6);
const ROTATIONS: Usage = Usage::Other(7);
/// A quaternion whose components are each off by half a step turns by up to this many steps, and
/// if a viewer does not normalize it, it scales by as many again.
const TURN_PER_STEP: f64 = 4.0;
/// Validators want a unit quaternion.
const WIDEST_ROTATION_STEP: f64 = 1e-4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Property {
    Translation,
    Rotation,
    Scale,
}

struct NodeChannel<'c> {
    node: NodeId,
    /// `None` for anything else, which stays exact.
    property: Option<Property>,
    sampler: &'c Sampler,
}

/// The most that a node's own transform does, in any pose.
#[derive(Clone, Copy)]
struct Range {
    offset: f64,
    scale: f64,
    least_scale: f64,
    /// Which of its properties are animated.
    is_animated: [bool; 3],
}

impl Range {
    /// What some keys do, as a translation and as a scale.
    fn of_keys(document: &Document, slot: Slot) -> Self {
        let mut range =
            Self { offset: 0.0, scale: 0.0, least_scale: f64::MAX, is_animated: [false; 3] };
        for key in
            document.floats(slot).iter().map(|element| Vec3::from_slice(element).as_dvec3().abs())
        {
            range.offset = range.offset.max(key.length());
            range.scale = range.scale.max(key.max_element());
            range.least_scale = range.least_scale.min(key.min_element());
        }
        range
    }
}

/// Returns how far that may have moved and turned anything.
pub(super) fn round(scene: &Scene, settings: &Settings, edit: &mut Edit) -> Deviation {
    let (document, mut deviation) = (scene.document, Deviation::default());
    let channels = channels(document);
    let is_moving = |part: &&Part| {
        scene.hierarchy.nodes[part.node].motion.is_some() || document.node(part.node).skin.is_some()
    };
    let distance =
        scene.parts.iter().filter(is_moving).map(|part| part.budget.for_keys()).reduce(f64::min);
    let Some(distance) =
        distance.filter(|&distance| distance > 0.0 && settings.max_error.is_none())
    else {
        return deviation;
    };
    // A spline may swing past its keys, and an unknown extension may read them.
    let is_spline =
        |channel: &NodeChannel| channel.sampler.interpolation.as_deref() == Some("CUBICSPLINE");
    if channels.iter().any(is_spline) || document.unknown_extensions().next().is_some() {
        return deviation;
    }

    let ranges = ranges(document, &channels);
    let (reach, Chains { world_scale, longest }) =
        (reach(scene, &ranges), chains(document, &ranges));
    let (per_channel, angle) = (distance / longest, KEY_ANGLE / 2.0 / longest);
    let mut steps = OrderedMap::<Slot, f64>::default();
    for NodeChannel { node, property, sampler } in &channels {
        let parent_scale = document.parent(*node).map_or(1.0, |parent| world_scale[parent]);
        let step = match property {
            Some(Property::Translation) => grid_step(per_channel / parent_scale),
            Some(Property::Rotation) => {
                ((per_channel / (world_scale[*node] * reach[*node])).min(angle) / TURN_PER_STEP)
                    .min(WIDEST_ROTATION_STEP)
            }
            Some(Property::Scale) => {
                (per_channel / (parent_scale * reach[*node])).min(angle * ranges[*node].least_scale)
            }
            None => 0.0,
        };
        steps.entry(sampler.output).and_modify(|finest| *finest = finest.min(step)).or_insert(step);
    }
    let shared = slots_with_other_uses(document, &channels);
    for (slot, step) in
        steps.into_iter().filter(|(slot, step)| *step > 0.0 && !shared.contains(slot))
    {
        if let Some(accessor) = rounded(document, slot, step) {
            edit.replace_accessor(slot, accessor);
            (deviation.distance, deviation.angle) = (distance, KEY_ANGLE as f32);
        }
    }
    deviation
}

/// Rounding an accessor changes it for all its users.
fn slots_with_other_uses(document: &Document, channels: &[NodeChannel]) -> FxHashSet<Slot> {
    let mut slots: FxHashSet<Slot> = channels.iter().map(|channel| channel.sampler.input).collect();
    for instances in document.nodes().iter().filter_map(|node| node.instances()) {
        slots.extend(instances.iter().map(|(_, slot)| slot));
    }
    for primitive in document.meshes().iter().flat_map(|mesh| &mesh.primitives) {
        let sets = primitive.targets.iter().chain([&primitive.attributes]);
        slots.extend(sets.flat_map(|set| set.iter()).map(|(_, slot)| slot));
    }
    slots
}

/// The most by which any morph target is multiplied, and at least 1. glTF sets no limit.
pub(super) fn largest_morph_weight(document: &Document) -> f64 {
    let of_meshes = document.meshes().iter().map(|mesh| &mesh.weights);
    let at_rest = of_meshes.chain(document.nodes().iter().map(|node| &node.weights));
    let outputs = channels(document).into_iter().map(|channel| channel.sampler.output);
    let scalars: FxHashSet<Slot> =
        outputs.filter(|&slot| document.format(slot).shape == Type::Scalar).collect();
    let keys = scalars
        .into_iter()
        .flat_map(|slot| document.floats(slot).iter().map(|element| element[0].into()));
    at_rest.flatten().flatten().copied().chain(keys).map(f64::abs).fold(1.0, f64::max)
}

fn channels<'d>(document: &'d Document) -> Vec<NodeChannel<'d>> {
    let all = document.animations().iter().flat_map(|animation| {
        animation.channels.iter().filter_map(|channel| {
            let target = channel
                .target
                .as_ref()
                .filter(|target| (target.0 as usize) < document.nodes().len());
            let sampler = animation.samplers.get(channel.sampler as usize)?;
            let property = match (
                target.map(|target| target.1.as_str()),
                document.format(sampler.output).shape,
            ) {
                (Some("translation"), Type::Vec3) => Some(Property::Translation),
                (Some("rotation"), Type::Vec4) => Some(Property::Rotation),
                (Some("scale"), Type::Vec3) => Some(Property::Scale),
                _ => None,
            };
            Some(NodeChannel {
                node: NodeId::from_raw(target.map_or(0, |target| target.0)),
                property,
                sampler,
            })
        })
    });
    all.collect()
}

fn ranges(document: &Document, channels: &[NodeChannel]) -> IndexVec<NodeId, Range> {
    let at_rest = |node| {
        let local = local_transform(node);
        let (offset, scale) = (local.translation.length(), largest_stretch(local.matrix3));
        Range { offset, scale, least_scale: f64::MAX, is_animated: [false; 3] }
    };
    let mut ranges: IndexVec<NodeId, Range> = document.nodes().iter().map(at_rest).collect();
    // Many channels may share their keys.
    let mut known = FxHashMap::default();
    for channel in channels {
        let Some(property) = channel.property else { continue };
        let (range, slot) = (&mut ranges[channel.node], channel.sampler.output);
        range.is_animated[property as usize] = true;
        let keys = *known.entry(slot).or_insert_with(|| Range::of_keys(document, slot));
        match property {
            Property::Translation => range.offset = range.offset.max(keys.offset),
            Property::Rotation => {}
            Property::Scale => {
                range.scale = range.scale.max(keys.scale);
                range.least_scale = range.least_scale.min(keys.least_scale);
            }
        }
    }
    ranges
}

/// How far from each node, in its own units, the points that it moves can be.
fn reach(scene: &Scene, ranges: &IndexVec<NodeId, Range>) -> IndexVec<NodeId, f64> {
    let document = scene.document;
    let mut reach: IndexVec<NodeId, f64> = filled(0.0, ranges.len());
    let (weight, mut of_meshes) = (largest_morph_weight(document), FxHashMap::default());
    for part in &scene.parts {
        let bounds =
            *of_meshes.entry(part.mesh).or_insert_with(|| morphed_bounds(scene, part, weight));
        let Some(skin) = document.node(part.node).skin.map(|skin| &document.skins()[skin as usize])
        else {
            let to_node = scene.hierarchy.world(part.node).inverse();
            let drawn = scene
                .placements(part)
                .into_iter()
                .map(|placement| bounds.transformed(&(to_node * placement)));
            reach[part.node] =
                drawn.map(|bounds| bounds.reach().length()).fold(reach[part.node], f64::max);
            continue;
        };
        let binds = skin.inverse_bind_matrices.map(|slot| document.floats(slot));
        for (index, joint) in skin.joints.iter().map(|&joint| NodeId::from_raw(joint)).enumerate() {
            let bind = binds.and_then(|matrices| {
                Some(Mat4::from_cols_array(matrices.get(index)?.try_into().ok()?))
            });
            let bind = glam::DAffine3::from_mat4(bind.unwrap_or(Mat4::IDENTITY).as_dmat4());
            reach[joint] = reach[joint].max(bounds.transformed(&bind).reach().length());
        }
    }
    for node in document.top_down().rev() {
        if let Some(parent) = document.parent(node) {
            reach[parent] =
                reach[parent].max(ranges[node].offset + ranges[node].scale * reach[node]);
        }
    }
    reach
}

/// The box of a part's mesh with all its morph targets applied at once, at this weight.
fn morphed_bounds(scene: &Scene, part: &Part, weight: f64) -> Bounds {
    let document = scene.document;
    let longest = |slot: Slot| {
        let floats = document.floats(slot);
        floats.iter().flatten().fold(0.0, |most, &value| f64::from(value).abs().max(most))
    };
    let sums = document.mesh(part.mesh).primitives.iter().map(|primitive| {
        primitive
            .targets
            .iter()
            .filter_map(|target| target.get("POSITION"))
            .map(longest)
            .sum::<f64>()
            * weight
    });
    match scene.mesh_bounds[part.mesh] {
        bounds if bounds.is_empty() => Bounds::around(DVec3::ZERO, DVec3::ZERO),
        bounds => bounds.widened(sums.fold(0.0, f64::max)),
    }
}

struct Chains {
    /// The most that each node scales, with its ancestors.
    world_scale: IndexVec<NodeId, f64>,
    /// The most animated properties along any path from the top.
    longest: f64,
}

fn chains(document: &Document, ranges: &IndexVec<NodeId, Range>) -> Chains {
    let mut world_scale: IndexVec<NodeId, f64> = filled(1.0, ranges.len());
    let mut lengths: IndexVec<NodeId, usize> = filled(0, ranges.len());
    for node in document.top_down() {
        let (scale, length) =
            document.parent(node).map_or((1.0, 0), |parent| (world_scale[parent], lengths[parent]));
        world_scale[node] = scale * ranges[node].scale;
        lengths[node] =
            length + ranges[node].is_animated.iter().filter(|&&animated| animated).count();
    }
    Chains { world_scale, longest: lengths.iter().copied().fold(1, usize::max) as f64 }
}

/// `None` for keys that are rounded already, or that the filter cannot hold to this step.
fn rounded(document: &Document, slot: Slot, step: f64) -> Option<NewAccessor> {
    let (format, keys) = (document.format(slot), document.floats(slot));
    if format.component != ComponentType::F32
        || document.compressed_size(slot).is_some()
        || document.is_unusual(slot)
    {
        return None;
    }
    let (usage, filtered) = match format.shape {
        Type::Vec4 => (
            ROTATIONS,
            Filtered::floats(keys.iter().map(|key| [0, 1, 2, 3].map(|k| (key[k].into(), step)))),
        ),
        _ => (
            VECTORS,
            Filtered::floats(keys.iter().map(|key| [0, 1, 2].map(|k| (key[k].into(), step)))),
        ),
    };
    let is_close = |(stored, key): (&f32, &f32)| f64::from(stored - key).abs() <= step / 2.0;
    let all_close = filtered.decoded().iter().zip(keys.iter().flatten()).all(is_close);
    let may_reverse = format.shape == Type::Vec4 && has_half_turn(keys.iter(), step);
    (all_close && !may_reverse).then(|| NewAccessor::filtered(usage, format.shape, filtered))
}

/// A viewer turns the shorter way from one key to the next. Near a half turn, rounding by `step`
/// could make that the other way.
fn has_half_turn<'k>(keys: impl Iterator<Item = &'k [f32]>, step: f64) -> bool {
    let keys: Vec<Vec4> = keys.map(Vec4::from_slice).collect();
    keys.windows(2).any(|pair| f64::from(pair[0].dot(pair[1]).abs()) <= TURN_PER_STEP * step)
}
