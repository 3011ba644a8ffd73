//! Reads a report back from its JSON.

use serde::{Deserialize, Deserializer};

use super::{Outcome, ReasonCount, Report, VERSION};
use crate::error::Error;
use crate::reason::Reason;

impl Report {
    /// Reads what [`Report::to_json`] wrote, in this release or an earlier one. The JSON holds no
    /// pictures.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        let report: Self = serde_json::from_str(json)
            .map_err(|cause| Error::Report { problem: cause.to_string() })?;
        if report.version > VERSION {
            let problem =
                format!("its version is {}, so it needs a later meshtwin", report.version);
            return Err(Error::Report { problem });
        }
        Ok(report)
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
        let (description, flag) = (reason.description(), reason.flag());
        Ok(Self { reason, description, flag, outcome, parts, examples })
    }
}
