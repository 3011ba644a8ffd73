//! Reads a report back from its JSON.

use serde::{Deserialize, Deserializer};

use super::{Outcome, ReasonCount, Report, VERSION};
use crate::reason::Reason;

/// Why some JSON is not a report.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// It lacks a field, or is no JSON at all.
    #[error("cannot read the report: {0}")]
    Malformed(#[from] serde_json::Error),
    /// A later release wrote it.
    #[error("the report's version is {0}, so it needs a later meshtwin")]
    LaterVersion(u32),
}

impl Report {
    /// Reads what [`Report::to_json`] wrote, in this release or an earlier one. The JSON holds no
    /// pictures.
    pub fn from_json(json: &str) -> Result<Self, ReadError> {
        let report: Self = serde_json::from_str(json)?;
        if report.version > VERSION {
            Err(ReadError::LaterVersion(report.version))
        } else {
            Ok(report)
        }
    }
}

/// The description and the flag are this program's own words, and come from the reason.
impl<'de> Deserialize<'de> for ReasonCount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Stored {
            reason: Reason,
            outcome: Outcome,
            parts: u64,
            examples: Vec<String>,
        }
        let Stored { reason, outcome, parts, examples } = Stored::deserialize(deserializer)?;
        let (description, flag) = (reason.description_for(outcome), reason.flag());
        Ok(Self { reason, description, flag, outcome, parts, examples })
    }
}
