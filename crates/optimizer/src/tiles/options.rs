//! What the caller can choose about a tileset.

use std::str::FromStr;

use bytesize::ByteSize;
use meshtwin_report::Viewer;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::frames::Convention;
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
    /// The unit of the models' coordinates. Without one it is the metre, and a size that is
    /// implausible in metres gets a warning.
    pub units: Option<Units>,
    /// The axis that points up in the models.
    pub up: Up,
}

impl Default for TileOptions {
    fn default() -> Self {
        let options = Options { preset: TILE_PRESET, ..Options::default() };
        Self { options, tile_size: 1_000_000, origin: None, units: None, up: Up::default() }
    }
}

impl TileOptions {
    /// Reads the keys of [`Options::from_json`], with `tileSize` (a number, or text such as
    /// `"500kB"`), `origin` (three or four numbers, as for [`Origin::new`]), `units` (such as `"mm"`)
    /// and `up` (`"y"` or `"z"`).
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
        let mut take = |key| object.remove(key).filter(|value| !value.is_null());
        this.units = take("units").map(Units::of).transpose()?;
        this.up = take("up").map(Up::of).transpose()?.unwrap_or_default();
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

    pub(super) fn convention(&self) -> Convention {
        Convention { units: self.units.unwrap_or_default(), up: self.up }
    }

    /// The options for the run that makes one tile.
    pub(super) fn for_each_tile(&self) -> Options {
        let mut options =
            Options { detail: Detail::Brief, verify: false, advise: false, ..self.options.clone() };
        // It opens no tilesets, so a tile need not pay for its faults.
        if options.viewers.iter().any(|&viewer| viewer != Viewer::ModelViewer) {
            options.viewers.retain(|&viewer| viewer != Viewer::ModelViewer);
        }
        options
    }
}

/// The unit of a model's coordinates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Units {
    /// `m`, as glTF prescribes.
    #[default]
    #[serde(rename = "m")]
    Metres,
    /// `cm`.
    #[serde(rename = "cm")]
    Centimetres,
    /// `mm`.
    #[serde(rename = "mm")]
    Millimetres,
    /// `ft`, the international foot.
    #[serde(rename = "ft")]
    Feet,
    /// `in`.
    #[serde(rename = "in")]
    Inches,
}

impl Units {
    pub(super) fn metres(self) -> f64 {
        match self {
            Self::Metres => 1.0,
            Self::Centimetres => 0.01,
            Self::Millimetres => 0.001,
            Self::Feet => 0.3048,
            Self::Inches => 0.0254,
        }
    }

    fn of(value: Value) -> Result<Self, Error> {
        choice(value, "units", "must be m, cm, mm, ft or in")
    }
}

/// Reads `m`, `cm`, `mm`, `ft` or `in`.
impl FromStr for Units {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::of(text.into())
    }
}

/// The axis that points up in a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Up {
    /// +Y, as glTF prescribes.
    #[default]
    Y,
    /// +Z, as in most CAD programs. +Y then points north.
    Z,
}

impl Up {
    fn of(value: Value) -> Result<Self, Error> {
        choice(value, "up axis", "must be y or z")
    }
}

/// Reads `y` or `z`.
impl FromStr for Up {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::of(text.into())
    }
}

fn choice<T: DeserializeOwned>(
    value: Value,
    option: &'static str,
    problem: &str,
) -> Result<T, Error> {
    T::deserialize(value).map_err(|_| wrong(option, problem))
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

/// Writes `LON,LAT,HEIGHT,HEADING`.
impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{},{},{},{}", self.longitude, self.latitude, self.height, self.heading)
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
