//! The bytes of a model, by what they are for.

use std::io::{self, Write};

use super::category::Category;
use super::segments::Segments;

/// The bytes of all the files of a model, divided among the categories. Where data of several shares one
/// compressed view or one data URI, its bytes are divided in proportion.
pub struct Breakdown<'o> {
    /// The files of an output.
    borrowed: Vec<&'o Segments<'o>>,
    /// The files of a document.
    owned: Vec<Segments<'o>>,
}

impl<'o> Breakdown<'o> {
    pub(crate) fn borrowing(files: Vec<&'o Segments<'o>>) -> Self {
        Self { borrowed: files, owned: Vec::new() }
    }

    pub(crate) fn owning(files: Vec<Segments<'o>>) -> Self {
        Self { borrowed: Vec::new(), owned: files }
    }

    fn segments(&self) -> impl Iterator<Item = &Segments<'o>> {
        self.borrowed.iter().copied().chain(&self.owned)
    }

    /// The bytes of a category. Those of all categories add up to the model's size.
    pub fn size(&self, category: Category) -> u64 {
        let runs = self.segments().flat_map(Segments::runs);
        runs.filter(|(_, kind)| *kind == category).map(|(run, _)| run.len() as u64).sum()
    }

    /// The bytes of each whole file, one at a time.
    pub fn files(&self) -> impl Iterator<Item = Vec<u8>> {
        self.segments().map(Segments::to_vec)
    }

    /// Writes the bytes of a category, for example to measure how well they compress.
    pub fn write_to(&self, category: Category, out: &mut dyn Write) -> io::Result<()> {
        self.segments().try_for_each(|file| {
            let runs = file.runs().filter(|(_, kind)| *kind == category);
            file.write_ranges(runs.map(|(run, _)| run), out)
        })
    }
}
