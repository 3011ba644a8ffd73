//! Tells the caller how far a run has come, and times its stages.

use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use meshtwin_report::Stage;

use crate::progress::Cancelled;
use crate::report::StageTime;

/// The least advance that an observer hears of.
const SMALLEST_STEP: f32 = 0.01;

/// Follows a run, and may cancel it. Its methods are called on any of the run's threads.
pub trait Observer: Sync {
    /// A stage has begun, with `done` at 0, or has come this far on its way to 1. When a milder
    /// preset is tried, its stages begin again.
    fn progress(&self, _stage: Stage, _done: f64) {}

    /// Once this is true, the run ends soon with [`Error::Cancelled`](crate::Error::Cancelled),
    /// and replaces no file.
    fn is_cancelled(&self) -> bool {
        false
    }

    /// Seconds since any fixed moment, for [`Report::stages`](crate::Report::stages). The default
    /// is the system's clock, or 0 where the standard library has none.
    fn seconds(&self) -> f64 {
        system_seconds()
    }
}

#[cfg(not(target_os = "unknown"))]
fn system_seconds() -> f64 {
    use std::{sync::LazyLock, time::Instant};
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64()
}

#[cfg(target_os = "unknown")]
fn system_seconds() -> f64 {
    0.0
}

pub(crate) struct Unobserved;

impl Observer for Unobserved {}

/// Stands between the stages and an observer.
pub(crate) struct Stopwatch<'o> {
    observer: &'o dyn Observer,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    current: Option<CurrentStage>,
    /// A stage that ran more than once is listed once.
    times: Vec<StageTime>,
}

struct CurrentStage {
    stage: Stage,
    started: f64,
    done: f32,
}

impl<'o> Stopwatch<'o> {
    pub fn new(observer: &'o dyn Observer) -> Self {
        Self { observer, state: Mutex::default() }
    }

    pub fn begin(&self, stage: Stage) {
        let (mut state, now) = (self.state(), self.observer.seconds());
        state.end_stage(now);
        state.current = Some(CurrentStage { stage, started: now, done: 0.0 });
        self.observer.progress(stage, 0.0);
    }

    /// The listener of a [`Progress`](crate::progress::Progress). Threads report out of order, and
    /// the observer hears only of advances.
    pub fn hear(&self, done: f32) -> ControlFlow<()> {
        if let Some(current) = &mut self.state().current
            && done >= current.done + SMALLEST_STEP
        {
            current.done = done;
            self.observer.progress(current.stage, done.min(1.0).into());
        }
        self.check().map_or(ControlFlow::Break(()), ControlFlow::Continue)
    }

    pub fn check(&self) -> Result<(), Cancelled> {
        if self.observer.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    pub fn finish(&self) -> Vec<StageTime> {
        let mut state = self.state();
        state.end_stage(self.observer.seconds());
        std::mem::take(&mut state.times)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn end_stage(&mut self, now: f64) {
        let Some(CurrentStage { stage, started, .. }) = self.current.take() else { return };
        match self.times.iter_mut().find(|time| time.stage == stage) {
            Some(time) => time.seconds += now - started,
            None => self.times.push(StageTime { stage, seconds: now - started }),
        }
    }
}
