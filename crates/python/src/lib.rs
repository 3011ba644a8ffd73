//! The native module inside the Python package: the library's functions and the command.
//!
//! `python/meshtwin` gives them their Python form. Options and reports cross as JSON.

mod interruptible;
mod model;

use std::ffi::OsString;

use meshtwin_optimizer::{
    Detail, Options, OutputFiles, Target, optimize_observed, verify_observed,
};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::interruptible::{Listener, exception};
use crate::model::Model;

/// Matching makes many small allocations on every core, and the system allocator is slow at that.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{command, inspect, optimize, verify};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

#[derive(IntoPyObject)]
struct Optimized<'py> {
    data: Bound<'py, PyBytes>,
    files: Vec<(String, Bound<'py, PyBytes>)>,
    report: String,
    html: Option<String>,
}

/// `output` is the name of the main file. The HTML report is made if it has a title.
#[pyfunction]
fn optimize<'py>(
    py: Python<'py>,
    model: Model,
    options: &str,
    listener: Listener<'py>,
    output: Option<&str>,
    html_title: Option<&str>,
) -> PyResult<Optimized<'py>> {
    let mut options = parse(py, options)?;
    if html_title.is_some() {
        options.detail = Detail::Pictures;
    }
    let mut files = OutputFiles::default();
    let (report, html) = listener.run(py, |observer| {
        let target = Target::Memory { name: output, files: &mut files };
        let report = optimize_observed(model.input(&options), target, &options, observer)?;
        Ok((report.to_json(), html_title.map(|title| report.to_html(title))))
    })?;
    let others = files.others.into_iter().map(|(name, bytes)| (name, PyBytes::new(py, &bytes)));
    Ok(Optimized { data: PyBytes::new(py, &files.main), files: others.collect(), report, html })
}

#[pyfunction]
fn inspect(py: Python, model: Model, options: &str, listener: Listener) -> PyResult<String> {
    let mut options = parse(py, options)?;
    options.advise = true;
    listener.run(py, |observer| {
        Ok(optimize_observed(model.input(&options), Target::Nowhere, &options, observer)?.to_json())
    })
}

#[pyfunction]
fn verify(
    py: Python,
    before: Model,
    after: Model,
    options: &str,
    listener: Listener,
) -> PyResult<String> {
    let options = parse(py, options)?;
    let (before, after) = (before.input(&options), after.input(&options));
    listener.run(py, |observer| Ok(verify_observed(before, after, &options, observer)?.to_json()))
}

/// Runs the command, and returns its exit code. A process can do so once.
#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| meshtwin::run(&meshtwin::Native::default(), arguments))
}

fn parse(py: Python, json: &str) -> PyResult<Options> {
    Options::from_json(json).map_err(|error| exception(py, error.code(), error.to_string()))
}
