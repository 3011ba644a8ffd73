//! `optimize`, `inspect`, `tile` and `verify`.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use meshtwin_optimizer::files::Resolver;
use meshtwin_optimizer::{
    Detail, Error, Input, Observer, Options, OutputFiles, Stage, Target, TileOptions, TileTarget,
    optimize_observed, tile_observed, verify_tileset_observed,
};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::files::NodeFiles;
use crate::imports::{self, Bytes};

/// A model in memory or, without `data`, in the file called `name`.
#[wasm_bindgen]
pub struct Model {
    name: String,
    data: Option<Vec<u8>>,
    files: GivenFiles,
}

#[wasm_bindgen]
impl Model {
    /// `position` is its place among the models of the call.
    #[wasm_bindgen(constructor)]
    pub fn new(position: u32, name: String, data: Option<Bytes>) -> Self {
        let data = data.map(|bytes| bytes.to_vec());
        Self { name, data, files: GivenFiles { model: position } }
    }
}

impl Model {
    fn input(&self, options: &Options) -> Input<'_> {
        let Some(bytes) = &self.data else { return Input::Path(Path::new(&self.name)) };
        let resolver = options.resource_root.is_none().then_some(&self.files as &dyn Resolver);
        Input::Memory { name: &self.name, bytes, resolver }
    }
}

/// The files that the caller gave with a model.
struct GivenFiles {
    model: u32,
}

impl Resolver for GivenFiles {
    fn resolve(&self, path: &str) -> io::Result<Vec<u8>> {
        Ok(imports::given_file(self.model, path)?.to_vec())
    }

    fn allows_parent_folders(&self) -> bool {
        true
    }
}

/// What a function throws.
#[wasm_bindgen(getter_with_clone)]
pub struct Failure {
    pub code: String,
    pub message: String,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { code: error.code().to_owned(), message: error.to_string() }
    }
}

#[wasm_bindgen(getter_with_clone)]
pub struct Reports {
    pub json: String,
    pub html: Option<String>,
}

/// Hands the result's files to the host. `output` is the name of the main one, and the HTML report
/// is made if it has a title.
#[wasm_bindgen]
pub fn optimize(
    model: &Model,
    options: &str,
    output: Option<String>,
    html_title: Option<String>,
) -> Result<Reports, Failure> {
    let mut options = parse(options)?;
    if html_title.is_some() {
        options.detail = Detail::Pictures;
    }
    let mut files = OutputFiles::default();
    let target = Target::Memory { name: output.as_deref(), files: &mut files };
    let report = optimize_observed(model.input(&options), target, &options, &Caller)?;
    imports::keep_file(None, &files.main);
    for (name, bytes) in &files.others {
        imports::keep_file(Some(name), bytes);
    }
    Ok(Reports { json: report.to_json(), html: html_title.map(|title| report.to_html(&title)) })
}

/// Returns the report as JSON.
#[wasm_bindgen]
pub fn inspect(model: &Model, options: &str) -> Result<String, Failure> {
    let mut options = parse(options)?;
    options.advise = true;
    Ok(optimize_observed(model.input(&options), Target::Nowhere, &options, &Caller)?.to_json())
}

/// Returns the comparison as JSON.
#[wasm_bindgen]
pub fn verify(before: &Model, after: &Model, options: &str) -> Result<String, Failure> {
    let options = parse(options)?;
    let (before, after) = (before.input(&options), after.input(&options));
    Ok(meshtwin_optimizer::verify_observed(before, after, &options, &Caller)?.to_json())
}

/// Writes into `folder`, or else hands the files to the host. Returns the report as JSON.
#[wasm_bindgen]
pub fn tile(models: Vec<Model>, options: &str, folder: Option<String>) -> Result<String, Failure> {
    let options = parse_for_tiles(options)?;
    let inputs: Vec<Input> = models.iter().map(|model| model.input(&options.options)).collect();
    let mut files = BTreeMap::new();
    let target = match &folder {
        Some(folder) => TileTarget::Folder(Path::new(folder)),
        None => TileTarget::Memory(&mut files),
    };
    let report = tile_observed(&inputs, target, &options, &Caller)?;
    for (name, bytes) in files {
        imports::keep_file(Some(&name), &bytes);
    }
    Ok(report.to_json())
}

/// Returns the comparison as JSON.
#[wasm_bindgen(js_name = verifyTileset)]
pub fn verify_tileset(
    models: Vec<Model>,
    tileset: &Model,
    options: &str,
) -> Result<String, Failure> {
    let options = parse_for_tiles(options)?.options;
    let inputs: Vec<Input> = models.iter().map(|model| model.input(&options)).collect();
    let tileset = tileset.input(&Options::default());
    Ok(verify_tileset_observed(&inputs, tileset, &options, &Caller)?.to_json())
}

fn parse_for_tiles(json: &str) -> Result<TileOptions, Error> {
    let mut options = TileOptions::from_json(json)?;
    options.options.file_system = Arc::new(NodeFiles);
    Ok(options)
}

fn parse(json: &str) -> Result<Options, Error> {
    let mut options = Options::from_json(json)?;
    options.file_system = Arc::new(NodeFiles);
    Ok(options)
}

/// Reports progress to JavaScript, which cancels a run by ending the worker.
struct Caller;

impl Observer for Caller {
    fn progress(&self, stage: Stage, done: f64) {
        imports::progress(&stage.to_string(), done);
    }

    fn seconds(&self) -> f64 {
        imports::seconds()
    }
}
