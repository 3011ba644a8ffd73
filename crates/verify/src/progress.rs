//! Tells the caller how far a comparison has come.

use std::ops::{ControlFlow, Range};

/// The caller has asked for the comparison to stop.
#[derive(Debug)]
pub struct Cancelled;

/// Hears what share of the work is done, on any thread, and says whether to go on.
pub type Listener<'l> = &'l (dyn Fn(f32) -> ControlFlow<()> + Sync);

/// Reports the `done` share of the stretch of the work that `shares` spans.
pub(crate) fn report(listener: Listener, shares: &Range<f32>, done: f32) -> Result<(), Cancelled> {
    listener(shares.start + (shares.end - shares.start) * done).continue_value().ok_or(Cancelled)
}
