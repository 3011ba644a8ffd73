//! Works through several models. One that fails, even by a panic, fails the run but does not stop
//! the others.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use anyhow::{Error, Result, anyhow};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Status;
use crate::host::{Crash, Host};

/// How far a run has come. It is all that survives a [`Crash`].
#[derive(Default, Serialize, Deserialize)]
pub struct Tally<T> {
    /// The index of the item that is next, or is being worked on.
    pub position: usize,
    pub status: Status,
    /// What the command adds up.
    pub totals: T,
}

/// Reports `listing_errors`, then calls `work` for each item. `name` names an item's model.
pub fn run<I, T: Default + Serialize + DeserializeOwned>(
    host: &dyn Host,
    listing_errors: &[Error],
    items: &[I],
    name: impl Fn(&I) -> String,
    mut work: impl FnMut(&I, &mut Tally<T>) -> Result<Status>,
) -> Result<Tally<T>> {
    let mut tally = Tally::default();
    if let Some(Crash { checkpoint: Some(checkpoint), cause }) = host.crash() {
        tally = serde_json::from_str(&checkpoint)?;
        let name = items.get(tally.position).map(&name).unwrap_or_default();
        tally.record(host, Err(anyhow!("{name}: {cause}")));
    } else if !listing_errors.is_empty() {
        listing_errors.iter().for_each(|error| host.error(error));
        tally.status = Status::Failed;
    }
    while let Some(item) = items.get(tally.position) {
        host.checkpoint(&|| serde_json::to_string(&tally).expect("a tally has only string keys"));
        // Models share nothing but the tally, which holds only sums.
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(item, &mut tally)));
        let outcome = outcome.unwrap_or_else(|payload| {
            Err(anyhow!("{}: {}", name(item), describe_panic(payload.as_ref())))
        });
        tally.record(host, outcome);
    }
    Ok(tally)
}

impl<T> Tally<T> {
    fn record(&mut self, host: &dyn Host, outcome: Result<Status>) {
        let status = outcome.unwrap_or_else(|error| {
            host.error(&error);
            Status::Failed
        });
        self.status = self.status.max(status);
        self.position += 1;
    }
}

/// What to tell the user about a panic, given its payload.
pub fn describe_panic(payload: &(dyn Any + Send)) -> String {
    let literal = payload.downcast_ref::<&str>().copied();
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = literal.or(formatted).unwrap_or("no message");
    format!("meshtwin has a bug, and stopped on this model: {message}")
}
