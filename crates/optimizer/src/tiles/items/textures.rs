//! The images of an input, which become files beside the tiles.

use std::sync::Arc;

use meshtwin_document::{Document, ImageFile, Kind};
use rayon::prelude::*;

use crate::scene::{Scene, core_primitives};
use crate::tiles::names;

pub(in crate::tiles) struct Textures {
    /// For each image, its file. One that is on a network has none.
    pub files: Vec<Option<ImageFile>>,
    /// For each material, the bytes of its images that one face answers for. The shares of all
    /// faces add up to the images' size, so a tile pays in full for what only it uses.
    bytes_per_face: Vec<f64>,
}

/// An image that a tile names.
pub(in crate::tiles) enum TileImage {
    /// The index of one of the input's.
    Full(usize),
    Reduced(Arc<ReducedImage>),
}

/// An image at the size that a coarse tile needs.
pub(in crate::tiles) struct ReducedImage {
    pub file_name: String,
    pub webp: Vec<u8>,
}

impl Textures {
    pub fn new(scene: &Scene, tile_size: u64) -> Self {
        let document = scene.document;
        let file = |image| {
            let (bytes, media_type) =
                (document.written_image(image), document.written_image_type(image)?);
            let is_new = !std::ptr::eq(bytes, document.image(image));
            Some(ImageFile {
                uri: names::of_texture(bytes, media_type),
                new_type: is_new.then_some(media_type),
            })
        };
        let files: Vec<_> = (0..document.count(Kind::Image)).into_par_iter().map(file).collect();
        if files.is_empty() {
            return Self { files, bytes_per_face: Vec::new() };
        }
        let images: Vec<Vec<usize>> = (0..document.count(Kind::Material))
            .map(|material| document.images_of_material(material))
            .collect();
        let mut faces = vec![0_u64; files.len()];
        for part in &scene.parts {
            for (material, count) in faces_by_material(document, part.mesh) {
                images[material].iter().for_each(|&image| faces[image] += count);
            }
        }
        let share = |&image: &usize| {
            let bytes = document.written_image(image).len() as u64;
            // No division of its faces would bring such an image within the size.
            let counted = if bytes > tile_size { tile_size / 2 } else { bytes };
            counted as f64 / faces[image].max(1) as f64
        };
        Self {
            files,
            bytes_per_face: images.iter().map(|images| images.iter().map(share).sum()).collect(),
        }
    }

    /// The name and the bytes of an image's file.
    pub fn file<'f>(
        &'f self,
        document: &'f Document,
        image: &'f TileImage,
    ) -> Option<(&'f str, &'f [u8])> {
        match image {
            TileImage::Full(index) => {
                Some((&self.files.get(*index)?.as_ref()?.uri, document.written_image(*index)))
            }
            TileImage::Reduced(reduced) => Some((&reduced.file_name, &reduced.webp)),
        }
    }

    pub fn bytes_per_face(&self, material: Option<u32>) -> f64 {
        material.and_then(|index| self.bytes_per_face.get(index as usize)).copied().unwrap_or(0.0)
    }
}

fn faces_by_material(
    document: &Document,
    mesh: crate::index::MeshId,
) -> impl Iterator<Item = (usize, u64)> {
    let sources = document.meshes()[mesh.index()].primitives.iter();
    let drawn = sources.filter(|source| source.attributes.get("POSITION").is_some());
    let counted = drawn.zip(core_primitives(document, mesh));
    counted
        .filter_map(|(source, faces)| Some((source.material? as usize, faces.face_count() as u64)))
}
