//! Runs the stages in order, from the input to the target.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use meshtwin_document::{Container, Document, Source};

use crate::attempts::{Attempt, Failure, Matched};
use crate::catalog;
use crate::error::Error;
use crate::options::Options;
use crate::progress::{Progress, Stage};
use crate::report::{Report, StageTime};
use crate::scene::Scene;
use crate::settings::Settings;

/// A model to read. Its content decides whether it is a GLB or JSON.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Input<'a> {
    /// A file, which may refer to others in its folder and below.
    Path(&'a Path),
    /// A file's bytes. They may refer to other files only in [`Options::resource_root`].
    Bytes(&'a [u8]),
}

impl<'a> Input<'a> {
    pub(crate) fn open(self, options: &Options) -> Result<Source<'a>, Error> {
        let source = match self {
            Self::Path(path) => Source::open(path).map_err(self.blame())?,
            Self::Bytes(bytes) => Source::from_bytes(bytes),
        };
        Ok(source.with_resource_root(options.resource_root.as_deref()))
    }

    /// Names this input in an error.
    pub(crate) fn blame(self) -> impl Fn(meshtwin_document::Error) -> Error {
        move |cause| Error::Model {
            path: if let Self::Path(path) = self { Some(path.to_owned()) } else { None },
            cause,
        }
    }
}

/// Where the result goes.
#[non_exhaustive]
pub enum Target<'a> {
    /// A file, which is replaced only once the result is whole. It may be the input. An ending of
    /// `.glb` or `.gltf` chooses the container.
    Path(&'a Path),
    /// A stream, in the input's container. JSON gets its buffers and images embedded.
    Writer(&'a mut dyn Write),
    /// Nowhere: only the report is wanted.
    Nowhere,
}

/// Optimizes a model. `progress` is called as each stage begins.
///
/// The work runs on the current [`rayon`] pool, and the result is the same at any thread count.
pub fn optimize(
    input: Input,
    target: Target,
    options: &Options,
    progress: impl FnMut(Stage),
) -> Result<Report, Error> {
    let settings = Settings::new(options)?;
    let mut clock = Clock { progress, stages: Vec::new(), started: Instant::now() };
    clock.begin(Stage::Read);
    let source = input.open(options)?;
    let document = Document::read(&source).map_err(input.blame())?;
    let container = match (&target, document.container("model")) {
        (Target::Path(path), _) => document.container_for(path),
        (Target::Writer(_), Container::Separate { .. }) => Container::Embedded,
        (_, own) => own,
    };

    let unheard = Progress::new(&|_| ControlFlow::Continue(()));
    let failed = |failure: Failure| match failure {
        Failure::Model(cause) => input.blame()(cause),
        Failure::Cancelled => unreachable!("nothing cancels a run"),
    };

    clock.begin(Stage::Parts);
    let scene = Scene::new(&document, &settings);
    clock.begin(Stage::Match);
    document.release_pages();
    let (catalog, before) = rayon::join(
        || catalog::find_copies(&scene, catalog::weld(&scene), &settings, unheard),
        || scene.totals(),
    );
    let catalog = catalog.map_err(|cancelled| failed(cancelled.into()))?;
    document.release_pages();
    let matched = Matched { scene: &scene, catalog: &catalog, container: &container, before };
    let mut begin = |stage: Stage| {
        clock.begin(stage);
        unheard
    };
    let Attempt { plan, output, after, deviation } =
        matched.best_attempt(&settings, &mut begin).map_err(failed)?;

    clock.begin(Stage::Write);
    match target {
        Target::Path(path) => output.save(path, document.files()).map_err(input.blame())?,
        Target::Writer(out) => {
            output.write_to(out).and_then(|()| out.flush()).map_err(Error::Stream)?
        }
        Target::Nowhere => {}
    }

    clock.begin(Stage::Report);
    let mut report = Report::new(&scene, &plan, options, [before, after], deviation);
    report.required_extensions = output
        .required_extensions()
        .filter(|it| !document.requires(it))
        .map(str::to_owned)
        .collect();
    report.stages = clock.finish();
    Ok(report)
}

struct Clock<F> {
    progress: F,
    stages: Vec<StageTime>,
    started: Instant,
}

impl<F: FnMut(Stage)> Clock<F> {
    fn begin(&mut self, stage: Stage) {
        self.stop();
        self.stages.push(StageTime { stage, seconds: 0.0 });
        (self.progress)(stage);
    }

    fn stop(&mut self) {
        let seconds = std::mem::replace(&mut self.started, Instant::now()).elapsed().as_secs_f64();
        if let Some(last) = self.stages.last_mut() {
            last.seconds = seconds;
        }
    }

    /// A stage that ran more than once is listed once.
    fn finish(mut self) -> Vec<StageTime> {
        self.stop();
        self.stages.sort_by_key(|it| it.stage as u8);
        let total = |runs: &[StageTime]| StageTime {
            seconds: runs.iter().map(|it| it.seconds).sum(),
            ..runs[0]
        };
        self.stages.chunk_by(|a, b| a.stage == b.stage).map(total).collect()
    }
}
