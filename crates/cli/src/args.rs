//! The command line.

use std::path::PathBuf;

use bytesize::ByteSize;
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint, value_parser};
use meshtwin_optimizer::{Options, Origin, Units, Up};

use crate::host::Host;

/// Finds parts of a glTF scene that are the same shape, and stores each shape once.
#[derive(Parser)]
#[command(
    name = "meshtwin",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  meshtwin optimize model.glb -o small.glb
  meshtwin inspect model.glb
  meshtwin verify model.glb small.glb

With pip install \"meshtwin[ifc]\", a model may also be an .ifc file.

Exit codes: 0 done, 1 failed or different, 2 wrong usage, 3 over budget"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a smaller model that looks the same
    #[command(after_help = "\
Examples:
  meshtwin optimize model.glb -o small.glb --report report.html
  meshtwin optimize models --out-dir public/models --preset web --max-bytes 2MB
  meshtwin optimize house.gltf --in-place --preset share --keep 'Door*'
  meshtwin optimize - -o - < model.glb > small.glb")]
    Optimize(Optimize),
    /// Say what optimizing would gain, and why not more, without writing anything
    #[command(after_help = "\
Examples:
  meshtwin inspect model.glb --preset web
  meshtwin inspect model.glb --json | jq .after.drawCalls")]
    Inspect(Inspect),
    /// Cut models into one 3D Tiles tileset, which a viewer fetches as it comes closer
    #[command(after_help = "\
Examples:
  meshtwin tile plant.glb --out-dir public/plant
  meshtwin tile steel.glb pipes.glb --out-dir site --tile-size 500kB --origin 5.87,51.84,52")]
    Tile(Tile),
    /// Check that two models draw the same scene
    #[command(after_help = "\
Examples:
  meshtwin verify model.glb small.glb --names
  meshtwin verify model.glb web.glb --preset web
  meshtwin verify models public/models --json
  meshtwin verify steel.glb pipes.glb site/tileset.json")]
    Verify(Verify),
    /// Print a completion script for a shell
    #[command(after_help = "\
Example:
  meshtwin completions bash > ~/.local/share/bash-completion/completions/meshtwin")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct Optimize {
    /// Models, folders to search for models, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub destination: Destination,
    /// Also write a .json or .html report. With several models, put {} where each one's name goes
    #[arg(long, value_name = "FILE")]
    pub report: Vec<PathBuf>,
    /// Compare each result with its input, and write it only if they draw the same
    #[arg(long)]
    pub verify: bool,
    /// Print only warnings and errors
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub shaping: ResultArgs,
    #[command(flatten)]
    pub budget: Budget,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Destination {
    /// The file to write, or - for standard output. Its ending chooses .glb or .gltf
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The folder to write into, keeping the tree below each input folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub out_dir: Option<PathBuf>,
    /// Replace each input
    #[arg(long)]
    pub in_place: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Budgets, for each model or for a tileset (exit 3 when over)")]
pub struct Budget {
    /// The most bytes that the result may have, such as 2MB or 512KiB
    #[arg(long, value_name = "SIZE")]
    pub max_bytes: Option<ByteSize>,
    /// The most draw calls that the result may need
    #[arg(long, value_name = "N")]
    pub max_draw_calls: Option<u64>,
    /// The most triangles that the result may draw
    #[arg(long, value_name = "N")]
    pub max_triangles: Option<u64>,
}

#[derive(Args)]
pub struct Tile {
    /// Models in one frame, folders to search for models, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The folder that gets tileset.json and its tiles
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub out_dir: PathBuf,
    /// The most bytes in a tile
    #[arg(long, value_name = "SIZE", default_value = "1MB")]
    pub tile_size: ByteSize,
    /// Where on the globe the models' origin lies, in degrees and metres
    #[arg(long, value_name = "LON,LAT,HEIGHT[,HEADING]", allow_hyphen_values = true)]
    pub origin: Option<Origin>,
    /// The unit of the models' coordinates: m, cm, mm, ft or in [default: m]
    #[arg(long, value_name = "UNIT")]
    pub units: Option<Units>,
    /// The axis that points up in the models: y or z
    #[arg(long, value_name = "AXIS", default_value = "y")]
    pub up: Up,
    /// Also write a .json report
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Compare the tiles with the inputs, and write them only if they draw the same
    #[arg(long)]
    pub verify: bool,
    /// Print only warnings and errors
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub shaping: ResultArgs,
    #[command(flatten)]
    pub budget: Budget,
}

#[derive(Args)]
pub struct Inspect {
    /// The model, or - for standard input
    pub input: PathBuf,
    /// Print the whole report as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub shaping: ResultArgs,
}

#[derive(Args)]
pub struct Verify {
    /// The original, a folder of them, or - for standard input. A tileset may have several
    #[arg(required = true, num_args = 1..)]
    pub before: Vec<PathBuf>,
    /// The model to check, a folder of them, a tileset.json, or - for standard input
    pub after: PathBuf,
    /// Also require every face to keep its name, extras, mesh name and values in columns
    #[arg(long)]
    pub names: bool,
    /// Require a column for this key of the extras in the table of names. May be repeated
    #[arg(long, value_name = "KEY", requires = "names")]
    pub column: Vec<String>,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub common: Common,
}

/// The options of every command that reads models.
#[derive(Args)]
pub struct Common {
    /// How far to go, and so which error bound applies [default: instance, or web for tiles]
    #[arg(long, value_enum)]
    preset: Option<Preset>,
    /// Where it must look right. Fewer viewers allow a smaller file [default: all four]
    #[arg(long = "for", value_enum, value_name = "VIEWER,...", value_delimiter = ',')]
    viewers: Vec<Viewer>,
    /// What your app does not need
    #[arg(long, value_enum, value_name = "WHAT,...", value_delimiter = ',')]
    drop: Vec<Droppable>,
    /// How far a point may move, as a share of its part's radius
    #[arg(long, value_name = "RATIO", default_value_t = Options::default().tolerance, allow_negative_numbers = true)]
    tolerance: f64,
    /// A distance in scene units that no point may move. It can only tighten the bound
    #[arg(long, value_name = "DISTANCE", allow_negative_numbers = true)]
    max_error: Option<f64>,
    /// Remove triangles while no surface moves further than this, as in 0.002 or 0.1% of the scene
    #[arg(long, value_name = "DISTANCE", allow_negative_numbers = true)]
    simplify: Option<meshtwin_optimizer::Distance>,
    /// How close images must stay [default: keep, or medium under --preset web]
    #[arg(long, value_enum, value_name = "LEVEL")]
    textures: Option<Textures>,
    /// Scale larger images down to this many pixels a side
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_texture_size: Option<u32>,
    /// Also allow buffers and images from this folder, not only from the model's own
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    resource_root: Option<PathBuf>,
    /// An extension that only describes its node, so that it can move into the table of names
    #[arg(long, value_name = "NAME")]
    label_extension: Vec<String>,
}

/// The options that shape the result.
#[derive(Args)]
pub struct ResultArgs {
    #[command(flatten)]
    pub common: Common,
    /// How the web preset compresses geometry [default: meshopt, or the smaller for input in Draco]
    #[arg(long, value_enum)]
    codec: Option<Codec>,
    /// Nodes whose names match stay nodes, with their own transform. May be repeated
    #[arg(long, value_name = "GLOB")]
    keep: Vec<String>,
    /// Likewise nodes whose extras match, as in class=IfcBuildingStorey. May be repeated
    #[arg(long, value_name = "KEY=GLOB")]
    keep_where: Vec<String>,
    /// Every material stays a material of its own, with its name
    #[arg(long)]
    keep_materials: bool,
    /// Give this key of the extras a column in the table of names. May be repeated
    #[arg(long, value_name = "KEY")]
    column: Vec<String>,
    /// How many bytes one draw call is worth. 0 gives the smallest file
    #[arg(long, value_name = "BYTES", default_value = Options::default().draw_call_cost.to_string())]
    draw_call_cost: ByteSize,
    /// Split batches and merged meshes into cubes of this size, which a viewer can cull
    #[arg(long, value_name = "DISTANCE", allow_negative_numbers = true)]
    cell_size: Option<f64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Codec {
    /// Decodes fastest, and is the smallest download from a server that compresses
    Meshopt,
    /// Makes the smallest file, for a server that does not compress
    Draco,
}

#[derive(Clone, Copy, ValueEnum)]
enum Preset {
    /// Copies share one mesh and every node stays. Adds no extension
    Share,
    /// Copies become GPU instances. For three.js, Babylon.js, CesiumJS and model-viewer. Run it
    /// last: other tools drop the names of instances
    Instance,
    /// Also merge the rest, quantize, compress and shrink images. The smallest download. Needs the meshopt
    /// decoder: in model-viewer, set meshoptDecoderLocation
    Web,
}

#[derive(Clone, Copy, ValueEnum)]
#[allow(clippy::enum_variant_names, reason = "model-viewer is its name")]
enum Viewer {
    Three,
    Babylon,
    Cesium,
    ModelViewer,
}

#[derive(Clone, Copy, ValueEnum)]
enum Droppable {
    /// UVs and tangents that no material reads
    UnusedAttributes,
    /// The names and extras of parts that are batched or merged
    Names,
    /// The order of see-through parts, even where it shows
    BlendOrder,
    /// The property sets of an IFC file
    IfcProperties,
}

#[derive(Clone, Copy, ValueEnum)]
enum Textures {
    /// No image is encoded again
    Keep,
    /// WebP, with everything that materials read exact
    Lossless,
    /// WebP: colour scores 85 of 100, normals stay within 2°, and data within 3 of 255
    High,
    /// WebP: 70, 4° and 6 of 255
    Medium,
    /// WebP: 50, 8° and 12 of 255. The loss shows from close up
    Low,
}

impl Common {
    pub fn preset(&self) -> Option<meshtwin_optimizer::Preset> {
        self.preset.map(|preset| match preset {
            Preset::Share => meshtwin_optimizer::Preset::Share,
            Preset::Instance => meshtwin_optimizer::Preset::Instance,
            Preset::Web => meshtwin_optimizer::Preset::Web,
        })
    }

    pub fn options(&self, host: &dyn Host) -> Options {
        let mut options = Options::default();
        options.preset = self.preset().unwrap_or_default();
        let viewer = |viewer: &Viewer| match viewer {
            Viewer::Three => meshtwin_optimizer::Viewer::Three,
            Viewer::Babylon => meshtwin_optimizer::Viewer::Babylon,
            Viewer::Cesium => meshtwin_optimizer::Viewer::Cesium,
            Viewer::ModelViewer => meshtwin_optimizer::Viewer::ModelViewer,
        };
        if !self.viewers.is_empty() {
            options.viewers = self.viewers.iter().map(viewer).collect();
        }
        let droppable = |what: &Droppable| match what {
            Droppable::UnusedAttributes => meshtwin_optimizer::Droppable::UnusedAttributes,
            Droppable::Names => meshtwin_optimizer::Droppable::Names,
            Droppable::BlendOrder => meshtwin_optimizer::Droppable::BlendOrder,
            Droppable::IfcProperties => meshtwin_optimizer::Droppable::IfcProperties,
        };
        options.drop = self.drop.iter().map(droppable).collect();
        options.label_extensions = self.label_extension.clone();
        options.tolerance = self.tolerance;
        options.max_error = self.max_error;
        options.simplify = self.simplify;
        options.textures = self.textures.map(|level| match level {
            Textures::Keep => meshtwin_optimizer::Textures::Keep,
            Textures::Lossless => meshtwin_optimizer::Textures::Lossless,
            Textures::High => meshtwin_optimizer::Textures::High,
            Textures::Medium => meshtwin_optimizer::Textures::Medium,
            Textures::Low => meshtwin_optimizer::Textures::Low,
        });
        options.max_texture_size = self.max_texture_size;
        options.file_system = host.file_system();
        options.resource_root = self.resource_root.clone();
        options
    }
}

impl ResultArgs {
    pub fn options(&self, host: &dyn Host) -> Options {
        let mut options = self.common.options(host);
        options.keep = self.keep.clone();
        options.keep_where = self.keep_where.clone();
        options.keep_materials = self.keep_materials;
        options.columns = self.column.clone();
        options.draw_call_cost = self.draw_call_cost.as_u64();
        options.cell_size = self.cell_size;
        options.codec = self.codec.map(|codec| match codec {
            Codec::Meshopt => meshtwin_optimizer::Codec::Meshopt,
            Codec::Draco => meshtwin_optimizer::Codec::Draco,
        });
        options
    }
}
