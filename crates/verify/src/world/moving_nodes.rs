//! Finds, for each node that an animation or a skin can move, the same node on the other side.
//!
//! Both get one number. A face then agrees only with a face that moves with the same number, so
//! that motion can be compared node by node, without drawing the scene at every key.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::OrderedMap;
use crate::comparison::Change;
use crate::findings::Findings;
use crate::geometry::Trs;
use crate::model::{AnimatedProperty, CheckedModel, Curve, Name};
use crate::sides::{Both, Side};

#[derive(Clone, Copy)]
pub(crate) struct ModelNode<'a> {
    pub model: &'a CheckedModel<'a>,
    pub index: u32,
}

impl<'a> ModelNode<'a> {
    pub fn name(&self) -> &'a Name<'a> {
        self.model.names.of_node(self.index)
    }

    pub fn transform_at_rest(&self) -> Trs {
        Trs::of(self.model.node(self.index))
    }

    fn key(&self) -> (usize, u32) {
        (self.model.ordinal, self.index)
    }
}

/// Pairs of nodes. A pair's index is its number.
#[derive(Default)]
pub(crate) struct NodePairs<'a> {
    pub pairs: Vec<Both<ModelNode<'a>>>,
    numbers: FxHashMap<(usize, u32), usize>,
}

/// One animation of the original, with the curves that stand for it on the other side.
pub(crate) struct AnimationPair<'a> {
    /// Its index in the original.
    pub index: usize,
    pub length: f64,
    /// By the node's number and the property.
    pub curves: OrderedMap<(usize, AnimatedProperty), Both<Option<Curve<'a>>>>,
}

impl<'a> AnimationPair<'a> {
    pub fn curves_of(&self, number: usize, property: AnimatedProperty) -> Both<Option<&Curve<'a>>> {
        let curves = self.curves.get(&(number, property));
        Both::from_fn(|side| curves.and_then(|pair| pair[side].as_ref()))
    }
}

#[derive(Default)]
pub(crate) struct MovingNodes<'a> {
    /// Joints, and the nodes whose transforms are animated.
    pub transformed: NodePairs<'a>,
    /// The nodes whose morph weights are animated.
    pub morphed: NodePairs<'a>,
    pub animations: Vec<AnimationPair<'a>>,
}

impl<'a> MovingNodes<'a> {
    pub fn new(models: Both<&'a [CheckedModel<'a>]>) -> Result<Self, Findings> {
        let targets = |model: &'a CheckedModel<'a>, of_weights: bool| {
            let channels = model.keyframes.node_channels.iter();
            let chosen = channels.filter(move |channel| {
                (channel.property == AnimatedProperty::Weights) == of_weights
            });
            chosen.map(move |channel| ModelNode { model, index: channel.node })
        };
        let joints = |model: &'a CheckedModel<'a>| {
            let joints = model.document.skins().iter().flat_map(|skin| &skin.joints);
            joints.map(move |&index| ModelNode { model, index })
        };
        let transformed = models.map(|side| {
            side.iter().flat_map(move |model| targets(model, false).chain(joints(model)))
        });
        let morphed = models.map(|side| side.iter().flat_map(move |model| targets(model, true)));
        let mut this = Self {
            transformed: NodePairs::new(transformed)?,
            morphed: NodePairs::new(morphed)?,
            animations: Vec::new(),
        };
        this.animations = this.pair_animations(models)?;
        Ok(this)
    }

    /// The pairs that curves of this property are numbered by.
    pub fn driven_by(&self, property: AnimatedProperty) -> &NodePairs<'a> {
        if property == AnimatedProperty::Weights { &self.morphed } else { &self.transformed }
    }

    /// The transform of a node that an animation moves, on one side.
    pub fn transform_at(
        &self,
        side: Side,
        number: usize,
        animation: &AnimationPair,
        time: f64,
    ) -> Trs {
        let rest = self.transformed.pairs[number][side].transform_at_rest();
        let curve = |property: AnimatedProperty| animation.curves_of(number, property)[side];
        Trs {
            translation: curve(AnimatedProperty::Translation)
                .map_or(rest.translation, |curve| curve.vector(time)),
            rotation: curve(AnimatedProperty::Rotation)
                .map_or(rest.rotation, |curve| curve.rotation(time)),
            scale: curve(AnimatedProperty::Scale).map_or(rest.scale, |curve| curve.vector(time)),
        }
    }

    /// A tile holds only some of the animations of its input, so their indices may differ. But
    /// the n-th animation to drive a property must be the n-th on both sides.
    fn pair_animations(
        &self,
        models: Both<&'a [CheckedModel<'a>]>,
    ) -> Result<Vec<AnimationPair<'a>>, Findings> {
        let is_one_file_each = models.old.len() == 1 && models.new.len() == 1;
        let mut animations = OrderedMap::<(usize, usize), AnimationPair>::default();
        let mut drivers = FxHashMap::<(usize, AnimatedProperty), Vec<(usize, usize)>>::default();
        let mut seen = FxHashMap::<(usize, AnimatedProperty), usize>::default();
        for side in Side::BOTH {
            let channels = |model: &'a CheckedModel<'a>| {
                model.keyframes.node_channels.iter().map(move |channel| (model, channel))
            };
            for (model, channel) in models[side].iter().flat_map(channels) {
                let node = ModelNode { model, index: channel.node };
                let Some(number) = self.driven_by(channel.property).number(node) else { continue };
                let target = (number, channel.property);
                let (original, index) = match side {
                    Side::Old => (model.ordinal, channel.animation),
                    Side::New if is_one_file_each => (models.old[0].ordinal, channel.animation),
                    Side::New => {
                        let count = seen.entry(target).or_default();
                        let driver = drivers.get(&target).and_then(|all| all.get(*count));
                        *count += 1;
                        *driver.ok_or_else(|| Findings::of(node.name(), Change::Motion))?
                    }
                };
                let animation = animations.entry((original, index)).or_insert_with(|| {
                    let length = model.keyframes.lengths[channel.animation];
                    AnimationPair { index, length, curves: OrderedMap::default() }
                });
                let curves = animation.curves.entry(target).or_default();
                match side {
                    Side::Old => {
                        curves.old = Some(channel.curve);
                        drivers.entry(target).or_default().push((original, index));
                    }
                    Side::New => curves.new = Some(channel.curve),
                }
            }
        }
        Ok(animations.into_values().collect())
    }
}

impl<'a> NodePairs<'a> {
    /// Pairs the nodes by name if both sides have the same names, and otherwise in their order.
    fn new(nodes: Both<impl Iterator<Item = ModelNode<'a>>>) -> Result<Self, Findings> {
        let in_order = nodes.map(|nodes| {
            let mut known = FxHashSet::default();
            nodes.filter(|node| known.insert(node.key())).collect::<Vec<_>>()
        });
        let by_name = in_order.clone().map(|mut nodes| {
            nodes.sort_by_key(|node| node.name().digest);
            nodes
        });
        let names = by_name
            .as_ref()
            .map(|nodes| nodes.iter().map(|node| node.name().digest).collect::<Vec<_>>());
        if names.old.len() != names.new.len() {
            let longer = if names.old.len() > names.new.len() { Side::Old } else { Side::New };
            let is_extra = |node: &&ModelNode| {
                names[longer.other()].binary_search(&node.name().digest).is_err()
            };
            let extra = in_order[longer].iter().find(is_extra);
            return Err(Findings::of(
                extra.map_or(&Name::NONE, |node| node.name()),
                Change::Motion,
            ));
        }

        let Both { old, new } = if names.are_equal() { by_name } else { in_order };
        let mut pairs: Vec<_> =
            old.into_iter().zip(new).map(|(old, new)| Both { old, new }).collect();
        pairs.sort_by_key(|pair| pair.old.key());
        let numbered = pairs.iter().enumerate();
        let numbers = numbered
            .flat_map(|(number, pair)| [(pair.old.key(), number), (pair.new.key(), number)]);
        Ok(Self { numbers: numbers.collect(), pairs })
    }

    pub fn number(&self, node: ModelNode) -> Option<usize> {
        self.numbers.get(&node.key()).copied()
    }
}
