//! Pictures of a plan: the scene with the copies of each shape in one colour, and the top shapes.
//!
//! This file chooses what to draw, `render` frames and draws it, and `canvas` holds the pixels.

mod canvas;
mod render;

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DQuat, DVec3, Quat, Vec3};
use meshtwin_core::{Primitive, Values};
use rayon::prelude::*;

pub(super) use self::canvas::Png;
pub(super) use self::render::Rendering;

use self::canvas::{Colour, Size};
use self::render::{PictureSubject, render};
use super::describe::example;
use crate::index::{IndexVec, Lookup, NodeId, PrimitiveId, ShapeId, filled};
use crate::plan::{Plan, ShapeCopy, StoredShape};
use crate::scene::{Part, Scene, core_primitives};

/// How many shapes get a picture of their own.
pub(super) const TOP_SHAPES: usize = 24;
const SCENE_SIZE: Size = Size { width: 1500, height: 1000 };
const THUMBNAIL_SIZE: Size = Size { width: 160, height: 160 };
/// The colour of what does not repeat.
const GREY: Colour = [196, 200, 207];

#[derive(Clone, Debug)]
pub(super) struct Pictures {
    /// `None` if the scene shows nothing.
    pub scene: Option<Rendering>,
    /// For each of the top shapes.
    pub thumbnails: Vec<Option<Png>>,
}

impl Pictures {
    /// `ranking` lists the shapes that repeat, in the order of the report.
    pub fn new(scene: &Scene, plan: &Plan, ranking: &[ShapeId]) -> Self {
        let top_shapes = ranking.par_iter().take(TOP_SHAPES).enumerate();
        let thumbnails =
            top_shapes.map(|(rank, &shape)| thumbnail(scene, &plan.shapes[shape], colour(rank)));
        let (scene, thumbnails) =
            rayon::join(|| whole_scene(scene, plan, ranking), || thumbnails.collect());
        Self { scene, thumbnails }
    }
}

fn thumbnail(scene: &Scene, shape: &StoredShape, colour: Colour) -> Option<Png> {
    let subject = PictureSubject {
        primitives: shape.primitives.iter().collect(),
        transforms: vec![to_world(scene, shape, example(shape))],
        colour,
    };
    render(&[subject], THUMBNAIL_SIZE).map(|it| it.png)
}

fn whole_scene(scene: &Scene, plan: &Plan, ranking: &[ShapeId]) -> Option<Rendering> {
    let mut colours: IndexVec<ShapeId, Colour> = filled(GREY, plan.shapes.len());
    for (rank, &shape) in ranking.iter().enumerate() {
        colours[shape] = colour(rank);
    }

    let mut subjects = Vec::new();
    for (shape, colour) in plan.shapes.iter().zip(colours) {
        for group in &shape.groups {
            let primitives = group.sections.iter().flat_map(|it| &shape.sections[it.section]);
            let copies = group.copies.iter().filter(|it| is_shown(scene, &scene.parts[it.part]));
            subjects.push(PictureSubject {
                primitives: primitives.map(|&index| &shape.primitives[index]).collect(),
                transforms: copies.map(|copy| to_world(scene, shape, copy)).collect(),
                colour,
            });
        }
    }

    let shown_parts = scene.parts.iter().filter(|part| is_shown(scene, part));
    let left: Vec<(NodeId, Vec<Primitive>)> = shown_parts
        .map(|part| (part.node, left_primitives(scene, plan, part)))
        .filter(|(_, primitives)| !primitives.is_empty())
        .collect();
    subjects.extend(left.iter().map(|(node, primitives)| PictureSubject {
        primitives: primitives.iter().collect(),
        transforms: instances_in_world(scene, *node),
        colour: GREY,
    }));
    render(&subjects, SCENE_SIZE)
}

/// Whether a viewer shows the part on opening the file. Without a scene, all parts count.
fn is_shown(scene: &Scene, part: &Part) -> bool {
    let (hierarchy, default_scene) = (&scene.hierarchy, scene.document.default_scene());
    let root = hierarchy.nodes[part.node].root;
    scene.document.is_readable()
        && (default_scene.is_none() || hierarchy.is_in_scene(root, default_scene))
}

/// The primitives of a part that no stored shape replaces.
fn left_primitives<'a>(scene: &Scene<'a>, plan: &Plan, part: &Part) -> Vec<Primitive<'a>> {
    let Ok(unique_mesh) = part.unique_mesh else {
        return core_primitives(scene.document, part.mesh);
    };
    let left = &plan.left[unique_mesh];
    if left.is_empty() {
        return Vec::new();
    }
    let is_left =
        |index: usize| left.binary_search_by_key(&PrimitiveId::new(index), |it| it.source).is_ok();
    let all = core_primitives(scene.document, part.mesh).into_iter().enumerate();
    all.filter(|&(index, _)| is_left(index)).map(|(_, primitive)| primitive).collect()
}

/// Each place where a node of the input draws its mesh: one, unless it is a batch.
fn instances_in_world(scene: &Scene, node: NodeId) -> Vec<DAffine3> {
    let (document, world) = (scene.document, scene.hierarchy.world(node));
    let Some(attributes) = document.node(node).instances() else { return vec![world] };
    let attribute = |name: &str, width: usize| {
        let floats = document.floats(attributes.get(name)?);
        (floats.width == width)
            .then(|| Values::strided(floats.data, floats.width as u32, floats.stride as u32))
    };
    let translations = attribute("TRANSLATION", 3);
    let (rotations, scales) = (attribute("ROTATION", 4), attribute("SCALE", 3));
    let instance = |index: u32| {
        let vector =
            |values: Option<Values>| Some(Vec3::from_slice(values?.get(index)?).as_dvec3());
        let rotation = rotations.and_then(|it| it.get(index)).map(Quat::from_slice);
        DAffine3::from_scale_rotation_translation(
            vector(scales).unwrap_or(DVec3::ONE),
            rotation.map_or(DQuat::IDENTITY, |it| it.as_dquat().normalize()),
            vector(translations).unwrap_or(DVec3::ZERO),
        )
    };
    let count = attributes.iter().map(|(_, slot)| document.len(slot)).min().unwrap_or(0);
    (0..count as u32).map(|index| world * instance(index)).collect()
}

/// From a shape's primitives to one of its copies in the world.
fn to_world(scene: &Scene, shape: &StoredShape, copy: &ShapeCopy) -> DAffine3 {
    let frame = shape.storage.frame();
    scene.hierarchy.world(scene.parts[copy.part].node) * copy.transform * frame.inverse()
}

/// Hues lie a golden angle apart, so that neighbours in rank differ most.
fn colour(rank: usize) -> Colour {
    /// In radians: a blue.
    const FIRST_HUE: f64 = 3.9;
    const BRIGHTNESSES: [f64; 3] = [165.0, 170.0, 145.0];
    const SATURATION: f64 = 85.0;
    let golden_angle = PI * (3.0 - 5_f64.sqrt());
    let hue = FIRST_HUE + rank as f64 * golden_angle;
    let brightness = BRIGHTNESSES[rank % BRIGHTNESSES.len()];
    let channel = |own_hue: f64| (brightness + SATURATION * libm::cos(hue - own_hue)) as u8;
    [channel(0.0), channel(TAU / 3.0), channel(2.0 * TAU / 3.0)]
}
