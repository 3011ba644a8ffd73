//! Cuts models into a 3D Tiles tileset that adds smaller and smaller parts as a viewer comes closer.
//!
//! [`site`] finds what the bound of each tile depends on in the others. Then, one input at a time:
//!
//! 1. [`survey`] turns its scene into [`item`]s: parts, components of huge parts, and tied parts.
//! 2. [`layout`] arranges those in a tree, guided by an [`estimate`] of their bytes.
//! 3. [`content`] makes each tile: an excerpt of the input, put through the ordinary pipeline.
//!
//! Then [`tileset`] describes the trees, and [`target`] puts it all in place. [`check`] reads a
//! tileset back for the verifier.

mod check;
mod content;
mod folder;
mod frames;
mod inputs;
mod items;
mod names;
mod options;
mod report;
mod site;
mod target;
mod tileset;

use std::collections::BTreeSet;
use std::io;

use meshtwin_document::Source;
use meshtwin_layout::lay_out;
use meshtwin_report::Stage;

use self::content::{ContentMaker, Tile};
use self::items::ItemFinder;
use self::report::add_totals;
use self::site::{Site, TileSettings};
use self::target::Files;
use self::tileset::Entry;
use crate::error::Error;
use crate::images::ImagePlan;
use crate::options::{Droppable, Options};
use crate::pipeline::{Input, Observer, Stopwatch, Unobserved, read, require_same};
use crate::progress::Progress;
use crate::report::{PartNames, describe_images};
use crate::scene::Scene;

pub use self::check::{verify_tileset, verify_tileset_observed};
pub use self::options::{Origin, TileOptions};
pub use self::report::{FileCounts, TileReport, TileSummary};
pub use self::target::TileTarget;

/// Writes the default scenes of some models as one tileset, in 3D Tiles 1.1.
///
/// Every face is in exactly one tile, and each tile is a GLB as [`optimize`](crate::optimize) writes
/// it. The result is the same at any thread count.
///
/// ```
/// use meshtwin_optimizer::{Input, TileOptions, TileTarget, tile};
///
/// # let model = meshtwin_scenes::frame().glb();
/// let mut options = TileOptions::default();
/// options.tile_size = 10_000;
/// let mut files = std::collections::BTreeMap::new();
/// let report = tile(&[Input::Bytes(&model)], TileTarget::Memory(&mut files), &options)?;
///
/// assert!(files.contains_key("tileset.json"));
/// assert!(report.tiles.iter().all(|tile| files[&tile.uri].len() <= 10_000));
/// # Ok::<(), meshtwin_optimizer::Error>(())
/// ```
pub fn tile(
    inputs: &[Input],
    target: TileTarget,
    options: &TileOptions,
) -> Result<TileReport, Error> {
    tile_observed(inputs, target, options, &Unobserved)
}

/// Like [`tile`], with progress and a way to cancel. The stages begin again for each input.
pub fn tile_observed(
    inputs: &[Input],
    target: TileTarget,
    options: &TileOptions,
    observer: &dyn Observer,
) -> Result<TileReport, Error> {
    options.validate()?;
    let for_each_tile = options.for_each_tile();
    let input_names = inputs::names(inputs, &for_each_tile)?;
    let stopwatch = Stopwatch::new(observer);
    let files = Files::new(target, &options.options)?;
    stopwatch.begin(Stage::Read);
    let site = Site::of(inputs, &for_each_tile, Progress::new(&|done| stopwatch.hear(done)))?;
    let mut run = TileRun {
        options: &for_each_tile,
        site,
        stopwatch: &stopwatch,
        files,
        tops: Vec::new(),
        report: TileReport::new(for_each_tile.preset, options.tile_size, input_names),
    };
    for (index, &input) in inputs.iter().enumerate() {
        run.add(index, input)?;
    }

    let TileRun { files, tops, mut report, .. } = run;
    let path = if let [only] = inputs { only.name() } else { None };
    if tops.is_empty() {
        let problem = "nothing is drawn in the default scene, so there is nothing to tile";
        return Err(Error::Tileset { path, problem: problem.to_owned() });
    }
    if for_each_tile.drop.contains(&Droppable::Names) {
        // Without names, an example is only a node's index within some tile.
        report.reasons.iter_mut().for_each(|reason| reason.examples.clear());
    }
    let text = tileset::text(tops, &report.inputs, options.origin.as_ref());
    report.first_bytes += text.len() as u64;
    report.after.bytes = files.size + text.len() as u64;
    if options.options.verify {
        stopwatch.begin(Stage::Verify);
        let held = &files.held;
        let resolver = |path: &str| held.get(path).cloned().ok_or(io::ErrorKind::NotFound.into());
        let tileset = Input::Memory {
            name: names::TILESET,
            bytes: text.as_bytes(),
            resolver: Some(&resolver),
        };
        let options = Options { verify_names: true, ..options.options.clone() };
        require_same(&verify_tileset_observed(inputs, tileset, &options, observer)?, path)?;
    }
    stopwatch.check()?;
    stopwatch.begin(Stage::Write);
    report.files = files.commit(text)?;
    report.stages = stopwatch.finish();
    Ok(report)
}

struct TileRun<'r> {
    options: &'r Options,
    site: Site,
    stopwatch: &'r Stopwatch<'r>,
    files: Files<'r>,
    /// The top tile of each input so far.
    tops: Vec<Entry>,
    report: TileReport,
}

impl TileRun<'_> {
    fn add(&mut self, index: usize, input: Input) -> Result<(), Error> {
        let listener = |done| self.stopwatch.hear(done);
        let begin = |stage| {
            self.stopwatch.begin(stage);
            self.stopwatch.check().map(|()| Progress::new(&listener))
        };
        begin(Stage::Read)?;
        let source = input.open(self.options)?;
        let mut document = read(&source, self.options).map_err(input.blame())?;
        document.check_readable().map_err(input.blame())?;
        self.files.spare(input, &document);
        if let Some(warning) = document.warning_of_misnamed_files() {
            self.report.warn(index, &warning);
        }

        // Tiles only name their images. An input that stays one tile holds its own, and shrinks them itself.
        if document.obstacle_to_excerpts().is_none() {
            let mut begin = |stage| {
                self.stopwatch.begin(stage);
                Progress::new(&listener)
            };
            let images = ImagePlan::new(&document, self.options.image_settings(), &mut begin)?;
            images.apply_to(&mut document);
            self.report.image_totals.add(&describe_images(&document, &images, self.options));
            for warning in images.warnings(&document, self.options.keeps_names()) {
                self.report.warn(index, &warning);
            }
        }

        begin(Stage::Parts)?;
        let settings = crate::options::Settings::new(self.options)?;
        let scene = Scene::new(&document, &settings, &self.site.surroundings);
        document.release_pages();
        let shapes = scene.weld();
        let settings = &TileSettings::new(&self.site, &scene, &shapes, settings);
        add_totals(&mut self.report.before, scene.totals());
        let finder = ItemFinder::new(&scene, self.report.tile_size);
        let (options, items) = (self.options, finder.items(&shapes));
        drop(shapes);
        document.release_pages();
        if items.is_empty() {
            self.report.warn(index, "its default scene draws nothing, so it has no tiles");
            return Ok(());
        }

        let progress = begin(Stage::Rewrite)?;
        let maker = ContentMaker {
            input,
            finder: &finder,
            options,
            settings,
            progress,
            counts: Default::default(),
        };
        let top = match document.obstacle_to_excerpts() {
            None => lay_out(items, &maker, self.report.tile_size)?,
            Some(obstacle) => {
                self.report.warn(index, &format!("it stays one tile, since {obstacle}"));
                as_one_tile(&source, &items, &maker)?
            }
        };
        self.keep(index, &top, &finder)
    }

    fn keep(&mut self, index: usize, top: &Tile, finder: &ItemFinder) -> Result<(), Error> {
        let (document, tiles) = (finder.scene.document, top.all());
        for Tile { content, .. } in &tiles {
            self.files.add(&content.file_name, &content.glb)?;
        }
        let images: BTreeSet<usize> =
            tiles.iter().flat_map(|tile| &tile.content.images).copied().collect();
        self.report.first_bytes += top.content.glb.len() as u64;
        for image in images {
            let (Some(Some(name)), bytes) =
                (finder.textures.file_names.get(image), document.written_image(image))
            else {
                continue;
            };
            self.files.add(name, bytes)?;
            if top.content.images.contains(&image) {
                self.report.first_bytes += bytes.len() as u64;
            }
        }
        self.tops.push(Entry::top(
            top,
            index,
            &self.report.inputs[index],
            frames::shift_of(document),
        ));
        self.report.add(top, index, 0);

        let is_divisible = document.obstacle_to_excerpts().is_none();
        let over = tiles.iter().filter(|tile| tile.content.weight > self.report.tile_size as f64);
        if let Some(largest) =
            over.clone().max_by_key(|tile| tile.content.weight as u64).filter(|_| is_divisible)
        {
            let node = finder.scene.parts[largest.content.part].node;
            let (count, name) =
                (over.count(), PartNames::new(finder.scene, self.options).label(node));
            let tiles =
                if count == 1 { "1 tile is".to_owned() } else { format!("{count} tiles are") };
            let warning =
                format!("{tiles} over the tile size, for what cannot be divided, such as {name:?}");
            self.report.warn(index, &warning);
        }
        if is_divisible && document.scenes().len() > 1 {
            self.report.warn(index, "only its default scene is in the tiles");
        }
        Ok(())
    }
}

fn as_one_tile(
    source: &Source,
    items: &[items::TileItem],
    maker: &ContentMaker,
) -> Result<Tile, Error> {
    let content = maker.optimized(source, items.iter())?;
    let largest = items.iter().map(|item| item.size).fold(0.0, f64::max);
    Ok(Tile { content, largest, children: Vec::new() })
}
