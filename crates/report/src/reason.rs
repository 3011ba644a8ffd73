//! Why more was not done for a part.

use serde::{Deserialize, Serialize};

use crate::Outcome;

/// Why a part was left alone, or was shared but not batched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "`Reason::description` says what each one means")]
pub enum Reason {
    BlockingExtension,
    SharedNode,
    Skinned,
    Morphed,
    AlreadyInstanced,
    HasFeatureIds,
    Extension,
    Linked,
    NotFinite,
    UnusualData,
    Collapsed,
    Unique,
    SearchLimit,
    NoGain,
    Animated,
    Kept,
    Blended,
    NotTriangles,
    Volume,
    UnknownMaterial,
    Sheared,
    NotInScene,
    ForeignSchema,
    FewCopies,
    NormalMap,
    Tangents,
    StretchedTangents,
    StretchedNormals,
    StretchedParent,
    MirroredDoubleSided,
    OffCentre,
    Outermost,
    OutermostMirrored,
}

impl Reason {
    /// The reason in words.
    pub fn description(self) -> &'static str {
        match self {
            Self::BlockingExtension => "the file depends on an unknown extension",
            Self::SharedNode => "the file has a node with several parents",
            Self::Skinned => "skinned",
            Self::Morphed => "has morph targets",
            Self::AlreadyInstanced => "already a batch",
            Self::HasFeatureIds => "already has feature IDs",
            Self::Extension => "carries an extension that may depend on its vertices or its frame",
            Self::Linked => "an extension refers to its node or mesh",
            Self::NotFinite => "has positions that are NaN, infinite or huge",
            Self::UnusualData => "has no faces, or vertex data that cannot be compared",
            Self::Collapsed => "its transform flattens it",
            Self::Unique => "no other part has its shape",
            Self::SearchLimit => "too symmetric, or too like many others, to search in full",
            Self::NoGain => "changing it would cost more than it saves",
            Self::Animated => "animated or hideable",
            Self::Kept => "it matches a pattern to keep",
            Self::Blended => "blended, and the order in which it is drawn shows",
            Self::NotTriangles => "lines or points, which three.js does not instance",
            Self::Volume => "its material has a thickness, which scales with the node",
            Self::UnknownMaterial => "its material has an unknown extension",
            Self::Sheared => {
                "its transform does not fit an instance's f32 translation, rotation and scale"
            }
            Self::NotInScene => "in no scene",
            Self::ForeignSchema => {
                "the file's metadata schema or property tables cannot take the table of names"
            }
            Self::FewCopies => "too few copies of one material in one place to pay for a batch",
            Self::NormalMap => {
                "has a normal map but no tangents, and three.js would flip it in a batch"
            }
            Self::Tangents => "has tangents, which CesiumJS does not turn with an instance",
            Self::StretchedTangents => {
                "a stretched copy with a normal map, which Babylon.js and CesiumJS would shade wrongly"
            }
            Self::StretchedNormals => {
                "stretched across its normals, which CesiumJS would shade wrongly in a batch"
            }
            Self::StretchedParent => {
                "turned under a stretched parent, which Babylon.js would shade wrongly in a batch"
            }
            Self::MirroredDoubleSided => {
                "a double-sided mirror image, which CesiumJS would light from behind"
            }
            Self::OffCentre => {
                "its mesh must keep an origin from which CesiumJS or model-viewer would misjudge a batch's bounds"
            }
            Self::Outermost => {
                "at the edge of the scene, which model-viewer frames without looking at instances"
            }
            Self::OutermostMirrored => {
                "mirrored and at the edge of the scene, which CesiumJS would frame without it"
            }
        }
    }

    /// The description for a part with this outcome. For a merged part, the two reasons of cost
    /// compare a batch with merging.
    pub fn description_for(self, outcome: Outcome) -> &'static str {
        match (outcome, self) {
            (Outcome::Merged, Self::FewCopies) => {
                "its copies are too few or too small to pay for a batch"
            }
            (Outcome::Merged, Self::NoGain) => {
                "storing its shape once would cost more than it saves"
            }
            _ => self.description(),
        }
    }

    /// The command-line flag that would change it, if one would.
    pub fn flag(self) -> Option<&'static str> {
        match self {
            Self::Unique => Some("--tolerance"),
            Self::NoGain | Self::FewCopies => Some("--draw-call-cost"),
            Self::Kept => Some("--keep"),
            Self::Blended => Some("--drop blend-order"),
            Self::NotTriangles | Self::Sheared => Some("--preset web"),
            Self::NormalMap => Some("--for babylon,cesium"),
            Self::StretchedTangents => Some("--for three,model-viewer"),
            Self::StretchedParent => Some("--for three,cesium,model-viewer"),
            Self::Tangents
            | Self::StretchedNormals
            | Self::MirroredDoubleSided
            | Self::OutermostMirrored => Some("--for three,babylon,model-viewer"),
            Self::OffCentre => Some("--for three,babylon"),
            Self::Outermost => Some("--for three,babylon,cesium"),
            _ => None,
        }
    }
}
