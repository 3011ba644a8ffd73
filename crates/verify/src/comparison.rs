//! The result of comparing two files.

use std::fmt;

use serde::{Serialize, Serializer};

/// The version of the JSON. New members and new kinds of change do not raise it.
const JSON_VERSION: u32 = 1;

/// How two files compare.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Comparison {
    /// How far the two surfaces lie apart at rest, and their vertices' attributes, where they
    /// agree. For files that are the same, it does not depend on the options.
    pub largest_deviation: Deviation,
    /// One for each name that differs, in the first scene and pose in which any does.
    pub differences: Vec<Difference>,
}

/// How much two files differ, at most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Deviation {
    /// The distance between their surfaces, in scene units.
    pub distance: f64,
    /// The angle between their normals or tangents.
    pub degrees: f64,
    /// The difference of a texture coordinate, after its texture's transform.
    pub uv: f64,
    /// The difference of a colour component in sRGB, from 0 to 1.
    pub colour: f64,
}

impl Deviation {
    pub(crate) fn max(self, other: Self) -> Self {
        Self {
            distance: self.distance.max(other.distance),
            degrees: self.degrees.max(other.degrees),
            uv: self.uv.max(other.uv),
            colour: self.colour.max(other.colour),
        }
    }
}

impl Comparison {
    /// Whether the files draw the same, within the bound.
    pub fn is_same(&self) -> bool {
        self.differences.is_empty()
    }

    /// What `meshtwin verify --json` prints.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string")
    }
}

impl Serialize for Comparison {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct ComparisonJson<'a> {
            version: u32,
            same: bool,
            largest_deviation: Deviation,
            differences: &'a [Difference],
        }
        let json = ComparisonJson {
            version: JSON_VERSION,
            same: self.is_same(),
            largest_deviation: self.largest_deviation,
            differences: &self.differences,
        };
        json.serialize(serializer)
    }
}

/// One way in which two files differ.
#[derive(Clone, Debug)]
pub struct Difference {
    /// The name of the part, node, camera or light. It is empty if there is none.
    pub name: String,
    /// What differs.
    pub change: Change,
    /// For an image, its role and its error.
    pub detail: Option<String>,
    /// A point in the world where it shows.
    pub position: Option<[f64; 3]>,
    /// The index of the scene. It is 0 unless [`Self::is_in_scene`].
    pub scene: usize,
    /// False for what no scene shows, and for what all scenes share, such as an animation's keys.
    pub is_in_scene: bool,
    /// The index of the animation and the time in seconds, unless it shows without one.
    pub moment: Option<(usize, f32)>,
}

impl Difference {
    /// What differs, in words.
    pub fn description(&self) -> String {
        self.detail.clone().unwrap_or_else(|| self.change.to_string())
    }
}

impl Serialize for Difference {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct DifferenceJson<'a> {
            name: &'a str,
            change: Change,
            description: String,
            position: Option<[f64; 3]>,
            scene: Option<usize>,
            animation: Option<usize>,
            time: Option<f32>,
        }
        let json = DifferenceJson {
            name: &self.name,
            change: self.change,
            description: self.description(),
            position: self.position,
            scene: self.is_in_scene.then_some(self.scene),
            animation: self.moment.map(|(animation, _)| animation),
            time: self.moment.map(|(_, time)| time),
        };
        json.serialize(serializer)
    }
}

/// What differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "`Display` says what each one means")]
pub enum Change {
    Added,
    Missing,
    Facing,
    Material,
    Layout,
    Name,
    Normal,
    Tangent,
    Uv,
    Colour,
    Attribute,
    Doubled,
    CameraOrLight,
    Structure,
    Motion,
    Skin,
    Thickness,
    Seam,
    Layer,
    BlendOrder,
    Bounds,
    Extras,
    MeshName,
    Column,
    Image,
    CoarseTile,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Added => "has a face where the original has none",
            Self::Missing => "a face has moved or is missing",
            Self::Facing => "a face is flipped",
            Self::Material => "the material differs",
            Self::Image => "an image is outside its bound",
            Self::Layout => "a vertex attribute is missing or new",
            Self::Name => "a face belongs to another name",
            Self::Extras => "the extras of its node, an ancestor, its mesh or a primitive differ",
            Self::MeshName => "the name of its mesh differs",
            Self::Column => "a column of the identity table lacks its value, or has another",
            Self::Normal => "a normal differs",
            Self::Tangent => "a tangent differs",
            Self::Uv => "a texture coordinate differs",
            Self::Colour => "a vertex or instance colour differs",
            Self::Attribute => "a custom vertex or instance attribute differs",
            Self::Doubled => "a face is drawn more often than in the original",
            Self::CameraOrLight => "a camera or light has changed, moved, come or gone",
            Self::Structure => "the files differ in their scenes, animations, origin or extensions",
            Self::Motion => "it is animated or hidden differently",
            Self::Skin => "a vertex follows other joints",
            Self::Thickness => "a thin piece has changed its thickness",
            Self::Seam => "a seam has opened",
            Self::Layer => "a face has sunk towards a layer beside it",
            Self::Bounds => "the tile reaches out of a bounding box",
            Self::CoarseTile => "the coarse tile lies further from the model than its error allows",
            Self::BlendOrder => "blended triangles are drawn in another order",
        })
    }
}
