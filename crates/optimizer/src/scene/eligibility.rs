//! Decides which parts may be changed at all.

use meshtwin_core::AttributeKind;
use meshtwin_core::geometry::Bounds;
use meshtwin_document::{
    ComponentType, Document, Kind, Mesh, Object, Primitive, Slot, Type, names,
};
use meshtwin_report::Reason;
use rayon::prelude::*;

use super::hierarchy::Hierarchy;
use super::identity::labels::has_other_extension;
use super::primitives::{attribute_kind, core_primitive};
use super::range::{LARGEST_NUMBER, SMALLEST_RADIUS, is_sound, is_too_large};
use crate::index::{IndexVec, Lookup, MeshId, NodeId};

/// Extensions that mean the same when a node's mesh moves to a child.
const HARMLESS_ON_NODES: [&str; 5] = [
    names::LIGHTS,
    names::VISIBILITY,
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_xmp_json_ld",
];

/// Extensions of primitives that mean the same as long as the vertices keep their order.
const BY_VERTEX_ORDER: [&str; 8] = [
    names::DRACO,
    names::VARIANTS,
    names::MESH_FEATURES,
    names::METADATA,
    names::OUTLINE,
    "CESIUM_tile_edges",
    "EXT_mesh_primitive_edge_visibility",
    "FB_ngon_encoding",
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
    } else if has_other_extension(document, node.extensions, &HARMLESS_ON_NODES) {
        Some(Reason::Extension)
    } else if document.is_linked(Kind::Node, id.index()) {
        Some(Reason::Linked)
    } else if is_too_large(world) || is_too_large(hierarchy.to_root(id)) {
        Some(Reason::NotFinite)
    } else {
        // Its radius, and so its bound, says nothing about the directions that it has lost.
        (!is_sound(&world)).then_some(Reason::Collapsed)
    }
}

/// What is known of a mesh before any node draws it.
pub(super) struct MeshVerdict {
    /// Empty unless its faces are sound.
    pub bounds: Bounds,
    /// Why it must be left alone.
    pub obstacle: Option<Reason>,
}

pub(super) fn judge_meshes(document: &Document) -> IndexVec<MeshId, MeshVerdict> {
    let is_blocked = document.blocking_extension().is_some();
    let verdict = |(index, mesh): (usize, &Mesh)| {
        if is_blocked {
            return MeshVerdict {
                bounds: Bounds::EMPTY,
                obstacle: Some(Reason::BlockingExtension),
            };
        }
        let bounds = match mesh.primitives.is_empty() {
            true => Err(Reason::UnusualData),
            false => (mesh.primitives.iter()).try_fold(Bounds::EMPTY, |all, primitive| {
                Ok(all.union(primitive_bounds(document, primitive)?))
            }),
        };
        let bounds = bounds.and_then(|bounds| match bounds.half().length() {
            radius if radius > 0.0 && radius < SMALLEST_RADIUS => Err(Reason::UnusualData),
            _ => Ok(bounds),
        });
        let obstacle = mesh_obstacle(document, index, mesh).or(bounds.err());
        MeshVerdict { bounds: bounds.unwrap_or(Bounds::EMPTY), obstacle }
    };
    document.meshes().par_iter().enumerate().map(verdict).collect::<Vec<_>>().into()
}

fn mesh_obstacle(document: &Document, index: usize, mesh: &Mesh) -> Option<Reason> {
    if has_other_extension(document, mesh.extensions, &[]) {
        Some(Reason::Extension)
    } else if document.is_linked(Kind::Mesh, index) || document.is_animated(Kind::Mesh, index) {
        Some(Reason::Linked)
    } else {
        mesh.primitives.iter().find_map(|primitive| primitive_obstacle(document, primitive))
    }
}

fn primitive_obstacle(document: &Document, primitive: &Primitive) -> Option<Reason> {
    if !primitive.targets.is_empty() {
        Some(Reason::Morphed)
    } else if Object::of(primitive.extensions).text(names::MESH_FEATURES).is_some() {
        Some(Reason::HasFeatureIds)
    } else {
        has_other_extension(document, primitive.extensions, &[names::DRACO, names::VARIANTS])
            .then_some(Reason::Extension)
    }
}

/// Whether a part that is left alone may still have its numbers rounded where they are, and lose
/// attributes that nothing reads: whether all that depends on it depends only on its vertex order.
pub(super) fn allows_changing_in_place(document: &Document, node: NodeId, mesh: MeshId) -> bool {
    let on_node = [&HARMLESS_ON_NODES[..], &[names::INSTANCING, names::INSTANCE_FEATURES]].concat();
    let has_feature_texture = |primitive: &Primitive| {
        let extensions = Object::of(primitive.extensions);
        let texts = [names::MESH_FEATURES, names::METADATA].map(|name| extensions.text(name));
        texts.into_iter().flatten().any(|text| text.contains("exture"))
    };
    let is_plain = |primitive: &Primitive| {
        !has_other_extension(document, primitive.extensions, &BY_VERTEX_ORDER)
            && !has_feature_texture(primitive)
    };
    document.shared_node().is_none()
        && !has_other_extension(document, document.node(node).extensions, &on_node)
        && !has_other_extension(document, document.mesh(mesh).extensions, &[])
        && !document.is_linked(Kind::Node, node.index())
        && !document.is_linked(Kind::Mesh, mesh.index())
        && document.mesh(mesh).primitives.iter().all(is_plain)
}

fn primitive_bounds(document: &Document, primitive: &Primitive) -> Result<Bounds, Reason> {
    if !primitive.attributes.iter().all(|(name, slot)| is_comparable(document, name, slot))
        || primitive.indices.is_some_and(|slot| document.is_unusual(slot))
    {
        return Err(Reason::UnusualData);
    }
    let faces =
        core_primitive(document, primitive, |_| false).filter(|faces| faces.face_count() > 0);
    let faces = faces.ok_or(Reason::UnusualData)?;
    if let Some(tangents) = primitive.attributes.get("TANGENT").map(|slot| document.floats(slot)) {
        // A handedness of NaN has no sign to carry over.
        let has_no_sign =
            |vertex: u32| tangents.get(vertex as usize).is_some_and(|tangent| tangent[3].is_nan());
        if faces.corners().any(has_no_sign) {
            return Err(Reason::UnusualData);
        }
    }
    faces
        .bounds()
        .filter(|bounds| bounds.reach().max_element() <= LARGEST_NUMBER)
        .ok_or(Reason::NotFinite)
}

/// Matching works on floats, which cannot tell all 32-bit integers apart.
pub(super) fn is_comparable(document: &Document, name: &str, slot: Slot) -> bool {
    let format = document.format(slot);
    let has_its_shape = match attribute_kind(name) {
        AttributeKind::Normal => format.shape == Type::Vec3,
        AttributeKind::Tangent => format.shape == Type::Vec4,
        AttributeKind::Uv => format.shape == Type::Vec2,
        _ => matches!(format.shape, Type::Scalar | Type::Vec2 | Type::Vec3 | Type::Vec4),
    };
    has_its_shape && format.component != ComponentType::U32 && !document.is_unusual(slot)
}
