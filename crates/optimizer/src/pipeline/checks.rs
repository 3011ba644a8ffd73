//! Opens models for the verifier: two inputs, two sets of them, or an input and its result.

use std::path::PathBuf;

use glam::{DAffine3, DMat4};
use meshtwin_document::{Container, Document, Edit, Output, Source};
use meshtwin_report::Stage;
use meshtwin_verify::{Comparison, PlacedDocument, compare_documents, compare_sets};
use rayon::prelude::*;

use super::input::{Input, read};
use super::observer::{Observer, Stopwatch, Unobserved};
use crate::error::Error;
use crate::options::Options;
use crate::progress::Progress;

/// Compares two models: every scene, what no scene shows, and every animation.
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
    with_documents(&[before, after], options, observer, |documents, progress| {
        let (old, new) = (&documents[0], &documents[1]);
        if are_unreadable_but_equal(old, new) {
            return Ok(Comparison::default());
        }
        old.check_readable().map_err(before.blame())?;
        new.check_readable().map_err(after.blame())?;
        Ok(compare_documents(old, new, &options.allowances(), &progress.listener())?)
    })
}

/// A model, and where it stands among others.
#[derive(Clone, Copy, Debug)]
pub struct PlacedModel<'a> {
    input: Input<'a>,
    placement: DAffine3,
}

impl<'a> PlacedModel<'a> {
    /// `transform` is a matrix in column-major order, as glTF writes it. It applies above the
    /// model's roots.
    pub fn new(input: Input<'a>, transform: [f64; 16]) -> Self {
        Self { input, placement: DAffine3::from_mat4(DMat4::from_cols_array(&transform)) }
    }
}

/// Compares what two sets of models draw together, such as some inputs and their tiles.
///
/// Each side is one scene, made of its models' default scenes, so the bound and its rules hold
/// across files. An animated node or a joint must be in one model of each side.
pub fn verify_sets(
    before: &[PlacedModel],
    after: &[PlacedModel],
    options: &Options,
) -> Result<Comparison, Error> {
    verify_sets_observed(before, after, options, &Unobserved)
}

/// Like [`verify_sets`], with progress and a way to cancel.
pub fn verify_sets_observed(
    before: &[PlacedModel],
    after: &[PlacedModel],
    options: &Options,
    observer: &dyn Observer,
) -> Result<Comparison, Error> {
    let models = [before, after].concat();
    let inputs: Vec<Input> = models.iter().map(|model| model.input).collect();
    with_documents(&inputs, options, observer, |documents, progress| {
        let mut placed = Vec::with_capacity(models.len());
        for (document, model) in documents.iter().zip(&models) {
            document.check_readable().map_err(model.input.blame())?;
            placed.push(PlacedDocument { document, placement: model.placement });
        }
        let (before, after) = placed.split_at(before.len());
        Ok(compare_sets(before, after, &options.allowances(), &progress.listener())?)
    })
}

/// Reads the inputs, in parallel, and lends them to `compare`.
pub(crate) fn with_documents(
    inputs: &[Input],
    options: &Options,
    observer: &dyn Observer,
    compare: impl FnOnce(&[Document], Progress) -> Result<Comparison, Error>,
) -> Result<Comparison, Error> {
    options.validate()?;
    let stopwatch = Stopwatch::new(observer);
    stopwatch.begin(Stage::Read);
    let sources = inputs.iter().map(|input| input.open(options)).collect::<Result<Vec<_>, _>>()?;
    let results: Vec<_> = sources.par_iter().map(|source| read(source, options)).collect();
    let documents =
        results.into_iter().zip(inputs).map(|(result, input)| result.map_err(input.blame()));
    let documents = documents.collect::<Result<Vec<_>, _>>()?;
    stopwatch.check()?;
    stopwatch.begin(Stage::Verify);
    compare(&documents, Progress::new(&|done| stopwatch.hear(done)))
}

/// A model whose data only an unknown extension can read is written unchanged. Nothing in it can
/// be drawn, but its JSON and all its data can be compared as bytes.
fn are_unreadable_but_equal(old: &Document, new: &Document) -> bool {
    let as_one_file = |document: &Document| {
        let mut bytes = Vec::new();
        document.output(Edit::new(document), &Container::Glb).ok()?.write_to(&mut bytes).ok()?;
        Some(bytes)
    };
    !old.is_readable() && as_one_file(old).is_some_and(|bytes| Some(bytes) == as_one_file(new))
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
    let different = |problem: String| Error::Different { path: input.name(), problem };
    let written = output.to_source(source);
    let result = read(&written, options)
        .map_err(|cause| different(format!("it cannot be read back: {cause}")))?;
    if are_unreadable_but_equal(document, &result) {
        return Ok(());
    }
    document.check_readable().map_err(input.blame())?;
    let options = Options { verify_names: true, ..options.clone() };
    require_same(
        &compare_documents(document, &result, &options.allowances(), &progress.listener())?,
        input.name(),
    )
}

/// Turns the first difference into an error about the model at `path`.
pub(crate) fn require_same(comparison: &Comparison, path: Option<PathBuf>) -> Result<(), Error> {
    let problem = match comparison.differences.first() {
        None => return Ok(()),
        Some(first) if first.name.is_empty() => first.description(),
        Some(first) => format!("{}: {}", first.name, first.description()),
    };
    Err(Error::Different { path, problem })
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use meshtwin_document::{Kind, Object};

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
