//! Runs the stages in order, from the input to the target.

mod attempts;
mod checks;
mod input;
mod observer;
mod target;

use std::cell::RefCell;
use std::rc::Rc;

use meshtwin_document::{Container, Document, Source, StagedFiles};
use meshtwin_report::Stage;

use self::attempts::{Begin, Matched};
use self::checks::{Original, check_output};
use crate::catalog;
use crate::error::Error;
use crate::images::ImagePlan;
use crate::options::{Options, Settings};
use crate::progress::Progress;
use crate::report::{FinishedRun, Measured, Report, add_advice, alternatives, describe};
use crate::scene::{Scene, Surroundings};
use crate::survey::Survey;

pub use self::checks::{PlacedModel, verify, verify_observed, verify_sets, verify_sets_observed};
pub use self::input::Input;
pub use self::observer::Observer;
pub use self::target::{OutputFiles, Target};

pub(crate) use self::checks::{require_same, with_documents};
pub(crate) use self::input::read;
pub(crate) use self::observer::{Stopwatch, Unobserved};

/// Optimizes a model. `progress` is called as each stage begins.
///
/// The work runs on the current [`rayon`] pool, and the result is the same at any thread count.
/// Where there are no threads, it runs on the caller's.
pub fn optimize(
    input: Input,
    target: Target,
    options: &Options,
    mut progress: impl FnMut(Stage),
) -> Result<Report, Error> {
    run(input, target, options, &Unobserved, &mut progress)
}

/// Like [`optimize`], with progress within each stage and a way to cancel.
pub fn optimize_observed(
    input: Input,
    target: Target,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Report, Error> {
    run(input, target, options, observer, &mut |_| {})
}

fn run(
    input: Input,
    target: Target,
    options: &Options,
    observer: &dyn Observer,
    on_stage: &mut dyn FnMut(Stage),
) -> Result<Report, Error> {
    let settings = Settings::new(options)?;
    let stopwatch = Stopwatch::new(observer);
    let listener = |done| stopwatch.hear(done);
    let mut begin = |stage| {
        stopwatch.begin(stage);
        on_stage(stage);
        Progress::new(&listener)
    };

    begin(Stage::Read).reach(0.0)?;
    let source = input.open(options)?;
    let (mut report, files) =
        stages(input, &source, target, options, &settings, &Surroundings::default(), &mut begin)?;
    // The target may be the input, and Windows does not replace a file that is mapped.
    drop(source);
    stopwatch.check()?;
    files.commit().map_err(input.blame())?;
    report.stages = stopwatch.finish();
    Ok(report)
}

/// Everything that needs the input open.
pub(crate) fn stages<'o, 'l>(
    input: Input,
    source: &Source,
    target: Target,
    options: &'o Options,
    settings: &Settings,
    surroundings: &Surroundings,
    begin: &mut dyn FnMut(Stage) -> Progress<'l>,
) -> Result<(Report, StagedFiles<'o>), Error> {
    let mut document = input::read(source, options).map_err(input.blame())?;
    let images = Rc::new(ImagePlan::new(&document, options.image_settings(), begin)?);
    images.apply_to(&mut document);
    let container = target.container(&document);
    let job = Job { input, container: &container, options, surroundings };
    let (mut report, alternatives, files) =
        job.with_result(&document, &images, settings, begin, |run, begin| {
            let output = &run.attempt.output;
            if options.verify {
                let original = Original { input, source, document: &document };
                check_output(original, output, options, begin(Stage::Verify))?;
            }

            begin(Stage::Write).reach(0.0)?;
            let files = target.write(output, input, &document, &*options.file_system)?;

            let progress = begin(Stage::Report);
            progress.reach(0.0)?;
            let report = describe(run);
            let alternatives =
                options.wants_advice().then(|| (alternatives(run, &report), progress));
            Ok((report, alternatives, files))
        })?;
    drop(document);

    if let Some((alternatives, progress)) = alternatives {
        // Images are encoded once for each of their settings, however many runs share those.
        let image_plans = RefCell::new(vec![(options.image_settings(), images)]);
        add_advice(&mut report, alternatives, progress, |options, progress| {
            let mut document = input::read(source, options).map_err(input.blame())?;
            let (wanted, mut plans) = (options.image_settings(), image_plans.borrow_mut());
            let images = match plans.iter().find(|(settings, _)| *settings == wanted) {
                Some((_, plan)) => Rc::clone(plan),
                None => {
                    let plan = Rc::new(ImagePlan::new(&document, wanted, &mut |_| progress)?);
                    plans.push((wanted, Rc::clone(&plan)));
                    plan
                }
            };
            images.apply_to(&mut document);
            let (job, settings) = (Job { options, ..job }, Settings::new(options)?);
            job.with_result(&document, &images, &settings, &mut |_| progress, |run, _| {
                Ok(Measured::of(run))
            })
        })?;
    }
    Ok((report, files))
}

/// A model, and what is to become of it.
#[derive(Clone, Copy)]
struct Job<'j> {
    input: Input<'j>,
    container: &'j Container,
    options: &'j Options,
    surroundings: &'j Surroundings,
}

impl Job<'_> {
    /// Runs every stage between reading and writing, on a document to which `images` has been applied.
    /// It lends the result to `finish` while all that it borrows is alive.
    fn with_result<'l, T>(
        self,
        document: &Document,
        images: &ImagePlan,
        settings: &Settings,
        begin: Begin<'_, 'l>,
        finish: impl FnOnce(&FinishedRun, Begin<'_, 'l>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Self { input, container, options, surroundings } = self;
        begin(Stage::Parts).reach(0.0)?;
        let scene = Scene::new(document, settings, surroundings);
        let progress = begin(Stage::Match);
        progress.reach(0.0)?;
        document.release_pages();
        let (before, shapes) = (scene.totals(), scene.weld());
        progress.reach(0.15)?;
        let survey = Survey::new(&scene, &shapes, &settings.can, surroundings);
        progress.reach(0.25)?;
        let catalog = catalog::find_copies(&scene, &survey, shapes, settings, progress)?;
        document.release_pages();
        let baseline =
            attempts::with_new_images(before, document, container).map_err(input.blame())?;
        let matched = Matched {
            input,
            scene: &scene,
            survey: &survey,
            catalog: &catalog,
            container,
            before: baseline,
        };
        let attempt = matched.best_attempt(settings, begin)?;
        finish(&FinishedRun { options, scene: &scene, images, before, attempt: &attempt }, begin)
    }
}
