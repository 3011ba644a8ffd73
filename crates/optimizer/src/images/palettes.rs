//! Finds the images that are palettes: each face takes its whole colour from a texel or two, so the
//! error of one texel would tint all of it.

use glam::DVec2;
use meshtwin_document::{Document, Kind, Mode, Object, Primitive, names};
use meshtwin_textures::dimensions;
use serde_json::Value;

/// A face samples a palette if it covers at most this many texels.
const MOST_TEXELS_OF_FACE: f64 = 2.0;
/// The faces of a dense scan are as small, but together they cover more than this share of their image.
const MOST_COVERAGE: f64 = 0.1;
/// So many faces of a primitive are looked at, at even steps.
const SAMPLED_FACES: usize = 1000;

/// One slot's use of an image.
pub(crate) struct Reading {
    pub material: usize,
    pub image: usize,
    /// The set of UVs.
    pub attribute: String,
    /// What its texture transform multiplies areas by.
    pub area_scale: f64,
}

impl Reading {
    pub fn new(material: usize, image: usize, slot: &Value) -> Self {
        let transform = &slot["extensions"]["KHR_texture_transform"];
        let set = transform["texCoord"].as_f64().or(slot["texCoord"].as_f64()).unwrap_or(0.0);
        let [u, v] = [0, 1].map(|axis| transform["scale"][axis].as_f64().unwrap_or(1.0));
        Self {
            material,
            image,
            attribute: format!("TEXCOORD_{}", set as u32),
            area_scale: (u * v).abs(),
        }
    }
}

/// How the faces that read one image lie on it.
#[derive(Clone, Default)]
struct Footprint {
    faces: f64,
    tiny_faces: f64,
    /// As a share of the image.
    coverage: f64,
}

/// Whether each image is a palette. `readings` must be in the order of their materials.
pub(super) fn find(document: &Document, readings: &[Reading]) -> Vec<bool> {
    let texels = |image| dimensions(document.image(image)).map_or(0.0, |size| size.texels() as f64);
    let texels: Vec<f64> = (0..document.count(Kind::Image)).map(texels).collect();
    let mut footprints = vec![Footprint::default(); texels.len()];
    for primitive in document.meshes().iter().flat_map(|mesh| &mesh.primitives) {
        for material in materials_of(primitive) {
            let first = readings.partition_point(|reading| reading.material < material);
            for reading in
                readings[first..].iter().take_while(|reading| reading.material == material)
            {
                let Some((areas, weight)) = sampled_areas(document, primitive, &reading.attribute)
                else {
                    continue;
                };
                let footprint = &mut footprints[reading.image];
                for area in areas.into_iter().map(|area| area * reading.area_scale) {
                    footprint.faces += weight;
                    footprint.coverage += weight * area;
                    if area * texels[reading.image] <= MOST_TEXELS_OF_FACE {
                        footprint.tiny_faces += weight;
                    }
                }
            }
        }
    }
    let is_palette = |footprint: Footprint| {
        2.0 * footprint.tiny_faces > footprint.faces && footprint.coverage <= MOST_COVERAGE
    };
    footprints.into_iter().map(is_palette).collect()
}

/// A primitive's material, and those of its variants.
fn materials_of(primitive: &Primitive) -> Vec<usize> {
    let extensions = Object::of(primitive.extensions);
    let mappings: Vec<Value> =
        extensions.object(names::VARIANTS).get("mappings").unwrap_or_default();
    let of_variants = mappings.iter().filter_map(|mapping| mapping["material"].as_f64());
    primitive
        .material
        .map(f64::from)
        .into_iter()
        .chain(of_variants)
        .map(|index| index as usize)
        .collect()
}

/// The areas in UV space of some of a primitive's triangles, and how many triangles each stands for.
fn sampled_areas(
    document: &Document,
    primitive: &Primitive,
    attribute: &str,
) -> Option<(Vec<f64>, f64)> {
    if !matches!(primitive.mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan) {
        return None;
    }
    let slot = primitive.attributes.get(attribute)?;
    let corners = (document.expanded_indices(primitive))
        .or_else(|| Some(document.indices(primitive.indices?).to_vec()))
        .unwrap_or_else(|| (0..document.len(slot) as u32).collect());
    let (uvs, triangles) = (document.floats(slot), corners.as_chunks::<3>().0);
    let uv = |vertex: u32| match uvs.get(vertex as usize) {
        Some(&[u, v]) => DVec2::new(u.into(), v.into()),
        _ => DVec2::ZERO,
    };
    let area = |&[a, b, c]: &[u32; 3]| (uv(b) - uv(a)).perp_dot(uv(c) - uv(a)).abs() / 2.0;
    let step = triangles.len().div_ceil(SAMPLED_FACES).max(1);
    Some((
        triangles.iter().step_by(step).map(area).filter(|area| area.is_finite()).collect(),
        step as f64,
    ))
}
