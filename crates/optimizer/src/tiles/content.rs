//! Makes the GLB of one tile: an excerpt of the input, put through the ordinary pipeline.

use std::sync::atomic::{AtomicU64, Ordering};

use meshtwin_document::{Excerpt, ExcerptFile, Source};

use super::item::{Portion, TileItem};
use super::names;
use super::site::TileSettings;
use super::survey::Survey;
use crate::error::Error;
use crate::index::PartId;
use crate::options::Options;
use crate::pipeline::{Input, OutputFiles, Target, stages};
use crate::progress::Progress;
use crate::report::Report;
use crate::transform::Bounds;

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
    pub survey: &'m Survey<'m>,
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

impl ContentMaker<'_> {
    /// The top tile of an input also gets what describes the file.
    pub fn make<'i>(
        &self,
        items: impl Iterator<Item = &'i TileItem> + Clone,
        is_top: bool,
    ) -> Result<TileContent, Error> {
        let Survey { scene, textures, .. } = self.survey;
        let node = |part: PartId| scene.parts[part].node.raw();
        let mut excerpt = Excerpt {
            image_uris: &textures.file_names,
            describes_file: is_top,
            ..Excerpt::default()
        };
        for item in items.clone() {
            excerpt.whole.extend(item.whole_parts().iter().copied().map(node));
            excerpt.others.extend(item.other_nodes.iter().map(|it| it.raw()));
            if let Portion::Faces(runs) = &item.portion {
                excerpt.partial.entry(node(item.part)).or_default().extend_from_slice(runs);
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

    /// `source` must draw the items.
    pub fn optimized<'i>(
        &self,
        source: &Source,
        items: impl Iterator<Item = &'i TileItem> + Clone,
    ) -> Result<TileContent, Error> {
        // A tile's own progress is too fine to tell, but it should stop when asked to.
        let quiet = self.progress.within(0.0..0.0);
        let exact = items.clone().fold(Bounds::EMPTY, |all, item| all.union(item.bounds));
        let settings = self.settings.of(items.clone(), &exact);
        let mut files = OutputFiles::default();
        let target = Target::Memory { name: Some("tile.glb"), files: &mut files };
        let (mut report, _) =
            stages(self.input, source, target, self.options, &settings, &mut |_| quiet)?;
        let glb = files.main;
        report.shapes = Vec::new();
        let part = items.clone().map(|item| item.part).min().expect("a tile has an item");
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

    pub fn expect(&self, items: usize) {
        self.counts.all.fetch_add(items as u64, Ordering::Relaxed);
    }

    pub fn done(&self, items: usize) -> Result<(), Error> {
        let done = self.counts.done.fetch_add(items as u64, Ordering::Relaxed) + items as u64;
        Ok(self.progress.reach(done as f32 / self.counts.all.load(Ordering::Relaxed) as f32)?)
    }
}
