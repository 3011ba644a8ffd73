//! Makes the GLB of one tile: an excerpt of the input, put through the ordinary pipeline.

use std::sync::atomic::{AtomicU64, Ordering};

use meshtwin_core::geometry::Bounds;
use meshtwin_document::{Excerpt, ExcerptFile, Source};
use meshtwin_layout::{CoarseLimits, Content, TileMaker};

use super::coarse::{self, ImageReducer, OverlayPoints, SharedShapes};
use super::frames::Convention;
use super::items::{ItemFinder, ItemParts, Portion, TileImage, TileItem};
use super::names;
use super::site::TileSettings;
use super::standardize::standardized;
use crate::error::Error;
use crate::index::PartId;
use crate::options::Options;
use crate::pipeline::{Input, OutputFiles, Target, stages};
use crate::progress::Progress;
use crate::report::Report;

pub(super) struct TileContent {
    pub glb: Vec<u8>,
    /// The first of its parts.
    pub part: PartId,
    pub file_name: String,
    /// The images that it names.
    pub images: Vec<TileImage>,
    /// Around all that it draws, in the input's frame.
    pub bounds: Bounds,
    /// What counts towards the tile size: its bytes, and its share of the images'.
    pub weight: f64,
    /// How far it lies from the input, if it is a coarse tile.
    pub distance: Option<f64>,
    pub report: Report,
}

pub(super) struct ContentMaker<'m> {
    pub input: Input<'m>,
    pub finder: &'m ItemFinder<'m>,
    pub shapes: SharedShapes<'m>,
    pub overlays: OverlayPoints,
    pub images: ImageReducer<'m>,
    pub options: &'m Options,
    pub convention: Convention,
    pub settings: &'m TileSettings,
    pub progress: Progress<'m>,
    pub counts: ItemCounts,
}

/// How many items there are to place, and how many have their tile.
#[derive(Default)]
pub(super) struct ItemCounts {
    all: AtomicU64,
    done: AtomicU64,
}

pub(super) type Tile = meshtwin_layout::Tile<TileContent>;

impl Content for TileContent {
    fn weight(&self) -> f64 {
        self.weight
    }

    fn distance(&self) -> Option<f64> {
        self.distance
    }
}

impl TileMaker for ContentMaker<'_> {
    type Payload = ItemParts;
    type Content = TileContent;
    type Error = Error;

    fn leaf(&self, items: &[&TileItem]) -> Result<TileContent, Error> {
        let ItemFinder { scene, textures, .. } = self.finder;
        let node = |part: PartId| scene.parts[part].node.raw();
        let mut excerpt = Excerpt { image_files: &textures.files, ..Excerpt::default() };
        for TileItem { payload, .. } in items {
            excerpt.whole.extend(payload.whole_parts().iter().copied().map(node));
            excerpt.others.extend(payload.other_nodes.iter().map(|node| node.raw()));
            excerpt.describes_file |= payload.describes_file;
            if let Portion::Faces { runs, .. } = &payload.portion {
                excerpt.partial.entry(node(payload.part)).or_default().extend_from_slice(runs);
            }
        }
        let mut content = self.of_excerpt(&excerpt, items, bounds_of(items))?;
        content.weight += items.iter().map(|item| item.texture_bytes).sum::<f64>().floor();
        Ok(content)
    }

    fn coarse(
        &self,
        items: &[&TileItem],
        limits: &CoarseLimits,
    ) -> Result<Option<TileContent>, Error> {
        self.done(0)?;
        coarse::make(self, items, limits)
    }

    fn divided(&self, item: &TileItem, most_bytes: f64, most_faces: u64) -> Option<Vec<TileItem>> {
        self.finder.divided(item, most_bytes, most_faces)
    }

    fn expect(&self, items: usize) {
        self.counts.all.fetch_add(items as u64, Ordering::Relaxed);
    }

    fn done(&self, items: usize) -> Result<(), Error> {
        let done = self.counts.done.fetch_add(items as u64, Ordering::Relaxed) + items as u64;
        Ok(self.progress.reach(done as f32 / self.counts.all.load(Ordering::Relaxed) as f32)?)
    }
}

impl ContentMaker<'_> {
    /// The whole input as one tile, with its images inside.
    pub fn of_whole_file(&self, source: &Source, items: &[&TileItem]) -> Result<Tile, Error> {
        let content = self.optimized(source, items, bounds_of(items))?;
        Ok(Tile { content: Some(content), children: Vec::new() })
    }

    /// The excerpt must draw the items, or stand for them, within `bounds`.
    pub fn of_excerpt(
        &self,
        excerpt: &Excerpt,
        items: &[&TileItem],
        bounds: Bounds,
    ) -> Result<TileContent, Error> {
        let document = self.finder.scene.document;
        let ExcerptFile { glb, images } = document.excerpt(excerpt).map_err(self.input.blame())?;
        document.release_pages();
        let content =
            self.optimized(&Source::from_bytes(glb).with_images_unread(), items, bounds)?;
        Ok(TileContent { images: images.into_iter().map(TileImage::Full).collect(), ..content })
    }

    fn optimized(
        &self,
        source: &Source,
        items: &[&TileItem],
        bounds: Bounds,
    ) -> Result<TileContent, Error> {
        // A tile's own progress is too fine to tell, but it should stop when asked to.
        let quiet = self.progress.within(0.0..0.0);
        let (settings, surroundings) = self.settings.of(self.finder.scene, items, &bounds);
        let mut files = OutputFiles::default();
        let target = Target::Memory { name: Some("tile.glb"), files: &mut files };
        let (mut report, _) = stages(
            self.input,
            source,
            target,
            self.options,
            &settings,
            &surroundings,
            &mut |_| quiet,
        )?;
        let too_large = meshtwin_document::Error::TooLargeForGlb { bytes: files.main.len() as u64 };
        let glb = standardized(files.main, self.convention)
            .ok_or(too_large)
            .map_err(self.input.blame())?;
        report.after.bytes = glb.len() as u64;
        report.shapes = Vec::new();
        let part = items.iter().map(|item| item.payload.part).min().expect("a tile has an item");
        Ok(TileContent {
            file_name: names::of_tile(&glb),
            images: Vec::new(),
            bounds: bounds.widened(report.largest_error.distance),
            weight: glb.len() as f64,
            distance: None,
            glb,
            part,
            report,
        })
    }
}

fn bounds_of(items: &[&TileItem]) -> Bounds {
    items.iter().map(|item| item.bounds).collect()
}
