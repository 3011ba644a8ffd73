//! The native module inside the Python package: the library's functions and the command.
//!
//! `python/meshtwin` gives them their Python form. Options and reports cross as JSON.

mod converter;
mod interruptible;
mod model;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use meshtwin::Native;
use meshtwin_optimizer::{
    Detail, Input, Options, OutputFiles, Target, TileOptions, TileTarget, verify_observed,
    verify_tileset_observed,
};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::converter::Process;
use crate::interruptible::{Listener, exception};
use crate::model::Model;

/// Matching makes many small allocations on every core, and the system allocator is slow at that.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{command, inspect, optimize, tile, verify, verify_tileset};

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
    let (report, html) = listener.run(py, &options, |reader| {
        let target = Target::Memory { name: output, files: &mut files };
        let models = reader.read(&[model.input(&options)])?;
        let report = models.optimize(target, &options, reader.observer)?;
        Ok((report.to_json(), html_title.map(|title| report.to_html(title))))
    })?;
    let others = files.others.into_iter().map(|(name, bytes)| (name, PyBytes::new(py, &bytes)));
    Ok(Optimized { data: PyBytes::new(py, &files.main), files: others.collect(), report, html })
}

#[pyfunction]
fn inspect(py: Python, model: Model, options: &str, listener: Listener) -> PyResult<String> {
    let mut options = parse(py, options)?;
    options.advise = true;
    listener.run(py, &options, |reader| {
        let models = reader.read(&[model.input(&options)])?;
        Ok(models.optimize(Target::Nowhere, &options, reader.observer)?.to_json())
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
    listener.run(py, &options, |reader| {
        let models = reader.read(&[before.input(&options), after.input(&options)])?;
        let inputs = models.inputs();
        Ok(verify_observed(inputs[0], inputs[1], &options, reader.observer)?.to_json())
    })
}

#[derive(IntoPyObject)]
struct Tiled<'py> {
    files: Vec<(String, Bound<'py, PyBytes>)>,
    report: String,
}

/// Writes into `folder`, or else returns the files.
#[pyfunction]
fn tile<'py>(
    py: Python<'py>,
    models: Vec<Model>,
    options: &str,
    listener: Listener<'py>,
    folder: Option<PathBuf>,
) -> PyResult<Tiled<'py>> {
    let options = parse_for_tiles(py, options)?;
    let inputs: Vec<Input> = models.iter().map(|model| model.input(&options.options)).collect();
    let mut files = BTreeMap::new();
    let report = listener.run(py, &options.options, |reader| {
        reader.check_units(&inputs, &options)?;
        let target = folder.as_deref().map_or(TileTarget::Memory(&mut files), TileTarget::Folder);
        Ok(reader.read_site(&inputs)?.tile(target, &options, reader.observer)?.to_json())
    })?;
    let files = files.into_iter().map(|(name, bytes)| (name, PyBytes::new(py, &bytes)));
    Ok(Tiled { files: files.collect(), report })
}

#[pyfunction]
fn verify_tileset(
    py: Python,
    models: Vec<Model>,
    tileset: Model,
    options: &str,
    listener: Listener,
) -> PyResult<String> {
    let options = parse_for_tiles(py, options)?.options;
    let inputs: Vec<Input> = models.iter().map(|model| model.input(&options)).collect();
    let tileset = tileset.input(&Options::default());
    listener.run(py, &options, |reader| {
        let site = reader.read_site(&inputs)?;
        Ok(verify_tileset_observed(&site.inputs(), tileset, &options, reader.observer)?.to_json())
    })
}

/// Runs the command, and returns its exit code. A process can do so once.
#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>, ifc_converter: Option<Process>) -> u8 {
    py.detach(|| {
        meshtwin::run(&ifc_converter.map_or_else(Native::default, Native::with_ifc), arguments)
    })
}

fn parse(py: Python, json: &str) -> PyResult<Options> {
    Options::from_json(json).map_err(|error| exception(py, error.code(), error.to_string()))
}

fn parse_for_tiles(py: Python, json: &str) -> PyResult<TileOptions> {
    TileOptions::from_json(json).map_err(|error| exception(py, error.code(), error.to_string()))
}
