//! What a run did, and why it did not do more.

// `describe` reads a finished run into a report, with `names`, `notes`, `contents`, `images` and `pictures`.
// `advice` runs again with other options, to find the flags that help.

mod advice;
mod brotli;
mod contents;
mod describe;
mod images;
mod names;
mod notes;
mod pictures;

pub use meshtwin_report::{
    Advice, Column, Content, ContentKind, Deviation, Download, Image, ImageEncoding, ImageError,
    ImageRole, ImageTotals, MatchKind, Note, Outcome, Part, ReadError, ReasonCount, Report, Shape,
    Stage, StageTime, StoredImage, Topic, Totals, words,
};

pub(crate) use self::advice::{Measured, add_advice, alternatives};
pub(crate) use self::describe::describe;
pub(crate) use self::images::describe_images;
pub(crate) use self::names::PartNames;

use crate::images::ImagePlan;
use crate::options::Options;
use crate::plan::Plan;
use crate::scene::Scene;

/// A plan, and the file that carrying it out gave.
pub(crate) struct Attempt<'m> {
    pub plan: Plan<'m>,
    pub output: meshtwin_document::Output<'m>,
    pub after: Totals,
    pub deviation: meshtwin_core::Deviation,
}

/// A finished run, which a report describes.
pub(crate) struct FinishedRun<'r, 'm> {
    pub options: &'r Options,
    pub scene: &'r Scene<'m>,
    pub images: &'r ImagePlan,
    pub before: Totals,
    pub attempt: &'r Attempt<'m>,
}
