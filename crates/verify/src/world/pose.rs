//! Where the nodes of one side stand, and the parts that they draw there.

use std::sync::Arc;

use glam::{DAffine3, DMat4, DQuat, DVec3, Mat4, Vec3, Vec4};
use meshtwin_document::{Attributes, Floats, Object, Skin, names};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::moving_nodes::{AnimationPair, ModelNode, MovingNodes};
use super::part::{DrawnPart, Joint, Skinning};
use crate::geometry::{Trs, local_transform};
use crate::model::{AnimatedProperty, CheckedModel, MorphWeights, digest, moments_of};
use crate::sides::Side;

/// The instance attributes that have a meaning of their own.
const TRANSFORM_ATTRIBUTES: [&str; 3] = ["TRANSLATION", "ROTATION", "SCALE"];
const INSTANCE_COLOUR: &str = "_COLOR_0";

pub(crate) struct Pose<'a> {
    moving: &'a MovingNodes<'a>,
    /// The transforms that are not those at rest, by the node's number.
    transforms: FxHashMap<usize, Trs>,
    /// Whether everything is given in the frame of the moving node that carries it.
    is_relative: bool,
    /// For each model that has skins, the joints of each.
    skins: FxHashMap<usize, Vec<Arc<[Joint]>>>,
}

/// A node as one path from a root reaches it.
#[derive(Clone, Copy)]
pub(crate) struct PlacedNode<'a> {
    pub node: ModelNode<'a>,
    pub world: DAffine3,
    /// The number of the nearest moving node on the path.
    pub carrier: Option<usize>,
    /// A digest of what on the path hides the node or may. It is 0 if nothing does.
    pub hiding: u64,
}

impl<'a> Pose<'a> {
    pub fn at_rest(moving: &'a MovingNodes<'a>, models: &'a [CheckedModel<'a>]) -> Self {
        Self::new(moving, models, FxHashMap::default(), false)
    }

    /// With each moving node at the origin, so that its parts show where they lie on it.
    pub fn relative(moving: &'a MovingNodes<'a>, models: &'a [CheckedModel<'a>]) -> Self {
        Self::new(moving, models, FxHashMap::default(), true)
    }

    /// With each node at the largest scale that the original ever gives it. What is too small to
    /// compare at rest shows here. `None` if no scale is animated.
    pub fn grown(
        moving: &'a MovingNodes<'a>,
        models: &'a [CheckedModel<'a>],
        side: Side,
    ) -> Option<Self> {
        let (mut transforms, mut largest_of_curves) = (FxHashMap::default(), FxHashMap::default());
        for (&(number, property), curves) in
            moving.animations.iter().flat_map(|animation| &animation.curves)
        {
            let (AnimatedProperty::Scale, Some(curve)) = (property, &curves.old) else { continue };
            let nodes = moving.transformed.pairs[number];
            let largest = largest_of_curves.entry((nodes.old.model.ordinal, curve.id));
            let largest = largest.or_insert_with(|| {
                let scales = moments_of([curve]).into_iter().map(|time| curve.vector(time).abs());
                scales.fold(DVec3::ZERO, DVec3::max)
            });
            let transform = transforms.entry(number).or_insert_with(|| Trs {
                scale: nodes.old.transform_at_rest().scale.abs(),
                ..nodes[side].transform_at_rest()
            });
            transform.scale = transform.scale.max(*largest);
        }
        (!transforms.is_empty()).then(|| Self::new(moving, models, transforms, false))
    }

    pub fn animated(
        moving: &'a MovingNodes<'a>,
        models: &'a [CheckedModel<'a>],
        side: Side,
        animation: &AnimationPair,
        time: f64,
    ) -> Self {
        let targets =
            animation.curves.keys().filter(|(_, property)| *property != AnimatedProperty::Weights);
        let transform = |number: usize| moving.transform_at(side, number, animation, time);
        let transforms = targets.map(|&(number, _)| (number, transform(number))).collect();
        Self::new(moving, models, transforms, false)
    }

    fn new(
        moving: &'a MovingNodes<'a>,
        models: &'a [CheckedModel<'a>],
        transforms: FxHashMap<usize, Trs>,
        is_relative: bool,
    ) -> Self {
        let mut this = Self { moving, transforms, is_relative, skins: FxHashMap::default() };
        for model in models.iter().filter(|model| !model.document.skins().is_empty()) {
            let mut worlds = vec![DAffine3::IDENTITY; model.document.nodes().len()];
            for placed in this.nodes(model, model.roots()) {
                worlds[placed.node.index as usize] = placed.world;
            }
            let skins = model.document.skins().iter().map(|skin| this.joints(model, skin, &worlds));
            let skins = skins.collect();
            this.skins.insert(model.ordinal, skins);
        }
        this
    }

    fn joints(
        &self,
        model: &'a CheckedModel<'a>,
        skin: &Skin,
        worlds: &[DAffine3],
    ) -> Arc<[Joint]> {
        let binds = skin.inverse_bind_matrices.map(|slot| model.document.floats(slot));
        let joint = |(place, &index): (usize, &u32)| {
            let bind = binds.and_then(|matrices| matrices.get(place)?.try_into().ok());
            let bind =
                bind.map_or(DMat4::IDENTITY, |columns| Mat4::from_cols_array(columns).as_dmat4());
            let number = self.moving.transformed.number(ModelNode { model, index });
            let matrix = worlds[index as usize] * DAffine3::from_mat4(bind);
            Joint::new(number.expect("every joint is a moving node"), matrix)
        };
        skin.joints.iter().enumerate().map(joint).collect()
    }

    /// These roots and everything below them, hidden or not, each after its parent.
    pub fn nodes(
        &self,
        model: &'a CheckedModel<'a>,
        roots: impl IntoIterator<Item = u32>,
    ) -> Vec<PlacedNode<'a>> {
        let node = ModelNode { model, index: 0 };
        let top = PlacedNode { node, world: model.placement, carrier: None, hiding: 0 };
        let mut nodes: Vec<_> = roots.into_iter().map(|root| self.below(&top, root)).collect();
        let mut next = 0;
        while let Some(&parent) = nodes.get(next) {
            let children = &model.node(parent.node.index).children;
            nodes.extend(children.iter().map(|&child| self.below(&parent, child)));
            next += 1;
        }
        nodes
    }

    fn below(&self, parent: &PlacedNode<'a>, index: u32) -> PlacedNode<'a> {
        let node = ModelNode { index, ..parent.node };
        let (stored, number) = (node.model.node(index), self.moving.transformed.number(node));
        let world = match number.map(|number| self.transforms.get(&number)) {
            Some(_) if self.is_relative => DAffine3::IDENTITY,
            Some(Some(transform)) => parent.world * transform.matrix(),
            _ => parent.world * local_transform(stored),
        };
        let extensions = Object::of(stored.extensions);
        let is_hidden = extensions.object(names::VISIBILITY).get("visible") == Some(false);
        let keys = node.model.keyframes.of_object("nodes", index as usize);
        let hiding = match (is_hidden, keys, node.model.levels_of_detail.get(&index)) {
            (false, None, None) => parent.hiding,
            own => digest((parent.hiding, own)),
        };
        PlacedNode { node, world, carrier: number.or(parent.carrier), hiding }
    }

    pub fn parts(&self, nodes: &[PlacedNode<'a>]) -> Vec<DrawnPart<'a>> {
        nodes.par_iter().flat_map_iter(|placed| self.parts_of(placed)).collect()
    }

    /// A skinned part of another pose, as it is in this one.
    pub fn reskinned(&self, part: &DrawnPart<'a>) -> DrawnPart<'a> {
        let mut posed = part.clone();
        posed.skinning =
            part.skinning.as_ref().map(|skinning| self.skinning(part.model, skinning.skin));
        posed
    }

    fn skinning(&self, model: &CheckedModel, skin: u32) -> Skinning {
        Skinning { skin, joints: self.skins[&model.ordinal][skin as usize].clone() }
    }

    fn parts_of(&self, placed: &PlacedNode<'a>) -> Vec<DrawnPart<'a>> {
        let ModelNode { model, index } = placed.node;
        let node = model.node(index);
        let Some(mesh) = node.mesh else { return Vec::new() };
        let mut part = DrawnPart::of_mesh(model, mesh).placed(placed.world);
        (part.name, part.node) = (placed.node.name(), Some(index));
        if let Some(weights) = &node.weights {
            part.weights = MorphWeights::Listed(weights);
        }
        let has_joints = part.primitives().iter().any(|primitive| primitive.has_joints());
        part.skinning = node.skin.filter(|_| has_joints).map(|skin| self.skinning(model, skin));
        // A skin takes the place of the node's own transform.
        part.carrier = placed.carrier.filter(|_| part.skinning.is_none());
        part.morph_number = self.moving.morphed.number(placed.node);
        part.hiding = placed.hiding;
        match node.instances() {
            Some(attributes) => instances(placed, &part, &attributes),
            None => vec![part],
        }
    }
}

fn instances<'a>(
    placed: &PlacedNode<'a>,
    batch: &DrawnPart<'a>,
    attributes: &Attributes,
) -> Vec<DrawnPart<'a>> {
    let ModelNode { model, index } = placed.node;
    let floats = |name: &str| Some(model.document.floats(attributes.get(name)?));
    let extensions = model.node(index).extensions;
    let ids =
        model.names.find_ids(extensions, names::INSTANCE_FEATURES, |name| attributes.get(name));
    let added_attribute = ids.as_ref().and_then(|ids| ids.added_attribute.as_deref());
    let is_custom = |name: &str| {
        !TRANSFORM_ATTRIBUTES.contains(&name)
            && name != INSTANCE_COLOUR
            && Some(name) != added_attribute
    };
    let custom = attributes.iter().filter(|(name, _)| is_custom(name));
    let custom: Vec<(&str, Floats)> =
        custom.map(|(name, slot)| (name, model.document.floats(slot))).collect();
    let [translations, rotations, scales] = TRANSFORM_ATTRIBUTES.map(floats);
    let colours = floats(INSTANCE_COLOUR);

    let count = attributes.iter().map(|(_, slot)| model.document.len(slot)).min().unwrap_or(0);
    let instance = |instance: usize| {
        let element = |floats: Option<Floats<'a>>| floats.and_then(|floats| floats.get(instance));
        let vector = |floats| Some(Vec3::from_array(element(floats)?.try_into().ok()?).as_dvec3());
        let quadruple = |floats| Some(Vec4::from_array(element(floats)?.try_into().ok()?));
        let own = Trs {
            translation: vector(translations).unwrap_or(DVec3::ZERO),
            rotation: quadruple(rotations)
                .map_or(DQuat::IDENTITY, |components| DQuat::from_vec4(components.into())),
            scale: vector(scales).unwrap_or(DVec3::ONE),
        };
        let mut part = batch.clone().placed(placed.world * own.matrix());
        let name = ids.as_ref().and_then(|ids| model.names.of_element(ids, instance as u32));
        part.name = name.unwrap_or(batch.name);
        part.is_in_batch = count > 1;
        part.row = ids.as_ref().and_then(|ids| ids.table_row(instance as u32));
        let opaque = || Some(vector(colours)?.as_vec3().extend(1.0));
        part.instance_colour = quadruple(colours).or_else(opaque).unwrap_or(Vec4::ONE);
        for &(name, values) in &custom {
            for number in element(Some(values)).unwrap_or_default() {
                part.instance_data = digest((part.instance_data, name, (number + 0.0).to_bits()));
            }
        }
        part
    };
    (0..count).map(instance).collect()
}
