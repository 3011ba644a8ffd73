//! Why a run failed.

use std::io;
use std::path::PathBuf;

use crate::progress::Cancelled;

/// Why a model could not be optimized or compared.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option has a value that makes no sense.
    #[error("the {option} {problem}")]
    #[non_exhaustive]
    Options {
        /// Which option.
        option: &'static str,
        /// What is wrong with it.
        problem: String,
    },
    /// A model could not be read, or its result could not be saved.
    #[error("{}{cause}", prefix(path))]
    #[non_exhaustive]
    Model {
        /// The model, unless it was given as bytes.
        path: Option<PathBuf>,
        /// What went wrong, and where in the file.
        cause: meshtwin_document::Error,
    },
    /// The writer that was given for the result failed.
    #[error("cannot write the result: {0}")]
    Stream(io::Error),
    /// With [`Options::verify`](crate::Options::verify), the result differs from the input.
    #[error("{}the result failed verification, so nothing was written: {problem}", prefix(path))]
    #[non_exhaustive]
    Different {
        /// The model, unless it was given as bytes.
        path: Option<PathBuf>,
        /// The first difference.
        problem: String,
    },
    /// A tileset could not be made, saved or read.
    #[error("{}{problem}", prefix(path))]
    #[non_exhaustive]
    Tileset {
        /// The file that is at fault, unless the problem names it.
        path: Option<PathBuf>,
        /// What went wrong.
        problem: String,
    },
    /// The [`Observer`](crate::Observer) asked for the run to stop.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// The variant's name in lower case, for callers in other languages.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Options { .. } => "options",
            Self::Model { .. } | Self::Tileset { .. } => "model",
            Self::Stream(_) => "stream",
            Self::Different { .. } => "different",
            Self::Cancelled => "cancelled",
        }
    }
}

impl From<Cancelled> for Error {
    fn from(Cancelled: Cancelled) -> Self {
        Self::Cancelled
    }
}

impl From<meshtwin_verify::Cancelled> for Error {
    fn from(_: meshtwin_verify::Cancelled) -> Self {
        Self::Cancelled
    }
}

fn prefix(path: &Option<PathBuf>) -> String {
    path.as_ref().map_or(String::new(), |path| format!("{}: ", path.display()))
}
