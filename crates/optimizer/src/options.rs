//! What the caller can choose.

use std::fmt;
use std::path::PathBuf;

use globset::{GlobBuilder, GlobSet};
use serde::Serialize;

use crate::error::Error;

/// How far to go, which depends on what the viewer supports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Preset {
    /// Copies share one mesh. No extension is added, and every node stays.
    Share,
    /// Also draws copies as `EXT_mesh_gpu_instancing` batches where that pays.
    #[default]
    Instance,
    /// Also merges the static rest by material, quantizes, and compresses with meshopt.
    Web,
}

impl fmt::Display for Preset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// How much a [`Report`](crate::Report) holds. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Detail {
    /// Totals, shapes and reasons.
    Summary,
    /// Also where each part went.
    #[default]
    Parts,
    /// Also pictures, for [`Report::to_html`](crate::Report::to_html).
    Pictures,
}

/// Start from `Options::default()` and set the fields that you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How far to go.
    pub preset: Preset,
    /// How far a point may move, as a share of its part's radius. From 0 to 0.1.
    pub tolerance: f64,
    /// A distance in scene units that no point may move, whatever else would allow it.
    pub max_error: Option<f64>,
    /// Globs for the names of nodes that must stay nodes, with their own transform.
    pub keep: Vec<String>,
    /// How many bytes one draw call is worth.
    pub draw_call_cost: u64,
    /// Splits batches and merged meshes into cubes of this size, which a viewer can cull.
    pub cell_size: Option<f64>,
    /// A folder, besides the model's own, from which it may load buffers and images.
    pub resource_root: Option<PathBuf>,
    /// How much the report holds.
    pub detail: Detail,
    /// Whether [`verify`](crate::verify()) also requires every face to belong to the same name.
    pub verify_names: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            preset: Preset::default(),
            tolerance: 1e-4,
            max_error: None,
            keep: Vec::new(),
            draw_call_cost: 2000,
            cell_size: None,
            resource_root: None,
            detail: Detail::default(),
            verify_names: false,
        }
    }
}

impl Options {
    /// Checks the values, as every function that takes options does first.
    pub fn validate(&self) -> Result<(), Error> {
        let (option, problem) = if !(0.0..=0.1).contains(&self.tolerance) {
            ("tolerance", "must be a ratio from 0 to 0.1")
        } else if self.max_error.is_some_and(|it| !it.is_finite() || it < 0.0) {
            ("max error", "must be a distance of 0 or more")
        } else if self.cell_size.is_some_and(|it| !it.is_finite() || it <= 0.0) {
            ("cell size", "must be a distance above 0")
        } else {
            return self.kept_names().map(drop);
        };
        Err(Error::Options { option, problem: problem.to_owned() })
    }

    pub(crate) fn kept_names(&self) -> Result<GlobSet, Error> {
        let globs =
            self.keep.iter().map(|glob| GlobBuilder::new(glob).backslash_escape(true).build());
        (globs.collect::<Result<Vec<_>, _>>().and_then(GlobSet::new)).map_err(|cause| {
            Error::Options { option: "keep pattern", problem: format!("is no glob: {cause}") }
        })
    }
}
