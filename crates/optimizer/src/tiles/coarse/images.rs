//! Scales the textures of a coarse tile down to what can be seen of them.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, PoisonError};

use glam::{DAffine3, Vec2};
use meshtwin_core::Topology;
use meshtwin_core::geometry::thickness::doubled_area;
use meshtwin_document::{Document, ImageFile};
use meshtwin_report::Textures as Quality;
use meshtwin_simplify::coarse::BakedPrimitive;
use meshtwin_textures::{Usage, dimensions, shrink};
use rayon::prelude::*;

use super::BakedParts;
use crate::images::{ImageUses, WEBP, image_uses, options_for};
use crate::index::Lookup;
use crate::options::ImageSettings;
use crate::scene::Scene;
use crate::tiles::items::{ReducedImage, Textures, TileImage};
use crate::tiles::names;

/// A texel may span this share of a tile's distance, which is a pixel where the tile is replaced.
const TEXEL: f64 = 0.5;
/// No image is made smaller than this, so that the fields of an atlas keep their colours.
const SMALLEST_SIDE: u32 = 32;

pub(in crate::tiles) struct ImageReducer<'r> {
    document: &'r Document<'r>,
    quality: Quality,
    uses: ImageUses,
    /// An entry is `None` where that size would save nothing.
    made: Mutex<BTreeMap<Request, Option<Arc<ReducedImage>>>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Request {
    image: usize,
    /// Its longest side.
    side: u32,
}

/// The images that one tile has at a smaller size, by their indices.
pub(super) struct ReducedImages(BTreeMap<usize, Arc<ReducedImage>>);

/// The area of some faces in the world, and on an image whose own is one.
#[derive(Clone, Copy, Default)]
struct Mapping {
    in_world: f64,
    on_image: f64,
}

impl<'r> ImageReducer<'r> {
    pub fn new(document: &'r Document<'r>, settings: ImageSettings) -> Self {
        Self {
            document,
            quality: settings.level,
            uses: image_uses(document),
            made: Mutex::default(),
        }
    }

    /// Whether an image counts towards a coarse tile's size. One that no level makes smaller does not.
    pub(super) fn counts(&self, image: &TileImage) -> bool {
        !matches!(image, TileImage::Full(index) if self.usage(*index).is_none())
    }

    /// `None` for an image that must keep its size.
    fn usage(&self, image: usize) -> Option<Usage> {
        self.uses.usages[image].filter(|usage| !usage.lossless && self.quality != Quality::Keep)
    }

    pub(super) fn for_tile(
        &self,
        scene: &Scene,
        parts: &BakedParts,
        distance: f64,
    ) -> ReducedImages {
        let (mut mappings, readings) = (BTreeMap::<usize, Mapping>::new(), &self.uses.readings);
        for (&part, baked) in parts.iter().take_while(|_| !readings.is_empty()) {
            let part = &scene.parts[part];
            for (primitive, baked) in self.document.mesh(part.mesh).primitives.iter().zip(baked) {
                let Some(material) = primitive.material.map(|index| index as usize) else {
                    continue;
                };
                let first = readings.partition_point(|reading| reading.material < material);
                for reading in
                    readings[first..].iter().take_while(|reading| reading.material == material)
                {
                    let Some(own) =
                        Mapping::of(baked, &reading.attribute, &scene.hierarchy.world(part.node))
                    else {
                        continue;
                    };
                    let sum = mappings.entry(reading.image).or_default();
                    sum.in_world += own.in_world;
                    sum.on_image += own.on_image * reading.area_scale;
                }
            }
        }
        let reduced = |(image, mapping)| Some((image, self.reduced(image, mapping, distance)?));
        ReducedImages(mappings.into_par_iter().filter_map(reduced).collect())
    }

    fn reduced(&self, image: usize, mapping: Mapping, distance: f64) -> Option<Arc<ReducedImage>> {
        let (usage, full) = (self.usage(image)?, self.document.written_image(image));
        let size = dimensions(full).ok()?;
        let longest = size.width.max(size.height);
        // An image that only boxes read has no area, and then gets the smallest side.
        let texel = (mapping.in_world
            / (mapping.on_image * size.texels() as f64).max(f64::MIN_POSITIVE))
        .sqrt();
        let halvings = libm::log2(TEXEL * distance / texel) as u32;
        let side = Some(longest.unbounded_shr(halvings).max(SMALLEST_SIDE))
            .filter(|&side| side < longest)?;

        let made = || self.made.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = made().get(&Request { image, side }) {
            return known.clone();
        }
        let (original, settings) = (
            self.document.image(image),
            ImageSettings { level: self.quality, max_size: NonZeroU32::new(side) },
        );
        // An image that cannot be worked on has had its warning, and stays as it is.
        let webp = shrink(original, usage, options_for(original, usage, settings)?)
            .ok()
            .flatten()
            .map(|new| new.webp);
        let smaller = webp.filter(|webp| webp.len() < full.len());
        let reduced = smaller
            .map(|webp| Arc::new(ReducedImage { file_name: names::of_texture(&webp, WEBP), webp }));
        made().insert(Request { image, side }, reduced.clone());
        reduced
    }
}

impl ReducedImages {
    /// The file of each image of the input.
    pub fn files(&self, textures: &Textures) -> Vec<Option<ImageFile>> {
        let mut files = textures.files.clone();
        for (&image, reduced) in &self.0 {
            files[image] = Some(ImageFile { uri: reduced.file_name.clone(), new_type: Some(WEBP) });
        }
        files
    }

    pub fn in_place_of(&self, image: TileImage) -> TileImage {
        match &image {
            TileImage::Full(index) => self.0.get(index).cloned().map_or(image, TileImage::Reduced),
            TileImage::Reduced(_) => image,
        }
    }
}

impl Mapping {
    /// Faces that have no area on the image are passed over. It is `None` without triangles that have these UVs.
    fn of(primitive: &BakedPrimitive, attribute: &str, world: &DAffine3) -> Option<Self> {
        let uvs =
            primitive.attributes.iter().find(|own| own.name == attribute && own.width == 2)?;
        let mut sum = Self::default();
        for triangle in primitive.corners.as_chunks::<3>().0 {
            let [a, b, c] = triangle
                .map(|vertex| Vec2::from_slice(&uvs.values[2 * vertex as usize..]).as_dvec2());
            let on_image = (b - a).perp_dot(c - a).abs();
            if on_image.is_normal() {
                let corners = triangle.map(|vertex| {
                    world.transform_point3(primitive.positions[vertex as usize].as_dvec3())
                });
                sum.in_world += doubled_area(corners).length();
                sum.on_image += on_image;
            }
        }
        (primitive.topology == Topology::Triangles && !primitive.corners.is_empty()).then_some(sum)
    }
}
