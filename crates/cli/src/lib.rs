//! The `meshtwin` command: arguments, files, progress and printing.
//!
//! This is the one definition of its flags, output and exit codes. The binary, `npx meshtwin` and
//! the Python package's command each call [`run`] with a [`Host`]. Programs that optimize models
//! want the `meshtwin-optimizer` crate instead.
//!
//! A command is a variant of `args::Command`, a module with a `run` function, and a line in
//! `dispatch`. It reaches files and the terminal only through the host.

mod args;
mod batch;
mod folders;
mod host;
pub mod ifc;
mod inspect;
mod jobs;
mod model;
#[cfg(not(target_family = "wasm"))]
mod native;
mod optimize;
#[cfg(not(target_family = "wasm"))]
mod signals;
mod summary;
mod terminal;
mod tile;
mod verify;

use std::ffi::OsString;

use anyhow::{Result, anyhow};
use clap::{CommandFactory, Parser};
use serde::{Deserialize, Serialize};

pub use batch::describe_panic;
pub use host::{Crash, Host, Stream};
#[cfg(not(target_family = "wasm"))]
pub use native::Native;

use crate::args::{Cli, Command};

const NAME: &str = "meshtwin";
const WRONG_USAGE: u8 = 2;

/// How a command ended. Of several, the last in this order counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Status {
    #[default]
    Done,
    OverBudget,
    Failed,
}

impl Status {
    fn exit_code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Failed => 1,
            Self::OverBudget => 3,
        }
    }
}

/// Arguments that parse, but make no sense.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct WrongUsage(String);

/// Runs the command, and returns its exit code. `arguments` do not include the program's name.
pub fn run(host: &dyn Host, arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from([NAME.into()].into_iter().chain(arguments)) {
        Ok(cli) => cli,
        Err(refusal) => return show_usage(host, &refusal),
    };
    match dispatch(host, cli) {
        Ok(status) => status.exit_code(),
        Err(error) => {
            host.error(&error);
            let is_usage = error.is::<WrongUsage>()
                || matches!(error.downcast_ref(), Some(meshtwin_optimizer::Error::Options { .. }))
                || matches!(error.downcast_ref(), Some(ifc::Error::OwnUnits));
            if is_usage { WRONG_USAGE } else { Status::Failed.exit_code() }
        }
    }
}

fn dispatch(host: &dyn Host, cli: Cli) -> Result<Status> {
    if let Some(Crash { checkpoint: None, cause }) = host.crash() {
        return Err(anyhow!(cause));
    }
    host.start_threads(cli.threads.map(usize::from))?;
    if matches!(cli.command, Command::Optimize(_) | Command::Tile(_)) {
        host.clean_up_when_stopped()?;
    }
    match cli.command {
        Command::Optimize(args) => optimize::run(host, &args),
        Command::Inspect(args) => inspect::run(host, &args),
        Command::Tile(args) => tile::run(host, &args),
        Command::Verify(args) => verify::run(host, &args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), NAME, &mut script);
            host.data(&String::from_utf8(script)?)?;
            Ok(Status::Done)
        }
    }
}

/// clap hands over `--help` and `--version` as it does mistakes.
fn show_usage(host: &dyn Host, refusal: &clap::Error) -> u8 {
    let text = refusal.render().ansi().to_string();
    if refusal.use_stderr() {
        host.message(&text);
        return WRONG_USAGE;
    }
    host.data(&text).map_or(Status::Failed, |()| Status::Done).exit_code()
}
