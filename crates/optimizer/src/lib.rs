//! Finds parts of a glTF scene that are the same shape, even with their placement baked into their
//! vertices, and stores each shape once.
//!
//! - [`optimize_file`] and [`optimize_bytes`] do the whole job in one call. [`optimize`] also takes
//!   streams and models of several files, and [`optimize_observed`] reports progress and can be
//!   cancelled. With [`Input::Memory`] and [`Target::Memory`] it needs no files, threads or clock.
//! - [`Options`] choose the [`Preset`] and the error bound.
//! - The [`Report`] says what was gained, and the [`Reason`] for each part that was left alone.
//! - [`tile`] cuts one or more models into a 3D Tiles tileset.
//! - [`verify`] compares what two files draw, without the code that optimizes them.
//!
//! Inside, data flows one way: read, images, scene, survey, match, plan, rewrite, write.
//!
//! ```
//! use meshtwin_optimizer::{Input, Options, Preset, optimize_bytes, verify};
//!
//! # let model = meshtwin_scenes::frame().glb();
//! // `model` holds a GLB of a steel platform, in which every part has a mesh of its own.
//! let mut options = Options::default();
//! options.preset = Preset::Web;
//! let (smaller, report) = optimize_bytes(&model, &options)?;
//!
//! assert!(report.after.bytes < report.before.bytes / 10);
//! for shape in &report.shapes {
//!     println!("{} copies of {}", shape.copies, shape.name);
//! }
//! assert!(verify(Input::Bytes(&model), Input::Bytes(&smaller), &options)?.is_same());
//! # Ok::<(), meshtwin_optimizer::Error>(())
//! ```

mod budget;
mod catalog;
mod cost;
mod error;
mod images;
mod index;
mod options;
mod pipeline;
mod plan;
mod progress;
pub mod report;
mod rewrite;
mod scene;
mod survey;
mod tiles;

use std::path::Path;

pub use error::Error;
pub use meshtwin_document::Error as ModelError;
pub use meshtwin_report::Reason;
pub use meshtwin_verify::{Change, Comparison, Deviation, Difference};
pub use options::{
    Codec, Detail, Distance, Droppable, Options, ParseDistanceError, Preset, Textures, Viewer,
};
pub use pipeline::{Input, Observer, OutputFiles, PlacedModel, Target};
pub use pipeline::{
    optimize, optimize_observed, verify, verify_observed, verify_sets, verify_sets_observed,
};
pub use report::{Report, Stage};
pub use tiles::{FileCounts, Origin, TileOptions, TileReport, TileSummary, TileTarget, Units, Up};
pub use tiles::{ViewCost, tile, tile_observed, verify_tileset, verify_tileset_observed};

/// Where a model's files come from and go to, when that is not the disk.
pub mod files {
    pub use meshtwin_document::{
        Contents, Disk, FileKind, FileSystem, FolderEntry, Resolver, StagedFiles, WriteContents,
    };
}

/// Optimizes the file at `input` into `output`, which may be the same path.
pub fn optimize_file(
    input: impl AsRef<Path>,
    output: impl AsRef<Path>,
    options: &Options,
) -> Result<Report, Error> {
    optimize(Input::Path(input.as_ref()), Target::Path(output.as_ref()), options, |_| {})
}

/// Optimizes a model in memory. A GLB gives a GLB, and JSON gives JSON.
pub fn optimize_bytes(input: &[u8], options: &Options) -> Result<(Vec<u8>, Report), Error> {
    let mut output = Vec::new();
    let report = optimize(Input::Bytes(input), Target::Writer(&mut output), options, |_| {})?;
    Ok((output, report))
}
