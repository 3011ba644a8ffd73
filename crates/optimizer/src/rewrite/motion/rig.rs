//! The nodes that move, as a forest of their own, with how far each may stray.

use glam::{DAffine3, DVec3};
use meshtwin_core::geometry::{Bounds, Trs, largest_stretch};
use meshtwin_document::{Object, names};
use meshtwin_rounding::Quantity;
use rustc_hash::FxHashMap;

use super::curves::Curves;
use super::{loads, morphs};
use crate::budget::{self, shares};
use crate::index::{IndexVec, Lookup, NodeId, filled};
use crate::scene::{Scene, local_transform, node_trs};

pub(super) struct Rig {
    /// Each comes after its parent.
    pub bones: Vec<Bone>,
    /// For each node, the nearest bone at or above it, and the transform from the node to that bone.
    pub mounts: IndexVec<NodeId, Mount>,
    /// For each node whose morph weights are animated, what they may do.
    pub morphed: FxHashMap<NodeId, MorphLever>,
}

#[derive(Clone, Copy)]
pub(super) struct Mount {
    pub bone: Option<usize>,
    /// Without a bone, it leads to the world.
    pub to_bone: DAffine3,
}

/// A joint, or a node whose transform is animated.
pub(super) struct Bone {
    /// Where its parent node is mounted.
    pub parent: Mount,
    pub children: Vec<usize>,
    /// The outermost bone above it, or itself.
    pub top: usize,
    /// Its properties where a clip leaves them alone.
    pub rest: Trs,
    /// Its transform where a clip sets none of them.
    pub local: DAffine3,
    /// From its frame to the world, at rest.
    pub world: DAffine3,
    /// A box in its own frame around its origin and all that it carries, however that is morphed.
    pub load: Bounds,
    /// A box in the world, at rest, that is no larger than that of all it and its descendants carry.
    pub extent: Bounds,
    /// How far a point of its load may stray.
    pub limit: f64,
    /// The least limit of it and its descendants. It is zero above a camera or a light, which show
    /// the smallest turn across the whole picture.
    pub least_limit: f64,
}

#[derive(Clone, Copy)]
pub(super) struct MorphLever {
    /// The most that a point moves in the world if every weight changes by 1.
    pub reach: f64,
    /// How far the errors of the weights may move a point.
    pub limit: f64,
}

impl Rig {
    /// No point may stray by more than `most`.
    pub fn new(scene: &Scene, curves: &Curves, most: f64) -> Self {
        let mut rig = Self::unloaded(scene, curves);
        let skin_radii = loads::add(scene, &mut rig);
        for bone in (0..rig.bones.len()).rev() {
            if let Some(parent) = rig.bones[bone].parent.bone {
                rig.bones[parent].extent = rig.bones[parent].extent.union(rig.bones[bone].extent);
            }
        }
        rig.morphed = morphs::levers(scene, curves, most);
        let share =
            shares::MOTION - if rig.morphed.is_empty() { 0.0 } else { shares::MORPH_WEIGHTS };
        for (bone, skin_radius) in skin_radii.into_iter().enumerate() {
            let radius = rig.bones[rig.bones[bone].top].extent.half().length().min(skin_radius);
            let limit = share * budget::for_motion(radius).min(most);
            (rig.bones[bone].limit, rig.bones[bone].least_limit) = (limit, limit);
        }
        for (node, mount) in scene.document.nodes().iter().zip(&rig.mounts) {
            let has_light = || Object::of(node.extensions).text(names::LIGHTS).is_some();
            if let Some(bone) = mount.bone.filter(|_| node.camera.is_some() || has_light()) {
                rig.bones[bone].least_limit = 0.0;
            }
        }
        for bone in (0..rig.bones.len()).rev() {
            if let Some(parent) = rig.bones[bone].parent.bone {
                let least = rig.bones[parent].least_limit.min(rig.bones[bone].least_limit);
                rig.bones[parent].least_limit = least;
            }
        }
        rig
    }

    fn unloaded(scene: &Scene, curves: &Curves) -> Self {
        let document = scene.document;
        let mut moves: IndexVec<NodeId, bool> = filled(false, document.nodes().len());
        let animated = curves.targets().filter(|&(_, quantity)| quantity != Quantity::Weights);
        let joints = document.skins().iter().flat_map(|skin| &skin.joints).copied();
        for node in animated.map(|(node, _)| node).chain(joints.map(NodeId::from_raw)) {
            moves[node] = true;
        }
        let in_world = Mount { bone: None, to_bone: DAffine3::IDENTITY };
        let mut mounts: IndexVec<NodeId, Mount> = filled(in_world, moves.len());
        let mut bones = Vec::<Bone>::new();
        for node in document.top_down() {
            let parent = document.parent(node).map_or(in_world, |parent| mounts[parent]);
            let (local, index) = (local_transform(document.node(node)), bones.len());
            if !moves[node] {
                mounts[node] = Mount { to_bone: parent.to_bone * local, ..parent };
                continue;
            }
            mounts[node] = Mount { bone: Some(index), ..in_world };
            if let Some(parent) = parent.bone {
                bones[parent].children.push(index);
            }
            bones.push(Bone {
                parent,
                children: Vec::new(),
                top: parent.bone.map_or(index, |parent| bones[parent].top),
                rest: node_trs(document.node(node)),
                local,
                world: scene.hierarchy.world(node),
                load: Bounds::of([DVec3::ZERO]),
                extent: Bounds::of([]),
                limit: 0.0,
                least_limit: 0.0,
            });
        }
        Self { bones, mounts, morphed: FxHashMap::default() }
    }

    /// A bone and those above it.
    pub fn chain(&self, bone: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(bone), |&bone| self.bones[bone].parent.bone)
    }

    /// About how far a point moves for a gap of 1 in a bone's curve, going by the pose at rest.
    pub fn lever(&self, bone: usize, quantity: Quantity) -> f64 {
        let Bone { parent, world, extent, .. } = &self.bones[bone];
        if quantity == Quantity::Translation {
            let above = parent.bone.map_or(DAffine3::IDENTITY, |parent| self.bones[parent].world);
            return largest_stretch(above.matrix3 * parent.to_bone.matrix3);
        }
        if extent.is_empty() {
            return 0.0;
        }
        ((extent.centre() - world.translation).abs() + extent.half()).length()
    }
}
