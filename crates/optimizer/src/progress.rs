//! How far a run has come, and whether it should go on.

use std::ops::{ControlFlow, Range};

/// The caller has asked for the run to stop.
#[derive(Debug)]
pub(crate) struct Cancelled;

/// Hears what share of a stage is done, on any thread, and says whether to go on.
pub(crate) type Listener<'l> = &'l (dyn Fn(f32) -> ControlFlow<()> + Sync);

/// One stretch of a stage's work.
#[derive(Clone, Copy)]
pub(crate) struct Progress<'l> {
    listener: Listener<'l>,
    start: f32,
    length: f32,
}

impl<'l> Progress<'l> {
    /// A whole stage.
    pub fn new(listener: Listener<'l>) -> Self {
        Self { listener, start: 0.0, length: 1.0 }
    }

    /// The stretch between two shares of this one.
    pub fn within(&self, shares: Range<f32>) -> Self {
        let start = self.start + self.length * shares.start;
        Self { start, length: self.length * (shares.end - shares.start), ..*self }
    }

    /// A listener for another crate's work, which takes up this stretch.
    pub fn listener(self) -> impl Fn(f32) -> ControlFlow<()> + Sync + 'l {
        move |share| (self.listener)(self.start + self.length * share)
    }

    /// Says that this share of the stretch is done.
    pub fn reach(&self, share: f32) -> Result<(), Cancelled> {
        self.listener()(share).continue_value().ok_or(Cancelled)
    }
}
