//! Data to standard output, messages to standard error.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use meshtwin_optimizer::{Observer, Stage};

use crate::host::{Host, Stream};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
const CAUTION: Style = AnsiColor::Yellow.on_default().bold();

/// Spells out the characters with which a name could move the cursor, recolour or reorder a line.
pub fn plain(text: &str) -> String {
    let acts =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if acts(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

impl dyn Host + '_ {
    pub(crate) fn data(&self, text: &str) -> io::Result<()> {
        unless_reader_left(self.write_text(Stream::Output, text))
    }

    pub(crate) fn message(&self, text: &str) {
        // There is nowhere left to report a failure to.
        _ = self.write_text(Stream::Error, text);
    }

    pub(crate) fn warning(&self, text: &str) {
        self.message(&format!("{CAUTION}warning:{CAUTION:#} {}\n", plain(text)));
    }

    pub(crate) fn error(&self, error: &anyhow::Error) {
        self.message(&format!("{BAD}error:{BAD:#} {}\n", plain(&format!("{error:#}"))));
    }
}

/// Standard output, for a model.
pub struct StandardOutput<'a>(pub &'a dyn Host);

impl Write for StandardOutput<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_reader_left(self.0.write_output(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A closed pipe is no error.
fn unless_reader_left(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// A line of progress, which shows only on a terminal and goes when this is dropped.
pub struct Spinner<'a> {
    host: &'a dyn Host,
    /// What is being worked on. With `--quiet` there is none, and nothing shows.
    subject: Option<String>,
}

impl<'a> Spinner<'a> {
    pub fn new(host: &'a dyn Host, subject: Option<&str>) -> Self {
        let subject = subject.map(plain);
        host.show_progress(subject.as_deref());
        Self { host, subject }
    }
}

impl Observer for Spinner<'_> {
    fn progress(&self, stage: Stage, done: f64) {
        let Some(subject) = &self.subject else { return };
        let share = if done > 0.0 { format!(" {:.0}%", 100.0 * done) } else { String::new() };
        self.host.show_progress(Some(&format!("{subject}: {stage}{share}")));
    }

    fn seconds(&self) -> f64 {
        self.host.seconds()
    }
}

impl Drop for Spinner<'_> {
    fn drop(&mut self) {
        self.host.show_progress(None);
    }
}
