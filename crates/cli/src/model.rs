//! A model named on the command line: a file, or standard input.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use meshtwin_optimizer::{Input, Options, Report, Target};

use crate::host::Host;
use crate::ifc::Reader;
use crate::terminal::Spinner;

const STANDARD_INPUT: &str = "standard input";

pub struct Model {
    pub path: PathBuf,
    /// Standard input, once it has been read.
    piped: OnceCell<Vec<u8>>,
}

pub fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

impl Model {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), piped: OnceCell::new() }
    }

    pub fn name(&self) -> String {
        if is_stream(&self.path) {
            STANDARD_INPUT.to_owned()
        } else {
            self.path.display().to_string()
        }
    }

    pub fn input(&self, host: &dyn Host) -> Result<Input<'_>> {
        if !is_stream(&self.path) {
            return Ok(Input::Path(&self.path));
        }
        let bytes = match self.piped.get() {
            Some(bytes) => bytes,
            None => {
                let bytes = host.read_input().context(STANDARD_INPUT)?;
                self.piped.get_or_init(|| bytes)
            }
        };
        Ok(Input::Memory { name: STANDARD_INPUT, bytes, resolver: None })
    }

    /// Optimizes it, with warnings on standard error, and progress if there is a `subject` for it.
    pub fn optimize(
        &self,
        host: &dyn Host,
        target: Target,
        options: &Options,
        subject: Option<&str>,
    ) -> Result<Report> {
        let input = self.input(host)?;
        let report = {
            let observer = &Spinner::new(host, subject);
            let reader = Reader { converter: host.ifc_converter(), options, observer };
            reader.read(&[input])?.optimize(target, options, observer)?
        };
        for warning in &report.warnings {
            host.warning(&format!("{}: {warning}", self.name()));
        }
        Ok(report)
    }
}
