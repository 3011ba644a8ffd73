//! Every place where one glTF object refers to another.
//!
//! A path runs from the owner to an index. `*` is any element, `?` any member, and `@name` is short
//! for `extensions/name`.

use crate::model::kind::Kind::{self, *};
use crate::model::roles::Role::{self, *};

pub(super) type Rule = (&'static str, Kind, Role);

/// The references that an object of `owner` holds, or the root if there is no owner.
pub(super) fn rules(owner: Option<Kind>) -> &'static [Rule] {
    match owner {
        None => ROOT,
        Some(Scene) => &[("nodes/*", Node, Child)],
        Some(Node) => NODE,
        Some(Skin) => &[
            ("inverseBindMatrices", Accessor, Data),
            ("joints/*", Node, Moved),
            ("skeleton", Node, Moved),
        ],
        Some(Animation) => &[
            ("channels/*/target/node", Node, Moved),
            // The pointer itself says what kind of object it means.
            ("channels/*/target/@KHR_animation_pointer/pointer", Node, Pointer),
            ("samplers/*/input", Accessor, Data),
            ("samplers/*/output", Accessor, Data),
        ],
        Some(Mesh) => MESH,
        Some(Material) => &[
            ("pbrMetallicRoughness/baseColorTexture/index", Texture, Link),
            ("pbrMetallicRoughness/metallicRoughnessTexture/index", Texture, Link),
            ("normalTexture/index", Texture, Link),
            ("occlusionTexture/index", Texture, Link),
            ("emissiveTexture/index", Texture, Link),
            ("@MSFT_lod/ids/*", Material, Link),
        ],
        Some(Texture) => &[("sampler", Sampler, Link), ("source", Image, Link)],
        Some(Image) => &[("bufferView", BufferView, Link)],
        Some(Accessor) => &[
            ("bufferView", BufferView, Data),
            ("sparse/indices/bufferView", BufferView, Link),
            ("sparse/values/bufferView", BufferView, Link),
        ],
        Some(BufferView) => &[
            ("buffer", Buffer, Data),
            ("@EXT_meshopt_compression/buffer", Buffer, Data),
            ("@KHR_meshopt_compression/buffer", Buffer, Data),
        ],
        Some(Camera | Sampler | Buffer) => &[],
    }
}

const NODE: &[Rule] = &[
    ("children/*", Node, Child),
    ("mesh", Mesh, Drawn),
    ("camera", Camera, Link),
    ("skin", Skin, Link),
    ("@EXT_mesh_gpu_instancing/attributes/?", Accessor, Data),
    ("@MSFT_lod/ids/*", Node, Link),
    ("@MAXAR_mesh_variants/mappings/*/mesh", Mesh, Link),
    ("@VRMC_node_constraint/constraint/*/source", Node, Link),
];

#[rustfmt::skip]
const MESH: &[Rule] = &[
    ("primitives/*/attributes/?", Accessor, Vertices),
    ("primitives/*/targets/*/?", Accessor, Vertices),
    ("primitives/*/indices", Accessor, Indices),
    ("primitives/*/material", Material, Drawn),
    ("primitives/*/@KHR_materials_variants/mappings/*/material", Material, Link),
    ("primitives/*/@KHR_draco_mesh_compression/bufferView", BufferView, Link),
    ("primitives/*/@CESIUM_primitive_outline/indices", Accessor, Link),
    ("primitives/*/@CESIUM_tile_edges/left", Accessor, Link),
    ("primitives/*/@CESIUM_tile_edges/bottom", Accessor, Link),
    ("primitives/*/@CESIUM_tile_edges/right", Accessor, Link),
    ("primitives/*/@CESIUM_tile_edges/top", Accessor, Link),
    ("primitives/*/@EXT_mesh_primitive_edge_visibility/visibility", Accessor, Link),
    ("primitives/*/@EXT_mesh_primitive_edge_visibility/silhouetteNormals", Accessor, Link),
    ("primitives/*/@EXT_mesh_primitive_edge_visibility/material", Material, Link),
    ("primitives/*/@EXT_mesh_primitive_edge_visibility/lineStrings/*/indices", Accessor, Link),
    ("primitives/*/@EXT_mesh_primitive_edge_visibility/lineStrings/*/material", Material, Link),
    ("@EXT_mesh_primitive_restart/primitiveGroups/*/indices", Accessor, Link),
    ("@EXT_mesh_manifold/manifoldPrimitive/attributes/?", Accessor, Link),
    ("@EXT_mesh_manifold/manifoldPrimitive/indices", Accessor, Link),
    ("@EXT_mesh_manifold/mergeIndices", Accessor, Link),
    ("@EXT_mesh_manifold/mergeValues", Accessor, Link),
];

#[rustfmt::skip]
const ROOT: &[Rule] = &[
    ("scene", Scene, Link),
    ("@EXT_structural_metadata/propertyTables/*/properties/?/values", BufferView, Link),
    ("@EXT_structural_metadata/propertyTables/*/properties/?/arrayOffsets", BufferView, Link),
    ("@EXT_structural_metadata/propertyTables/*/properties/?/stringOffsets", BufferView, Link),
    ("@EXT_structural_metadata/propertyTables/*/extras/meshtwinNodes/?", Node, Listed),
    ("@EXT_feature_metadata/featureTables/?/properties/?/bufferView", BufferView, Link),
    ("@EXT_feature_metadata/featureTables/?/properties/?/arrayOffsetBufferView", BufferView, Link),
    ("@EXT_feature_metadata/featureTables/?/properties/?/stringOffsetBufferView", BufferView, Link),
    ("@EXT_lights_ies/lights/*/bufferView", BufferView, Link),
    ("@NV_materials_mdl/modules/*/bufferView", BufferView, Link),
    ("@NV_materials_mdl/bsdfMeasurements/*/bufferView", BufferView, Link),
    ("@VRM/humanoid/humanBones/*/node", Node, Link),
    ("@VRM/firstPerson/firstPersonBone", Node, Link),
    ("@VRM/firstPerson/meshAnnotations/*/mesh", Mesh, Link),
    ("@VRM/blendShapeMaster/blendShapeGroups/*/binds/*/mesh", Mesh, Link),
    // Each names the root of a chain that swings.
    ("@VRM/secondaryAnimation/boneGroups/*/bones/*", Node, Subtree),
    ("@VRM/secondaryAnimation/boneGroups/*/center", Node, Link),
    ("@VRM/secondaryAnimation/colliderGroups/*/node", Node, Link),
    ("@VRMC_vrm/humanoid/humanBones/?/node", Node, Link),
    ("@VRMC_vrm/firstPerson/meshAnnotations/*/node", Node, Link),
    ("@VRMC_vrm/expressions/preset/?/morphTargetBinds/*/node", Node, Link),
    ("@VRMC_vrm/expressions/custom/?/morphTargetBinds/*/node", Node, Link),
    ("@VRMC_vrm/expressions/preset/?/materialColorBinds/*/material", Material, Link),
    ("@VRMC_vrm/expressions/custom/?/materialColorBinds/*/material", Material, Link),
    ("@VRMC_vrm/expressions/preset/?/textureTransformBinds/*/material", Material, Link),
    ("@VRMC_vrm/expressions/custom/?/textureTransformBinds/*/material", Material, Link),
    ("@VRMC_springBone/colliders/*/node", Node, Link),
    ("@VRMC_springBone/springs/*/joints/*/node", Node, Link),
    ("@VRMC_springBone/springs/*/center", Node, Link),
    ("@VRMC_vrm_animation/humanoid/humanBones/?/node", Node, Link),
    ("@VRMC_vrm_animation/expressions/preset/?/node", Node, Link),
    ("@VRMC_vrm_animation/expressions/custom/?/node", Node, Link),
    ("@VRMC_vrm_animation/lookAt/node", Node, Link),
];

/// The places where an object belongs, besides those that the rules lead through.
#[rustfmt::skip]
pub(super) fn other_objects(owner: Option<Kind>) -> &'static [&'static str] {
    match owner {
        None => &[
            "asset",
            "@KHR_lights_punctual/lights/*/spot",
            "@KHR_materials_variants/variants/*",
            "@KHR_xmp_json_ld/packets/*",
            "@EXT_structural_metadata/schema/classes/?/properties/?",
            "@EXT_structural_metadata/schema/enums/?/values/*",
            "@EXT_structural_metadata/propertyAttributes/*/properties/?",
            "@EXT_structural_metadata/propertyTextures/*/properties/?",
        ],
        Some(Node) => &["@EXT_instance_features/featureIds/*"],
        Some(Camera) => &["perspective", "orthographic"],
        Some(Mesh) => &[
            "primitives/*/@KHR_draco_mesh_compression/attributes",
            "primitives/*/@EXT_mesh_features/featureIds/*/texture",
        ],
        Some(Material) => &[
            "@KHR_materials_anisotropy/~Texture",
            "@KHR_materials_clearcoat/~Texture",
            "@KHR_materials_diffuse_transmission/~Texture",
            "@KHR_materials_iridescence/~Texture",
            "@KHR_materials_pbrSpecularGlossiness/~Texture",
            "@KHR_materials_sheen/~Texture",
            "@KHR_materials_specular/~Texture",
            "@KHR_materials_transmission/~Texture",
            "@KHR_materials_volume/~Texture",
        ],
        _ => &[],
    }
}

/// The members that glTF defines and that no rule leads into, for the objects that an edit may drop.
/// Each list comes with the path to its object.
pub(super) fn plain_members(
    owner: Option<Kind>,
) -> &'static [(&'static str, &'static [&'static str])] {
    const ACCESSOR: &[&str] =
        &["byteOffset", "componentType", "count", "max", "min", "name", "normalized", "type"];
    match owner {
        Some(Node) => &[("", &["matrix", "name", "rotation", "scale", "translation", "weights"])],
        Some(Mesh) => &[("", &["name", "weights"]), ("primitives/*", &["mode"])],
        Some(Accessor) => &[("", ACCESSOR)],
        Some(BufferView) => &[("", &["byteLength", "byteOffset", "byteStride", "name", "target"])],
        Some(Buffer) => &[("", &["byteLength", "name", "uri"])],
        _ => &[],
    }
}

/// Extensions that refer to objects without naming an index: one object, or all of a kind.
pub(crate) const IMPLICIT: &[(&str, Kind, Option<usize>)] = &[
    ("GODOT_single_root", Node, Some(0)),
    // Its list of material properties runs parallel to the materials.
    ("VRM", Material, None),
    // Its pointers are computed at run time.
    ("KHR_interactivity", Node, None),
    ("KHR_interactivity", Material, None),
];

/// A place in the root that holds the URI of a file, other than a buffer or an image.
pub(crate) struct FilePlace {
    /// The path to the object with the URI.
    pub holder: &'static str,
    pub key: &'static str,
    /// A member that must give the file's path once the file is embedded.
    pub path_key: Option<&'static str>,
}

const fn file(holder: &'static str, key: &'static str) -> FilePlace {
    FilePlace { holder, key, path_key: None }
}

pub(super) const FILE_PLACES: &[FilePlace] = &[
    file("@EXT_structural_metadata", "schemaUri"),
    file("@EXT_feature_metadata", "schemaUri"),
    file("@EXT_lights_ies/lights/*", "uri"),
    file("@KHR_audio/audio/*", "uri"),
    file("@KHR_audio/sources/*", "uri"),
    file("@KHR_audio_emitter/audio/*", "uri"),
    file("@NV_materials_mdl/bsdfMeasurements/*", "uri"),
    FilePlace { path_key: Some("modulePath"), ..file("@NV_materials_mdl/modules/*", "uri") },
];
