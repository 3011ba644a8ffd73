//! Cuts models into a 3D Tiles tileset with levels of detail, so that every view shows the whole site.
//!
//! [`site`] finds what the bound of each tile depends on in the others. Then, one input at a time:
//!
//! 1. [`items`] turns its scene into parts, patches of huge parts, and tied parts.
//! 2. `meshtwin_layout` divides those among leaves, and asks for [`coarse`] tiles above them.
//! 3. [`content`] makes each tile: an excerpt of the input, put through the ordinary pipeline.
//!    [`standardize`] then brings it into metres, with Y up.
//!
//! Then [`tileset`] describes the trees, [`view`] says what a visitor pays for them, and [`target`]
//! puts it all in place. [`check`] reads a tileset back for the verifier.

mod check;
mod coarse;
mod content;
mod folder;
mod frames;
mod inputs;
mod items;
mod names;
mod options;
mod plausibility;
mod report;
mod site;
mod standardize;
mod target;
mod tileset;
mod view;

use std::collections::BTreeMap;
use std::io;

use meshtwin_core::geometry::Bounds;
use meshtwin_document::Document;
use meshtwin_layout::{Budget, lay_out};
use meshtwin_report::Stage;

use self::coarse::{ImageReducer, OverlayPoints, SharedShapes};
use self::content::{ContentMaker, Tile};
use self::items::ItemFinder;
use self::plausibility::{Extent, doubts_about_site};
use self::report::add_totals;
use self::site::{Site, TileSettings};
use self::target::Files;
use self::tileset::Entry;
use self::view::TileCost;
use crate::catalog::find_whole_copies;
use crate::error::Error;
use crate::images::ImagePlan;
use crate::options::{Droppable, Options};
use crate::pipeline::{Input, Observer, Stopwatch, Unobserved, read, require_same};
use crate::progress::Progress;
use crate::report::{PartNames, describe_images};
use crate::scene::Scene;
use crate::survey::Survey;

pub use self::check::{verify_tileset, verify_tileset_observed};
pub use self::options::{Origin, TileOptions, Units, Up};
pub use self::report::{FileCounts, TileReport, TileSummary, ViewCost};
pub use self::target::TileTarget;

/// Writes the default scenes of some models as one tileset, in 3D Tiles 1.1.
///
/// Every face is in exactly one leaf, and coarse tiles stand for the leaves from afar. Each tile is a GLB
/// as [`optimize`](crate::optimize) writes it. The result is the same at any thread count.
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
    let site = Site::of(
        inputs,
        options.convention(),
        &for_each_tile,
        Progress::new(&|done| stopwatch.hear(done)),
    )?;
    let mut run = TileRun {
        tiling: options,
        options: &for_each_tile,
        site,
        stopwatch: &stopwatch,
        files,
        tops: Vec::new(),
        extents: Vec::new(),
        costs: BTreeMap::new(),
        report: TileReport::new(for_each_tile.preset, options.tile_size, input_names),
    };
    for (index, &input) in inputs.iter().enumerate() {
        run.add(index, input)?;
    }

    let TileRun { files, tops, extents, costs, mut report, .. } = run;
    let path = if let [only] = inputs { only.name() } else { None };
    if tops.is_empty() {
        let problem = "nothing is drawn in the default scene, so there is nothing to tile";
        return Err(Error::Tileset { path, problem: problem.to_owned() });
    }
    if for_each_tile.drop.contains(&Droppable::Names) {
        // Without names, an example is only a node's index within some tile.
        report.reasons.iter_mut().for_each(|reason| reason.examples.clear());
    }
    report.warnings.extend(doubts_about_site(&extents, options));
    let root = Entry::root(tops);
    report.framing_view = view::framing(&root, &costs);
    let text = tileset::text(root, &report.inputs, options);
    report.framing_view.bytes += text.len() as u64;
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
    tiling: &'r TileOptions,
    /// Those for each tile.
    options: &'r Options,
    site: Site,
    stopwatch: &'r Stopwatch<'r>,
    files: Files<'r>,
    /// The top tile of each input so far.
    tops: Vec<Entry>,
    extents: Vec<Extent>,
    /// Of each tile so far, by its URI.
    costs: BTreeMap<String, TileCost>,
    report: TileReport,
}

impl TileRun<'_> {
    fn add(&mut self, index: usize, input: Input) -> Result<(), Error> {
        let stopwatch = self.stopwatch;
        let listener = |done| stopwatch.hear(done);
        let begin = |stage| {
            stopwatch.begin(stage);
            stopwatch.check().map(|()| Progress::new(&listener))
        };
        begin(Stage::Read)?;
        let source = input.open(self.options)?;
        let mut document = read(&source, self.options).map_err(input.blame())?;
        document.check_readable().map_err(input.blame())?;
        self.files.spare(input, &document);
        if let Some(warning) = document.warning_of_misnamed_files() {
            self.report.warn(index, &warning);
        }

        if let scenes @ 2.. = document.scenes().len() {
            let warning =
                format!("only its default scene is in the tiles, of the {scenes} that it has");
            self.report.warn(index, &warning);
        }

        // Tiles only name their images. An input that stays one tile holds its own, and shrinks them itself.
        if document.obstacle_to_excerpts().is_none() {
            let mut begin = |stage| {
                stopwatch.begin(stage);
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
        let mut overlays = self.site.take_overlays(index);
        let site = &self.site;
        let settings = crate::options::Settings::new(self.options)?;
        let scene = Scene::new(&document, &settings, &site.surroundings);
        document.release_pages();
        let shapes = scene.weld();
        let mut survey =
            Survey::for_tiles(&scene, &shapes, &settings.can, &site.around(index, &scene));
        add_totals(&mut self.report.before, scene.totals());
        let finder = ItemFinder::new(&scene, self.report.tile_size);
        let (options, items) = (self.options, finder.items(&shapes));
        begin(Stage::Match)?;
        let shapes = SharedShapes::new(&scene, &find_whole_copies(&scene, &survey, shapes));
        overlays.append(&mut survey.overlays);
        let overlays = OverlayPoints::new(overlays, shapes.noise());
        let settings = &TileSettings::new(site, index, &scene, survey, settings);
        document.release_pages();
        if items.is_empty() {
            self.report.warn(index, "its default scene draws nothing, so it has no tiles");
            return Ok(());
        }

        let progress = begin(Stage::Rewrite)?;
        self.check_extent(index, input, &document, items.iter().map(|item| item.bounds).collect())?;
        let maker = ContentMaker {
            input,
            finder: &finder,
            shapes,
            overlays,
            images: ImageReducer::new(&document, options.image_settings()),
            options,
            convention: self.tiling.convention(),
            settings,
            progress,
            counts: Default::default(),
        };
        let budget = Budget {
            tile_size: self.report.tile_size,
            is_whole_site: self.report.inputs.len() == 1,
        };
        let top = match document.obstacle_to_excerpts() {
            None => lay_out(items, &maker, budget)?,
            Some(obstacle) => {
                self.report.warn(index, &format!("it stays one tile, since {obstacle}"));
                maker.of_whole_file(&source, &Vec::from_iter(&items))?
            }
        };
        self.keep(index, &top, &finder)
    }

    /// Refuses an origin for an input that has a place, and warns of an implausible size or place.
    fn check_extent(
        &mut self,
        index: usize,
        input: Input,
        document: &Document,
        bounds: Bounds,
    ) -> Result<(), Error> {
        let bounds = bounds.transformed(&self.tiling.convention().to_tiles());
        let extent = Extent { bounds, shift: frames::shift_of(document) };
        if let Some(problem) = self.tiling.origin.and_then(|_| extent.obstacle_to_origin()) {
            let path = input.name().unwrap_or_else(|| self.report.inputs[index].clone().into());
            return Err(Error::Tileset { path: Some(path), problem });
        }
        extent.doubts(self.tiling).iter().for_each(|doubt| self.report.warn(index, doubt));
        self.extents.push(extent);
        Ok(())
    }

    fn keep(&mut self, index: usize, top: &Tile, finder: &ItemFinder) -> Result<(), Error> {
        let (document, contents) = (finder.scene.document, top.contents());
        for content in &contents {
            self.files.add(&content.file_name, &content.glb)?;
            for (name, bytes) in
                content.images.iter().filter_map(|image| finder.textures.file(document, image))
            {
                self.files.add(name, bytes)?;
            }
            self.costs.insert(names::uri(&content.file_name), TileCost::of(content, finder));
        }
        let coarsest =
            top.coarsest().into_iter().map(|content| &self.costs[&names::uri(&content.file_name)]);
        self.report.first_bytes += view::bytes_of(coarsest);
        self.tops.push(Entry::top(
            top,
            index,
            &self.report.inputs[index],
            self.tiling.convention(),
            frames::shift_of(document),
        ));
        self.report.add(top, index, 0);

        let is_divisible = document.obstacle_to_excerpts().is_none();
        let over = contents.iter().filter(|content| content.weight > self.report.tile_size as f64);
        if let Some(largest) =
            over.clone().max_by_key(|content| content.weight as u64).filter(|_| is_divisible)
        {
            let node = finder.scene.parts[largest.part].node;
            let (count, name) =
                (over.count(), PartNames::new(finder.scene, self.options).label(node));
            let tiles =
                if count == 1 { "1 tile is".to_owned() } else { format!("{count} tiles are") };
            let warning =
                format!("{tiles} over the tile size, for what cannot be divided, such as {name:?}");
            self.report.warn(index, &warning);
        }
        Ok(())
    }
}
