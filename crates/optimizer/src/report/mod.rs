//! What a run did, and why it did not do more.

// - `describe` reads a finished run into a report, with `names`, `notes`, `contents` and `pictures`
// - `advice` runs again with other options, to find the flags that help
// - `page` and `json` are the forms that a report is stored in

mod advice;
mod brotli;
mod contents;
mod describe;
mod entries;
mod json;
mod names;
mod notes;
mod page;
mod pictures;
mod strays;
mod words;

use serde::{Deserialize, Serialize};

pub use self::advice::Advice;
pub use self::contents::{Content, ContentKind, Download};
pub use self::entries::{Column, MatchKind, Outcome, ReasonCount, StageTime};
pub use self::entries::{
    ReportedDeviation as Deviation, ReportedPart as Part, ReportedShape as Shape,
};
pub use self::notes::{Note, Topic};
pub use crate::progress::Stage;
pub use crate::totals::Totals;

pub(crate) use self::advice::{Measured, alternatives};
pub(crate) use self::names::PartNames;

use self::entries::{ReportedDeviation, ReportedPart, ReportedShape};
use crate::attempts::Attempt;
use crate::options::{Options, Preset, Viewer};
use crate::scene::Scene;

/// The version of the JSON. It rises only when a field changes its meaning or goes.
const VERSION: u32 = 1;

/// What a run did. As JSON, its fields are in camel case.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub version: u32,
    /// The preset that was asked for.
    pub preset: Preset,
    /// The viewers that the output was made for.
    #[serde(default)]
    pub viewers: Vec<Viewer>,
    /// The input.
    pub before: Totals,
    /// The output.
    pub after: Totals,
    /// Whether any part was shared, batched or merged.
    pub changed: bool,
    /// The extensions that a viewer needs for the output, and did not need for the input.
    pub required_extensions: Vec<String>,
    /// All the extensions that a viewer needs for the output.
    #[serde(default)]
    pub needed_extensions: Vec<String>,
    /// Those that it needed for the input.
    #[serde(default)]
    pub input_extensions: Vec<String>,
    /// No part changed by more than this.
    pub largest_error: ReportedDeviation,
    /// What a viewer needs, why a total rose, and why little was gained.
    #[serde(default)]
    pub notes: Vec<Note>,
    /// What the bytes are for. Empty without [`Options::advise`].
    #[serde(default)]
    pub contents: Vec<Content>,
    /// The sizes after Brotli. `None` without [`Options::advise`] or the `brotli` feature.
    #[serde(default)]
    pub download: Option<Download>,
    /// The flags that were measured to help. `None` without [`Options::advise`].
    #[serde(default)]
    pub advice: Option<Vec<Advice>>,
    /// Flags that might help, but that the model is too large to try.
    #[serde(default)]
    pub untried: Vec<String>,
    /// The shapes that are stored once for several copies, those that save most first.
    pub shapes: Vec<ReportedShape>,
    /// Why parts were left alone or not batched, the most common reason first.
    pub reasons: Vec<ReasonCount>,
    /// Each drawing of a mesh in the input. Empty below [`Detail::Parts`](crate::Detail::Parts).
    pub parts: Vec<ReportedPart>,
    /// The ID in the identity table of each of [`Options::columns`].
    #[serde(default)]
    pub columns: Vec<Column>,
    /// Things about the input that its owner should know.
    pub warnings: Vec<String>,
    /// How long each stage took.
    pub stages: Vec<StageTime>,
    #[serde(skip)]
    pictures: Option<pictures::Pictures>,
}

impl Report {
    /// The report as indented JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report has only string keys")
    }

    /// The report as one page that needs no other file. It has pictures and advice if the run had
    /// [`Detail::Pictures`](crate::Detail::Pictures).
    pub fn to_html(&self, title: &str) -> String {
        page::page(self, title).expect("writing to a string does not fail")
    }
}

/// A finished run, which a report describes.
pub(crate) struct FinishedRun<'r, 'm> {
    pub options: &'r Options,
    pub scene: &'r Scene<'m>,
    pub before: Totals,
    pub attempt: &'r Attempt<'m>,
}
