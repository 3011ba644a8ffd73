//! What the command needs from the system that it runs on.

use std::io;
use std::sync::Arc;

use meshtwin_optimizer::files::FileSystem;

use crate::ifc::Converter;

/// Files, standard streams, threads and a clock.
pub trait Host: Sync {
    /// Where paths lead.
    fn file_system(&self) -> Arc<dyn FileSystem>;

    /// All of standard input.
    fn read_input(&self) -> io::Result<Vec<u8>>;

    /// Writes bytes to standard output as they are.
    fn write_output(&self, bytes: &[u8]) -> io::Result<()>;

    /// Writes text with ANSI styles, which the host removes where the stream shows no colour.
    fn write_text(&self, stream: Stream, text: &str) -> io::Result<()>;

    /// Whether standard output is a terminal.
    fn is_output_a_terminal(&self) -> bool;

    /// Replaces the line of progress, or removes it. It shows only on a terminal.
    fn show_progress(&self, line: Option<&str>);

    /// Starts this many threads, or one for each core. A host that has no threads does nothing.
    fn start_threads(&self, count: Option<usize>) -> io::Result<()>;

    /// Sees to it that Ctrl-C and SIGTERM leave no staged files. A host that does so from outside
    /// the command does nothing here.
    fn clean_up_when_stopped(&self) -> io::Result<()> {
        Ok(())
    }

    /// What turns IFC into glTF, if this host has that.
    fn ifc_converter(&self) -> Option<&dyn Converter> {
        None
    }

    /// Seconds since any fixed moment.
    fn seconds(&self) -> f64;

    /// Called before each model. A host on which a panic cannot be caught, as in WebAssembly,
    /// keeps what `describe` returns, and after a crash runs the command again with a [`Crash`].
    fn checkpoint(&self, _describe: &dyn Fn() -> String) {}

    /// How the run before this one ended, if this one takes over from it.
    fn crash(&self) -> Option<Crash> {
        None
    }
}

/// A standard stream for text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Standard output, for data.
    Output,
    /// Standard error, for messages.
    Error,
}

/// The end of a run that could not catch its own failure.
#[derive(Clone, Debug)]
pub struct Crash {
    /// The run's last [checkpoint](Host::checkpoint), if it reached one.
    pub checkpoint: Option<String>,
    /// What to tell the user.
    pub cause: String,
}
