//! The images of an input, which become files beside the tiles.

use meshtwin_document::{Document, Kind};
use rayon::prelude::*;

use crate::scene::{Scene, core_primitives};
use crate::tiles::names;

pub(in crate::tiles) struct Textures {
    /// For each image, the name of its file. One that is on a network has none.
    pub file_names: Vec<Option<String>>,
    /// For each material, the bytes of its images that one face answers for. The shares of all
    /// faces add up to the images' size, so a tile pays in full for what only it uses.
    bytes_per_face: Vec<f64>,
}

impl Textures {
    pub fn new(scene: &Scene, tile_size: u64) -> Self {
        let document = scene.document;
        let name = |image| {
            Some(names::of_texture(
                document.written_image(image),
                document.written_image_type(image)?,
            ))
        };
        let file_names: Vec<_> =
            (0..document.count(Kind::Image)).into_par_iter().map(name).collect();
        if file_names.is_empty() {
            return Self { file_names, bytes_per_face: Vec::new() };
        }
        let images: Vec<Vec<usize>> = (0..document.count(Kind::Material))
            .map(|material| document.images_of_material(material))
            .collect();
        let mut faces = vec![0_u64; file_names.len()];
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
            file_names,
            bytes_per_face: images.iter().map(|images| images.iter().map(share).sum()).collect(),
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
