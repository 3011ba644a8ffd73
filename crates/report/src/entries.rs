//! The items in a report's lists.

use serde::{Deserialize, Serialize};

use crate::reason::Reason;

/// The largest difference of each kind between two scenes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Deviation {
    /// Between points, in scene units.
    pub distance: f64,
    /// Between normals or between tangents.
    pub degrees: f64,
    /// Between texture coordinates.
    pub uv: f64,
    /// Between colour components, from 0 to 1.
    pub colour: f64,
}

/// Geometry that is stored once.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Shape {
    /// The name of the first part that is this shape or, failing that, has it as a piece.
    pub name: String,
    /// How often it is drawn.
    pub copies: u64,
    /// How many parts hold those copies. It is 0 in a report that lacks it.
    #[serde(default)]
    pub parts: u64,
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
pub struct ReasonCount {
    /// The reason.
    pub reason: Reason,
    /// The same in words.
    pub description: &'static str,
    /// The flag that could change it, if any. [`Report::advice_for`](super::Report::advice_for)
    /// says whether one does.
    pub flag: Option<&'static str>,
    /// [`Outcome::Left`], or what became of parts that were not batched.
    pub outcome: Outcome,
    /// How many parts.
    pub parts: u64,
    /// The names of the first few.
    pub examples: Vec<String>,
}

/// Where one drawing of a mesh went.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Part {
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
    /// Why some of it was merged, and not batched.
    #[serde(default)]
    pub merge_reason: Option<Reason>,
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
pub struct StageTime {
    /// The stage.
    pub stage: Stage,
    /// Wall time.
    pub seconds: f64,
}

/// A key of the extras that was given a column of the identity table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    /// The key, as it was asked for.
    pub key: String,
    /// What a viewer calls the column.
    pub id: String,
}

/// The size of a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    /// Of the file and every file that it refers to.
    pub bytes: u64,
    /// Triangles in the file. Those that several meshes share count once.
    pub stored_triangles: u64,
    /// Triangles in the default scene, with every copy counted. It is 0 in a report that lacks it.
    #[serde(default)]
    pub drawn_triangles: u64,
    /// Meshes in the file.
    pub meshes: u64,
    /// Nodes in the file.
    pub nodes: u64,
    /// Nodes that draw instances.
    pub batches: u64,
    /// One for each primitive of each node or batch in the default scene.
    pub draw_calls: u64,
}

impl Deviation {
    /// The larger of each figure.
    #[must_use]
    pub fn max(self, other: Self) -> Self {
        Self {
            distance: self.distance.max(other.distance),
            degrees: self.degrees.max(other.degrees),
            uv: self.uv.max(other.uv),
            colour: self.colour.max(other.colour),
        }
    }
}

impl Totals {
    /// The bytes plus the price of the draw calls, which the cost model minimizes.
    pub fn cost(&self, draw_call_cost: u64) -> u128 {
        u128::from(self.bytes) + u128::from(draw_call_cost) * u128::from(self.draw_calls)
    }
}

/// A step of the work. All but the last run in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Stage {
    /// Converting an IFC file to glTF, which only the Python package does.
    Convert,
    /// Parsing, decoding and checking the input.
    Read,
    /// Encoding the images, if any are to be.
    Images,
    /// Finding the parts and their bounds.
    Parts,
    /// Finding the copies.
    Match,
    /// Choosing what to do with them.
    Plan,
    /// Building the new meshes, batches and JSON.
    Rewrite,
    /// Writing the output.
    Write,
    /// Describing the result.
    Report,
    /// Comparing two models. When a result is verified, this runs before
    /// [`Stage::Write`].
    Verify,
}

impl std::fmt::Display for Stage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}
