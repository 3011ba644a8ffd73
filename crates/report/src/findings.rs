//! What a report says about a result: what its bytes are for, and what would make it better.

use serde::{Deserialize, Serialize};

use crate::entries::Totals;
use crate::reason::Reason;

/// The bytes of one kind. Over all kinds, each figure adds up to the model's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    /// What they are for.
    pub kind: ContentKind,
    /// In the input.
    pub before: u64,
    /// In the output.
    pub after: u64,
    /// Their share of [`Download::after`].
    pub download: Option<u64>,
}

/// What bytes are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ContentKind {
    /// Vertices, indices and morph targets.
    Geometry,
    /// Where each instance of a batch stands.
    Instances,
    /// The table of names, and any other property table.
    Names,
    /// Images, embedded or in files of their own.
    Images,
    /// Keys, and the matrices of skins.
    Animation,
    /// Nodes, materials and the rest of the JSON.
    Json,
    /// Headers, and data that extensions hold.
    Other,
}

impl std::fmt::Display for ContentKind {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// Something that the figures do not say by themselves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// What it is about.
    pub topic: Topic,
    /// Whole sentences.
    pub text: String,
}

/// What a [`Note`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Topic {
    /// What a viewer must support.
    Needs,
    /// Why a total rose.
    Trade,
    /// Why the file hardly shrank.
    LittleGain,
    /// Images are most of the output.
    Textures,
}

impl std::fmt::Display for Topic {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// Flags that would help, and what a run with them gave.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    /// What to add to the command line, such as `--preset web`.
    pub flags: String,
    /// What that does.
    pub effect: String,
    /// What it costs, or what to check first.
    pub risk: String,
    /// The output with these flags.
    pub after: Totals,
    /// Its size after Brotli.
    pub download: Option<u64>,
    /// The reasons that would then hold for fewer parts.
    pub lifts: Vec<Reason>,
}

/// The bytes of all of a model's files after Brotli at quality 6, as a web server sends them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Download {
    /// The input.
    pub before: u64,
    /// The output.
    pub after: u64,
}
