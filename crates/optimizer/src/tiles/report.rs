//! What tiling did.

use super::content::{Tile, TileContent};
use meshtwin_report::Preset;
use serde::Serialize;

use super::names;
use crate::report::{Deviation, ImageTotals, ReasonCount, StageTime, Totals};

/// The version of the JSON. It rises only when a field changes its meaning or goes.
const VERSION: u32 = 1;
const EXAMPLES: usize = 3;

/// What tiling did. As JSON, its fields are in camel case.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TileReport {
    /// The version of this format.
    pub version: u32,
    /// The preset of the tiles.
    pub preset: Preset,
    /// The size that was asked for.
    pub tile_size: u64,
    /// All inputs.
    pub before: Totals,
    /// The tiles that draw the inputs in full. The bytes are those of every file, with the coarse tiles,
    /// the textures and `tileset.json`.
    pub after: Totals,
    /// The bytes that a viewer needs before it shows every input: `tileset.json`, and each input's
    /// coarsest tiles with their textures.
    pub first_bytes: u64,
    /// What a viewer at its default settings needs for the view that frames the whole site, in a
    /// window that is 1080 pixels high.
    pub framing_view: ViewCost,
    /// The bytes and the GPU memory of the inputs' images.
    pub image_totals: ImageTotals,
    /// The name of each input, which is also that of its group in the tileset.
    pub inputs: Vec<String>,
    /// Each tile, before its descendants.
    pub tiles: Vec<TileSummary>,
    /// What became of the tiles and textures in the folder.
    pub files: FileCounts,
    /// The extensions that a viewer needs for the tiles, and did not need for the inputs.
    pub required_extensions: Vec<String>,
    /// No part changed by more than this, where it is drawn in full.
    pub largest_error: Deviation,
    /// Why parts were left alone or not batched, the most common reason first.
    pub reasons: Vec<ReasonCount>,
    /// Things about the inputs that their owner should know.
    pub warnings: Vec<String>,
    /// How long each stage took.
    pub stages: Vec<StageTime>,
}

/// One tile.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TileSummary {
    /// Its path from `tileset.json`.
    pub uri: String,
    /// The index in [`TileReport::inputs`] of the input that it comes from.
    pub input: usize,
    /// How far below that input's top tile it is.
    pub depth: u32,
    /// Of its GLB.
    pub bytes: u64,
    /// For all that it draws.
    pub draw_calls: u64,
    /// The triangles that it draws. Each instance counts.
    pub triangles: u64,
    /// How far a coarse tile lies from its input, in the input's units. Other tiles have none.
    pub distance: Option<f64>,
}

/// What a viewer fetches and draws for one view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ViewCost {
    /// The tiles that it fetches, with those that it shows only until their children have arrived.
    pub tiles: u64,
    /// Of those tiles, their textures and `tileset.json`, before any compression by the server.
    pub bytes: u64,
    /// The triangles that it draws in the end. Each instance counts.
    pub triangles: u64,
}

/// Counts of files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FileCounts {
    /// Those that are new.
    pub written: u64,
    /// Those that were there already.
    pub kept: u64,
    /// Those of an earlier tileset that nothing needs any more.
    pub removed: u64,
}

impl TileReport {
    /// The report as indented JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report has only string keys")
    }

    pub(super) fn new(preset: Preset, tile_size: u64, inputs: Vec<String>) -> Self {
        Self {
            version: VERSION,
            preset,
            tile_size,
            before: Totals::default(),
            after: Totals::default(),
            first_bytes: 0,
            framing_view: ViewCost::default(),
            image_totals: ImageTotals::default(),
            inputs,
            tiles: Vec::new(),
            files: FileCounts::default(),
            required_extensions: Vec::new(),
            largest_error: Deviation::default(),
            reasons: Vec::new(),
            warnings: Vec::new(),
            stages: Vec::new(),
        }
    }

    /// Adds a tile and its descendants, all but their bytes.
    pub(super) fn add(&mut self, tile: &Tile, input: usize, depth: u32) {
        tile.content.iter().for_each(|content| self.add_content(content, input, depth));
        tile.children.iter().for_each(|child| self.add(child, input, depth + 1));
    }

    fn add_content(&mut self, content: &TileContent, input: usize, depth: u32) {
        let TileContent { report, distance, .. } = content;
        let Totals { bytes, draw_calls, drawn_triangles: triangles, .. } = report.after;
        let uri = names::uri(&content.file_name);
        self.tiles.push(TileSummary {
            uri,
            input,
            depth,
            bytes,
            draw_calls,
            triangles,
            distance: *distance,
        });
        for name in &report.required_extensions {
            if !self.required_extensions.contains(name) {
                self.required_extensions.push(name.clone());
            }
        }
        if distance.is_some() {
            return;
        }
        add_totals(&mut self.after, Totals { bytes: 0, ..report.after });
        self.image_totals.add(&report.images);
        self.largest_error = self.largest_error.max(report.largest_error);
        report.reasons.iter().for_each(|count| self.add_reason(count));
        for warning in &report.warnings {
            // Each tile says it of its own objects, and once is enough.
            let gist =
                format!("{}: {}", self.inputs[input], warning.split(':').next().unwrap_or(""));
            if !self.warnings.iter().any(|known| known.starts_with(&gist)) {
                self.warn(input, warning);
            }
        }
    }

    fn add_reason(&mut self, count: &ReasonCount) {
        match self
            .reasons
            .iter_mut()
            .find(|known| (known.reason, known.outcome) == (count.reason, count.outcome))
        {
            Some(known) => {
                known.parts += count.parts;
                known.examples.extend(count.examples.iter().cloned());
                known.examples.truncate(EXAMPLES);
            }
            None => self.reasons.push(count.clone()),
        }
        self.reasons.sort_by_key(|known| (known.outcome, std::cmp::Reverse(known.parts)));
    }

    pub(super) fn warn(&mut self, input: usize, warning: &str) {
        self.warnings.push(format!("{}: {warning}", self.inputs[input]));
    }
}

pub(super) fn add_totals(sum: &mut Totals, more: Totals) {
    sum.bytes += more.bytes;
    sum.stored_triangles += more.stored_triangles;
    sum.drawn_triangles += more.drawn_triangles;
    sum.meshes += more.meshes;
    sum.nodes += more.nodes;
    sum.batches += more.batches;
    sum.draw_calls += more.draw_calls;
}
