//! Opens two models for the verifier: two inputs, or an input and its result.

use meshtwin_document::{Document, Output, Source};

use super::input::{Input, read};
use super::observer::{Observer, Stopwatch, Unobserved};
use crate::error::Error;
use crate::options::{Droppable, Options};
use crate::progress::{Progress, Stage};
use crate::verify::{Comparison, compare_documents};

/// Compares every scene of two models, at rest, morphed, and posed by each animation.
///
/// The bound is that of [`Options::preset`], [`Options::tolerance`] and [`Options::max_error`],
/// for the parts of `before`. See also [`Options::verify_names`].
pub fn verify(before: Input, after: Input, options: &Options) -> Result<Comparison, Error> {
    verify_observed(before, after, options, &Unobserved)
}

/// Like [`verify`], with progress and a way to cancel.
pub fn verify_observed(
    before: Input,
    after: Input,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Comparison, Error> {
    options.validate()?;
    let stopwatch = Stopwatch::new(observer);
    stopwatch.begin(Stage::Read);
    let (old_source, new_source) = (before.open(options)?, after.open(options)?);
    let (old, new) = rayon::join(|| read(&old_source, options), || read(&new_source, options));
    let (old, new) = (old.map_err(before.blame())?, new.map_err(after.blame())?);
    old.check_readable().map_err(before.blame())?;
    new.check_readable().map_err(after.blame())?;
    stopwatch.check()?;
    stopwatch.begin(Stage::Verify);
    Ok(compare_documents(&old, &new, options, Progress::new(&|done| stopwatch.hear(done)))?)
}

/// An input, at each step of being read.
pub(super) struct Original<'a> {
    pub input: Input<'a>,
    pub source: &'a Source<'a>,
    pub document: &'a Document<'a>,
}

/// Reads `output` back from its bytes, and fails unless it draws what the original does, under the
/// same names unless those are dropped.
pub(super) fn check_output(
    Original { input, source, document }: Original,
    output: &Output,
    options: &Options,
    progress: Progress,
) -> Result<(), Error> {
    document.check_readable().map_err(input.blame())?;
    let different = |problem: String| Error::Different { path: input.name(), problem };
    let written = output.to_source(source);
    let result = read(&written, options)
        .map_err(|cause| different(format!("it cannot be read back: {cause}")))?;
    let verify_names = !options.drop.contains(&Droppable::Names);
    let options = Options { verify_names, ..options.clone() };
    match compare_documents(document, &result, &options, progress)?.differences.first() {
        None => Ok(()),
        Some(first) if first.name.is_empty() => Err(different(first.change.to_string())),
        Some(first) => Err(different(format!("{}: {}", first.name, first.change))),
    }
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use meshtwin_document::{Container, Edit, Kind, Object};

    use super::*;

    #[test]
    fn an_output_with_a_moved_part_is_refused() {
        let bytes = meshtwin_scenes::frame().glb();
        let source = Source::from_bytes(&bytes);
        let document = Document::read(&source).unwrap();
        let check = |shift: f64| {
            let mut node = Object::parse(document.text(Kind::Node, 1));
            node.set("translation", [shift, 0.0, 0.0]);
            let mut edit = Edit::new(&document);
            edit.replace(Kind::Node, 1, node.to_string());
            let output = document.output(edit, &Container::separate("frame")).unwrap();
            let original =
                Original { input: Input::Bytes(&bytes), source: &source, document: &document };
            let progress = Progress::new(&|_| ControlFlow::Continue(()));
            check_output(original, &output, &Options::default(), progress)
        };
        check(0.0).unwrap();
        let error = check(0.5).unwrap_err();
        assert!(error.code() == "different" && error.to_string().contains("Base plate 1"));
    }
}
