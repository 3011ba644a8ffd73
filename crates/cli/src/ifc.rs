//! Lets an IFC file stand wherever a model does, for the command and the Python functions alike.
//!
//! The optimizer reads only glTF. [`Models`] puts each IFC input through a [`Converter`] first, and
//! hands on every other input as it is. Without a converter, the optimizer's own error says how to
//! get one.

use std::path::{Path, PathBuf};

use meshtwin_optimizer::files::{Contents, FileKind, FileSystem};
use meshtwin_optimizer::{
    Droppable, Input, Observer, Options, Origin, Report, Target, TileOptions, TileReport,
    TileTarget, Units, Up, optimize_observed, tile_observed,
};

use crate::folders::has_ending;

/// The keys of a converted element's extras that get columns, so that CesiumJS can style by them.
const COLUMNS: [&str; 2] = ["guid", "class"];
/// Enough of a file to hold a byte order mark, some blank lines and the first keyword.
const PEEK_BYTES: usize = 64;

/// Turns IFC files into GLBs in metres, with Y up.
pub trait Converter: Sync {
    /// Converts all the files, and tells `observer` how far it has come.
    fn convert(&self, request: &Request, observer: &dyn Observer) -> Result<Conversion, Error>;
}

/// What a [`Converter`] is asked for.
pub struct Request<'a> {
    /// At least one.
    pub files: Vec<File<'a>>,
    /// Whether elements keep their property sets.
    pub properties: bool,
    /// Whether warnings may give the names of elements.
    pub names: bool,
    /// The coordinates of the results.
    pub frame: Frame,
}

/// An IFC file, plain or zipped.
pub struct File<'a> {
    /// What messages call it.
    pub name: &'a str,
    /// Its content.
    pub bytes: &'a [u8],
}

/// The coordinates that converted models have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Frame {
    /// Each keeps those of its file.
    Own,
    /// All share one frame, whose origin is near them if a georeference places it.
    Site,
    /// All share one frame, whose origin must stay where it is because glTF inputs use it too.
    FixedSite,
}

/// What a [`Converter`] gives back.
#[derive(Default)]
pub struct Conversion {
    /// One for each file.
    pub models: Vec<Converted>,
    /// Where on the globe the site's frame lies, if a file says so.
    pub origin: Option<Origin>,
}

/// One file as glTF.
pub struct Converted {
    /// The model.
    pub glb: Vec<u8>,
    /// What it lacks, such as elements that could not be converted.
    pub warnings: Vec<String>,
}

/// Why IFC inputs could not be converted.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file cannot be read.
    #[error("{name}: {problem}")]
    File {
        /// What the file is called.
        name: String,
        /// What is wrong with it.
        problem: String,
    },
    /// A unit or an axis was given that the converted model does not have.
    #[error("an IFC file states its own unit and axes; leave out --units and --up")]
    OwnUnits,
    /// The observer asked for the run to stop.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// As [`meshtwin_optimizer::Error::code`].
    pub fn code(&self) -> &'static str {
        match self {
            Self::File { .. } => "model",
            Self::OwnUnits => "options",
            Self::Cancelled => "cancelled",
        }
    }
}

/// Some inputs, all of which the optimizer can read.
pub struct Models<'a> {
    given: Vec<Input<'a>>,
    /// Those that were IFC.
    replacements: Vec<Replacement>,
    origin: Option<Origin>,
}

struct Replacement {
    /// An index into [`Models::given`].
    index: usize,
    name: String,
    ifc_bytes: u64,
    converted: Converted,
}

/// What converting needs besides the inputs.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    /// Without one, no input is converted.
    pub converter: Option<&'a dyn Converter>,
    /// Where paths lead, and what to drop.
    pub options: &'a Options,
    /// Hears of the progress, and may cancel.
    pub observer: &'a dyn Observer,
}

impl Reader<'_> {
    /// Models that each keep their own coordinates.
    pub fn read<'a>(self, inputs: &[Input<'a>]) -> Result<Models<'a>, Error> {
        self.read_into(Frame::Own, inputs)
    }

    /// The models of one tileset. Their frame depends on the inputs alone, so that `verify` finds
    /// the same one.
    pub fn read_site<'a>(self, inputs: &[Input<'a>]) -> Result<Models<'a>, Error> {
        let has_gltf = !inputs.iter().all(|&input| self.is_converted(input));
        self.read_into(if has_gltf { Frame::FixedSite } else { Frame::Site }, inputs)
    }

    /// Refuses a unit or an axis that would be wrong for a converted input.
    pub fn check_units(self, inputs: &[Input], options: &TileOptions) -> Result<(), Error> {
        let is_as_gltf = options.units.unwrap_or_default() == Units::Metres && options.up == Up::Y;
        let is_wrong = !is_as_gltf && inputs.iter().any(|&input| self.is_converted(input));
        if is_wrong { Err(Error::OwnUnits) } else { Ok(()) }
    }

    fn is_converted(self, input: Input) -> bool {
        self.converter.is_some() && is_ifc(input, &*self.options.file_system)
    }

    fn read_into<'a>(self, frame: Frame, inputs: &[Input<'a>]) -> Result<Models<'a>, Error> {
        let mut models = Models { given: inputs.to_vec(), replacements: Vec::new(), origin: None };
        let ifc_inputs = inputs.iter().enumerate().filter(|&(_, &input)| self.is_converted(input));
        let opened = ifc_inputs.map(|(index, &input)| Ok((index, self.open(input)?)));
        let opened = opened.collect::<Result<Vec<_>, Error>>()?;
        let Some(converter) = self.converter.filter(|_| !opened.is_empty()) else {
            return Ok(models);
        };
        let request = Request {
            files: opened.iter().map(|(_, file)| file.as_file()).collect(),
            properties: !self.options.drop.contains(&Droppable::IfcProperties),
            names: !self.options.drop.contains(&Droppable::Names),
            frame,
        };
        let conversion = converter.convert(&request, self.observer)?;
        models.origin = conversion.origin;
        for ((index, file), converted) in opened.iter().zip(conversion.models) {
            let File { name, bytes } = file.as_file();
            let (index, name, ifc_bytes) = (*index, name.to_owned(), bytes.len() as u64);
            models.replacements.push(Replacement { index, name, ifc_bytes, converted });
        }
        Ok(models)
    }

    fn open<'a>(self, input: Input<'a>) -> Result<OpenFile<'a>, Error> {
        match input {
            Input::Path(path) => {
                let name = path.display().to_string();
                match self.options.file_system.read(path) {
                    Ok(contents) => Ok(OpenFile::Read { name, contents }),
                    Err(cause) => {
                        Err(Error::File { name, problem: format!("cannot read the file: {cause}") })
                    }
                }
            }
            Input::Memory { name, bytes, .. } => Ok(OpenFile::Given(File { name, bytes })),
            _ => unreachable!("only paths and named bytes are taken for IFC"),
        }
    }
}

enum OpenFile<'a> {
    Read { name: String, contents: Contents },
    Given(File<'a>),
}

impl OpenFile<'_> {
    fn as_file(&self) -> File<'_> {
        match self {
            Self::Read { name, contents } => File { name, bytes: contents.as_ref() },
            Self::Given(File { name, bytes }) => File { name, bytes },
        }
    }
}

impl Models<'_> {
    /// The inputs in their order, each under the name that it was given by.
    pub fn inputs(&self) -> Vec<Input<'_>> {
        let mut inputs = self.given.clone();
        for Replacement { index, name, converted, .. } in &self.replacements {
            inputs[*index] = Input::Memory { name, bytes: &converted.glb, resolver: None };
        }
        inputs
    }

    /// Where the files' georeference puts the site.
    pub fn origin(&self) -> Option<Origin> {
        self.origin
    }

    /// What converting lost, each after the name of its file.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.replacements.iter().flat_map(|Replacement { name, converted, .. }| {
            converted.warnings.iter().map(move |warning| format!("{name}: {warning}"))
        })
    }

    /// Optimizes the first model.
    pub fn optimize(
        &self,
        target: Target,
        options: &Options,
        observer: &dyn Observer,
    ) -> Result<Report, meshtwin_optimizer::Error> {
        let options = self.with_columns(options);
        let mut report = optimize_observed(self.inputs()[0], target, &options, observer)?;
        if let Some(Replacement { ifc_bytes, converted, .. }) = self.replacements.first() {
            report.ifc_bytes = Some(*ifc_bytes);
            report.warnings.splice(0..0, converted.warnings.iter().cloned());
        }
        Ok(report)
    }

    /// Tiles all the models. An origin among the options wins over their georeference.
    pub fn tile(
        &self,
        target: TileTarget,
        options: &TileOptions,
        observer: &dyn Observer,
    ) -> Result<TileReport, meshtwin_optimizer::Error> {
        let mut options = options.clone();
        options.options = self.with_columns(&options.options);
        options.origin = options.origin.or(self.origin);
        let mut report = tile_observed(&self.inputs(), target, &options, observer)?;
        report.warnings.splice(0..0, self.warnings());
        Ok(report)
    }

    fn with_columns(&self, options: &Options) -> Options {
        let mut options = options.clone();
        if !self.replacements.is_empty() && !options.drop.contains(&Droppable::Names) {
            for key in COLUMNS.map(str::to_owned) {
                if !options.columns.contains(&key) {
                    options.columns.push(key);
                }
            }
        }
        options
    }
}

/// Whether the input is IFC. Its first bytes decide where they can, and otherwise its name. A pipe
/// is not peeked into.
pub(crate) fn is_ifc(input: Input, file_system: &dyn FileSystem) -> bool {
    match input {
        Input::Path(path) => {
            let is_file = file_system.kind(path).is_ok_and(|kind| kind == FileKind::File);
            let start = is_file.then(|| file_system.read_start(path, PEEK_BYTES).ok()).flatten();
            looks_like_ifc(path, &start.unwrap_or_default())
        }
        Input::Memory { name, bytes, .. } => looks_like_ifc(Path::new(name), bytes),
        _ => false,
    }
}

fn looks_like_ifc(name: &Path, start: &[u8]) -> bool {
    let start = start.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(start).trim_ascii_start();
    // A program that converts by itself may name its glTF after the IFC file.
    let is_gltf = start.starts_with(b"glTF") || start.starts_with(b"{");
    start.starts_with(b"ISO-10303-21") || has_ifc_ending(name) && !is_gltf
}

pub(crate) fn has_ifc_ending(path: &Path) -> bool {
    has_ending(path, "ifc") || has_ending(path, "ifczip")
}

/// What `--out-dir` calls the result of the model of this name.
pub(crate) fn output_name(name: &Path) -> PathBuf {
    if has_ifc_ending(name) { name.with_extension("glb") } else { name.to_owned() }
}
