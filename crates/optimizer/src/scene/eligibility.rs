//! Decides which parts may be changed at all.

use glam::DAffine3;
use meshtwin_core::AttributeKind;
use meshtwin_document::{ComponentType, Document, Kind, Object, Primitive, Slot, Type, names};
use rayon::prelude::*;

use super::hierarchy::Hierarchy;
use super::primitives::{attribute_kind, core_primitive, used_bounds};
use crate::index::{IndexVec, Lookup, MeshId, NodeId};
use crate::reason::Reason;
use crate::transform::{Bounds, anisotropy};

/// Positions and transforms are multiplied into 32-bit floats, and two factors of this size still
/// fit one.
const LARGEST_NUMBER: f64 = 1e18;

/// Extensions that mean the same when a node's mesh moves to a child.
const HARMLESS_ON_NODES: [&str; 5] = [
    names::LIGHTS,
    names::VISIBILITY,
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_xmp_json_ld",
];

pub(super) fn node_obstacle(
    document: &Document,
    hierarchy: &Hierarchy,
    id: NodeId,
) -> Option<Reason> {
    let node = document.node(id);
    let extensions = Object::of(node.extensions);
    let world = hierarchy.world(id);
    if document.shared_node().is_some() {
        Some(Reason::SharedNode)
    } else if node.skin.is_some() {
        Some(Reason::Skinned)
    } else if extensions.text(names::INSTANCING).is_some() {
        Some(Reason::AlreadyInstanced)
    } else if extensions.keys().any(|name| !HARMLESS_ON_NODES.contains(&name)) {
        Some(Reason::Extension)
    } else if document.is_linked(Kind::Node, id.index()) {
        Some(Reason::Linked)
    } else if is_too_large(world) || is_too_large(hierarchy.to_root(id)) {
        Some(Reason::NotFinite)
    } else {
        // Its radius, and so its bound, says nothing about the directions that it has lost.
        (!anisotropy(world.matrix3).is_finite()).then_some(Reason::Collapsed)
    }
}

/// The box around each mesh, or why it must be left alone.
pub(super) fn mesh_bounds(document: &Document) -> IndexVec<MeshId, Result<Bounds, Reason>> {
    let is_blocked = document.blocking_extension().is_some();
    let bounds = |(index, mesh): (usize, &meshtwin_document::Mesh)| {
        if is_blocked {
            Err(Reason::BlockingExtension)
        } else if !Object::of(mesh.extensions).is_empty() {
            Err(Reason::Extension)
        } else if document.is_linked(Kind::Mesh, index) || document.is_animated(Kind::Mesh, index) {
            Err(Reason::Linked)
        } else if mesh.primitives.is_empty() {
            Err(Reason::UnusualData)
        } else {
            let mut primitives = mesh.primitives.iter();
            primitives
                .try_fold(Bounds::EMPTY, |all, it| Ok(all.union(primitive_bounds(document, it)?)))
        }
    };
    document.meshes().par_iter().enumerate().map(bounds).collect::<Vec<_>>().into()
}

fn primitive_bounds(document: &Document, primitive: &Primitive) -> Result<Bounds, Reason> {
    let extensions = Object::of(primitive.extensions);
    if !primitive.targets.is_empty() {
        Err(Reason::Morphed)
    } else if extensions.text(names::MESH_FEATURES).is_some() {
        Err(Reason::HasFeatureIds)
    } else if extensions.keys().any(|name| name != names::DRACO && name != names::VARIANTS) {
        Err(Reason::Extension)
    } else if !primitive.attributes.iter().all(|(name, slot)| is_comparable(document, name, slot))
        || primitive.indices.is_some_and(|slot| document.is_unusual(slot))
    {
        Err(Reason::UnusualData)
    } else {
        let faces = core_primitive(document, primitive).filter(|it| it.face_count() > 0);
        used_bounds(&faces.ok_or(Reason::UnusualData)?)
            .filter(|bounds| bounds.reach().max_element() <= LARGEST_NUMBER)
            .ok_or(Reason::NotFinite)
    }
}

/// Matching works on floats, which cannot tell all 32-bit integers apart.
fn is_comparable(document: &Document, name: &str, slot: Slot) -> bool {
    let format = document.format(slot);
    let has_its_shape = match attribute_kind(name) {
        AttributeKind::Normal => format.shape == Type::Vec3,
        // A handedness of NaN has no sign to carry over.
        AttributeKind::Tangent => {
            format.shape == Type::Vec4 && document.floats(slot).iter().all(|it| !it[3].is_nan())
        }
        AttributeKind::Uv => format.shape == Type::Vec2,
        _ => matches!(format.shape, Type::Scalar | Type::Vec2 | Type::Vec3 | Type::Vec4),
    };
    has_its_shape && format.component != ComponentType::U32 && !document.is_unusual(slot)
}

/// Also true of one with NaN.
fn is_too_large(transform: DAffine3) -> bool {
    !transform.to_cols_array().iter().all(|number| number.abs() <= LARGEST_NUMBER)
}
