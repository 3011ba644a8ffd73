//! Finds what a codec would spoil. Meshopt keeps each triangle and its winding, but may start it at
//! another corner. Draco also reorders triangles and vertices.

use gltf_json::mesh::Mode;
use rustc_hash::FxHashSet;

use crate::json::{Object, Raw};
use crate::model::Model;
use crate::model::extensions::names;
use crate::model::schema::Slot;

/// Any other extension on a mesh or a primitive may count corners, as edge visibility, n-gon
/// encoding and `EXT_mesh_manifold` do.
const INDIFFERENT_TO_ORDER: [&str; 5] =
    ["KHR_xmp_json_ld", names::DRACO, names::MESH_FEATURES, names::METADATA, names::VARIANTS];

/// Whether an extension of a mesh or a primitive means the same in any order of its vertices.
pub(super) fn is_indifferent_to_order(model: &Model, name: &str) -> bool {
    INDIFFERENT_TO_ORDER.contains(&name) || model.extensions.labels.contains(name)
}

/// The lists of indices that must keep their exact order.
pub(crate) fn ordered_indices(model: &Model) -> FxHashSet<Slot> {
    let counts_corners = |extensions: Option<Raw>| {
        // An outline names vertices, and not corners.
        Object::of(extensions)
            .keys()
            .any(|name| name != names::OUTLINE && !is_indifferent_to_order(model, name))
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
