//! What morph targets can do to a mesh, and their rounding.

use glam::{DVec3, Vec3};
use meshtwin_core::Deviation;
use meshtwin_document::{Document, Floats, NewAccessor, Primitive, Slot, Type, Usage};
use meshtwin_rounding::{MorphOffsets, Quantity, round_morphs};
use rustc_hash::{FxHashMap, FxHashSet};

use super::curves::Curves;
use super::rig::MorphLever;
use crate::budget::{self, shares};
use crate::index::{Lookup, MeshId, NodeId};
use crate::rewrite::staying::{Roundable, StayingMesh};
use crate::scene::{Part, Scene};

const POSITIONS: Usage = Usage::Vertices(u8::MAX - 1);
const DIRECTIONS: Usage = Usage::Vertices(u8::MAX - 3);
/// A direction that a target all but cancels counts as this long.
const SHORTEST_DIRECTION: f64 = 1.0 / 64.0;

/// The most by which any morph target is multiplied, and at least 1. glTF sets no limit.
pub(in crate::rewrite) fn largest_weight(document: &Document) -> f64 {
    let of_meshes = document.meshes().iter().map(|mesh| &mesh.weights);
    let at_rest = of_meshes.chain(document.nodes().iter().map(|node| &node.weights));
    let samplers = document.animations().iter().flat_map(|animation| &animation.samplers);
    let outputs = samplers.map(|sampler| sampler.output);
    let scalars: FxHashSet<Slot> =
        outputs.filter(|&slot| document.format(slot).shape == Type::Scalar).collect();
    let keys = scalars.into_iter().flat_map(|slot| document.floats(slot).data);
    let keys = keys.map(|&weight| f64::from(weight));
    at_rest.flatten().flatten().copied().chain(keys).map(f64::abs).fold(1.0, f64::max)
}

/// The sum, over a mesh's targets, of the furthest that each moves a vertex.
pub(super) fn reach(document: &Document, mesh: MeshId) -> f64 {
    let mut longest = Vec::new();
    for primitive in &document.mesh(mesh).primitives {
        longest.resize(longest.len().max(primitive.targets.len()), 0.0);
        for (longest, target) in longest.iter_mut().zip(&primitive.targets) {
            let offsets =
                target.get("POSITION").into_iter().flat_map(|slot| document.floats(slot).iter());
            *longest = offsets.map(|offset| vector(offset).length()).fold(*longest, f64::max);
        }
    }
    longest.iter().sum()
}

/// For each part whose weights are animated, what they may do. No point may stray by more than `most`.
pub(super) fn levers(scene: &Scene, curves: &Curves, most: f64) -> FxHashMap<NodeId, MorphLever> {
    let document = scene.document;
    let of_weights = curves.targets().filter(|&(_, quantity)| quantity == Quantity::Weights);
    let morphed: FxHashSet<NodeId> = of_weights.map(|(node, _)| node).collect();
    let mut reaches = FxHashMap::default();
    let lever = |part: &Part| {
        let motion = match document.node(part.node).skin {
            Some(skin) => Some(scene.hierarchy.motion_of_joints(&document.skins()[skin as usize])),
            None => scene.hierarchy.nodes[part.node].motion,
        };
        let growth = motion.map_or(1.0, |motion| motion.growth.into());
        let stored = *reaches.entry(part.mesh).or_insert_with(|| reach(document, part.mesh));
        let reach = stored * part.budget.mesh_to_world.distance * growth;
        let limit = shares::MORPH_WEIGHTS * budget::for_motion(part.budget.radius()).min(most);
        (part.node, MorphLever { reach, limit })
    };
    let parts = scene.parts.iter().filter(|part| morphed.contains(&part.node) && part.has_budget());
    parts.map(lever).collect()
}

/// Rounds the targets of a mesh, which are applied at no more than `weight`. Returns their accessors,
/// and what their errors add up to in the units of the mesh.
pub(in crate::rewrite) fn round_targets(
    document: &Document,
    mesh: &StayingMesh,
    roundable: &Roundable,
    weight: f64,
) -> (Vec<(Slot, NewAccessor)>, Deviation) {
    let primitives = &document.mesh(mesh.id).primitives;
    let sets = || primitives.iter().flat_map(|primitive| &primitive.targets);
    // An accessor in two roles would need the finer step of both, and is too rare to be worth it.
    let (mut roles, mut ambiguous) = (FxHashMap::default(), FxHashSet::default());
    for (name, slot) in sets().flat_map(|target| target.iter()) {
        if *roles.entry(slot).or_insert(name) != name {
            ambiguous.insert(slot);
        }
    }
    let attributes = primitives.iter().flat_map(|primitive| primitive.attributes.iter());
    ambiguous.extend(attributes.map(|(_, slot)| slot));

    let (mut accessors, mut deviation) = (Vec::new(), Deviation::default());
    for name in ["POSITION", "NORMAL", "TANGENT"] {
        let (is_position, mut slots) = (name == "POSITION", Vec::new());
        let offsets_of = |primitive: &Primitive| {
            let may_round = |slot: &Slot| {
                !ambiguous.contains(slot)
                    && document.format(*slot).shape == Type::Vec3
                    && roundable.includes(mesh.id, primitive, *slot)
            };
            let base = document.floats(primitive.attributes.get(name)?);
            let own = primitive.targets.iter().filter_map(|target| target.get(name));
            let first = slots.len();
            slots.extend(own.filter(may_round));
            let targets: Vec<Floats> =
                slots[first..].iter().map(|&slot| document.floats(slot)).collect();
            let gain = |(vertex, base): (usize, &[f32])| match is_position {
                true => weight,
                false => weight / shortest_direction(vector(base), &targets, vertex),
            };
            let gains =
                (!targets.is_empty()).then(|| base.iter().enumerate().map(gain).collect())?;
            Some(MorphOffsets { targets, gains })
        };
        let offsets: Vec<MorphOffsets> = primitives.iter().filter_map(offsets_of).collect();
        let limit = if is_position { mesh.limit.distance } else { mesh.limit.angle.into() };
        let Some(rounded) = round_morphs(&offsets, shares::MORPH_TARGETS * limit) else { continue };
        let usage = if is_position { POSITIONS } else { DIRECTIONS };
        let accessor = |filtered| NewAccessor::filtered(usage, Type::Vec3, filtered);
        accessors.extend(slots.into_iter().zip(rounded.targets.into_iter().map(accessor)));
        if is_position {
            deviation.distance = rounded.error;
        } else {
            deviation.angle = deviation.angle.max(rounded.error as f32);
        }
    }
    (accessors, deviation)
}

/// The least length that a normal or tangent has on the way to any one target. An error turns a short
/// direction further than a long one.
fn shortest_direction(base: DVec3, targets: &[Floats], vertex: usize) -> f64 {
    let on_the_way = |offset: DVec3| {
        let share = -base.dot(offset) / offset.length_squared().max(f64::MIN_POSITIVE);
        (base + offset * share.clamp(0.0, 1.0)).length()
    };
    let offsets = targets.iter().filter_map(|target| target.get(vertex)).map(vector);
    offsets.map(on_the_way).fold(1.0, f64::min).max(SHORTEST_DIRECTION)
}

/// The first three numbers, or zero if there are fewer.
fn vector(numbers: &[f32]) -> DVec3 {
    numbers.first_chunk().map_or(DVec3::ZERO, |&numbers| Vec3::from_array(numbers).into())
}
