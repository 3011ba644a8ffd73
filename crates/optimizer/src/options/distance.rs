//! A length that may be given in scene units, or as a share of the scene.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, de};

/// How far simplifying may move a surface. As text it is `0.002` or `0.1%`, and in JSON a number or
/// such a text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distance {
    /// In scene units.
    Units(f64),
    /// As a percentage of the scene's size.
    Percent(f64),
}

/// Some text is not a [`Distance`].
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("expected a distance such as 0.002, or a share of the scene such as 0.1%")]
pub struct ParseDistanceError;

impl Distance {
    pub(crate) fn is_valid(self) -> bool {
        match self {
            Self::Units(units) => units.is_finite() && units > 0.0,
            Self::Percent(percent) => percent > 0.0 && percent <= 100.0,
        }
    }

    /// The distance in the units of a scene of this size.
    pub(crate) fn in_scene(self, size: f64) -> f64 {
        match self {
            Self::Units(units) => units,
            Self::Percent(percent) => percent / 100.0 * size,
        }
    }

    pub(crate) fn for_verifier(self) -> meshtwin_verify::Simplification {
        match self {
            Self::Units(units) => meshtwin_verify::Simplification::Distance(units),
            Self::Percent(percent) => meshtwin_verify::Simplification::OfSize(percent / 100.0),
        }
    }
}

impl FromStr for Distance {
    type Err = ParseDistanceError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str| text.trim().parse().map_err(|_| ParseDistanceError);
        match text.trim().strip_suffix('%') {
            Some(percent) => number(percent).map(Self::Percent),
            None => number(text).map(Self::Units),
        }
    }
}

impl fmt::Display for Distance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Units(units) => write!(f, "{units}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

impl<'de> Deserialize<'de> for Distance {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let distance = match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => text.parse(),
            other => other.as_f64().map(Self::Units).ok_or(ParseDistanceError),
        };
        distance.map_err(de::Error::custom)
    }
}
