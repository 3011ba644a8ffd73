//! A finished file, in one of glTF's three containers.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::breakdown::Breakdown;
use super::segments::Segments;

/// How a model is divided into files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Container {
    /// One binary file.
    Glb,
    /// One JSON file with data URIs.
    Embedded,
    /// A JSON file with its buffer and images beside it. Their names hold a hash of their
    /// content, so writing them never damages an earlier output or an input.
    Separate {
        /// The buffer is called `stem.hash.bin`.
        stem: String,
        /// Whether the images stay where they are, because the output goes beside the input.
        keeps_image_uris: bool,
    },
}

impl Container {
    /// [`Container::Separate`], with copies of the images.
    pub fn separate(stem: &str) -> Self {
        Self::Separate { stem: stem.to_owned(), keeps_image_uris: false }
    }
}

/// A model that is ready to be written. It borrows unchanged data from the input.
pub struct Output<'a> {
    pub(crate) main: Segments<'a>,
    pub(crate) files: BTreeMap<String, Segments<'a>>,
    /// Files of the input that it refers to where they are.
    pub(crate) kept_files: Vec<Segments<'a>>,
    pub(crate) required_extensions: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

impl<'a> Output<'a> {
    /// The bytes of all its files.
    pub fn size(&self) -> u64 {
        self.all_files().map(|file| file.len() as u64).sum()
    }

    /// What the bytes of all its files are for.
    pub fn breakdown(&self) -> Breakdown<'_> {
        Breakdown::borrowing(self.all_files().collect())
    }

    fn all_files(&self) -> impl Iterator<Item = &Segments<'a>> {
        [&self.main].into_iter().chain(self.files.values()).chain(&self.kept_files)
    }

    /// The extensions that a viewer needs for it.
    pub fn required_extensions(&self) -> impl Iterator<Item = &str> {
        self.required_extensions.iter().map(String::as_str)
    }

    /// What a user should know: data of the input that it lacks, and files that it names but that
    /// do not travel with it. Each is a sentence without a full stop.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter().map(String::as_str)
    }

    /// Writes the main file only, which is all there is unless the container is separate.
    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        self.main.write_to(out)
    }
}
