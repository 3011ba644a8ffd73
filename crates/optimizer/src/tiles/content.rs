//! Makes the GLB of one tile: an excerpt of the input, put through the ordinary pipeline.

use std::sync::atomic::{AtomicU64, Ordering};

use meshtwin_document::{Excerpt, ExcerptFile, Source};
use meshtwin_layout::{TileMaker, Weighed};

use super::items::ItemParts;
use meshtwin_core::geometry::Bounds;

use super::items::ItemFinder;
use super::names;
use super::site::TileSettings;
use crate::error::Error;
use crate::index::PartId;
use crate::options::Options;
use crate::pipeline::{Input, OutputFiles, Target, stages};
use crate::progress::Progress;
use crate::report::Report;
use crate::tiles::items::{Portion, TileItem};

pub(super) struct TileContent {
    pub glb: Vec<u8>,
    /// The first of its parts.
    pub part: PartId,
    pub file_name: String,
    /// The input's images that it names.
    pub images: Vec<usize>,
    /// Around all that it draws, in glTF's frame.
    pub bounds: Bounds,
    /// What counts towards the tile size: its bytes, and its share of the images'.
    pub weight: f64,
    pub report: Report,
}

pub(super) struct ContentMaker<'m> {
    pub input: Input<'m>,
    pub finder: &'m ItemFinder<'m>,
    pub options: &'m Options,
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

impl Weighed for TileContent {
    fn weight(&self) -> f64 {
        self.weight
    }
}

impl TileMaker for ContentMaker<'_> {
    type Payload = ItemParts;
    type Content = TileContent;
    type Error = Error;

    /// The top tile of an input also gets what describes the file.
    fn make(&self, items: &[&TileItem], is_top: bool) -> Result<TileContent, Error> {
        let items = items.iter().copied();
        let ItemFinder { scene, textures, .. } = self.finder;
        let node = |part: PartId| scene.parts[part].node.raw();
        let mut excerpt = Excerpt {
            image_uris: &textures.file_names,
            describes_file: is_top,
            ..Excerpt::default()
        };
        for item in items.clone() {
            excerpt.whole.extend(item.payload.whole_parts().iter().copied().map(node));
            excerpt.others.extend(item.payload.other_nodes.iter().map(|node| node.raw()));
            if let Portion::Faces(runs) = &item.payload.portion {
                excerpt.partial.entry(node(item.payload.part)).or_default().extend_from_slice(runs);
            }
        }
        let ExcerptFile { glb, images } =
            scene.document.excerpt(&excerpt).map_err(self.input.blame())?;
        scene.document.release_pages();
        let mut content =
            self.optimized(&Source::from_bytes(glb).with_images_unread(), items.clone())?;
        content.weight += items.map(|item| item.texture_bytes).sum::<f64>().floor();
        Ok(TileContent { images, ..content })
    }

    fn divided(&self, item: &TileItem) -> Option<Vec<TileItem>> {
        self.finder.divided(item)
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
    /// `source` must draw the items.
    pub fn optimized<'i>(
        &self,
        source: &Source,
        items: impl Iterator<Item = &'i TileItem> + Clone,
    ) -> Result<TileContent, Error> {
        // A tile's own progress is too fine to tell, but it should stop when asked to.
        let quiet = self.progress.within(0.0..0.0);
        let exact = items.clone().fold(Bounds::EMPTY, |all, item| all.union(item.bounds));
        let (settings, surroundings) = self.settings.of(items.clone(), &exact);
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
        let glb = files.main;
        report.shapes = Vec::new();
        let part = items.clone().map(|item| item.payload.part).min().expect("a tile has an item");
        Ok(TileContent {
            file_name: names::of_tile(&glb),
            images: Vec::new(),
            bounds: exact.widened(report.largest_error.distance),
            weight: glb.len() as f64,
            glb,
            part,
            report,
        })
    }
}
