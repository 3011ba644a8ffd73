//! Where each node stands, and which nodes can never move apart.

use glam::{DAffine3, Vec3};
use meshtwin_core::geometry::{Trs, has_shear};
use meshtwin_core::grouping::{OrderedSet, grouped};
use meshtwin_document::{Document, Kind, Object, Skin, Slot, names};
use meshtwin_report::Reason;
use rustc_hash::FxHashMap;

use super::identity::labels::has_other_extension;
use crate::budget::Motion;
use crate::index::{IndexVec, Lookup, NodeId, RootId, SceneSetId, filled};
use crate::options::KeepRules;
use crate::scene::{local_transform, node_trs};

oxc_index::define_index_type! { struct TransformId = u32; }

const IDENTITY: TransformId = TransformId::from_raw_unchecked(0);
/// The static root of the nodes that no scene shows.
const NO_SCENE: RootId = RootId::from_raw_unchecked(0);

/// A frame in which parts stand still and are shown or hidden together, so they can be drawn as one.
pub(crate) struct StaticRoot {
    /// The node that it stands in. Without one, it stands in the world.
    pub node: Option<NodeId>,
    /// Where it stands there, if it is turned to be square with its parts.
    pub frame: Option<Box<Trs>>,
    pub world: DAffine3,
    pub scene_set: SceneSetId,
}

/// A node's place in the hierarchy.
#[derive(Clone, Copy)]
pub(crate) struct NodeState {
    pub root: RootId,
    to_root: TransformId,
    /// Why the node must stay a node.
    pub pin: Option<Reason>,
    /// Whether the user has asked for that, whatever other reason there is.
    pub is_kept: bool,
    /// The node itself or its nearest ancestor with a name.
    pub named_by: Option<NodeId>,
    /// `None` unless it or an ancestor is animated.
    pub motion: Option<Motion>,
}

const UNPLACED: NodeState = NodeState {
    root: NO_SCENE,
    to_root: IDENTITY,
    pin: None,
    is_kept: false,
    named_by: None,
    motion: None,
};

pub(crate) struct Hierarchy {
    pub nodes: IndexVec<NodeId, NodeState>,
    /// From nodes' coordinates to those of their static roots. Baked parts share their parent's.
    transforms: IndexVec<TransformId, DAffine3>,
    pub roots: IndexVec<RootId, StaticRoot>,
    /// Each distinct list of the scenes that show a top-level node.
    pub scene_sets: IndexVec<SceneSetId, Vec<usize>>,
}

impl Hierarchy {
    pub fn new(document: &Document, kept: &KeepRules) -> Self {
        let tops = document.scenes().iter().enumerate().flat_map(|(index, scene)| {
            scene.nodes.iter().map(move |&node| (NodeId::from_raw(node), index))
        });
        // The first static roots are the worlds, one for each set of scenes.
        let mut scene_sets = OrderedSet::from_iter([Vec::new()]);
        let world_of: FxHashMap<NodeId, RootId> = grouped(tops)
            .into_iter()
            .map(|(node, scenes)| (node, RootId::new(scene_sets.insert_full(scenes).0)))
            .collect();
        let scene_sets: IndexVec<SceneSetId, _> = scene_sets.into_iter().collect();
        let world = |scene_set| StaticRoot {
            node: None,
            frame: None,
            world: DAffine3::IDENTITY,
            scene_set,
        };
        let mut this = Self {
            nodes: filled(UNPLACED, document.nodes().len()),
            transforms: filled(DAffine3::IDENTITY, 1),
            roots: scene_sets.indices().map(world).collect(),
            scene_sets,
        };

        let motions = own_motions(document);
        let mut root_at = FxHashMap::default();
        for node in document.top_down() {
            let local = local_transform(document.node(node));
            let mut state = match document.parent(node) {
                Some(parent) => this.standing_under(parent, local, &mut root_at),
                None => NodeState {
                    root: world_of.get(&node).copied().unwrap_or(NO_SCENE),
                    to_root: this.number(local, IDENTITY),
                    ..UNPLACED
                },
            };
            state.is_kept = kept.keeps(document.node(node));
            state.pin = pin(document, node, state.is_kept);
            if !document.node(node).name.is_empty() {
                state.named_by = Some(node);
            }
            if let Some(&own) = motions.get(&node) {
                state.motion = Some(state.motion.unwrap_or(Motion::RIGID).then(own));
            }
            this.nodes[node] = state;
        }
        this
    }

    fn standing_under(
        &mut self,
        parent: NodeId,
        local: DAffine3,
        root_at: &mut FxHashMap<NodeId, RootId>,
    ) -> NodeState {
        let above = self.nodes[parent];
        let to_root = self.to_root(parent) * local;
        // An instance cannot shear, but a batch under the stretched parent can.
        if above.pin.is_none() && !has_shear(to_root.matrix3) {
            return NodeState { to_root: self.number(to_root, above.to_root), ..above };
        }
        let root = *root_at.entry(parent).or_insert_with(|| {
            let (world, scene_set) = (self.world(parent), self.roots[above.root].scene_set);
            self.roots.push(StaticRoot { node: Some(parent), frame: None, world, scene_set })
        });
        NodeState { root, to_root: self.number(local, IDENTITY), ..above }
    }

    /// Moves static roots into other frames. Every node stays where it is in the world.
    pub fn reframe(&mut self, frames: IndexVec<RootId, Option<Trs>>) {
        let mut renumbered = FxHashMap::default();
        for state in &mut self.nodes {
            let Some(frame) = &frames[state.root] else { continue };
            let old = state.to_root;
            state.to_root = *renumbered.entry((state.root, old)).or_insert_with(|| {
                self.transforms.push(frame.matrix().inverse() * self.transforms[old])
            });
        }
        for (root, frame) in self.roots.iter_mut().zip(frames) {
            root.world *= frame.map_or(DAffine3::IDENTITY, |frame| frame.matrix());
            root.frame = frame.map(Box::new);
        }
    }

    /// The index of a transform: `likely` if it is that one, or else a new one.
    fn number(&mut self, transform: DAffine3, likely: TransformId) -> TransformId {
        if transform == self.transforms[likely] { likely } else { self.transforms.push(transform) }
    }

    /// From a node's coordinates to those of its static root.
    pub fn to_root(&self, node: NodeId) -> DAffine3 {
        self.transforms[self.nodes[node].to_root]
    }

    /// From a node's coordinates to the world's, at rest.
    pub fn world(&self, node: NodeId) -> DAffine3 {
        self.roots[self.nodes[node].root].world * self.to_root(node)
    }

    /// The most that animation does to the scale of any joint of a skin.
    pub fn motion_of_joints(&self, skin: &Skin) -> Motion {
        let motions =
            skin.joints.iter().filter_map(|&joint| self.nodes[NodeId::from_raw(joint)].motion);
        motions.fold(Motion::RIGID, |most, motion| Motion {
            growth: most.growth.max(motion.growth),
            anisotropy: most.anisotropy.max(motion.anisotropy),
        })
    }

    /// The node's own name, else its nearest named ancestor's, else its mesh's.
    pub fn name<'d>(&self, document: &'d Document, node: NodeId) -> &'d str {
        match (self.nodes[node].named_by, document.mesh_of(node)) {
            (Some(named), _) => &document.node(named).name,
            (None, Some(mesh)) => &document.mesh(mesh).name,
            (None, None) => "",
        }
    }

    pub fn scene_set_of(&self, node: NodeId) -> SceneSetId {
        self.roots[self.nodes[node].root].scene_set
    }

    pub fn scenes_of(&self, root: RootId) -> &[usize] {
        &self.scene_sets[self.roots[root].scene_set]
    }

    pub fn is_in_scene(&self, root: RootId, scene: Option<usize>) -> bool {
        scene.is_some_and(|scene| self.scenes_of(root).binary_search(&scene).is_ok())
    }
}

/// Why a node must stay a node, if it must.
fn pin(document: &Document, id: NodeId, is_kept: bool) -> Option<Reason> {
    let node = document.node(id);
    let extensions = Object::of(node.extensions);
    if document.is_animated(Kind::Node, id.index()) || extensions.text(names::VISIBILITY).is_some()
    {
        Some(Reason::Animated)
    } else if is_kept {
        Some(Reason::Kept)
    } else if document.is_linked(Kind::Node, id.index()) {
        Some(Reason::Linked)
    } else {
        has_other_extension(document, node.extensions, &[names::LIGHTS])
            .then_some(Reason::Extension)
    }
}

/// For each animated node, what its own channels do to its scale.
fn own_motions(document: &Document) -> FxHashMap<NodeId, Motion> {
    /// A key that flattens a part altogether counts as this.
    const MOST_ANISOTROPY: f32 = 1e3;
    let (mut motions, mut known) = (FxHashMap::default(), FxHashMap::default());
    for animation in document.animations() {
        for channel in &animation.channels {
            let Some((index, path)) = &channel.target else { continue };
            let Some(node) = document.nodes().get(*index as usize) else { continue };
            let motion = motions.entry(NodeId::from_raw(*index)).or_insert(Motion::RIGID);
            let Some(sampler) = animation.samplers.get(channel.sampler as usize) else { continue };
            if path != "scale" || document.format(sampler.output).width() != 3 {
                continue;
            }
            let is_cubic = sampler.interpolation.as_deref() == Some("CUBICSPLINE");
            // Many channels may share their keys.
            let keys = known
                .entry((sampler.output, is_cubic))
                .or_insert_with(|| ScaleKeys::of(document, sampler.output, is_cubic));
            let at_rest = node_trs(node).scale.abs().as_vec3();
            let anisotropy = keys.anisotropy(Vec3::ONE).max(keys.anisotropy(at_rest));
            motion.growth = motion.growth.max((keys.largest / at_rest).max_element());
            motion.anisotropy = motion.anisotropy.max(anisotropy.min(MOST_ANISOTROPY));
        }
    }
    motions
}

/// The extremes of some keys of a scale.
#[derive(Default)]
struct ScaleKeys {
    largest: Vec3,
    /// For each axis, the largest ratio of the three to it.
    ratios: [Vec3; 3],
}

impl ScaleKeys {
    fn of(document: &Document, slot: Slot, is_cubic: bool) -> Self {
        let (keys, mut this) = (document.floats(slot), Self::default());
        // A cubic spline has a tangent on each side of each value.
        let values = keys.iter().skip(is_cubic.into()).step_by(if is_cubic { 3 } else { 1 });
        for scale in values.map(|key| Vec3::from_slice(key).abs()).filter(|scale| scale.is_finite())
        {
            this.largest = this.largest.max(scale);
            for (ratios, along) in this.ratios.iter_mut().zip(scale.to_array()) {
                *ratios = ratios.max(scale / along.max(f32::MIN_POSITIVE));
            }
        }
        this
    }

    /// The most that any key stretches something whose scale is `from`.
    fn anisotropy(&self, from: Vec3) -> f32 {
        let along = |axis: usize| (self.ratios[axis] * from[axis] / from).max_element();
        along(0).max(along(1)).max(along(2))
    }
}
