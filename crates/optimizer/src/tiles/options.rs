//! What the caller can choose about a tileset.

use std::str::FromStr;

use bytesize::ByteSize;
use meshtwin_report::Viewer;
use serde::Deserialize;
use serde_json::Value;

use crate::error::Error;
use crate::options::{Detail, Options, TILE_PRESET};

/// The JSON of one part takes about this much, so no smaller tile could hold anything.
const SMALLEST_TILE: u64 = 1000;

/// Start from `TileOptions::default()` and set the fields that you need, or use
/// [`TileOptions::from_json`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TileOptions {
    /// How each tile is optimized. The default preset is [`Web`](crate::Preset::Web).
    pub options: Options,
    /// The most bytes in a tile, with its share of the textures. Only a tile that holds a single
    /// thing may have more.
    pub tile_size: u64,
    /// Where on the globe the models' origin lies.
    pub origin: Option<Origin>,
}

impl Default for TileOptions {
    fn default() -> Self {
        let options = Options { preset: TILE_PRESET, ..Options::default() };
        Self { options, tile_size: 1_000_000, origin: None }
    }
}

impl TileOptions {
    /// Reads the keys of [`Options::from_json`], with `tileSize` (a number, or text such as
    /// `"500kB"`) and `origin` (three or four numbers, as for [`Origin::new`]).
    pub fn from_json(json: &str) -> Result<Self, Error> {
        let mut object: serde_json::Map<_, _> = serde_json::from_str(json)
            .map_err(|cause| wrong("options", format!("are no object: {cause}")))?;
        let mut this = Self::default();
        if let Some(size) = object.remove("tileSize") {
            let parsed =
                size.as_str().and_then(|text| text.parse().ok()).map(|ByteSize(bytes)| bytes);
            let problem = "must be a number of bytes, or text such as \"500kB\"";
            this.tile_size = size.as_u64().or(parsed).ok_or_else(|| wrong("tile size", problem))?;
        }
        if let Some(origin) = object.remove("origin").filter(|origin| !origin.is_null()) {
            this.origin = Some(Origin::of(&Vec::deserialize(origin).unwrap_or_default())?);
        }
        object.entry("preset").or_insert_with(|| this.options.preset.to_string().into());
        this.options = Options::from_json(&Value::Object(object).to_string())?;
        this.validate()?;
        Ok(this)
    }

    /// Checks the values, as [`tile`](crate::tile) does first.
    pub fn validate(&self) -> Result<(), Error> {
        if self.tile_size < SMALLEST_TILE {
            return Err(wrong("tile size", "must be 1kB or more; give a unit, as in 500kB"));
        }
        if self.options.simplify.is_some() {
            return Err(wrong(
                "distance to simplify by",
                "is not for tiles; simplify the models first",
            ));
        }
        self.options.validate()
    }

    /// The options for the run that makes one tile.
    pub(super) fn for_each_tile(&self) -> Options {
        let mut options = Options {
            detail: Detail::Summary,
            verify: false,
            advise: false,
            ..self.options.clone()
        };
        // It opens no tilesets, so a tile need not pay for its faults.
        if options.viewers.iter().any(|&viewer| viewer != Viewer::ModelViewer) {
            options.viewers.retain(|&viewer| viewer != Viewer::ModelViewer);
        }
        options
    }
}

/// A place on the WGS 84 ellipsoid, and a direction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Origin {
    pub(super) longitude: f64,
    pub(super) latitude: f64,
    pub(super) height: f64,
    pub(super) heading: f64,
}

impl Origin {
    /// Angles are in degrees, and the height is in metres above the ellipsoid. At a heading of 0
    /// the models' −Z points north and their +X east; a larger one turns them clockwise.
    pub fn new(longitude: f64, latitude: f64, height: f64, heading: f64) -> Result<Self, Error> {
        let problem = if !(-180.0..=180.0).contains(&longitude) {
            "must have a longitude from -180 to 180 degrees"
        } else if !(-90.0..=90.0).contains(&latitude) {
            "must have a latitude from -90 to 90 degrees; the longitude comes first"
        } else if !height.is_finite() || !heading.is_finite() {
            "must have a finite height and heading"
        } else {
            return Ok(Self { longitude, latitude, height, heading });
        };
        Err(wrong("origin", problem))
    }

    fn of(numbers: &[f64]) -> Result<Self, Error> {
        match *numbers {
            [longitude, latitude, height] => Self::new(longitude, latitude, height, 0.0),
            [longitude, latitude, height, heading] => {
                Self::new(longitude, latitude, height, heading)
            }
            _ => Err(wrong(
                "origin",
                "must be a longitude, a latitude, a height and perhaps a heading",
            )),
        }
    }
}

/// Reads `LON,LAT,HEIGHT[,HEADING]`.
impl FromStr for Origin {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers: Result<Vec<f64>, _> =
            text.split(',').map(|number| number.trim().parse()).collect();
        Self::of(&numbers.unwrap_or_default())
    }
}

fn wrong(option: &'static str, problem: impl Into<String>) -> Error {
    Error::Options { option, problem: problem.into() }
}
