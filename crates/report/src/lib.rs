//! What a meshtwin run did: as data, as JSON, and as one HTML page that needs no other file.
//!
//! The optimizer fills a [`Report`] in, and this crate knows nothing of how. [`pictures`] holds the
//! rasteriser that draws the page's pictures, and [`words`] spells its numbers.
//!
//! ```
//! use meshtwin_report::Report;
//!
//! # let json = include_str!("../../../tests/fixtures/frame-0.1.0.json");
//! // `json` is what `meshtwin optimize --report r.json` wrote.
//! let report = Report::from_json(json)?;
//! assert!(report.after.bytes < report.before.bytes);
//! assert!(report.to_html("frame.glb").starts_with("<!doctype html>"));
//! # Ok::<(), meshtwin_report::ReadError>(())
//! ```

mod choices;
mod entries;
mod findings;
mod images;
mod json;
mod page;
pub mod pictures;
mod reason;
pub mod words;

use serde::{Deserialize, Serialize};

pub use self::choices::{Preset, Textures, Viewer};
pub use self::entries::*;
pub use self::findings::*;
pub use self::images::*;
pub use self::json::ReadError;
pub use self::reason::Reason;

/// The version of the JSON. It rises only when a field changes its meaning or goes.
pub const VERSION: u32 = 1;

/// What a run did. As JSON, its fields are in camel case.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The version of this format.
    pub version: u32,
    /// The preset that was asked for.
    pub preset: Preset,
    /// The viewers that the output was made for.
    #[serde(default)]
    pub viewers: Vec<Viewer>,
    /// The size of the input if it is an IFC file. [`Self::before`] is then its plain glTF.
    #[serde(default)]
    pub ifc_bytes: Option<u64>,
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
    pub largest_error: Deviation,
    /// The bytes and the GPU memory of all images.
    #[serde(default)]
    pub image_totals: ImageTotals,
    /// Each image whose data is at hand.
    #[serde(default)]
    pub images: Vec<Image>,
    /// What a viewer needs, why a total rose, and why little was gained.
    #[serde(default)]
    pub notes: Vec<Note>,
    /// What the bytes are for. Empty without `Options::advise`.
    #[serde(default)]
    pub contents: Vec<Content>,
    /// The sizes after Brotli. `None` without `Options::advise`.
    #[serde(default)]
    pub download: Option<Download>,
    /// The output's size after Brotli. It is quicker to find than the input's, so `web` always has it.
    #[serde(default)]
    pub output_download: Option<u64>,
    /// The flags that were measured to help. `None` without `Options::advise`.
    #[serde(default)]
    pub advice: Option<Vec<Advice>>,
    /// Flags that might help, but that the model is too large to try.
    #[serde(default)]
    pub untried: Vec<String>,
    /// The shapes that are stored once for several copies, those that save most first.
    pub shapes: Vec<Shape>,
    /// Why parts were left alone or not batched, the most common reason first.
    pub reasons: Vec<ReasonCount>,
    /// Likewise why parts were merged, and not batched.
    #[serde(default)]
    pub merge_reasons: Vec<ReasonCount>,
    /// Each drawing of a mesh in the input. Empty below `Detail::Parts`.
    pub parts: Vec<Part>,
    /// The ID in the identity table of each of `Options::columns`.
    #[serde(default)]
    pub columns: Vec<Column>,
    /// Things about the input that its owner should know.
    pub warnings: Vec<String>,
    /// How long each stage took.
    pub stages: Vec<StageTime>,
    /// What the page shows. They are not part of the JSON.
    #[serde(skip)]
    pub pictures: Option<pictures::Pictures>,
}

impl Report {
    /// The advice that was measured to lift a reason, if there is any.
    pub fn advice_for(&self, reason: Reason) -> Option<&Advice> {
        self.advice.iter().flatten().find(|advice| advice.lifts.contains(&reason))
    }

    /// The report as indented JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report has only string keys")
    }

    /// The report as one page that needs no other file. It has pictures and advice if the run had
    /// `Detail::Pictures`.
    pub fn to_html(&self, title: &str) -> String {
        page::page(self, title).expect("writing to a string does not fail")
    }
}
