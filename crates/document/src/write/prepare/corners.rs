//! Finds the indices that meshopt's triangle encoding would spoil. It keeps each triangle and its
//! winding, but may start it at another corner.

use gltf_json::mesh::Mode;
use rustc_hash::FxHashSet;

use crate::json::{Object, Raw};
use crate::model::Model;
use crate::model::extensions::names;
use crate::model::schema::Slot;

/// Any other extension on a mesh or a primitive may count corners, as edge visibility, n-gon
/// encoding and `EXT_mesh_manifold` do.
const INDIFFERENT_TO_CORNERS: [&str; 6] = [
    "CESIUM_primitive_outline",
    "KHR_xmp_json_ld",
    names::DRACO,
    names::MESH_FEATURES,
    names::METADATA,
    names::VARIANTS,
];

/// The lists of indices that must keep their exact order.
pub(crate) fn ordered_indices(model: &Model) -> FxHashSet<Slot> {
    let counts_corners = |extensions: Option<Raw>| {
        Object::of(extensions).keys().any(|name| {
            !INDIFFERENT_TO_CORNERS.contains(&name) && !model.extensions.labels.contains(name)
        })
    };
    let mut slots = FxHashSet::default();
    for mesh in &model.meshes {
        let mesh_counts_corners = counts_corners(mesh.extensions);
        let ordered = mesh.primitives.iter().filter(|primitive| {
            primitive.mode != Mode::Triangles
                || mesh_counts_corners
                || counts_corners(primitive.extensions)
        });
        slots.extend(ordered.filter_map(|primitive| primitive.indices));
    }
    slots
}
