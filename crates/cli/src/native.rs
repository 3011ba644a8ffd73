//! The host of the native binary and of the Python package.

use std::io::{self, IsTerminal, Read, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use meshtwin_optimizer::files::{Disk, FileSystem};

use crate::host::{Host, Stream};
use crate::ifc::Converter;

const SPINNER_TICK: Duration = Duration::from_millis(100);

/// The operating system, through the standard library.
pub struct Native {
    started: Instant,
    spinner: Mutex<Option<ProgressBar>>,
    ifc_converter: Option<Box<dyn Converter>>,
}

impl Native {
    /// A host that also reads IFC.
    pub fn with_ifc(converter: impl Converter + 'static) -> Self {
        Self { ifc_converter: Some(Box::new(converter)), ..Self::default() }
    }
}

impl Default for Native {
    fn default() -> Self {
        Self { started: Instant::now(), spinner: Mutex::default(), ifc_converter: None }
    }
}

impl Host for Native {
    fn file_system(&self) -> Arc<dyn FileSystem> {
        Arc::new(Disk)
    }

    fn read_input(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn write_output(&self, bytes: &[u8]) -> io::Result<()> {
        write_whole(io::stdout(), bytes)
    }

    fn write_text(&self, stream: Stream, text: &str) -> io::Result<()> {
        match stream {
            Stream::Output => write_whole(anstream::stdout(), text.as_bytes()),
            Stream::Error => write_whole(anstream::stderr(), text.as_bytes()),
        }
    }

    fn is_output_a_terminal(&self) -> bool {
        io::stdout().is_terminal()
    }

    fn show_progress(&self, line: Option<&str>) {
        let mut spinner = self.spinner.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(line) = line {
            spinner.get_or_insert_with(new_spinner).set_message(line.to_owned());
        } else if let Some(spinner) = spinner.take() {
            spinner.finish_and_clear();
        }
    }

    fn start_threads(&self, count: Option<usize>) -> io::Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count.unwrap_or(0));
        // The main thread works too, which saves handing every small task over to another.
        pool.use_current_thread().build_global().map_err(io::Error::other)
    }

    fn clean_up_when_stopped(&self) -> io::Result<()> {
        crate::signals::clean_up_when_stopped()
    }

    fn ifc_converter(&self) -> Option<&dyn Converter> {
        self.ifc_converter.as_deref()
    }

    fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }
}

fn write_whole(mut out: impl Write, bytes: &[u8]) -> io::Result<()> {
    out.write_all(bytes)?;
    out.flush()
}

fn new_spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
        .expect("the template is valid");
    let spinner = ProgressBar::new_spinner().with_style(style);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(SPINNER_TICK);
    }
    spinner
}
