//! The items in a report's lists. Three of them have shorter names in the public API, which other
//! types have inside the crates.

use serde::{Deserialize, Serialize};

use crate::progress::Stage;
use crate::reason::Reason;

/// The largest difference of each kind between two scenes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ReportedDeviation {
    /// Between points, in scene units.
    pub distance: f64,
    /// Between normals or between tangents.
    pub degrees: f64,
    /// Between texture coordinates.
    pub uv: f64,
    /// Between colour components, from 0 to 1.
    pub colour: f64,
}

impl ReportedDeviation {
    pub(crate) fn max(self, other: Self) -> Self {
        Self {
            distance: self.distance.max(other.distance),
            degrees: self.degrees.max(other.degrees),
            uv: self.uv.max(other.uv),
            colour: self.colour.max(other.colour),
        }
    }
}

/// Geometry that is stored once.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ReportedShape {
    /// The name of the first part that is this shape or, failing that, has it as a piece.
    pub name: String,
    /// How often it is drawn.
    pub copies: u64,
    /// Triangles in one copy.
    pub triangles: u64,
    /// How its copies were recognised.
    pub kinds: Vec<MatchKind>,
    /// The cost model's estimate, cut back so that all shapes together claim no more than the file
    /// lost. It is negative where bytes were spent to save draw calls.
    pub bytes_saved: i64,
}

/// How a copy relates to its stored shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MatchKind {
    /// Moved, turned or scaled evenly.
    Rigid,
    /// Reflected.
    Mirrored,
    /// Scaled by different amounts along its axes.
    Stretched,
    /// Split off a larger mesh.
    Piece,
}

impl std::fmt::Display for MatchKind {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// The parts for which one reason holds.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ReasonCount {
    /// The reason.
    pub reason: Reason,
    /// The same in words.
    pub description: &'static str,
    /// The flag that could change it, if any. [`Report::advice_for`](super::Report::advice_for)
    /// says whether one does.
    pub flag: Option<&'static str>,
    /// [`Outcome::Left`], or [`Outcome::Shared`] for parts that were not batched.
    pub outcome: Outcome,
    /// How many parts.
    pub parts: u64,
    /// The names of the first few.
    pub examples: Vec<String>,
}

/// Where one drawing of a mesh went.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ReportedPart {
    /// The index of its node in the input.
    pub node: u32,
    /// The node's name, else its nearest named ancestor's, else its mesh's. The mesh's comes before
    /// an ancestor's that several parts share. It is empty if names are dropped.
    pub name: String,
    /// What became of its primitives and pieces.
    pub outcomes: Vec<Outcome>,
    /// The indices in [`Report::shapes`](super::Report::shapes) of those that it draws.
    pub shapes: Vec<u32>,
    /// Why some of it was left alone or, failing that, not batched.
    pub reason: Option<Reason>,
}

/// What became of a part, or of some of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// As it was.
    Left,
    /// Its node, or a new child, draws a stored shape.
    Shared,
    /// An instance of a batch.
    Batched,
    /// Part of a merged mesh.
    Merged,
}

/// How long a stage took.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StageTime {
    /// The stage.
    pub stage: Stage,
    /// Wall time.
    pub seconds: f64,
}

/// A key of the extras that was given a column of the identity table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Column {
    /// The key, as it was asked for.
    pub key: String,
    /// What a viewer calls the column.
    pub id: String,
}

impl Column {
    pub(crate) fn all(keys: &[String]) -> Vec<Self> {
        let ids = crate::schema::column_ids(keys).into_iter();
        ids.map(|(key, id)| Self { key: key.to_owned(), id }).collect()
    }
}
