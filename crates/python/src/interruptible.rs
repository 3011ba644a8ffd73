//! Runs the library without the GIL, while the calling thread listens for Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use meshtwin::ifc::{self, Converter, Reader};
use meshtwin_optimizer::{Observer, Options, Stage};
use pyo3::prelude::*;

use crate::converter::Process;

/// Python runs signal handlers only on its main thread, and only when that thread asks.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// How a call runs, and who hears of it.
#[derive(FromPyObject)]
pub struct Listener<'py> {
    threads: Option<usize>,
    on_progress: Option<Bound<'py, PyAny>>,
    ifc_converter: Option<Process>,
}

/// An error of the library or of the conversion from IFC, as Python gets it.
pub struct Failure {
    code: &'static str,
    message: String,
}

impl From<meshtwin_optimizer::Error> for Failure {
    fn from(error: meshtwin_optimizer::Error) -> Self {
        Self { code: error.code(), message: error.to_string() }
    }
}

impl From<ifc::Error> for Failure {
    fn from(error: ifc::Error) -> Self {
        Self { code: error.code(), message: error.to_string() }
    }
}

struct Step {
    stage: Stage,
    done: f64,
}

/// Passes progress from the working threads to the calling one, and cancellation back.
struct Relay<'a> {
    steps: Sender<Step>,
    is_cancelled: &'a AtomicBool,
}

impl Observer for Relay<'_> {
    fn progress(&self, stage: Stage, done: f64) {
        // Nobody listens once the call has been cancelled.
        _ = self.steps.send(Step { stage, done });
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}

impl Listener<'_> {
    /// An exception from a signal handler or from `on_progress` cancels the work, and is raised
    /// once that has stopped.
    pub fn run<T: Send>(
        &self,
        py: Python,
        options: &Options,
        work: impl FnOnce(Reader) -> Result<T, Failure> + Send,
    ) -> PyResult<T> {
        // Each call has its own threads. Lasting ones would be missing in a forked process.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0)).build();
        let pool = pool.map_err(|error| exception(py, "internal", error.to_string()))?;
        let (steps, received) = mpsc::channel();
        let is_cancelled = AtomicBool::new(false);
        let relay = Relay { steps, is_cancelled: &is_cancelled };
        let converter = self.ifc_converter.as_ref().map(|process| process as &dyn Converter);
        let (heard, outcome) = thread::scope(|scope| {
            let worker = scope.spawn(move || {
                pool.install(|| work(Reader { converter, options, observer: &relay }))
            });
            let heard = self.listen(py, received);
            is_cancelled.store(heard.is_err(), Ordering::Relaxed);
            (heard, py.detach(|| worker.join()))
        });
        heard?;
        let panicked =
            |payload: Box<_>| exception(py, "internal", meshtwin::describe_panic(&*payload));
        outcome.map_err(panicked)?.map_err(|Failure { code, message }| exception(py, code, message))
    }

    /// Returns when the work ends, and so drops its relay.
    fn listen(&self, py: Python, mut steps: Receiver<Step>) -> PyResult<()> {
        loop {
            // A receiver may be lent to only one thread, which an exclusive borrow shows.
            let steps = &mut steps;
            match (py.detach(move || steps.recv_timeout(SIGNAL_INTERVAL)), &self.on_progress) {
                (Err(RecvTimeoutError::Disconnected), _) => return Ok(()),
                (Ok(Step { stage, done }), Some(on_progress)) => {
                    on_progress.call1((stage.to_string(), done))?;
                }
                _ => {}
            }
            py.check_signals()?;
        }
    }
}

/// The exception that `meshtwin._errors` has for one of the library's codes.
pub fn exception(py: Python, code: &str, message: String) -> PyErr {
    let module = py.import("meshtwin._errors");
    match module.and_then(|module| module.call_method1("from_code", (code, message))) {
        Ok(exception) => PyErr::from_value(exception),
        Err(error) => error,
    }
}
