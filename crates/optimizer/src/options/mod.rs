//! What the caller can choose.

mod distance;
pub(crate) mod extras;
mod keep;
mod settings;
mod viewers;

use std::fmt;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use meshtwin_document::{Disk, FileSystem};
use meshtwin_verify::{Allowances, ImageLevel};
use serde::{Deserialize, Serialize};

use crate::error::Error;

pub use self::distance::{Distance, ParseDistanceError};
pub(crate) use self::keep::KeepRules;
pub(crate) use self::settings::{Capabilities, ImageSettings, Settings, TILE_PRESET};
pub use meshtwin_report::{Preset, Textures, Viewer};

/// Something that an application may not need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Droppable {
    /// UVs and tangents that no material or variant reads.
    UnusedAttributes,
    /// The identity table and the feature IDs that would be added.
    Names,
    /// The order in which blended parts are drawn, even where it shows.
    BlendOrder,
    /// The property sets of an IFC file, which the Python package converts.
    IfcProperties,
}

impl fmt::Display for Droppable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// How [`Preset::Web`] compresses geometry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Codec {
    /// It decodes fastest, and is the smallest download from a server that compresses.
    Meshopt,
    /// It makes the smallest file, for a server that does not compress.
    Draco,
}

/// How much a [`Report`](crate::Report) holds. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Detail {
    /// A summary without [`Report::output_download`](crate::Report::output_download), which takes
    /// time to measure.
    #[serde(skip)]
    Brief,
    /// Totals, shapes and reasons.
    Summary,
    /// Also where each part went.
    #[default]
    Parts,
    /// Also pictures and advice, for [`Report::to_html`](crate::Report::to_html).
    Pictures,
}

/// Start from `Options::default()` and set the fields that you need, or use [`Options::from_json`].
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Options {
    /// How far to go.
    pub preset: Preset,
    /// The codec of [`Preset::Web`]. Without one it is meshopt, and input in Draco gets whichever
    /// is smaller.
    pub codec: Option<Codec>,
    /// Where the output must look right. Fewer viewers allow a smaller file.
    #[serde(rename = "for")]
    pub viewers: Vec<Viewer>,
    /// What the application does not need. Nothing is dropped unasked.
    pub drop: Vec<Droppable>,
    /// How far a point may move, as a share of its part's radius. From 0 to 0.1.
    pub tolerance: f64,
    /// A distance in scene units that no point may move, whatever else would allow it.
    pub max_error: Option<f64>,
    /// Removes triangles, as long as no surface moves by more than this.
    pub simplify: Option<Distance>,
    /// How close images must stay. The default is [`Textures::Medium`] under [`Preset::Web`], and otherwise
    /// [`Textures::Keep`].
    pub textures: Option<Textures>,
    /// Images with a longer side are scaled down to this many pixels.
    pub max_texture_size: Option<u32>,
    /// Globs for the names of nodes that must stay nodes, with their own transform.
    pub keep: Vec<String>,
    /// Patterns of the form `KEY=GLOB`. Nodes whose extras match one are kept likewise.
    pub keep_where: Vec<String>,
    /// Whether every material stays a material of its own, with its name.
    pub keep_materials: bool,
    /// Keys of the extras that each get a column of the identity table.
    pub columns: Vec<String>,
    /// Further extensions that only describe their node, and refer to nothing.
    pub label_extensions: Vec<String>,
    /// How many bytes one draw call is worth.
    pub draw_call_cost: u64,
    /// Splits batches and merged meshes into cubes of this size, which a viewer can cull.
    pub cell_size: Option<f64>,
    /// A folder, besides the model's own, from which it may load buffers and images.
    pub resource_root: Option<PathBuf>,
    /// How much the report holds.
    pub detail: Detail,
    /// Whether the report also says what the download is made of, and which options would help.
    /// That takes about a dozen further runs. [`Detail::Pictures`] implies it.
    pub advise: bool,
    /// Whether [`verify`](crate::verify()) also requires every face to keep its name, its extras,
    /// its mesh's name and its values in columns, those of [`Self::columns`] included.
    pub verify_names: bool,
    /// Whether optimizing compares its result with the input, and fails before it writes anything
    /// if they differ.
    pub verify: bool,
    /// Where paths lead. The default is the disk.
    #[serde(skip)]
    pub file_system: Arc<dyn FileSystem>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            preset: Preset::default(),
            codec: None,
            viewers: Viewer::ALL.to_vec(),
            drop: Vec::new(),
            tolerance: 1e-4,
            max_error: None,
            simplify: None,
            textures: None,
            max_texture_size: None,
            keep: Vec::new(),
            keep_where: Vec::new(),
            keep_materials: false,
            columns: Vec::new(),
            label_extensions: Vec::new(),
            draw_call_cost: 2000,
            cell_size: None,
            resource_root: None,
            detail: Detail::default(),
            advise: false,
            verify_names: false,
            verify: false,
            file_system: Arc::new(Disk),
        }
    }
}

impl Options {
    /// Reads an object whose keys are the fields in camel case, such as
    /// `{"preset": "web", "maxError": 0.001}`. A key that is left out has its default, and an
    /// unknown one is refused.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        let wrong = |problem: String| Error::Options { option: "options", problem };
        let object: serde_json::Map<_, _> =
            serde_json::from_str(json).map_err(|cause| wrong(format!("are no object: {cause}")))?;
        let options: Self = serde_path_to_error::deserialize(object)
            .map_err(|cause| wrong(format!("are wrong at {cause}")))?;
        options.validate()?;
        Ok(options)
    }

    /// Checks the values, as every function that takes options does first.
    pub fn validate(&self) -> Result<(), Error> {
        let (option, problem) = if !(0.0..=0.1).contains(&self.tolerance) {
            ("tolerance", "must be a ratio from 0 to 0.1")
        } else if self.max_error.is_some_and(|error| !error.is_finite() || error < 0.0) {
            ("max error", "must be a distance of 0 or more")
        } else if self.simplify.is_some_and(|distance| !distance.is_valid()) {
            ("distance to simplify by", "must be above 0, and at most 100% of the scene")
        } else if self.cell_size.is_some_and(|size| !size.is_finite() || size <= 0.0) {
            ("cell size", "must be a distance above 0")
        } else if self.max_texture_size == Some(0) {
            ("max texture size", "must be 1 or more")
        } else if self.codec.is_some() && !self.compresses() {
            ("codec", "applies only under the web preset")
        } else if self.viewers.is_empty() {
            ("list of viewers", "must name at least one")
        } else if self.columns.iter().any(String::is_empty) {
            ("column", "must be a key of the extras")
        } else {
            return self.keep_rules().map(drop);
        };
        Err(Error::Options { option, problem: problem.to_owned() })
    }

    pub(crate) fn compresses(&self) -> bool {
        self.preset == Preset::Web
    }

    pub(crate) fn wants_advice(&self) -> bool {
        self.advise || self.detail >= Detail::Pictures
    }

    pub(crate) fn keeps_names(&self) -> bool {
        !self.drop.contains(&Droppable::Names)
    }

    pub(crate) fn image_settings(&self) -> ImageSettings {
        let of_preset = if self.preset == Preset::Web { Textures::Medium } else { Textures::Keep };
        ImageSettings {
            level: self.textures.unwrap_or(of_preset),
            max_size: self.max_texture_size.and_then(NonZeroU32::new),
        }
    }

    /// What `verify` lets a file that was made with these options change.
    pub(crate) fn allowances(&self) -> Allowances {
        Allowances {
            rounding: self.preset == Preset::Web,
            tolerance: self.tolerance,
            max_error: self.max_error,
            simplification: self.simplify.map(Distance::for_verifier),
            instance_colours: !self.viewers.contains(&Viewer::Cesium),
            dropping_unread_attributes: self.drop.contains(&Droppable::UnusedAttributes),
            dropping_blend_order: self.drop.contains(&Droppable::BlendOrder),
            dropping_names: !self.verify_names || self.drop.contains(&Droppable::Names),
            columns: self.columns.clone(),
            images: match self.image_settings().level {
                Textures::Lossless => ImageLevel::Lossless,
                Textures::High => ImageLevel::High,
                Textures::Medium => ImageLevel::Medium,
                Textures::Low => ImageLevel::Low,
                _ => ImageLevel::Exact,
            },
            max_image_size: self.max_texture_size,
        }
    }

    pub(crate) fn keep_rules(&self) -> Result<KeepRules, Error> {
        KeepRules::new(&self.keep, &self.keep_where)
    }
}
