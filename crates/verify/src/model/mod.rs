//! Reads one file: its primitives, materials, names and keys, before anything is placed.

mod animation;
mod columns;
mod content;
mod extras;
mod labels;
mod material;
mod names;
mod outline;
mod primitive;
mod tables;

use glam::DAffine3;
use meshtwin_document::{Document, Kind, Mesh, Node, Object, names as extensions};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(super) use self::animation::{AnimatedProperty, Curve, CurveId, Keyframes, moments_of};
pub(super) use self::columns::ColumnKeys;
pub(super) use self::content::digest;
use self::content::{canonical, objects_in};
pub(super) use self::labels::{FaceLabels, Labels, check_nodes};
pub(super) use self::material::Blending;
use self::material::MaterialReader;
pub(super) use self::names::{Name, Names, Row};
use self::outline::outlined_edges;
pub(super) use self::primitive::{Meaning, MorphWeights, OtherAttribute, StoredPrimitive};
use super::images::ImageIdentities;
use super::limits::Limits;

pub(super) struct CheckedModel<'a> {
    /// Its place among the models of both sides.
    pub ordinal: usize,
    pub document: &'a Document<'a>,
    /// Applied above the roots.
    pub placement: DAffine3,
    /// For each mesh, the primitives that have positions, and then their outlines.
    pub meshes: Vec<Box<[StoredPrimitive<'a>]>>,
    pub names: Names<'a>,
    /// `None` unless names are compared.
    pub labels: Option<Labels>,
    pub keyframes: Keyframes<'a>,
    /// For each node that stands in for another from afar, its place among that one's levels.
    pub levels_of_detail: FxHashMap<u32, usize>,
    /// A digest of each camera's content.
    cameras: Vec<u64>,
    lights: Vec<u64>,
}

impl<'a> CheckedModel<'a> {
    pub fn new(
        ordinal: usize,
        document: &'a Document<'a>,
        placement: DAffine3,
        limits: &Limits,
        images: &ImageIdentities,
    ) -> Self {
        let (names, keyframes) = (Names::new(document), Keyframes::new(document));
        let materials = MaterialReader::new(
            document,
            &keyframes,
            images,
            limits.glossy_degrees < limits.degrees,
        );
        let primitives = |mesh: &'a Mesh<'a>| {
            let read = |primitive| {
                StoredPrimitive::new(document, primitive, materials.of(primitive), &names)
            };
            let read_outline = |primitive| {
                let ends = outlined_edges(document, primitive)?;
                let whole =
                    StoredPrimitive::new(document, primitive, materials.outline.clone(), &names)?;
                Some(whole.with_lines(ends))
            };
            let outlines = mesh.primitives.iter().filter_map(read_outline);
            mesh.primitives.iter().filter_map(read).chain(outlines).collect()
        };
        let meshes = document.meshes().par_iter().map(primitives).collect();

        let key = |list: &str, index: usize, text: &str| {
            digest((canonical(text).to_string(), keyframes.of_object(list, index)))
        };
        let camera = |index| key("cameras", index, document.text(Kind::Camera, index));
        let cameras = (0..document.count(Kind::Camera)).map(camera).collect();
        let root_extensions = document.root().object("extensions");
        let punctual = root_extensions.object(extensions::LIGHTS);
        let lights = objects_in(&punctual, "lights").enumerate();
        let lights = lights.map(|(index, text)| key("lights", index, text)).collect();
        let levels_of_detail = levels_of_detail(document);
        Self {
            ordinal,
            document,
            placement,
            meshes,
            names,
            labels: None,
            keyframes,
            levels_of_detail,
            cameras,
            lights,
        }
    }

    /// Also reads the labels, if there are `keys` to compare them by.
    pub fn with_labels(self, keys: Option<&ColumnKeys>) -> Self {
        Self { labels: keys.map(|keys| Labels::new(self.document, keys)), ..self }
    }

    pub fn node(&self, index: u32) -> &'a Node<'a> {
        &self.document.nodes()[index as usize]
    }

    /// The digests of the node's camera and light.
    pub fn camera_and_light(&self, node: &Node) -> impl Iterator<Item = u64> + use<> {
        let light = Object::of(node.extensions).object(extensions::LIGHTS).get::<f64>("light");
        let light = light.and_then(|index| self.lights.get(index as usize).copied());
        node.camera.map(|index| self.cameras[index as usize]).into_iter().chain(light)
    }

    /// The nodes without a parent.
    pub fn roots(&self) -> impl Iterator<Item = u32> {
        let parents = self.document.parents().iter();
        parents.zip(0..).filter(|(parent, _)| parent.is_none()).map(|(_, node)| node)
    }

    pub fn default_roots(&self) -> Vec<u32> {
        let scene = self.document.default_scene();
        scene.map_or_else(Vec::new, |scene| self.document.scenes()[scene].nodes.to_vec())
    }

    /// The roots that no scene lists.
    pub fn roots_outside_scenes(&self) -> Vec<u32> {
        let mut is_listed = vec![false; self.document.nodes().len()];
        for &root in self.document.scenes().iter().flat_map(|scene| &scene.nodes) {
            is_listed[root as usize] = true;
        }
        self.roots().filter(|&root| !is_listed[root as usize]).collect()
    }

    /// The meshes with faces that no node draws.
    pub fn meshes_without_nodes(&self) -> Vec<u32> {
        let mut is_drawn = vec![false; self.meshes.len()];
        for mesh in self.document.nodes().iter().filter_map(|node| node.mesh) {
            is_drawn[mesh as usize] = true;
        }
        let is_spare = |&mesh: &u32| {
            !is_drawn[mesh as usize]
                && self.meshes[mesh as usize].iter().any(|primitive| primitive.face_count() > 0)
        };
        (0..self.meshes.len() as u32).filter(is_spare).collect()
    }
}

fn levels_of_detail(document: &Document) -> FxHashMap<u32, usize> {
    let mut levels = FxHashMap::default();
    for node in document.nodes() {
        let ids = Object::of(node.extensions).object(extensions::LOD).get::<Vec<f64>>("ids");
        for (level, id) in ids.into_iter().flatten().enumerate() {
            levels.insert(id as u32, level);
        }
    }
    levels
}
