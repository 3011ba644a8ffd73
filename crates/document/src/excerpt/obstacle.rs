//! Tells whether a model can be cut into excerpts.

use crate::model::Model;
use crate::model::extensions::{Declared, names};
use crate::model::kind::Kind;
use crate::model::roles::Role;

/// They describe the file as a whole, or hold indices that an excerpt does not follow.
const OF_THE_WHOLE_FILE: [&str; 6] = [
    "EXT_feature_metadata",
    "EXT_lights_image_based",
    "KHR_interactivity",
    "NV_materials_mdl",
    "VRM",
    "VRMC_vrm",
];

/// Why not, as a clause.
pub(crate) fn obstacle(model: &Model) -> Option<String> {
    let root = &model.objects.root;
    let is_linked = |&node: &usize| model.roles.has(Kind::Node, node, Role::Link);
    if let Some(name) = model.extensions.unknown.first() {
        Some(format!("the unknown extension {name} may refer to any of its objects"))
    } else if let Some(name) = OF_THE_WHOLE_FILE.iter().find(|name| Declared::Used.has(root, name))
    {
        Some(format!("{name} refers to objects all over it"))
    } else if let Some(node) = model.hierarchy.shared_node {
        Some(format!("{} has more than one parent", Kind::Node.at(node as usize)))
    } else if let Some(node) = (0..model.nodes.len()).find(is_linked) {
        Some(format!("an extension refers to {}", Kind::Node.at(node)))
    } else if !model.data.storage.linked_files.is_empty() {
        Some("an extension names another file".to_owned())
    } else {
        metadata_obstacle(model).map(str::to_owned)
    }
}

fn metadata_obstacle(model: &Model) -> Option<&'static str> {
    let extensions = model.objects.root.object("extensions");
    let metadata = extensions.object(names::METADATA);
    let primitives = model.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let mut of_primitives =
        primitives.filter_map(|primitive| primitive.extensions).map(|extensions| extensions.get());
    let has_id_texture =
        |text: &str| text.contains(names::MESH_FEATURES) && text.contains("\"texture\"");
    if metadata.text("propertyTables").is_some_and(|tables| tables.contains("meshtwinNodes")) {
        Some("meshtwin has optimized it already; tile the original")
    } else if metadata.text("propertyTextures").is_some() || of_primitives.any(has_id_texture) {
        Some("it keeps metadata in textures")
    } else {
        None
    }
}
