//! Where a node draws its mesh, at rest.

use glam::{DAffine3, DQuat, DVec3, Mat4, Quat, Vec3};
use meshtwin_core::geometry::Trs;
use meshtwin_document::{Document, Node, Skin};

use super::hierarchy::Hierarchy;
use crate::index::{Lookup, NodeId};

/// The instance attribute that tints a batch's instances, in the viewers that know it.
pub(crate) const INSTANCE_COLOUR: &str = "_COLOR_0";

/// From the node's mesh to the world: once, or for each instance of a batch.
pub(crate) fn placements(document: &Document, hierarchy: &Hierarchy, id: NodeId) -> Vec<DAffine3> {
    let (node, world) = (document.node(id), hierarchy.world(id));
    if let Some(skin) = node.skin {
        // At rest a skin is usually in its bind pose, where all joints agree.
        let skin = &document.skins()[skin as usize];
        return vec![joint_transforms(document, hierarchy, skin).next().unwrap_or(world)];
    }
    instances(document, node).map_or(vec![world], |all| all.map(|own| world * own).collect())
}

/// The transform of each instance in the node's frame, if it is a batch.
pub(crate) fn instances(
    document: &Document,
    node: &Node,
) -> Option<impl Iterator<Item = DAffine3>> {
    let attributes = node.instances()?;
    let [translations, rotations, scales] = ["TRANSLATION", "ROTATION", "SCALE"]
        .map(|name| attributes.get(name).map(|slot| document.floats(slot)));
    let instance = move |index: usize| {
        let vector = |values: &[f32]| Vec3::from_slice(values).as_dvec3();
        let rotation = |values: &[f32]| Quat::from_slice(values).as_dquat();
        let own = Trs {
            translation: translations
                .and_then(|floats| floats.get(index))
                .map_or(DVec3::ZERO, vector),
            rotation: rotations
                .and_then(|floats| floats.get(index))
                .map_or(DQuat::IDENTITY, rotation),
            scale: scales.and_then(|floats| floats.get(index)).map_or(DVec3::ONE, vector),
        };
        own.matrix()
    };
    let count = attributes.iter().next().map_or(0, |(_, slot)| document.len(slot));
    Some((0..count).map(instance))
}

/// For each joint, from the skinned mesh to the world.
pub(super) fn joint_transforms(
    document: &Document,
    hierarchy: &Hierarchy,
    skin: &Skin,
) -> impl Iterator<Item = DAffine3> {
    let binds = skin.inverse_bind_matrices.map(|slot| document.floats(slot));
    skin.joints.iter().enumerate().map(move |(index, &joint)| {
        let bind = binds.and_then(|matrices| {
            Some(Mat4::from_cols_array(matrices.get(index)?.try_into().ok()?))
        });
        let bind = DAffine3::from_mat4(bind.unwrap_or(Mat4::IDENTITY).as_dmat4());
        hierarchy.world(NodeId::from_raw(joint)) * bind
    })
}
